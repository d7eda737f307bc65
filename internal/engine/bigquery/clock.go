package bigquery

import (
	"fmt"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Clock compares the bare column with literals wherever it bounds days, as nothing else prunes partitions.
func (d dialect) Clock(column sqlgen.Column, format, zone string) sqlgen.Clock {
	column, format = column.Respelled(d, format)
	unit, isEpoch := parse.EpochUnitOf(format)
	switch {
	case column.Kind == sqlgen.KindTime:
		return nativeClock(column, zone)
	case isEpoch:
		return d.epochClock(column, unit, zone)
	}
	text := "TRIM(" + d.Text(column) + ")"
	clock := newClock(inBounds(parseText(text, format, zone), "TIMESTAMP"), "TIMESTAMP", zone)
	nanos := fmt.Sprintf(`CAST(RPAD(COALESCE(REGEXP_EXTRACT(%s, r'\.\d{6}(\d+)'), ''), 3, '0') AS BIGNUMERIC)`, text)
	clock.Order = sqlgen.NanosecondOrder(clock.Micros(clock.Moment), "BIGNUMERIC", nanos)
	return clock
}

func inBounds(moment, typeName string) string {
	return fmt.Sprintf("IF(%s BETWEEN %s AND %s, %[1]s, NULL)",
		moment, midnight(typeName, parse.EarliestTime), midnight(typeName, parse.LatestTime))
}

// midnight spells the start of a date, in UTC if the type has a zone. With none it would be read in the project's default zone.
func midnight(typeName, date string) string {
	if typeName == "TIMESTAMP" {
		date += " 00:00:00+00"
	}
	return typeName + " " + literal(date)
}

func newClock(moment, typeName, zone string) sqlgen.Clock {
	date := moment
	switch typeName {
	case "TIMESTAMP":
		date = fmt.Sprintf("DATE(%s, %s)", moment, literal(zone))
	case "DATETIME":
		date = "DATE(" + moment + ")"
	}
	hour := func(moment string) string {
		switch typeName {
		case "TIMESTAMP":
			return fmt.Sprintf("EXTRACT(HOUR FROM %s AT TIME ZONE %s)", moment, literal(zone))
		case "DATETIME":
			return "EXTRACT(HOUR FROM " + moment + ")"
		}
		return "0"
	}
	return sqlgen.Clock{Moment: moment, Order: moment, Day: "UNIX_DATE(" + date + ")", Hour: hour, Micros: func(moment string) string {
		if typeName != "TIMESTAMP" {
			moment = fmt.Sprintf("TIMESTAMP(%s, %s)", moment, literal(zone))
		}
		return "UNIX_MICROS(" + moment + ")"
	}}
}

func nativeClock(column sqlgen.Column, zone string) sqlgen.Clock {
	clock := newClock(inBounds(column.SQL, column.Type), column.Type, zone)
	clock.Around = sqlgen.AroundDays(column.Type == "TIMESTAMP", zone, func(first, end audit.Date) string {
		return dayBounds(column, first, end-1)
	})
	if column.StoredAs != "" {
		// A buffered row has no load time yet, and is landing now.
		aroundLoaded := clock.Around
		clock = newClock("COALESCE("+column.SQL+", CURRENT_TIMESTAMP)", column.Type, zone)
		clock.Around = func(from, to audit.Date) string {
			return fmt.Sprintf("(%s IS NULL OR %s)", column.SQL, aroundLoaded(from, to))
		}
	}
	clock.AroundUndated = fmt.Sprintf("(%s IS NULL OR %[1]s < %[2]s OR %[1]s > %[3]s)",
		column.SQL, midnight(column.Type, parse.EarliestTime), midnight(column.Type, parse.LatestTime))
	return clock
}

// dayBounds is true of a time column's values on some days, in UTC if they have a zone.
func dayBounds(column sqlgen.Column, from, to audit.Date) string {
	lower := column.SQL + " >= " + midnight(column.Type, from.String())
	if to >= sqlgen.LastDay {
		return "(" + lower + ")"
	}
	return fmt.Sprintf("(%s AND %s < %s)", lower, column.SQL, midnight(column.Type, (to+1).String()))
}

func (d dialect) epochClock(column sqlgen.Column, unit parse.EpochUnit, zone string) sqlgen.Clock {
	number := d.Number(column)
	micros := sqlgen.EpochMicros(number, unit, "DIV(%s, 1000)")
	readable := number + " BETWEEN 0 AND " + d.Integer(unit.Count(parse.LatestSecond))
	clock := newClock(fmt.Sprintf("IF(%s, TIMESTAMP_MICROS(CAST(FLOOR(%s) AS INT64)), NULL)", readable, micros), "TIMESTAMP", zone)
	clock.Order = fmt.Sprintf("IF(%s, %s, NULL)", readable, number)
	if column.Type == "INT64" {
		// In nanoseconds, an INT64 ends in 2262.
		const lastBound = audit.Date(100_000)
		bound := func(day audit.Date) string { return unit.Count(day.Start(time.UTC).Unix()) }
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
	case parse.FormatYearFirst, parse.FormatMonthName:
		return "CAST(NULL AS TIMESTAMP)" // These take a pattern here.
	case parse.FormatISO:
		// Its own parser stops at six decimals, and at seconds that are left out.
		tidy := fmt.Sprintf(`REGEXP_REPLACE(REGEXP_REPLACE(%s, r'(\.\d{6})\d+', r'\1'), r'^([^:]*:\d\d)($|[^:\d])', r'\1:00\2')`, text)
		return fmt.Sprintf(`IF(REGEXP_CONTAINS(%s, r'^\d{4}-'), IF(REGEXP_CONTAINS(%[1]s, r'[ T]\d+:[\d:.]*[^\d:.]'), `+
			`SAFE_CAST(%[2]s AS TIMESTAMP), SAFE.TIMESTAMP(SAFE_CAST(%[2]s AS DATETIME), %[3]s)), NULL)`,
			text, tidy, literal(zone))
	case parse.FormatMonthFirst, parse.FormatDayFirst:
		date := map[string]string{parse.FormatMonthFirst: "%m/%d/%Y", parse.FormatDayFirst: "%d/%m/%Y"}[format]
		slashed := fmt.Sprintf(`REGEXP_REPLACE(%s, r'^(\d+)[.-](\d+)[.-]', r'\1/\2/')`, text)
		tries := sqlgen.SpellList([]string{"", " %H:%M:%E*S", " %H:%M", " %I:%M:%S %p", " %I:%M %p"}, func(clock string) string {
			return parseText(slashed, date+clock, zone)
		})
		return fmt.Sprintf(`IF(REGEXP_CONTAINS(%s, r'^\d\d?[/.-]\d\d?[/.-][1-8]\d\d\d'), COALESCE(%s), NULL)`, text, tries)
	}
	return fmt.Sprintf("SAFE.PARSE_TIMESTAMP(%s, %s, %s)", literal(format), text, literal(zone))
}
