package bigquery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Clock compares the bare column with literals wherever it bounds days, as nothing else prunes partitions.
func (d dialect) Clock(column sqlgen.Column, format, zone string) sqlgen.Clock {
	column, format = column.Respelled(d, format)
	unit := slices.Index(sqlgen.EpochFormats(), format)
	switch {
	case column.Kind == sqlgen.KindTime:
		return nativeClock(column, zone)
	case unit >= 0:
		return d.epochClock(column, unit, zone)
	}
	text := "TRIM(" + d.Text(column) + ")"
	clock := newClock(inBounds(parseText(text, format, zone), "TIMESTAMP"), "TIMESTAMP", zone)
	// A parsed time stops at microseconds, and the order must not.
	clock.Order = fmt.Sprintf(`CAST(UNIX_MICROS(%s) AS BIGNUMERIC) * 1000 + CAST(RPAD(COALESCE(REGEXP_EXTRACT(%s, r'\.\d{6}(\d+)'), ''), 3, '0') AS BIGNUMERIC)`, clock.Moment, text)
	return clock
}

func inBounds(moment, typeName string) string {
	return fmt.Sprintf("IF(%s BETWEEN %s '%s' AND %[2]s '%[4]s', %[1]s, NULL)", moment, typeName, sqlgen.EarliestTime, sqlgen.LatestTime)
}

func newClock(moment, typeName, zone string) sqlgen.Clock {
	date := moment
	switch typeName {
	case "TIMESTAMP":
		date = fmt.Sprintf("DATE(%s, %s)", moment, literal(zone))
	case "DATETIME":
		date = "DATE(" + moment + ")"
	}
	return sqlgen.Clock{Moment: moment, Order: moment, Day: "UNIX_DATE(" + date + ")", Micros: func(moment string) string {
		if typeName != "TIMESTAMP" {
			moment = fmt.Sprintf("TIMESTAMP(%s, %s)", moment, literal(zone))
		}
		return "UNIX_MICROS(" + moment + ")"
	}}
}

func nativeClock(column sqlgen.Column, zone string) sqlgen.Clock {
	clock := newClock(inBounds(column.SQL, column.Type), column.Type, zone)
	clock.Around = func(from, to audit.Date) string {
		if column.Type == "TIMESTAMP" && zone != "UTC" {
			from, to = from-1, to+1
		}
		return dayBounds(column, from, to)
	}
	if column.StoredAs != "" {
		// A buffered row has no load time yet, and is landing now.
		settled := clock.Around
		clock = newClock("COALESCE("+column.SQL+", CURRENT_TIMESTAMP)", column.Type, zone)
		clock.Around = func(from, to audit.Date) string {
			return fmt.Sprintf("(%s IS NULL OR %s)", column.SQL, settled(from, to))
		}
	}
	clock.AroundUndated = fmt.Sprintf("(%s IS NULL OR %[1]s < %[2]s '%[3]s' OR %[1]s > %[2]s '%[4]s')", column.SQL, column.Type, sqlgen.EarliestTime, sqlgen.LatestTime)
	return clock
}

// dayBounds is true of a time column's values on some days, in UTC if they have a zone.
func dayBounds(column sqlgen.Column, from, to audit.Date) string {
	lower := fmt.Sprintf("%s >= %s '%s'", column.SQL, column.Type, max(from, sqlgen.FirstDay))
	if to >= sqlgen.LastDay {
		return "(" + lower + ")"
	}
	return fmt.Sprintf("(%s AND %s < %s '%s')", lower, column.SQL, column.Type, to+1)
}

// epochClock reads seconds since 1970 if unit is 0, and a unit 1,000 times finer for each step above.
func (d dialect) epochClock(column sqlgen.Column, unit int, zone string) sqlgen.Clock {
	number, zeros := d.Number(column), strings.Repeat("000", unit)
	micros := fmt.Sprintf([]string{"%s * 1000000", "%s * 1000", "%s", "DIV(%s, 1000)"}[unit], number)
	readable := fmt.Sprintf("%s BETWEEN 0 AND %s", number, d.Integer(fmt.Sprint(sqlgen.LatestSecond)+zeros))
	clock := newClock(fmt.Sprintf("IF(%s, TIMESTAMP_MICROS(CAST(FLOOR(%s) AS INT64)), NULL)", readable, micros), "TIMESTAMP", zone)
	clock.Order = fmt.Sprintf("IF(%s, %s, NULL)", readable, number)
	if column.Type == "INT64" {
		// In nanoseconds, an INT64 ends in 2262.
		const lastBound = audit.Date(100_000)
		bound := func(day audit.Date) string { return fmt.Sprint(day.Start(time.UTC).Unix()) + zeros }
		clock.AroundUndated = fmt.Sprintf("(%s IS NULL OR %[1]s < 0 OR %[1]s >= %s)", column.SQL, bound(lastBound))
		clock.Around = func(from, to audit.Date) string {
			lower := fmt.Sprintf("%s >= %s", column.SQL, bound(min(max(from-1, 0), lastBound)))
			if to >= lastBound {
				return "(" + lower + ")"
			}
			return fmt.Sprintf("(%s AND %s < %s)", lower, column.SQL, bound(max(to+2, 1)))
		}
	}
	return clock
}

// parseText reads text as a TIMESTAMP, or NULL. BigQuery refuses a zone argument for text that has its own.
func parseText(text, format, zone string) string {
	switch format {
	case sqlgen.FormatYearFirst, sqlgen.FormatMonthName:
		return "CAST(NULL AS TIMESTAMP)" // These take a pattern here.
	case sqlgen.FormatISO:
		// Its own parser stops at six decimals, and at seconds that are left out.
		tidy := fmt.Sprintf(`REGEXP_REPLACE(REGEXP_REPLACE(%s, r'(\.\d{6})\d+', r'\1'), r'^([^:]*:\d\d)($|[^:\d])', r'\1:00\2')`, text)
		return fmt.Sprintf(`IF(REGEXP_CONTAINS(%s, r'^\d{4}-'), IF(REGEXP_CONTAINS(%[1]s, r'[ T]\d+:[\d:.]*[^\d:.]'), SAFE_CAST(%[2]s AS TIMESTAMP), SAFE.TIMESTAMP(SAFE_CAST(%[2]s AS DATETIME), %[3]s)), NULL)`,
			text, tidy, literal(zone))
	case sqlgen.FormatMonthFirst, sqlgen.FormatDayFirst:
		date := map[string]string{sqlgen.FormatMonthFirst: "%m/%d/%Y", sqlgen.FormatDayFirst: "%d/%m/%Y"}[format]
		slashed := fmt.Sprintf(`REGEXP_REPLACE(%s, r'^(\d+)[.-](\d+)[.-]', r'\1/\2/')`, text)
		var tries []string
		for _, clock := range []string{"", " %H:%M:%E*S", " %H:%M", " %I:%M:%S %p", " %I:%M %p"} {
			tries = append(tries, fmt.Sprintf("SAFE.PARSE_TIMESTAMP(%s, %s, %s)", literal(date+clock), slashed, literal(zone)))
		}
		return fmt.Sprintf(`IF(REGEXP_CONTAINS(%s, r'^\d\d?[/.-]\d\d?[/.-][1-8]\d\d\d'), COALESCE(%s), NULL)`, text, strings.Join(tries, ", "))
	}
	return fmt.Sprintf("SAFE.PARSE_TIMESTAMP(%s, %s, %s)", literal(format), text, literal(zone))
}
