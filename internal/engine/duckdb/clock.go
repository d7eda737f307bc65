package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Clock relies on the session's zone being UTC.
func (d dialect) Clock(column sqlgen.Column, format, zone string) sqlgen.Clock {
	column, format = column.Respelled(d, format)
	if column.Kind != sqlgen.KindTime {
		moment, zoned := parseTime(column, format, zone)
		clock := newClock(moment, zoned, zone)
		if slices.Contains(parse.EpochFormats(), format) {
			clock.Order = sqlgen.When(moment+" IS NOT NULL", d.Number(column))
			return clock
		}
		nanos := fmt.Sprintf(`CAST(rpad(regexp_extract(CAST(%s AS VARCHAR), '\.\d{6}(\d+)', 1), 3, '0') AS INTEGER)`, column.SQL)
		clock.Order = sqlgen.NanosecondOrder("epoch_us("+moment+")", "HUGEINT", nanos)
		return clock
	}
	zoned := strings.Contains(column.Type, "TZ") || strings.Contains(column.Type, "TIME ZONE")
	moment, literal := column.SQL, "TIMESTAMP"
	switch {
	case column.Type == "DATE":
		literal = "DATE"
	case zoned:
		literal = "TIMESTAMPTZ"
	}
	if strings.Contains(column.Type, "_") { // Seconds, milliseconds or nanoseconds.
		moment = fmt.Sprintf("TRY_CAST(%s AS %s)", moment, literal)
	}
	inBounds := sqlgen.InBounds(moment)
	clock := newClock(sqlgen.When(inBounds, moment), zoned, zone)
	clock.Order = sqlgen.When(inBounds, column.SQL)
	clock.Around = sqlgen.AroundDays(zoned, zone, func(first, end audit.Date) string {
		return fmt.Sprintf("(%s >= %s '%s' AND %[1]s < %[2]s '%[4]s')", moment, literal, first, min(end, sqlgen.LastDay))
	})
	clock.AroundUndated = sqlgen.OutOfBounds(moment)
	return clock
}

// newClock cuts days from a moment that is either an instant or, if not zoned, a local time in zone.
func newClock(moment string, zoned bool, zone string) sqlgen.Clock {
	inZone := func(moment string) string { return fmt.Sprintf("timezone(%s, %s)", Literal(zone), moment) }
	local := func(moment string) string {
		switch {
		case zoned && zone == "UTC":
			// Six times quicker than a cast, which goes through the calendar library.
			return fmt.Sprintf("make_timestamp(epoch_us(%s))", moment)
		case zoned:
			return inZone(moment)
		}
		return moment
	}
	return sqlgen.Clock{
		Moment: moment, Order: moment,
		Day:  fmt.Sprintf("CAST(CAST(%s AS DATE) - DATE '1970-01-01' AS INTEGER)", local(moment)),
		Hour: func(moment string) string { return "hour(" + local(moment) + ")" },
		Micros: func(moment string) string {
			if !zoned && zone != "UTC" {
				moment = inZone("CAST(" + moment + " AS TIMESTAMP)")
			}
			return "epoch_us(" + moment + ")"
		},
	}
}

// parseTime reads text or a number in one format. It never lets a cast guess: that would
// read 07-09-26 as the year 7, and accept "infinity".
func parseTime(column sqlgen.Column, format, zone string) (moment string, zoned bool) {
	value := fmt.Sprintf("trim(CAST(%s AS VARCHAR))", column.SQL)
	if unit, ok := parse.EpochUnitOf(format); ok {
		return parseEpoch(column, unit), true
	}
	switch format {
	case parse.FormatISO:
		if column.Parsed != "" {
			return fmt.Sprintf("CASE WHEN %s <> 0 THEN make_timestamptz(%[1]s) ELSE %s END", column.Parsed, parseISO(value, zone)), true
		}
		return parseISO(value, zone), true
	case parse.FormatYearFirst:
		return parseLayout(value, parse.YearFirst, zone), true
	case parse.FormatMonthFirst:
		return parseDayAndMonth(value, "%m/%d/%Y", parse.MonthFirst, zone), true
	case parse.FormatDayFirst:
		return parseDayAndMonth(value, "%d/%m/%Y", parse.DayFirst, zone), true
	case parse.FormatMonthName:
		return parseLayout(value, parse.MonthName, zone), true
	}
	// strptime reads these words as 1900-01-01, whatever the pattern.
	value = fmt.Sprintf("CASE WHEN lower(%s) NOT IN ('infinity', '-infinity', 'epoch') THEN %[1]s END", value)
	return bounded(fmt.Sprintf("try_strptime(%s, %s)", value, Literal(format))), strings.Contains(strings.ToLower(format), "%z")
}

func parseISO(value, zone string) string {
	moment := fmt.Sprintf("TRY_CAST(%s AS TIMESTAMPTZ)", value)
	if zone != "UTC" {
		moment = fmt.Sprintf(`CASE WHEN regexp_matches(%s, '[ T]\d+:[\d:.]*[^\d:.]') THEN %s ELSE timezone(%s, TRY_CAST(%[1]s AS TIMESTAMP)) END`,
			value, moment, Literal(zone))
	}
	hasYear := fmt.Sprintf("(%s LIKE '____-%%' OR %[1]s LIKE '____/%%') AND %[1]s >= '1000' AND %[1]s < '%s'", value, parse.LatestTime)
	return sqlgen.When(hasYear, moment)
}

func parseEpoch(column sqlgen.Column, unit parse.EpochUnit) string {
	// A wide DECIMAL is exact for any number, and many times slower.
	if column.Kind == sqlgen.KindNumber && (column.Type == "BIGINT" || column.Type == "INTEGER") {
		return epochMoment("CAST("+column.SQL+" AS BIGINT)", unit)
	}
	exact := epochMoment(dialect{}.Number(column), unit)
	if column.Kind != sqlgen.KindText {
		return exact
	}
	// Text is many times quicker to read as a BIGINT than as a wide DECIMAL, but would be rounded.
	whole := fmt.Sprintf("TRY_CAST(%s AS BIGINT)", column.SQL)
	return fmt.Sprintf("CASE WHEN CAST(%s AS VARCHAR) = %s THEN %s ELSE %s END",
		whole, dialect{}.Text(column), epochMoment(whole, unit), exact)
}

func epochMoment(number string, unit parse.EpochUnit) string {
	micros := sqlgen.EpochMicros(number, unit, "CAST(%s AS HUGEINT) // 1000")
	return sqlgen.When(sqlgen.EpochInBounds(number, unit), "make_timestamptz(CAST("+micros+" AS BIGINT))")
}

func bounded(moment string) string { return sqlgen.When(sqlgen.InBounds(moment), moment) }
