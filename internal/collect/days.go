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
	a.days = sqlgen.DaysOf(a.ChosenRanges()...)
	around, compared := a.referenceDays()
	// Only a ledger with every day can tell by the table's size that no other has changed.
	if a.keepsCounts() && !isBilled(a.reader) {
		around = sqlgen.AllDays().Dated()
	}
	around = around.Without(a.days).Without(a.known.Counted.Set())
	checked := compared.Coarsen(maxSpans).Intersect(around)
	parts := []sqlgen.Part{{Days: a.days}}
	for _, part := range []sqlgen.Part{{Days: checked}, {Days: around.Without(checked), RowsOnly: true}} {
		if len(part.Days) > 0 {
			parts = append(parts, part)
		}
	}
	if !a.days.Contains(sqlgen.Undated) && (a.known.Counted == nil || isBilled(a.reader)) {
		parts = append(parts, sqlgen.UndatedPart())
	}
	return parts
}

// ChosenRanges are the days to audit.
func (r Request) ChosenRanges() []audit.Range {
	if r.Input.Selected == nil {
		return []audit.Range{r.Input.Range}
	}
	return r.Input.Selected
}

// referenceDays returns the days whose rows the audited ones are judged by, and those that are likely to need their copies counted too.
func (a *auditor) referenceDays() (rows, copies sqlgen.Days) {
	for _, r := range a.ChosenRanges() {
		counted, compared := a.Options.ReferenceRanges(r)
		rows = rows.With(sqlgen.DaysOf(counted...))
		copies = copies.With(sqlgen.DaysOf(compared...))
	}
	return rows, copies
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
	if err := a.locate(ctx); err != nil {
		return err
	}
	in, parts := &a.Input, a.chooseDays()
	own, baseline := splitParts(parts)
	listed, isListed := a.listedDays(ctx, daysOfParts(baseline))
	if isListed {
		parts = own
	}
	a.counted, a.searched, a.sparesBaseline = nil, nil, false
	all, err := a.countParts(ctx, parts, true)
	if err != nil {
		return err
	}
	a.addKnownDays()
	audited := all[0]
	in.Totals = audited.Totals
	in.Bursts, in.Arrivals = audited.bursts, audited.arrivals
	in.Samples = audited.samples
	a.repeats = audited.Repeats
	if isListed {
		if err := a.countBaseline(ctx, baseline, listed); err != nil {
			return err
		}
	}

	// No range can hold the undated rows, so the audit says that it left them out.
	for _, other := range all[1:] {
		in.UndatedOutside += other.Totals.UndatedRows
	}
	if !a.counted.Contains(sqlgen.Undated) {
		in.UndatedOutside = a.known.Undated
	}
	if in.UndatedOutside > 0 {
		reason := fmt.Sprintf("%s no readable %s, and only an audit of the whole table checks those",
			words.Count(in.UndatedOutside, "row has", "rows have"), in.Rule.TimeColumn)
		in.Skipped = append(in.Skipped, audit.Skip{Check: "undated_rows", Reason: reason})
	}
	if err := checkDayLimit(in.Days, in.Rule.TimeColumn); err != nil {
		return err
	}
	return a.countUncheckedDays(ctx)
}

// countParts adds the days of some parts, of which the first may be the audited one.
func (a *auditor) countParts(ctx context.Context, parts []sqlgen.Part, firstIsAudited bool) ([]Counts, error) {
	all, err := Survey(ctx, a.reader, a.source, parts...)
	if err != nil {
		return nil, err
	}
	for i := range all {
		a.counted = a.counted.With(all[i].part.Days)
		if err := all[i].classify(ctx, a.reader, a.classification(firstIsAudited && i == 0)); err != nil {
			return nil, err
		}
		for _, day := range all[i].days {
			day.Unchecked = all[i].part.RowsOnly && len(a.Input.Rule.Key) > 0
			a.Input.Days = append(a.Input.Days, day)
		}
	}
	slices.SortFunc(a.Input.Days, byDate)
	return all, nil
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
	if a.Options.Checks == audit.DuplicatesOnly {
		return nil
	}
	reference, _ := a.referenceDays()
	days := sqlgen.DaysAt(a.Options.DaysToCheck(a.Input)...).Intersect(reference).Coarsen(maxSpans)
	if len(days) == 0 || a.sparesCopies(ctx, sqlgen.Part{Days: days}) {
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
		// A remembered day that has changed since a moment ago keeps its old count, so that the next run sees the change.
		if known := a.day(day.Date); known.Unchecked && (known.Rows == day.Rows || a.Memory == nil) {
			*known = day
		}
	}
	return nil
}

// covering returns a few runs of days that hold all the dates and spans.
func covering(dates []audit.Date, spans ...sqlgen.Span) sqlgen.Days {
	return sqlgen.DaysAt(dates...).With(spans).Coarsen(maxSpans)
}

func byDate(a, b audit.DayCount) int { return cmp.Compare(a.Date, b.Date) }

// day returns the count of a day, or a spare one for the undated rows.
func (a *auditor) day(date audit.Date) *audit.DayCount {
	if i, found := slices.BinarySearchFunc(a.Input.Days, audit.DayCount{Date: date}, byDate); found {
		return &a.Input.Days[i]
	}
	return &audit.DayCount{}
}
