package collect

import (
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file finds the partitions that hold the rows of some days, in a table that is not partitioned by its time.

// earlyDays is how long before its own time a row is sought. Where a copy may lie in another partition than its original,
// that decides whether it is found. Elsewhere it only decides whether the row is counted.
func (a *auditor) earlyDays() audit.Date {
	if p := a.source.Partitioning; p.ByLoadTime || slices.Contains(a.source.Rule.DeliveryColumns, p.Column) {
		return sqlgen.EarlyDays
	}
	return 1
}

// locate narrows the audit of a table that is not partitioned by its time to the partitions that hold the chosen days. A row is
// written after its own time, give or take a bad clock, so none lies in a partition that was last written well before.
func (a *auditor) locate(ctx context.Context) error {
	days := a.source.Scope(sqlgen.DaysOf(a.ChosenRanges()...)).Read.Days
	if !a.source.HasPartitions() || !a.Thrifty || len(days) == 0 || a.Input.Range.IsWhole() {
		return nil
	}
	a.source.Located = sqlgen.Window{}
	first, byLoadTime := days[0].From, a.source.Partitioning.ByLoadTime
	isLong := a.ChangedSince.IsZero() && a.known.Places == nil && audit.DateOf(a.Options.Now)-first > longRange
	if first <= sqlgen.FirstDay+sqlgen.EarlyDays || (byLoadTime && isLong) || a.listPartitions(ctx) == nil {
		return a.askBeforeReadingAll(ctx)
	}
	if a.known.Places == nil || first < a.known.PlacedFrom {
		since := (first - a.earlyDays()).Start(a.Options.Now.Location())
		partitions := a.listPartitions(ctx)
		sought := writtenSince(partitions, since).With(a.alwaysRead(since)).Coarsen(convention.MostPartitionSpans)
		if byLoadTime {
			sought = sought.Intersect(a.source.LoadedSince(days))
		} else if touchesEach(sought, partitions) {
			return a.askBeforeReadingAll(ctx)
		}
		progress.Step(ctx, placesPurpose)
		if err := a.findPlaces(ctx, sought); err != nil {
			return err
		}
		if !byLoadTime && a.rowsLandEarly(partitions) {
			a.known.Places = nil
			return a.askBeforeReadingAll(ctx)
		}
		a.known.PlacedFrom = first
	}
	a.source.Located = sqlgen.Window{Days: days, Partitions: a.holding(days).With(a.alwaysRead(a.Options.Now)).Coarsen(maxSpans)}
	if note := fmt.Sprintf(unreadPartitions, words.Days(int(a.earlyDays()))); !byLoadTime && !slices.Contains(a.Input.Notes, note) {
		a.Input.Notes = append(a.Input.Notes, note)
	}
	return nil
}

const unreadPartitions = "Partitions that were last written more than %s before the range were not read; --all reads them."

// findPlaces reads the times in some partitions, and wherever else buffered rows wait if that has not been looked into.
func (a *auditor) findPlaces(ctx context.Context, sought sqlgen.Days) error {
	if a.places.read == nil {
		tracker, _ := a.tracker()
		buffered, err := tracker.FindBuffered(ctx, sought)
		if err != nil {
			return err
		}
		a.Input.Hints.BufferedRows = buffered.Unfound
		sought = sought.With(buffered.Partitions)
	}
	_, err := a.readPlaces(ctx, sought)
	return err
}

// holding adds what this run has read to the ledger's places, and returns the partitions of some days.
func (a *auditor) holding(days sqlgen.Days) (numbers sqlgen.Days) {
	known := map[audit.Date][]int{}
	for day, stored := range a.known.Places {
		known[day] = slices.DeleteFunc(slices.Clone(stored), func(number int) bool { return a.places.read.Contains(audit.Date(number)) })
	}
	for _, place := range a.places.found {
		if place.Day != sqlgen.Undated && !slices.Contains(known[place.Day], int(place.Partition)) {
			known[place.Day] = append(known[place.Day], int(place.Partition))
		}
	}
	a.known.Places = known
	for day, stored := range known {
		if days.Contains(day) {
			numbers = append(numbers, numbersOf(stored)...)
		}
	}
	return sqlgen.NewDays(numbers...)
}

// rowsLandEarly reports times that lie ahead by design, such as a date of delivery.
func (a *auditor) rowsLandEarly(partitions []engine.Partition) bool {
	written := map[audit.Date]audit.Date{}
	var early, all int64
	for _, place := range a.places.found {
		if _, isKnown := written[place.Partition]; !isKnown {
			written[place.Partition] = audit.DateOf(a.Options.Now)
			if i := slices.IndexFunc(partitions, func(p engine.Partition) bool { return p.Numbers.Contains(place.Partition) }); i >= 0 {
				written[place.Partition] = min(written[place.Partition], audit.DateOf(partitions[i].Modified.In(a.Options.Now.Location())))
			}
		}
		all += place.Rows
		if place.Day > written[place.Partition]+a.earlyDays() {
			early += place.Rows
		}
	}
	return earlyShare*early > all
}

// askBeforeReadingAll keeps to the point of a required partition filter, which a filter that is always true would defeat.
func (a *auditor) askBeforeReadingAll(ctx context.Context) error {
	p := a.source.Partitioning
	if p.Always == "" || p.ByLoadTime || a.CostAgreed || a.source.Rule.Where != "" {
		return nil
	}
	price, err := a.priceOfCounting(ctx, sqlgen.DaysOf(a.ChosenRanges()...))
	if err != nil || price <= convention.PettyBytes {
		return nil //nolint:nilerr // With no price there is nothing to ask, and the query itself reports any other fault.
	}
	return fmt.Errorf("%s requires a filter on %s, and nothing bounds that for these days. Reading every partition would cost %s, %w. "+
		"Bound it with --where, or agree by giving --max-bytes-billed", a.source.Label, p.Column, words.Bill(price), engine.ErrOverCap)
}
