package collect

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// This file judges the days that an audit does not read, by the counts that the ledger has of them.

// recallable is the days whose whole audit follows from their remembered counts, as every key on them is there once.
func (a *auditor) recallable() sqlgen.Days {
	rule := a.source.Rule
	if !a.source.IsPlain() || len(rule.MeasureColumns) > 0 || rule.ByColumn != "" || a.AllowedLateness > 0 {
		return nil
	}
	var others []audit.Date
	for _, day := range a.known.Days {
		if day.Unchecked || day.Conflicts || day.Copies+day.Keyless > 0 {
			others = append(others, day.Date)
		}
	}
	return a.known.Audited.Set().Without(sqlgen.DaysAt(others...))
}

// flaggedElsewhere judges the days that earlier runs audited, whose baseline moves as later days come, and returns those with a finding.
func (a *auditor) flaggedElsewhere() sqlgen.Days {
	if len(a.known.Audited) == 0 {
		return nil
	}
	in := a.Input
	in.Range = audit.Range{To: new(audit.DateOf(a.Options.Now))}
	in.Selected = a.known.Audited.Set().Without(a.days).Ranges()
	in.KeyIsGuess = true // Their copies are not placed in time, so they can make no incident.
	var dates []audit.Date
	for _, finding := range audit.Analyze(in, a.Options).Findings {
		dates = append(dates, finding.Days...)
	}
	return sqlgen.DaysAt(dates...)
}

// count counts the chosen days, and adds to them the remembered days that have a finding.
func (a *auditor) count(ctx context.Context) error {
	uncounted := a.Input
	if err := a.countDays(ctx); err != nil {
		return err
	}
	flagged := a.flaggedElsewhere()
	standIn := a.standInDay()
	if unread := flagged.Without(a.recallable()).With(standIn); len(unread) > 0 {
		a.Input = uncounted
		if len(standIn) > 0 {
			a.Input.Notes = append(a.Input.Notes, "Those days have no rows, so the newest day that has any was audited too.")
		}
		a.Choose(a.days.With(unread).Coarsen(maxSpans))
		if err := a.countDays(ctx); err != nil {
			return err
		}
	}
	recalled := flagged.Without(a.days)
	if len(recalled) == 0 {
		return nil
	}
	a.Choose(a.days.With(recalled))
	for _, day := range a.known.Days {
		if recalled.Contains(day.Date) {
			a.recalledRows += day.Rows
			a.Input.Totals.Rows += day.Rows
			a.Input.Totals.DistinctKeys += day.Rows * int64(min(1, len(a.source.Rule.Key)))
		}
	}
	return nil
}

// standInDay is the newest day with rows, if the chosen days have none. A table that rests is not empty, and its verdict needs rows.
func (a *auditor) standInDay() sqlgen.Days {
	if a.Input.Totals.Rows > 0 || a.known.Counted == nil {
		return nil
	}
	for _, day := range slices.Backward(a.Input.Days) {
		if day.Rows > 0 && day.Date <= audit.DateOf(a.Options.Now) {
			return sqlgen.DaysAt(day.Date)
		}
	}
	return nil
}

// addKnownDays adds the remembered days that were not counted again.
func (a *auditor) addKnownDays() {
	for _, day := range a.known.Days {
		if a.counted.Contains(day.Date) {
			continue
		}
		count := audit.DayCount{Date: day.Date, Rows: day.Rows, Copies: day.Copies, Keyless: day.Keyless, Unchecked: day.Unchecked,
			First: day.First, Last: day.Last, Hours: day.Hours}
		if day.Rekeyed != nil {
			count.Rekeyed = *day.Rekeyed
			a.searched = a.searched.With(sqlgen.DaysAt(day.Date))
		}
		a.Input.Days = append(a.Input.Days, count)
	}
	slices.SortFunc(a.Input.Days, byDate)
}
