package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/spelling"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const earliestTime, latestTime = "'" + sqlgen.EarliestTime + "'", "'" + sqlgen.LatestTime + "'"

// Clock relies on the session's zone being UTC.
func (d dialect) Clock(column sqlgen.Column, format, zone string) sqlgen.Clock {
	column, format = column.Respelled(d, format)
	if column.Kind != sqlgen.KindTime {
		moment, zoned := parseTime(column, format, zone)
		clock := newClock(moment, zoned, zone)
		// A parsed time stops at microseconds, and the order must not.
		clock.Order = fmt.Sprintf(`CAST(epoch_us(%s) AS HUGEINT) * 1000 + CAST(rpad(regexp_extract(CAST(%s AS VARCHAR), '\.\d{6}(\d+)', 1), 3, '0') AS INTEGER)`, moment, column.SQL)
		if slices.Contains(sqlgen.EpochFormats(), format) {
			clock.Order = fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s END", moment, d.Number(column))
		}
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
	inBounds := fmt.Sprintf("%s BETWEEN %s AND %s", moment, earliestTime, latestTime)
	clock := newClock(fmt.Sprintf("CASE WHEN %s THEN %s END", inBounds, moment), zoned, zone)
	clock.Order = fmt.Sprintf("CASE WHEN %s THEN %s END", inBounds, column.SQL)
	clock.Around = func(from, to audit.Date) string {
		if zoned && zone != "UTC" {
			from, to = from-1, to+1
		}
		return fmt.Sprintf("(%s >= %s '%s' AND %[1]s < %[2]s '%[4]s')", moment, literal, max(from, sqlgen.FirstDay), min(to+1, sqlgen.LastDay))
	}
	clock.AroundUndated = fmt.Sprintf("(%s IS NULL OR %[1]s < %s OR %[1]s > %[3]s)", moment, earliestTime, latestTime)
	return clock
}

// newClock cuts days from a moment that is either an instant or, if not zoned, a local time in zone.
func newClock(moment string, zoned bool, zone string) sqlgen.Clock {
	inZone := func(moment string) string { return fmt.Sprintf("timezone(%s, %s)", Literal(zone), moment) }
	local := moment
	switch {
	case zoned && zone == "UTC":
		// Six times quicker than a cast, which goes through the calendar library.
		local = fmt.Sprintf("make_timestamp(epoch_us(%s))", moment)
	case zoned:
		local = inZone(moment)
	}
	return sqlgen.Clock{
		Moment: moment, Order: moment,
		Day: fmt.Sprintf("CAST(CAST(%s AS DATE) - DATE '1970-01-01' AS INTEGER)", local),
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
	if unit := slices.Index(sqlgen.EpochFormats(), format); unit >= 0 {
		return parseEpoch(column, unit), true
	}
	switch format {
	case sqlgen.FormatISO:
		if column.Parsed != "" {
			return fmt.Sprintf("CASE WHEN %s <> 0 THEN make_timestamptz(%[1]s) ELSE %s END", column.Parsed, parseISO(value, zone)), true
		}
		return parseISO(value, zone), true
	case sqlgen.FormatYearFirst:
		return parseLayout(value, spelling.YearFirst, zone), true
	case sqlgen.FormatMonthFirst:
		return parseDayAndMonth(value, "%m/%d/%Y", spelling.MonthFirst, zone), true
	case sqlgen.FormatDayFirst:
		return parseDayAndMonth(value, "%d/%m/%Y", spelling.DayFirst, zone), true
	case sqlgen.FormatMonthName:
		return parseLayout(value, spelling.MonthName, zone), true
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
	return fmt.Sprintf("CASE WHEN (%s LIKE '____-%%' OR %[1]s LIKE '____/%%') AND %[1]s >= '1000' AND %[1]s < %s THEN %s END", value, latestTime, moment)
}

// parseEpoch reads seconds since 1970 if unit is 0, and a unit 1,000 times finer for each step above.
func parseEpoch(column sqlgen.Column, unit int) string {
	exact := epochMoment(dialect{}.Number(column), unit)
	if column.Kind != sqlgen.KindText {
		return exact
	}
	// Text is many times quicker to read as a BIGINT than as a wide DECIMAL, but would be rounded.
	whole := fmt.Sprintf("TRY_CAST(%s AS BIGINT)", column.SQL)
	return fmt.Sprintf("CASE WHEN CAST(%s AS VARCHAR) = %s THEN %s ELSE %s END", whole, dialect{}.Text(column), epochMoment(whole, unit), exact)
}

func epochMoment(number string, unit int) string {
	micros := []string{"%s * 1000000", "%s * 1000", "%s", "CAST(%s AS HUGEINT) // 1000"}[unit]
	return fmt.Sprintf("CASE WHEN %s BETWEEN 0 AND %s THEN make_timestamptz(CAST(%s AS BIGINT)) END",
		number, fmt.Sprint(sqlgen.LatestSecond)+strings.Repeat("000", unit), fmt.Sprintf(micros, number))
}

func bounded(moment string) string {
	return fmt.Sprintf("CASE WHEN %s BETWEEN %s AND %s THEN %[1]s END", moment, earliestTime, latestTime)
}
