package bigquery

import (
	"context"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// On a table that is partitioned by a column, streamed rows wait in a buffer whatever their date, for no set time. No filter
// selects them and no partition's time shows them. But a query counts them and the catalog does not, so they are the difference.

const bufferDoubt = "rows in the streaming buffer have changed no partition yet, and the table's partition filter or row policies keep " +
	"them from being counted, so any on older days were not checked; a later run with the same ledger, or whose period overlaps, finds them"

// FindBuffered implements engine.Tracker. It looks in the partitions written in the last week, then month, and then in all.
func (t *table) FindBuffered(ctx context.Context, read sqlgen.Days) (found engine.Buffered, err error) {
	partitions, err := t.Partitions(ctx)
	isWaiting := func(p engine.Partition) bool { return p.ID == unpartitioned }
	switch {
	case err != nil || (t.resource.StreamingBuffer == nil && !slices.ContainsFunc(partitions, isWaiting)):
		return found, err
	case t.table.Partitioning == nil:
		return engine.Buffered{Partitions: sqlgen.AllDays()}, nil
	case t.table.Partitioning.ByLoadTime:
		return engine.Buffered{Partitions: sqlgen.UndatedDays()}, nil
	case t.policies.apply:
		return engine.Buffered{Doubt: bufferDoubt}, nil
	}
	// What the catalog lists there may be buffered rows too, so values outside the partitioned range are always counted.
	read = read.With(t.partitionNumbers(unpartitioned))
	// Only a whole partition can be set beside the catalog's count.
	for _, p := range partitions {
		if len(p.Numbers.Intersect(read)) > 0 {
			read = read.With(p.Numbers)
		}
	}
	search := bufferSearch{table: t, partitions: joinHours(partitions), isExact: t.table.Partitioning.Always == ""}
	if err := search.count(ctx, read); err != nil {
		return found, err
	}
	const day = 24 * time.Hour
	for _, next := range []sqlgen.Days{writtenWithin(partitions, 8*day), writtenWithin(partitions, 32*day), sqlgen.AllDays()} {
		next = next.Without(search.counted)
		if len(next) == 0 || !search.isWorthReading(ctx, next) {
			continue
		}
		if err := search.count(ctx, next); err != nil {
			return found, err
		}
	}
	found.Partitions = search.holding
	if len(sqlgen.AllDays().Without(search.counted)) == 0 {
		return found, nil
	}
	found.Unfound = max(0, search.unfound())
	if !search.isExact && found.Unfound == 0 {
		found.Doubt = bufferDoubt
	}
	return found, nil
}

// joinHours adds up the rows of the partitions of one day, as a query counts them under one number.
func joinHours(partitions []engine.Partition) (joined []engine.Partition) {
	place := map[sqlgen.Span]int{}
	for _, p := range partitions {
		if len(p.Numbers) == 1 && p.Rows >= 0 {
			if i, isKnown := place[p.Numbers[0]]; isKnown {
				joined[i].Rows += p.Rows
				continue
			}
			place[p.Numbers[0]] = len(joined)
		}
		joined = append(joined, p)
	}
	return joined
}

// writtenWithin is the partitions that were written in some time up to the latest.
func writtenWithin(partitions []engine.Partition, period time.Duration) (numbers sqlgen.Days) {
	var latest time.Time
	for _, p := range partitions {
		if p.Modified.After(latest) {
			latest = p.Modified
		}
	}
	for _, p := range partitions {
		if latest.Sub(p.Modified) <= period {
			numbers = append(numbers, p.Numbers...)
		}
	}
	return sqlgen.NewDays(numbers...).Coarsen(convention.MostPartitionSpans)
}

type bufferSearch struct {
	*table
	partitions []engine.Partition
	// isExact is set if all the table's rows can be counted, which is free, but is refused where a partition filter is required.
	isExact bool
	// counted is the partitions that have been read, and holding those of them with buffered rows, of which there were found.
	counted, holding sqlgen.Days
	found            int64
	// outside is how many more rows the others had than the catalog says, when the first were counted, less those found since.
	outside int64
}

// unfound is how many buffered rows lie in the partitions that have not been read. BigQuery's own figure is a lower bound.
func (s *bufferSearch) unfound() int64 {
	if s.isExact || s.resource.StreamingBuffer == nil {
		return s.outside
	}
	// The buffer fills and drains between the two figures, so only a clear excess counts.
	if estimate := int64(s.resource.StreamingBuffer.EstimatedRows); estimate > 2*s.found {
		return estimate - s.found
	}
	return 0
}

// isWorthReading allows half of what is left of the cap for rows that are known to be somewhere, and little for those that may be.
func (s *bufferSearch) isWorthReading(ctx context.Context, numbers sqlgen.Days) bool {
	budget := s.Allowance() / 2
	switch {
	case s.unfound() > 0:
	case s.isExact:
		return false
	default:
		budget = min(budget, convention.PettyBytes)
	}
	price, err := s.Estimate(ctx, s.table.table.RowsByPartition(numbers, false))
	return err == nil && price <= budget
}

func (s *bufferSearch) count(ctx context.Context, numbers sqlgen.Days) error {
	withTotal := s.isExact && s.counted == nil
	rows, err := engine.Select[struct {
		IsTotal bool
		Number  audit.Date
		Rows    int64
	}](ctx, s.table, s.table.table.RowsByPartition(numbers, withTotal))
	if err != nil {
		return err
	}
	s.counted = s.counted.With(numbers)
	// extra has the rows beyond the catalog's, by the place of their partition in it. Those of one that it lacks are all buffered.
	extra := map[int]int64{}
	var total, inside, buffered int64
	for _, row := range rows {
		switch i := slices.IndexFunc(s.partitions, func(p engine.Partition) bool { return p.Numbers.Contains(row.Number) }); {
		case row.IsTotal:
			total = row.Rows
			continue
		case i >= 0:
			extra[i] += row.Rows
		default:
			buffered += row.Rows
			s.holding = s.holding.With(sqlgen.DaysAt(row.Number))
		}
		inside += row.Rows
	}
	for i, p := range s.partitions {
		switch {
		case p.Rows < 0:
		case len(p.Numbers.Intersect(numbers)) == 0:
			total -= p.Rows
		case extra[i] > p.Rows:
			buffered += extra[i] - p.Rows
			s.holding = s.holding.With(p.Numbers)
		}
	}
	s.found += buffered
	s.outside -= buffered
	if withTotal {
		s.outside = total - inside
	}
	return nil
}
