package sqlgen

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/parse"
)

// Clock is a time column as an engine reads it. Each expression is NULL for an undated row.
type Clock struct {
	// Moment is the time, and Order the same at its stored precision.
	Moment, Order string
	// Day counts days from 1970-01-01. It lies between FirstDay and LastDay.
	Day string
	// Micros turns a Moment into microseconds since 1970-01-01 UTC.
	Micros func(moment string) string
	// Hour turns a Moment into the hour on the zone's clock, from 0 to 23.
	Hour func(moment string) string
	// Around, if set, gives a condition on the stored column that lets the engine skip data.
	// It must hold for every row of the days, and may hold for others.
	Around func(from, to audit.Date) string
	// AroundUndated, if set, is the same for the undated rows.
	AroundUndated string
}

// InBounds is true of a time that is not too early or too late to be on a day.
func InBounds(moment string) string {
	return fmt.Sprintf("%s BETWEEN '%s' AND '%s'", moment, parse.EarliestTime, parse.LatestTime)
}

// When gives a value where a condition holds, and NULL elsewhere.
func When(condition, value string) string {
	return "CASE WHEN " + condition + " THEN " + value + " END"
}

// OutOfBounds is Clock.AroundUndated for a column of a time type.
func OutOfBounds(moment string) string {
	return fmt.Sprintf("(%s IS NULL OR %[1]s < '%[2]s' OR %[1]s > '%[3]s')", moment, parse.EarliestTime, parse.LatestTime)
}

// AroundDays makes Clock.Around from a condition that a stored time is in [first, end), as UTC cuts days.
// An instant's day in another zone may be one earlier or later.
func AroundDays(zoned bool, zone string, between func(first, end audit.Date) string) func(from, to audit.Date) string {
	var margin audit.Date
	if zoned && zone != "UTC" {
		margin = 1
	}
	return func(from, to audit.Date) string { return between(max(from-margin, FirstDay), to+margin+1) }
}

// EpochMicros turns a count since 1970 into microseconds. fromNanos is the engine's whole division of %s by 1,000.
func EpochMicros(number string, unit parse.EpochUnit, fromNanos string) string {
	return fmt.Sprintf([]string{"%s * 1000000", "%s * 1000", "%s", fromNanos}[unit], number)
}

// EpochInBounds is InBounds for a count since 1970.
func EpochInBounds(number string, unit parse.EpochUnit) string {
	return number + " BETWEEN 0 AND " + unit.Count(parse.LatestSecond)
}

// NanosecondOrder is Clock.Order for text. A parsed time stops at microseconds, and the order must not.
func NanosecondOrder(micros, wideType, extraNanos string) string {
	return fmt.Sprintf("CAST(%s AS %s) * 1000 + %s", micros, wideType, extraNanos)
}

var printedFormats = map[string]parse.Printed{parse.FormatGo: parse.Go,
	parse.FormatJava: parse.Java, parse.FormatApache: parse.Apache}

// zeroFraction is what a column of floats or decimals adds to 20260907.
var zeroFraction = regexp.MustCompile(`[.]0*$`)

// Respelled returns a column and format that mean the same times, in a spelling that every engine's Clock reads.
func (c Column) Respelled(d Dialect, format string) (Column, string) {
	printed, isPrinted := printedFormats[format]
	if c.Kind == KindTime || (!isPrinted && !slices.Contains(parse.CompactFormats(), format)) {
		return c, format
	}
	if isPrinted {
		format = parse.FormatISO
	} else {
		printed.Rewrites = []parse.Rewrite{{Pattern: zeroFraction}}
	}
	text := "TRIM(" + d.Text(c) + ")"
	for _, step := range printed.Rewrites {
		text = fmt.Sprintf("REGEXP_REPLACE(%s, %s, %s)", text, d.Literal(step.Pattern.String()), d.Literal(step.With))
	}
	for _, month := range printed.MonthNumbers() {
		text = fmt.Sprintf("REPLACE(%s, %s, %s)", text, d.Literal(month.Text), d.Literal(month.With))
	}
	c.SQL = text
	c.Kind = KindText
	return c, format
}
