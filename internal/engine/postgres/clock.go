package postgres

import (
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

func (d dialect) Clock(column sqlgen.Column, format, zone string) sqlgen.Clock {
	column, format = column.Respelled(d, format)
	unit, isEpoch := parse.EpochUnitOf(format)
	switch {
	case column.Kind == sqlgen.KindTime:
		return d.nativeClock(column, zone)
	case isEpoch:
		number := d.Number(column)
		inBounds := sqlgen.EpochInBounds(number, unit)
		moment := fmt.Sprintf("TIMESTAMPTZ 'epoch' + div(%s * 1000000, %s) * INTERVAL '1 microsecond'", number, unit.Count(1))
		clock := d.newClock(sqlgen.When(inBounds, moment), true, zone)
		clock.Order = sqlgen.When(inBounds, number)
		return clock
	}
	clock := d.newClock(d.parseTime(column, format, zone), true, zone)
	nanos := fmt.Sprintf("COALESCE(CAST(rpad(substring(%s FROM ':[0-9]+[.][0-9]{6}([0-9]+)'), 3, '0') AS integer), 0)", d.Text(column))
	clock.Order = sqlgen.NanosecondOrder(clock.Micros(clock.Moment), "numeric", nanos)
	return clock
}

// isZoned reports whether a column's clock gives instants, rather than local times. Text and numbers are read as instants.
func isZoned(column sqlgen.Column) bool {
	return column.Kind != sqlgen.KindTime || column.Base == "timestamp with time zone"
}

func (d dialect) nativeClock(column sqlgen.Column, zone string) sqlgen.Clock {
	zoned := isZoned(column)
	clock := d.newClock(sqlgen.When(sqlgen.InBounds(column.SQL), column.SQL), zoned, zone)
	// An index and partition pruning need the bare column, compared with constants of its own type.
	clock.Around = sqlgen.AroundDays(zoned, zone, func(first, end audit.Date) string {
		return fmt.Sprintf("(%s >= %s '%s 00:00Z' AND %[1]s < %[2]s '%[4]s 00:00Z')",
			column.SQL, column.Base, first, min(end, sqlgen.LastDay))
	})
	clock.AroundUndated = sqlgen.OutOfBounds(column.SQL)
	return clock
}

// newClock cuts days from a moment that is either an instant or, if not zoned, a local time in zone.
func (d dialect) newClock(moment string, zoned bool, zone string) sqlgen.Clock {
	local := func(moment string) string {
		if zoned && (zone != "UTC" || d.anyZone) {
			return fmt.Sprintf("(%s) AT TIME ZONE %s", moment, d.Literal(zone))
		}
		return moment
	}
	return sqlgen.Clock{
		Moment: moment, Order: moment,
		Day: fmt.Sprintf("(CAST(%s AS date) - DATE '1970-01-01')", local(moment)),
		// EXTRACT gives a numeric, which is slower to make and to group by.
		Hour: func(moment string) string {
			return fmt.Sprintf("CAST(date_part('hour', CAST(%s AS timestamp)) AS integer)", local(moment))
		},
		Micros: func(moment string) string {
			if !zoned {
				moment = fmt.Sprintf("CAST(%s AS timestamp) AT TIME ZONE %s", moment, d.Literal(zone))
			}
			return "CAST(EXTRACT(EPOCH FROM " + moment + ") * 1000000 AS bigint)"
		},
	}
}

// parseTime puts text in year, month, day order, and casts only what is a real time.
func (d dialect) parseTime(column sqlgen.Column, format, zone string) string {
	value := "btrim(" + d.Text(column) + ")"
	if format != parse.FormatISO && format != parse.FormatYearFirst {
		pattern, order := sqlgen.Reordering(format)
		value = fmt.Sprintf("CASE WHEN %s ~ %s THEN regexp_replace(%[1]s, %[2]s, %[3]s) END", value, d.Literal(pattern), d.Literal(order))
	}
	uncaptured := strings.NewReplacer("(", "(?:").Replace
	// Cutting the fraction keeps the cast from rounding a time into the next day.
	cut := fmt.Sprintf(`regexp_replace(%s, '([.][0-9]{6})[0-9]+', %s)`, value, d.Literal(`\1`))
	return fmt.Sprintf("CASE WHEN %s ~ '^%s$' THEN CAST(%s AS timestamp) AT TIME "+
		"ZONE %s WHEN %[1]s ~ '^%[5]s$' THEN CAST(%[3]s AS timestamptz) END",
		value, uncaptured(sqlgen.RealDay+"("+sqlgen.RealClock+")?"), cut, d.Literal(zone),
		uncaptured(sqlgen.RealDay+sqlgen.RealClock+sqlgen.RealZone))
}
