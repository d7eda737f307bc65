package clickhouse

import (
	"fmt"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// The server's calendar runs from 1900 to 2299, and gives a time outside it the nearest day inside.
const (
	firstDay = audit.Date(-25565)
	lastDay  = audit.Date(120527)
)

// Clock has microseconds since 1970 for its moments, which mean the same in every session's zone.
func (d dialect) Clock(column sqlgen.Column, format, zone string) sqlgen.Clock {
	column, format = column.Respelled(d, format)
	unit, isEpoch := parse.EpochUnitOf(format)
	switch {
	case column.Kind == sqlgen.KindTime:
		return nativeClock(column, zone)
	case isEpoch:
		number := d.Number(column)
		inBounds := fmt.Sprintf("%s BETWEEN 0 AND %s", number, d.Integer(unit.Count(lastDay.Start(time.UTC).Unix())))
		clock := newClock(sqlgen.When(inBounds, "toInt64("+sqlgen.EpochMicros(number, unit, "intDiv(toInt128(%s), 1000)")+")"), zone)
		clock.Order = sqlgen.When(inBounds, number)
		if integer.MatchString(column.Base) {
			clock.Around = sqlgen.AroundDays(true, zone, func(first, end audit.Date) string {
				bound := func(day audit.Date) string {
					return d.Integer(unit.Count(min(max(day, 0), lastDay+1).Start(time.UTC).Unix()))
				}
				return fmt.Sprintf("(%s >= %s AND %[1]s < %[3]s)", column.SQL, bound(first), bound(end))
			})
		}
		return clock
	}
	clock := newClock(d.parseTime(column, format, zone), zone)
	nanos := fmt.Sprintf("toInt32OrZero(rightPad(extract(%s, ':[0-9]+[.][0-9]{6}([0-9]+)'), 3, '0'))", d.Text(column))
	clock.Order = sqlgen.NanosecondOrder(clock.Moment, "Nullable(Int128)", nanos)
	return clock
}

func newClock(micros, zone string) sqlgen.Clock {
	local := func(micros string) string {
		return fmt.Sprintf("fromUnixTimestamp64Micro(%s, %s)", micros, literal(zone))
	}
	return sqlgen.Clock{
		Moment: micros, Order: micros, Day: "toInt32(toDate32(" + local(micros) + "))",
		Hour:   func(moment string) string { return "toHour(" + local(moment) + ")" },
		Micros: func(moment string) string { return moment },
	}
}

// nativeClock bounds the bare column, by which the server skips partitions and granules.
func nativeClock(column sqlgen.Column, zone string) sqlgen.Clock {
	isDate := !strings.HasPrefix(column.Base, "DateTime")
	bound := func(day audit.Date) string {
		if day = min(max(day, firstDay-2), lastDay+2); isDate {
			return fmt.Sprintf("toDate32('%s')", day)
		}
		return fmt.Sprintf("toDateTime64('%s', 0, 'UTC')", day)
	}
	var clock sqlgen.Clock
	switch {
	case isDate:
		clock = newClock(fmt.Sprintf("toUnixTimestamp64Micro(toDateTime64(toDate32(%s), 6, %s))", column.SQL, literal(zone)), zone)
		clock.Day = "toInt32(toDate32(" + column.SQL + "))"
	case column.Base == "DateTime":
		clock = newClock("(toInt64("+column.SQL+") * 1000000)", zone)
		if zone == "UTC" {
			clock.Day = "toInt32(intDiv(toUInt32(" + column.SQL + "), 86400))"
			clock.Hour = func(moment string) string { return "toUInt8(intDiv(" + moment + ", 3600000000) % 24)" }
		}
	default:
		clock = newClock("toUnixTimestamp64Micro("+column.SQL+")", zone)
	}
	if column.Base == "Date32" || column.Base == "DateTime64" {
		// Newer servers also have a year 0, which no range of days could hold.
		clock.Day = fmt.Sprintf("if(%s < %d, %[2]d, %[1]s)", clock.Day, sqlgen.FirstDay)
	}
	clock.Order = column.SQL
	clock.Around = sqlgen.AroundDays(!isDate, zone, func(first, end audit.Date) string {
		terms := []string{column.SQL + " IS NOT NULL"}
		// A time in nanoseconds cannot be compared with one after 2262.
		const lastComparable = audit.Date(106_000)
		if first > firstDay {
			terms = []string{column.SQL + " >= " + bound(min(first, lastComparable))}
		}
		if end < lastComparable {
			terms = append(terms, column.SQL+" < "+bound(end))
		}
		return "(" + strings.Join(terms, " AND ") + ")"
	})
	clock.AroundUndated = column.SQL + " IS NULL"
	return clock
}

// parseTime lets the server read only text that is a real time in ISO order, as its parser would guess at anything else.
func (d dialect) parseTime(column sqlgen.Column, format, zone string) string {
	value := "TRIM(" + d.Text(column) + ")"
	if format != parse.FormatISO && format != parse.FormatYearFirst {
		pattern, order := sqlgen.Reordering(format)
		value = fmt.Sprintf("if(match(%s, %s), replaceRegexpOne(%[1]s, %[2]s, %[3]s), '')", value, literal(pattern), literal(order))
	}
	realTime := "^" + sqlgen.RealDay + "(" + sqlgen.RealClock + "(" + sqlgen.RealZone + ")?)?$"
	return fmt.Sprintf("if(match(%s, '%s') AND match(%[1]s, '^(19|2[0-2])'), "+
		"toUnixTimestamp64Micro(parseDateTime64BestEffortOrNull(%[1]s, 6, %[3]s)), NULL)", value, realTime, literal(zone))
}
