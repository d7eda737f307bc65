package collect

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// This file tries formats on a column, and finds the one that reads it best.

// reading is how well one format, or one test, reads a column.
type reading struct {
	format string
	// values counts what is not empty, and read what the format reads. unreadable is a value that it does not.
	values, read int64
	unreadable   string
}

func (r reading) readsAll() bool  { return r.read == r.values }
func (r reading) readsMost() bool { return r.read > r.values/2 }
func (r reading) readsNone() bool { return r.read == 0 && r.values > 0 }

// probe gives a reading for each expression, which is NULL where it cannot read the column.
func (b *binder) probe(ctx context.Context, column sqlgen.Column, expressions ...string) ([]reading, error) {
	row, err := engine.SelectOne[struct {
		Values  int64
		Results []struct {
			Read       int64
			Unreadable string
		}
	}](ctx, b.reader, b.table.Probe(column, expressions))
	var readings []reading
	for _, result := range row.Results {
		readings = append(readings, reading{values: row.Values, read: result.Read, unreadable: result.Unreadable})
	}
	return readings, err
}

// tryFormats gives a reading for each format. With likelyOnly, a number must also give a likely time.
func (b *binder) tryFormats(ctx context.Context, column sqlgen.Column, likelyOnly bool, formats ...string) ([]reading, error) {
	var expressions []string
	for _, format := range formats {
		expressions = append(expressions, b.table.InFormat(column, format, b.rule.TZ, likelyOnly))
	}
	readings, err := b.probe(ctx, column, expressions...)
	for i := range readings {
		readings[i].format = formats[i]
	}
	return readings, err
}

// compactStart matches the numbers that start like a date from 1900 to 2199.
var compactStart = regexp.MustCompile(`^\s*(19|2[01])\d{6}`)

func isEpoch(format string) bool { return slices.Contains(parse.EpochFormats(), format) }

// readColumn returns the reading of the given format. If none is given, it returns that of whichever known format reads
// the most values, and tries the likeliest first.
func (b *binder) readColumn(ctx context.Context, column sqlgen.Column, given, likeliest string) (reading, error) {
	progress.Step(ctx, "Check the format of "+column.Name)
	readings, err := b.tryFormats(ctx, column, given == "", cmp.Or(given, likeliest))
	if err != nil {
		return reading{}, err
	}
	first := readings[0]
	if given != "" || first.readsAll() {
		return first, nil
	}
	// A few bad values in an ISO column are not worth a pass in every other format, unless they are as a program prints them.
	if likeliest == parse.FormatISO && first.readsMost() {
		if !parse.LooksPrinted(first.unreadable) {
			return first, nil
		}
		printed, err := b.tryFormats(ctx, column, true, parse.PrintedFormats()...)
		return mostRead(append(readings, printed...)), err
	}
	// Nor is a column of numbers in one unit, none of which any other format can read.
	epoch := epochFormatOf(first.unreadable)
	if likeliest == parse.FormatISO && first.read == 0 && epoch != "" && !compactStart.MatchString(first.unreadable) {
		readings, err := b.tryFormats(ctx, column, true, epoch)
		if err != nil {
			return reading{}, err
		}
		if readings[0].readsAll() {
			return readings[0], nil
		}
	}
	return b.tryEveryFormat(ctx, column, first)
}

// tryEveryFormat returns the best reading, given the first that was tried. It refuses dates that could be read in two ways.
func (b *binder) tryEveryFormat(ctx context.Context, column sqlgen.Column, first reading) (reading, error) {
	formats := slices.DeleteFunc(parse.TimeFormats(), func(format string) bool { return format == first.format })
	others, err := b.tryFormats(ctx, column, true, append(formats, sqlgen.ThreePairs)...)
	if err != nil {
		return reading{}, err
	}
	best := first
	for _, other := range others[:len(formats)] {
		if other.read > best.read || (other.read == best.read && other.read > 0 && other.format == b.dateOrder) {
			best = other
		}
	}
	dayFirst := others[slices.Index(formats, parse.FormatDayFirst)]
	threePairs := others[len(formats)]
	switch {
	case best.format == b.dateOrder:
	case best.format == parse.FormatMonthFirst && dayFirst.read == best.read:
		return best, fault.Inputf("the dates in column %q, such as %q, could have the month or the day first; "+
			"give --time-format %s or --time-format %s", column.Name, first.unreadable, parse.FormatMonthFirst, parse.FormatDayFirst)
	case best.format == parse.FormatDayFirst && threePairs.read > 0:
		return best, fault.Inputf("the dates in column %q, such as %q, could have the day or the year first; "+
			"give --time-format %s, or a pattern like '%%y/%%m/%%d %%H:%%M'", column.Name, first.unreadable, parse.FormatDayFirst)
	}
	if best.readsMost() && !isEpoch(best.format) {
		return best, nil
	}
	// Dates like 20260907 may do better than an epoch, or than a format that reads little.
	readings, err := b.tryFormats(ctx, column, true, parse.CompactFormats()...)
	if err != nil {
		return best, err
	}
	compact := mostRead(readings)
	switch {
	case isEpoch(best.format) && compact.read > best.read/2 && compact.read <= best.read:
		return best, fault.Inputf("the numbers in column %q could be dates with no separators, or count from 1970; "+
			"give --time-format '%s' for dates, or --time-format %s", column.Name, compact.format, best.format)
	case compact.read > best.read && (isEpoch(best.format) || compact.readsMost()):
		return compact, nil
	}
	return best, nil
}

// mostRead returns the first of the readings that read the most.
func mostRead(readings []reading) reading {
	return slices.MaxFunc(readings, func(a, b reading) int { return cmp.Compare(a.read, b.read) })
}

// epochFormatOf returns the format in which a value is a likely time, or "" if it is not such a number.
func epochFormatOf(value string) string {
	number, _ := strconv.ParseFloat(value, 64)
	day := number / (24 * 60 * 60)
	for _, format := range parse.EpochFormats() {
		if day >= sqlgen.FirstEpochDay && day <= sqlgen.LastEpochDay {
			return format
		}
		day /= 1000
	}
	return ""
}
