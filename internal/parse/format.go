package parse

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Times outside these bounds, infinity among them, are undated. The margin at each end keeps a time
// within the years 1 to 9999 in every zone. LatestSecond is LatestTime in seconds since 1970.
const (
	EarliestTime = "0001-01-03"
	LatestTime   = "9999-12-30"
	LatestSecond = 253402128000
)

// The named ways of reading text or a number as a time, besides EpochFormats. Any other format is a strptime pattern.
const (
	FormatISO        = "iso"
	FormatYearFirst  = "year-first"
	FormatMonthName  = "month-name"
	FormatMonthFirst = "month-first"
	FormatDayFirst   = "day-first"
	FormatGo         = "go"
	FormatJava       = "java"
	FormatApache     = "apache"
	// FormatNumber is for an arrival column that holds a sequence number.
	FormatNumber = "number"
)

// TimeFormats are the named formats of a time, in the order that detection prefers them.
func TimeFormats() []string {
	written := []string{FormatISO, FormatYearFirst, FormatMonthFirst, FormatDayFirst, FormatMonthName}
	return slices.Concat(written, PrintedFormats(), EpochFormats())
}

// PrintedFormats read what some programs print, and ISO times too.
func PrintedFormats() []string { return []string{FormatGo, FormatJava, FormatApache} }

// CompactFormats are the patterns of digits alone that are detected.
func CompactFormats() []string { return []string{"%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"} }

// EpochFormats are the formats that read a number, the coarsest first.
func EpochFormats() []string {
	return []string{"epoch-s", "epoch-ms", "epoch-us", "epoch-ns"}
}

// EpochUnit is the unit of a count since 1970. It is 0 for seconds, and 1,000 times finer for each step above.
type EpochUnit int

// EpochUnitOf returns the unit that a format counts in, if it is one of EpochFormats.
func EpochUnitOf(format string) (EpochUnit, bool) {
	index := slices.Index(EpochFormats(), format)
	return EpochUnit(index), index >= 0
}

// Count writes some seconds in this unit, as digits, since nanoseconds can overflow an int64.
func (u EpochUnit) Count(seconds int64) string {
	return strconv.FormatInt(seconds, 10) + strings.Repeat("000", int(u))
}

// Time reads a time that can mean only one thing: ISO 8601, a date with a month's name, or a count since 1970.
// With no zone of its own it is in zone.
func Time(text string, zone *time.Location) (time.Time, bool) {
	text = printedToISO(strings.TrimSpace(text))
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, true
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		// The bounds are the years 1973 and 2200, so neither two units nor 20260907031400 can be confused.
		for perSecond := 1.0; perSecond <= 1e9; perSecond *= 1000 {
			if seconds := number / perSecond; seconds >= 1e8 && seconds < 7.258e9 {
				return time.UnixMicro(int64(math.Round(seconds * 1e6))), true
			}
		}
		return time.Time{}, false
	}
	if t, ok := YearFirst.Parse(text, zone); ok {
		return t, true
	}
	return MonthName.Parse(text, zone)
}

// Compact reads digits in any of CompactFormats, in zone.
func Compact(text string, zone *time.Location) (time.Time, bool) {
	const layout = "20060102150405"
	if len(text) < len("20060102") || len(text) > len(layout) || len(text)%2 != 0 {
		return time.Time{}, false
	}
	t, err := time.ParseInLocation(layout[:len(text)], text, zone)
	return t, err == nil
}

// GuessTime also reads digits with no separators, and dates whose day and month may be in either order. It is for telling what
// a column holds, and never for counting.
func GuessTime(text string) (time.Time, bool) {
	if !strings.ContainsAny(text, "0123456789") {
		return time.Time{}, false
	}
	for _, layout := range []string{"20060102", "20060102150405"} {
		if len(text) != len(layout) {
			continue
		}
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	if t, ok := Time(text, time.UTC); ok {
		return t, true
	}
	if t, ok := DayFirst.Parse(text, time.UTC); ok {
		return t, true
	}
	return MonthFirst.Parse(text, time.UTC)
}
