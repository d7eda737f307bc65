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

// CatalogQuery implements engine.Tracker. One id may have two rows.
func (t *table) CatalogQuery() string {
	return fmt.Sprintf("SELECT partition_id, SUM(total_rows), UNIX_MICROS(MAX(last_modified_time))\n"+
		"FROM %s.%s.INFORMATION_SCHEMA.PARTITIONS WHERE table_name = %s GROUP BY partition_id",
		quote(t.name.Project), quote(t.name.Dataset), literal(t.name.Table))
}

// Partitions implements engine.Tracker.
func (t *table) Partitions(ctx context.Context) ([]engine.Partition, error) {
	if t.partitions != nil {
		return t.partitions, nil
	}
	rows, err := engine.Select[struct {
		ID       string
		Rows     int64
		Modified time.Time
	}](ctx, t, t.CatalogQuery())
	if err != nil {
		return nil, err
	}
	t.partitions = []engine.Partition{}
	for _, row := range rows {
		partition := engine.Partition{ID: row.ID, Numbers: sqlgen.NewDays(t.partitionNumbers(row.ID)...), Rows: row.Rows, Modified: row.Modified}
		if t.policies.apply || row.ID == unpartitioned {
			partition.Rows = -1
		}
		t.partitions = append(t.partitions, partition)
	}
	return t.partitions, nil
}

// partitionNumbers reads a partition's id. For one that it does not know, it gives every partition.
func (t *table) partitionNumbers(id string) []sqlgen.Span {
	if id == "__NULL__" || (id == unpartitioned && t.table.Partitioning != nil && t.table.Partitioning.ByLoadTime) {
		return sqlgen.UndatedDays()
	}
	if t.table.Partitioning == nil {
		return sqlgen.AllDays()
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
