package collect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Where reading is billed, the baseline would be nine tenths of a night's bill. So it is first taken from the rows that the
// catalog lists for each partition, and is read only if the audited days then look unusual, and that costs little beside them.

// baselineShare is how many times the price of the audited days a baseline may cost.
const baselineShare = 2

// enoughKnownDays is how many days a ledger needs to judge an hour with no rows, without the baseline being read.
const enoughKnownDays = 4 * 7

// canListDays reports a table whose partitions' rows can stand in for those of its days.
func (a *auditor) canListDays() bool {
	_, isTracked := a.tracker()
	p, rule := a.source.Partitioning, a.source.Rule
	return isTracked && a.Thrifty && p != nil && p.WithinDay && rule.Where == "" && rule.CountColumn == "" && !a.Input.Range.IsWhole()
}

// listedDays returns the catalog's counts of some days, or false if it has none to go by.
func (a *auditor) listedDays(ctx context.Context, days sqlgen.Days) ([]audit.DayCount, bool) {
	if len(days) == 0 || !a.canListDays() {
		return nil, false
	}
	partitions := a.listPartitions(ctx)
	rows := map[audit.Date]int64{}
	for _, p := range partitions {
		if len(p.Numbers) == 1 && p.Numbers[0].From == p.Numbers[0].To && p.Numbers[0].From != sqlgen.Undated && p.Rows > 0 {
			rows[p.Numbers[0].From] += p.Rows
		}
	}
	var counts []audit.DayCount
	zone := a.Options.Now.Location()
	for i, date := range slices.Sorted(maps.Keys(rows)) {
		day := audit.DayCount{Date: date, Rows: rows[date], Unchecked: true, First: date.Start(zone), Last: date.Start(zone)}
		if a.source.Column(a.source.Rule.TimeColumn).Type != "DATE" {
			day.Last = (date + 1).Start(zone).Add(-time.Second)
			if i == 0 {
				day.First = day.Last // The table may have begun at any time of it.
			}
		}
		if days.Contains(date) {
			counts = append(counts, day)
		}
	}
	return counts, len(rows) > 0
}

// splitParts separates the audited days and the undated rows from the baseline's days.
func splitParts(parts []sqlgen.Part) (own, baseline []sqlgen.Part) {
	for i, part := range parts {
		if i == 0 || len(part.Days.Dated()) == 0 {
			own = append(own, part)
		} else {
			baseline = append(baseline, part)
		}
	}
	return own, baseline
}

func daysOfParts(parts []sqlgen.Part) (days sqlgen.Days) {
	for _, part := range parts {
		days = days.With(part.Days)
	}
	return days
}

// countBaseline adds the days around the audited ones, which have been counted.
func (a *auditor) countBaseline(ctx context.Context, parts []sqlgen.Part, listed []audit.DayCount) error {
	in := &a.Input
	counted := in.Days
	in.Days = slices.SortedFunc(slices.Values(slices.Concat(counted, listed)), byDate)
	note := "The baseline is from the rows that each partition has in the catalog, copies included."
	if a.looksUnusual() {
		isCutElsewhere := a.source.Partitioning.Zoned && a.source.Rule.TZ != "UTC"
		for _, read := range [][]sqlgen.Part{parts, {{Days: daysOfParts(parts), RowsOnly: true}}} {
			if a.isAffordable(ctx, a.source.Survey(read), isCutElsewhere && len(read) == 1) {
				in.Days = counted
				_, err := a.countParts(ctx, read, false)
				return err
			}
		}
		if isCutElsewhere {
			// A weekend in one zone would be held to a Friday evening in another.
			in.Days = counted
			note = "The baseline was not read, as it would cost too much, and the catalog's days are not those of --tz. " +
				"A ledger gathers one, night by night."
		}
		in.Skipped = append(in.Skipped, audit.Skip{Check: "silent_hours",
			Reason: "the hours of earlier weeks would cost too much to count; a ledger gathers them, night by night"})
	}
	in.Notes = append(in.Notes, note)
	a.sparesBaseline = true
	return nil
}

// looksUnusual reports copies, a day that is high or low, an hour with no rows, or a table that may be stale.
func (a *auditor) looksUnusual() bool {
	table, now := a.analyze(), a.Options.Now
	isOdd := func(day audit.Day) bool { return day.Volume == audit.VolumeHigh || day.Volume == audit.VolumeLow }
	if table.Totals.Copies > 0 || table.Totals.Rows == 0 || slices.ContainsFunc(table.Days, isOdd) {
		return true
	}
	for _, day := range table.Days {
		hours := a.day(day.Date).Hours
		if day.Date == audit.DateOf(now) {
			hours = hours[:min(len(hours), max(0, now.Hour()-1))]
		}
		isEmpty := day.Rows == 0 && (day.Date < audit.DateOf(now) || now.Hour() > 1)
		if day.Date <= audit.DateOf(now) && (isEmpty || slices.Contains(hours, 0)) {
			return len(a.known.Days) < enoughKnownDays
		}
	}
	return false
}

// isAffordable holds a query for the baseline to a petty sum, or a few times the audited days' own. One that is needed may take
// half of what is left of the cap.
func (a *auditor) isAffordable(ctx context.Context, sql string, isNeeded bool) bool {
	metered := a.reader.(engine.Metered)
	price, err := metered.Estimate(ctx, sql)
	own, ownErr := a.priceOfCounting(ctx, a.days)
	return err == nil && ownErr == nil && price <= metered.Allowance()/2 &&
		(isNeeded || price <= max(convention.PettyBytes, baselineShare*own))
}

// sparesCopies reports that the copies of some of the baseline's days would cost too much to count, and says so in a note.
func (a *auditor) sparesCopies(ctx context.Context, part sqlgen.Part) bool {
	if a.sparesBaseline {
		return true
	}
	if !a.canListDays() || a.isAffordable(ctx, a.source.Survey([]sqlgen.Part{part}), false) {
		return false
	}
	note := fmt.Sprintf("Any copies on %s of the baseline are counted as rows, as finding them would cost too much.",
		words.Days(len(a.Options.DaysToCheck(a.Input))))
	a.Input.Notes = append(a.Input.Notes, note)
	return true
}
