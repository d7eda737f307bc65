package bigquery

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// unpartitioned is the partition of streamed rows that have none yet, and of values outside the partitioned range.
const unpartitioned = "__UNPARTITIONED__"

// CheckTracked implements engine.Tracker.
func (t *table) CheckTracked() error {
	if t.resource.Type != "TABLE" {
		return fmt.Errorf("it goes by the times of a table's partitions, and %s has none of its own", t.name)
	}
	return nil
}

// ChangedSince implements engine.Tracker, from the times at which partitions were last modified.
func (t *table) ChangedSince(ctx context.Context, since time.Time) (condition, missed string, err error) {
	rows, err := engine.Select[string](ctx, t, fmt.Sprintf("SELECT partition_id FROM %s.%s.INFORMATION_SCHEMA.PARTITIONS\n"+
		"WHERE table_name = %s AND last_modified_time >= TIMESTAMP_MICROS(%d)",
		quote(t.name.Project), quote(t.name.Dataset), literal(t.name.Table), since.UnixMicro()))
	partitioning := t.table.Partitioning
	if partitioning == nil {
		return strconv.FormatBool(len(rows) > 0 || t.resource.StreamingBuffer != nil), "", err
	}
	// Buffered rows of an ingestion-time table have changed no partition yet.
	spans := []sqlgen.Span{{From: sqlgen.Undated, To: sqlgen.Undated}}
	for _, id := range rows {
		spans = append(spans, t.partitionNumbers(id)...)
	}
	if t.resource.StreamingBuffer != nil && !partitioning.ByLoadTime {
		missed = "rows in the streaming buffer have changed no partition yet, so any on older days were not checked; " +
			"a later run whose period overlaps this one by two hours finds them"
	}
	return partitioning.Filter(sqlgen.NewDays(spans...).Coarsen(100)), missed, err
}

// partitionNumbers reads a partition's id. For one that it does not know, it gives every partition.
func (t *table) partitionNumbers(id string) []sqlgen.Span {
	if id == "__NULL__" {
		return nil
	}
	if byRange := t.resource.RangePartitioning; byRange != nil {
		r := byRange.Range
		if id == unpartitioned {
			return []sqlgen.Span{{From: -1, To: -1}, {From: partitionsIn(r), To: sqlgen.LastDay}}
		}
		if start, err := strconv.ParseInt(id, 10, 64); err == nil {
			number := audit.Date((start - r.Start) / r.Interval)
			return []sqlgen.Span{{From: number, To: number}}
		}
		return sqlgen.AllDays()
	}
	if id == unpartitioned {
		// BigQuery partitions the years 1960 to 2159.
		year := func(n int) audit.Date { return audit.DateOf(time.Date(n, 1, 1, 0, 0, 0, 0, time.UTC)) }
		return []sqlgen.Span{{From: sqlgen.FirstDay, To: year(1960) - 1}, {From: year(2160), To: sqlgen.LastDay}}
	}
	digits := min(len(id), len("20060102"))
	start, err := time.Parse("20060102"[:digits], id[:digits])
	if err != nil || digits < len("2006") {
		return sqlgen.AllDays()
	}
	next := map[int]time.Time{4: start.AddDate(1, 0, 0), 6: start.AddDate(0, 1, 0), 8: start.AddDate(0, 0, 1)}[digits]
	return []sqlgen.Span{{From: audit.DateOf(start), To: audit.DateOf(next) - 1}}
}
