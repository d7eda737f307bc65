package bigquery

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// partitionLimit is how many partitions BigQuery lets one job change.
const partitionLimit = 4000

// timePartitioning numbers partitions by their day in UTC, whatever their length.
func timePartitioning(column sqlgen.Column, unit string) *sqlgen.Partitioning {
	unit = cmp.Or(unit, "DAY")
	day, zone := column.SQL, ""
	if column.Type == "TIMESTAMP" {
		zone = ", 'UTC'"
	}
	if column.Type != "DATE" {
		day = "DATE(" + day + zone + ")"
	}
	byLoadTime := column.StoredAs != ""
	return &sqlgen.Partitioning{
		Column: column.Name, ByLoadTime: byLoadTime, Limit: partitionLimit,
		OnTime: true, WithinDay: unit == "DAY" || unit == "HOUR", Zoned: column.Type == "TIMESTAMP",
		Number: fmt.Sprintf("COALESCE(UNIX_DATE(%s), %d)", day, sqlgen.Undated),
		ID:     fmt.Sprintf("%s_TRUNC(%s, %s%s)", column.Type, column.SQL, unit, zone),
		Filter: func(partitions sqlgen.Days) string {
			spans := partitions.Dated()
			var terms []string
			if partitions[0].From == sqlgen.Undated {
				terms = append(terms, column.SQL+" IS NULL")
				// A buffered row gets its partition at any moment, even between two of our queries.
				if byLoadTime {
					spans = append(spans, sqlgen.Span{From: audit.DateOf(time.Now().UTC()) - 2, To: sqlgen.LastDay})
				}
			}
			for i := range spans {
				if byLoadTime {
					spans[i].From = truncate(spans[i].From, unit) // The pseudo-column holds its partition's start.
				}
			}
			for _, span := range sqlgen.NewDays(spans...) {
				terms = append(terms, dayBounds(column, span.From, span.To))
			}
			return "(" + strings.Join(terms, " OR ") + ")"
		},
	}
}

func truncate(day audit.Date, unit string) audit.Date {
	switch start := day.Start(time.UTC); unit {
	case "MONTH":
		return day - audit.Date(start.Day()-1)
	case "YEAR":
		return day - audit.Date(start.YearDay()-1)
	}
	return day
}

// rangePartitioning numbers partitions from 0. Values below the range are -1, and those above it come last.
func rangePartitioning(column sqlgen.Column, r *bq.RangePartitioningRange) *sqlgen.Partitioning {
	above := partitionsIn(r)
	start := func(number audit.Date) int64 {
		if number >= above {
			return r.End
		}
		return r.Start + int64(number)*r.Interval
	}
	number := fmt.Sprintf("CASE WHEN %s IS NULL THEN %d WHEN %[1]s < %[3]d THEN -1 "+
		"WHEN %[1]s >= %[4]d THEN %[5]d ELSE DIV(%[1]s - (%[3]d), %[6]d) END",
		column.SQL, sqlgen.Undated, r.Start, r.End, above, r.Interval)
	return &sqlgen.Partitioning{
		Column: column.Name, Number: number, ID: number, Limit: partitionLimit,
		Filter: func(partitions sqlgen.Days) string {
			var terms []string
			if partitions[0].From == sqlgen.Undated {
				terms = append(terms, column.SQL+" IS NULL")
			}
			for _, span := range partitions.Intersect(sqlgen.Days{{From: -1, To: above}}) {
				lower := fmt.Sprintf("%s >= %d", column.SQL, start(span.From))
				upper := fmt.Sprintf("%s < %d", column.SQL, start(span.To+1))
				switch {
				case span.From < 0 && span.To == above:
					terms = append(terms, fmt.Sprintf("%s < 0 OR %[1]s >= 0", column.SQL))
				case span.From < 0:
					terms = append(terms, upper)
				case span.To == above:
					terms = append(terms, lower)
				default:
					terms = append(terms, "("+lower+" AND "+upper+")")
				}
			}
			return "(" + strings.Join(terms, " OR ") + ")"
		},
	}
}

func partitionsIn(r *bq.RangePartitioningRange) audit.Date {
	return audit.Date((r.End-r.Start-1)/r.Interval + 1)
}
