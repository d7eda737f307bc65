package collect

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// This file learns from a catalog which partitions have changed, and which days they hold.

const (
	catalogPurpose = "List the partitions"
	placesPurpose  = "Find the partitions that hold the days"
	// catalogLag is how long a write may take to show in the catalog, or how far its clock may be from ours.
	catalogLag = time.Hour
	// longRange is the number of days from which a week of early partitions is little beside them.
	longRange = 30
	// One row in earlyShare may be dated well after its partition was written, before those times are taken to bound nothing.
	earlyShare = 1000
)

// place is the rows that one partition has of one day.
type place struct {
	Day, Partition audit.Date
	Rows           int64
}

// places is what a run has read of a table's partitions: their times, and not their keys.
type places struct {
	read  sqlgen.Days
	found []place
}

func (a *auditor) tracker() (engine.Tracker, bool) {
	tracker, ok := a.reader.(engine.Tracker)
	return tracker, ok && tracker.CheckTracked() == nil
}

// listPartitions is nil for a source with no catalog. So it is where that cannot be read, which only makes the audit cost more.
func (a *auditor) listPartitions(ctx context.Context) []engine.Partition {
	tracker, ok := a.tracker()
	if !ok || !a.Thrifty || a.source.Partitioning == nil || a.Input.Range.IsWhole() || a.lacksCatalog {
		return nil
	}
	partitions, err := tracker.Partitions(ctx)
	a.lacksCatalog = err != nil
	return partitions
}

// alwaysRead is the partitions that have no time of their own: that of NULL, and those of the last days, which may not exist yet.
func (a *auditor) alwaysRead(since time.Time) sqlgen.Days {
	numbers := sqlgen.UndatedDays()
	if p := a.source.Partitioning; p != nil && p.OnTime {
		numbers = numbers.With(sqlgen.Days{{From: audit.DateOf(since.UTC()), To: audit.DateOf(a.Options.Now.UTC())}})
	}
	return numbers
}

func writtenSince(partitions []engine.Partition, since time.Time) (numbers sqlgen.Days) {
	for _, p := range partitions {
		if !p.Modified.Before(since) {
			numbers = append(numbers, p.Numbers...)
		}
	}
	return sqlgen.NewDays(numbers...)
}

// touchesEach reports that reading some partition numbers would skip no partition.
func touchesEach(numbers sqlgen.Days, partitions []engine.Partition) bool {
	return !slices.ContainsFunc(partitions, func(p engine.Partition) bool { return len(p.Numbers.Intersect(numbers)) == 0 })
}

// trackedDays returns the days of the partitions that have changed.
func (a *auditor) trackedDays(ctx context.Context, tracker engine.Tracker, since time.Time) (sqlgen.Days, error) {
	partitions, err := tracker.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	resized, shrunk := a.resized(partitions)
	changed := writtenSince(partitions, since).With(resized).With(a.alwaysRead(since)).Coarsen(convention.MostPartitionSpans)
	buffered, err := tracker.FindBuffered(ctx, changed)
	if err != nil {
		return nil, err
	}
	a.Input.Hints.BufferedRows = buffered.Unfound
	if buffered.Doubt != "" {
		a.Input.Skipped = append(a.Input.Skipped, audit.Skip{Check: "buffered_rows", Reason: buffered.Doubt})
	}
	changed = changed.With(buffered.Partitions).Coarsen(convention.MostPartitionSpans)
	days, err := a.daysIn(ctx, changed, partitions)
	// A partition of many days may have lost all of one, and gained as many rows on another.
	if touchesEach(changed, partitions) {
		return days.With(a.rememberedDays()), err
	}
	return days.With(a.daysOnceIn(changed.Dated().With(shrunk))).With(a.unplacedDaysIn(ctx, shrunk)), err
}

// partitionSizes is for the ledger. It is nil where there is no catalog to read.
func (a *auditor) partitionSizes(ctx context.Context) map[string]ledger.Partition {
	tracker, ok := a.tracker()
	if !ok {
		return nil
	}
	partitions, err := tracker.Partitions(ctx)
	if err != nil {
		return nil
	}
	sizes := map[string]ledger.Partition{}
	for _, p := range partitions {
		if p.Rows >= 0 && len(p.Numbers) > 0 {
			sizes[p.ID] = ledger.Partition{From: int(p.Numbers[0].From), To: int(p.Numbers[len(p.Numbers)-1].To), Rows: p.Rows}
		}
	}
	return sizes
}

// resized returns the partitions whose rows are not as the ledger has them, and those of them that have fewer or are gone.
func (a *auditor) resized(partitions []engine.Partition) (resized, shrunk sqlgen.Days) {
	if a.known.Partitions == nil {
		return nil, nil
	}
	left := maps.Clone(a.known.Partitions)
	for _, p := range partitions {
		before := left[p.ID]
		delete(left, p.ID)
		if p.Rows >= 0 && p.Rows != before.Rows {
			resized = resized.With(p.Numbers)
		}
		if p.Rows >= 0 && p.Rows < before.Rows {
			shrunk = shrunk.With(p.Numbers)
		}
	}
	for _, gone := range left {
		shrunk = shrunk.With(sqlgen.Days{{From: audit.Date(gone.From), To: audit.Date(gone.To)}})
	}
	return resized, shrunk
}

// daysOnceIn returns the remembered days that had rows in some partitions, and may now have none there to be found by.
func (a *auditor) daysOnceIn(partitions sqlgen.Days) sqlgen.Days {
	var dates []audit.Date
	for _, day := range a.known.Days {
		var numbers sqlgen.Days
		switch p := a.source.Partitioning; {
		case p == nil:
			numbers = sqlgen.AllDays()
		case a.source.HasPartitions() && p.OnTime && !a.isPlaced(day):
			// The partitions that this run has read are paid for. unplacedDaysIn weighs the others.
			numbers = numbersOf(a.known.Places[day.Date]).With(ownPartitions(day).Intersect(a.places.read))
		case a.source.HasPartitions():
			numbers = numbersOf(a.known.Places[day.Date])
		case p.OnTime:
			numbers = ownPartitions(day)
		}
		if len(numbers.Intersect(partitions)) > 0 {
			dates = append(dates, day.Date)
		}
	}
	return sqlgen.DaysAt(dates...)
}

func (a *auditor) rememberedDays() sqlgen.Days {
	var dates []audit.Date
	for _, day := range a.known.Days {
		dates = append(dates, day.Date)
	}
	return sqlgen.DaysAt(dates...)
}

func (a *auditor) isPlaced(day ledger.Day) bool {
	return a.known.Places != nil && day.Date >= a.known.PlacedFrom
}

// ownPartitions numbers the partitions of a day's own times, with a zone or without.
func ownPartitions(day ledger.Day) sqlgen.Days {
	return sqlgen.Days{{From: audit.DateOf(day.First.UTC()), To: audit.DateOf(day.Last.UTC())}}.With(sqlgen.DaysAt(day.Date))
}

// unplacedDaysIn returns the remembered days whose partitions were never sought, as in a whole audit, and may be among some that
// have shrunk. Most rows lie in the partition of their own time or the next.
func (a *auditor) unplacedDaysIn(ctx context.Context, shrunk sqlgen.Days) sqlgen.Days {
	if len(shrunk) == 0 || !a.source.HasPartitions() {
		return nil
	}
	var dates []audit.Date
	for _, day := range a.known.Days {
		likely := ownPartitions(day).With(sqlgen.DaysAt(day.Date + 1))
		if !a.isPlaced(day) && (!a.source.Partitioning.OnTime || len(likely.Intersect(shrunk)) > 0) {
			dates = append(dates, day.Date)
		}
	}
	days, metered := covering(dates), a.reader.(engine.Metered)
	if len(days) == 0 {
		return nil
	}
	price, err := a.priceOfCounting(ctx, days)
	if err == nil && price <= min(convention.PettyBytes, metered.Allowance()/2) {
		return days
	}
	a.Input.Skipped = append(a.Input.Skipped, audit.Skip{Check: "deleted_rows",
		Reason: "older partitions have lost rows, and finding every day that those were on would cost too much; --all counts each day again"})
	return nil
}

func numbersOf(stored []int) sqlgen.Days {
	numbers := make([]audit.Date, len(stored))
	for i, number := range stored {
		numbers[i] = audit.Date(number)
	}
	return sqlgen.DaysAt(numbers...)
}

// partitionsAreDays reports a table each of whose partitions lies within one of the audit's days, and has that day's number.
func (a *auditor) partitionsAreDays() bool {
	p := a.source.Partitioning
	return p != nil && p.WithinDay && !a.source.HasPartitions() && !p.ByLoadTime && (a.source.Rule.TZ == "UTC" || !p.Zoned)
}

// daysIn returns the days that some partitions have rows of. Where the partitions are the days, it needs no query.
func (a *auditor) daysIn(ctx context.Context, numbers sqlgen.Days, partitions []engine.Partition) (sqlgen.Days, error) {
	if a.source.Partitioning == nil && len(numbers.Dated()) == 0 {
		return nil, nil
	}
	var days sqlgen.Days
	for _, span := range numbers.Dated() {
		if a.partitionsAreDays() && span.From > sqlgen.FirstDay && span.To < sqlgen.LastDay && len(partitions) > 0 {
			days = append(days, span)
		}
	}
	found, err := a.readPlaces(ctx, numbers.Without(days))
	var dates []audit.Date
	for _, place := range found {
		dates = append(dates, place.Day)
	}
	return days.With(sqlgen.DaysAt(dates...)), err
}

// readPlaces reads the times in those of some partitions that this run has not read yet.
func (a *auditor) readPlaces(ctx context.Context, numbers sqlgen.Days) ([]place, error) {
	numbers = numbers.Without(a.places.read)
	if len(numbers) == 0 || (len(numbers.Dated()) == 0 && !a.source.HasPartitions()) {
		return nil, nil
	}
	found, err := engine.Select[place](ctx, a.reader, a.source.Places(numbers))
	a.places = places{a.places.read.With(numbers), append(a.places.found, found...)}
	return found, err
}
