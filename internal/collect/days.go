package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// maxDays bounds the days that an audit lists where no range does. One row a year could otherwise make three million.
const maxDays = 100_000

// chooseDays sets the audited days. It returns them as the first part to count, followed by those that the baseline needs.
func (a *auditor) chooseDays() []sqlgen.Part {
	ranges := a.Input.Selected
	if ranges == nil {
		ranges = []audit.Range{a.Input.Range}
	}
	var counted, compared []audit.Range
	for _, r := range ranges {
		rows, copies := a.Options.ReferenceRanges(r)
		counted = append(counted, rows...)
		compared = append(compared, copies...)
	}
	a.days = sqlgen.DaysOf(ranges...)
	around := sqlgen.DaysOf(counted...).Without(a.days)
	checked := sqlgen.DaysOf(compared...).Coarsen(maxSpans).Intersect(around)
	parts := []sqlgen.Part{{Days: a.days}}
	for _, part := range []sqlgen.Part{{Days: checked}, {Days: around.Without(checked), RowsOnly: true}} {
		if len(part.Days) > 0 {
			parts = append(parts, part)
		}
	}
	if !a.days.Contains(sqlgen.Undated) {
		parts = append(parts, sqlgen.UndatedPart())
	}
	return parts
}

// classification says how closely to compare rows. Of the days that are not audited, the baseline needs only the copies.
func (a *auditor) classification(isAudited bool) sqlgen.Classification {
	if isAudited {
		return sqlgen.Classification{Samples: a.Samples}
	}
	return sqlgen.Classification{CopiesOnly: true}
}

// countDays counts the rows and copies of the audited days, and of those around them.
func (a *auditor) countDays(ctx context.Context) error {
	in := &a.Input
	all, err := Survey(ctx, a.reader, a.source, a.chooseDays()...)
	if err != nil {
		return err
	}
	for i := range all {
		if err := all[i].classify(ctx, a.reader, a.classification(i == 0)); err != nil {
			return err
		}
		for _, day := range all[i].days {
			day.Unchecked = all[i].part.RowsOnly && len(in.Rule.Key) > 0
			in.Days = append(in.Days, day)
		}
	}
	slices.SortFunc(in.Days, byDate)
	audited := all[0]
	in.Totals = audited.Totals
	in.Bursts, in.Arrivals = audited.bursts, audited.arrivals
	in.Samples = audited.samples
	a.repeats = audited.Repeats

	// No range can hold the undated rows, so the audit says that it left them out.
	for _, other := range all[1:] {
		in.UndatedOutside += other.Totals.UndatedRows
	}
	if in.UndatedOutside > 0 {
		reason := fmt.Sprintf("%s no readable %s, and only an audit of the whole table checks those",
			words.Count(in.UndatedOutside, "row has", "rows have"), in.Rule.TimeColumn)
		in.Skipped = append(in.Skipped, audit.Skip{Check: "undated_rows", Reason: reason})
	}
	return checkDayLimit(in.Days, in.Rule.TimeColumn)
}

// checkDayLimit counts the days as the audit would list them: with the empty ones, except in gaps of over a year.
func checkDayLimit(days []audit.DayCount, column string) error {
	listed := 0
	for i := 1; i < len(days); i++ {
		if gap := int(days[i].Date - days[i-1].Date); gap <= convention.LongestGap {
			listed += gap
		} else {
			listed++
		}
	}
	if listed < maxDays {
		return nil
	}
	return fault.Inputf("the times in %q cover more than %s days, from %s to %s, which is the limit; "+
		"check --time-column and --time-format, or give --from and --to", column, words.Number(maxDays), days[0].Date, days[len(days)-1].Date)
}

// countUncheckedDays counts the copies of the other days that turn out to matter, as where the history is short.
func (a *auditor) countUncheckedDays(ctx context.Context) error {
	days := covering(a.Options.DaysToCheck(a.Input))
	if len(days) == 0 {
		return nil
	}
	more, err := Survey(ctx, a.reader, a.source, sqlgen.Part{Days: days})
	if err != nil {
		return err
	}
	if err := more[0].classify(ctx, a.reader, a.classification(false)); err != nil {
		return err
	}
	for _, day := range more[0].days {
		if known := a.day(day.Date); known.Unchecked {
			*known = day
		}
	}
	return nil
}

// covering returns a few runs of days that hold all the dates and spans.
func covering(dates []audit.Date, spans ...sqlgen.Span) sqlgen.Days {
	for _, date := range dates {
		spans = append(spans, sqlgen.Span{From: date, To: date})
	}
	return sqlgen.NewDays(spans...).Coarsen(maxSpans)
}

func byDate(a, b audit.DayCount) int { return cmp.Compare(a.Date, b.Date) }

// day returns the count of a day, or a spare one for the undated rows.
func (a *auditor) day(date audit.Date) *audit.DayCount {
	if i, found := slices.BinarySearchFunc(a.Input.Days, audit.DayCount{Date: date}, byDate); found {
		return &a.Input.Days[i]
	}
	return &audit.DayCount{}
}
