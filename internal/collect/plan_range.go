package collect

import (
	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// NarrowPlan makes the audit of a billed table suggest a plan for no more days than it takes to find the same copies.
func (a *Audited) NarrowPlan(reader engine.Reader, options audit.Options) {
	var days []audit.Date
	var copies int64
	for _, day := range a.Table.Days {
		if day.Copies > 0 {
			days = append(days, day.Date)
			copies += day.Copies
		}
	}
	// No range holds the undated rows, and originals on other days may lie beyond the lookback of a narrower one.
	if !isBilled(reader) || copies == 0 || copies < a.Table.Totals.Copies || a.Source.IsTimedByLoader() {
		return
	}
	from, to := days[0], days[len(days)-1]
	if a.Source.HasPartitions() && a.Source.Partitioning.ByLoadTime {
		if landed := a.Repeats.Partitions.Dated(); len(landed) > 0 {
			from = min(from, landed[0].From+sqlgen.EarlyDays)
		}
	}
	// A month's or a year's partition has the number of its first day, but is read for any of them.
	if asked, p := a.Table.RequestedRange.From, a.Source.Partitioning; asked != nil && p != nil && !p.WithinDay {
		from = max(from, *asked)
	}
	// A stray date can make it too long, and so can a buffered row, which leaves the earliest partition unknown.
	if to-from > convention.LongestRange {
		return
	}
	a.Input.PlanRange = audit.Range{From: &from, To: &to}
	a.Table = audit.Analyze(a.Input, options)
}
