package collect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// With a ledger, an audit reads the days that it is asked for, those that have changed since the last, and those with open
// findings. So every remembered count is as the table now has it, and the rest of the table is judged without being read.

// digests stand for all that decides which day a row is on, and for all else that decides what a copy is.
func (a *auditor) digests() (clock, keys string) {
	rule, origin := a.source.Rule, a.Input.Origin
	if rule.TimeColumn != "" && a.source.Column(rule.TimeColumn).Kind == sqlgen.KindTime {
		rule.TimeFormat = ""
	}
	clock = ledger.RuleDigest(rule.TimeColumn, rule.TimeFormat, rule.TZ, rule.CountColumn, fmt.Sprint(rule.Nulls),
		origin.Delimiter, origin.Encoding, origin.Quote, origin.Escape, origin.NoHeader, origin.Records)
	keys = ledger.RuleDigest(fmt.Sprintf("%q", [][]string{rule.Key, slices.Sorted(slices.Values(rule.DeliveryColumns)), a.source.Names()}),
		rule.ArrivalColumn, rule.DiffColumn, rule.RevisionColumn, rule.LookbackDays)
	return clock, keys
}

func (a *auditor) ruleDigest() string {
	if a.Memory.AnyKey {
		return ""
	}
	clock, keys := a.digests()
	return clock + keys
}

// usesCounts is false for an audit of the past, which says nothing of what has changed.
func (a *auditor) usesCounts() bool {
	isPast := convention.IsPast(a.asked.To, audit.DateOf(a.Options.Now))
	return a.Memory != nil && a.source.Rule.TimeColumn != "" && !isPast
}

// keepsCounts is also false for an audit with fewer checks than the ledger's, which may not pass for the nightly one.
func (a *auditor) keepsCounts() bool {
	if !a.usesCounts() {
		return false
	}
	last := a.Memory.Counts
	return last == nil || last.Checks != audit.AllChecks || a.Options.Checks == audit.AllChecks ||
		a.Options.Now.Sub(last.At) > ledger.Abandoned
}

func (a *auditor) selectWithMemory(ctx context.Context) error {
	a.asked = a.Input.Range
	if a.asked.IsWhole() && a.ChangedSince.IsZero() {
		return nil
	}
	isRuleNew := a.recallCounts()
	days := sqlgen.DaysOf(a.asked)
	since := a.ChangedSince
	switch {
	case since.IsZero():
	case a.usesCounts() && !isBilled(a.reader):
		// A day that no run has audited under this rule is as good as changed.
		days = days.Without(a.known.Audited.Set())
		if isRuleNew || days.Contains(sqlgen.Undated) {
			since = time.Time{}
			a.Input.Notes = append(a.Input.Notes,
				"The ledger does not cover every day under this rule yet, so this run was not limited to those that have changed.")
		}
	case isRuleNew:
		a.Input.Skipped = append(a.Input.Skipped, audit.Skip{Check: "earlier_findings",
			Reason: "the ledger has no counts under this rule yet, and older days would be billed; to cover them, run this once with --last 90d"})
		fallthrough
	default:
		days = nil
	}
	since = a.reachBack(since, isRuleNew)
	open := a.openDays()
	if days.With(open).Contains(sqlgen.Undated) {
		a.Choose(sqlgen.AllDays())
		return nil
	}
	if !since.IsZero() {
		changed, err := a.changedDays(ctx, since)
		if err != nil {
			return err
		}
		if !a.usesCounts() {
			changed = changed.Intersect(sqlgen.DaysOf(a.asked))
		}
		days = days.With(changed)
		a.Input.Notes = append(a.Input.Notes, a.describeSelection(since))
	}
	days = days.With(open).Coarsen(maxSpans)
	differing, err := a.differingDays(ctx, days)
	days = days.With(differing).Coarsen(maxSpans)
	if !slices.Equal(days, sqlgen.DaysOf(a.asked)) {
		a.Choose(days)
	}
	return err
}

// reachBack returns the time from which changes are sought, given the one that was asked for. Either may be zero.
func (a *auditor) reachBack(since time.Time, isRuleNew bool) time.Time {
	last := a.Memory.Counts
	if isRuleNew {
		a.known.Since = a.Options.Now.UTC()
	}
	switch {
	case last == nil || !a.usesCounts():
	case isBilled(a.reader) && !isRuleNew && last.At.Before(a.Options.Now) && (since.IsZero() || !since.Before(last.Since)):
		// The earlier changes have been audited, so only one that the catalog was slow to show is worth paying for again.
		since = last.At.Add(-catalogLag)
	case since.IsZero() || last.At.Before(since):
		since = last.At
	}
	if !since.IsZero() && since.Before(a.known.Since) {
		a.known.Since = since.UTC()
	}
	return since
}

func (a *auditor) describeSelection(since time.Time) string {
	if a.ChangedSince.IsZero() {
		return "Besides the range, it audited the days that have changed since " + since.UTC().Format(time.RFC3339) + " or have open findings."
	}
	return "Only " + describeChangedDays(since) + ", have changed in size or have open findings were audited."
}

// recallCounts takes what it can of the ledger's counts, and reports whether any of the rule is new to them.
func (a *auditor) recallCounts() (isRuleNew bool) {
	last := a.Memory.Counts
	clock, keys := a.digests()
	if !a.usesCounts() {
		return false
	}
	if last == nil || last.Counted == nil || last.Clock != clock || (last.Checks != a.Options.Checks && last.Checks != audit.AllChecks) {
		return true
	}
	a.known = *last
	a.known.Days = slices.Clone(last.Days)
	if last.Keys == keys || a.Memory.AnyKey {
		return false
	}
	a.known.Audited = nil
	for i, day := range a.known.Days {
		a.known.Days[i] = ledger.Day{Date: day.Date, Rows: day.Rows, Unchecked: true, First: day.First, Last: day.Last, Hours: day.Hours}
	}
	return true
}

// openDays returns the days of the open findings that cannot be judged from their counts.
func (a *auditor) openDays() sqlgen.Days {
	open := a.Memory.Open
	if a.usesCounts() {
		open = open.With(a.Memory.Flagged.Without(a.recallable()))
	}
	if clock, _ := a.digests(); len(open) == 0 || a.Memory.Counts == nil || a.Memory.Counts.Clock == clock {
		return open.With(a.Memory.SetAside[a.ruleDigest()].Set())
	}
	// The days are now cut in another way, so their rows may lie anywhere.
	return sqlgen.AllDays()
}

// differingDays finds the other days whose rows are not as remembered, as after a delete or a load with old arrival times.
// They are counted by day only if they do not add up.
func (a *auditor) differingDays(ctx context.Context, chosen sqlgen.Days) (sqlgen.Days, error) {
	if a.known.Counted == nil || isBilled(a.reader) {
		return nil, nil
	}
	remembered := a.known.Undated
	others := map[audit.Date]ledger.Day{}
	for _, day := range a.known.Days {
		if !chosen.Contains(day.Date) {
			remembered += day.Rows
			others[day.Date] = day
		}
	}
	progress.Step(ctx, "Check the ledger's counts")
	// Text has been read whole by now, so that its days cost little.
	if _, isText := a.reader.(engine.Sparse); !isText && a.source.Rule.CountColumn == "" {
		rows, err := engine.SelectOne[int64](ctx, a.reader, a.source.CountOutside(chosen))
		if err != nil || rows == remembered {
			return nil, err
		}
	}
	counted, err := Survey(ctx, a.reader, a.source, sqlgen.Part{Days: sqlgen.AllDays(), RowsOnly: true})
	if err != nil {
		return nil, err
	}
	a.known.Undated = counted[0].Totals.UndatedRows
	var differing []audit.Date
	for _, day := range counted[0].days {
		if !slices.Equal(day.Hours, others[day.Date].Hours) {
			differing = append(differing, day.Date)
		}
		delete(others, day.Date)
	}
	for emptied := range others {
		differing = append(differing, emptied)
	}
	return sqlgen.DaysAt(differing...), nil
}
