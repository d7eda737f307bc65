package history

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/spelling"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/textfile"
)

// formats is how a CSV history writes its values, detected once for each column.
type formats struct {
	// dates reads the times that start with a day or a month.
	dates   spelling.Layout
	numbers []spelling.NumberFormat
}

var (
	dayOrMonth = regexp.MustCompile(`^ *\d\d?[/.-]\d`)
	// Three pairs of digits may also start with the year, unless they have dots between them.
	threePairs = regexp.MustCompile(`^ *\d\d[/-]\d\d[/-]\d\d\b`)
)

// detectFormats reads r to its end. The time format matters only if day and month could be either way round.
func (f *File) detectFormats(r *textfile.Reader, l layout, timeFormat string) (formats, error) {
	numbers := make([]spelling.Numbers, len(l.metrics))
	var example string
	var monthFirst, dayFirst int
	for r.Next() {
		if cell := r.Cells()[l.time]; dayOrMonth.Match(cell) {
			example = cmp.Or(example, string(cell))
			if _, ok := spelling.MonthFirst.Parse(string(cell), time.UTC); ok {
				monthFirst++
			}
			if _, ok := spelling.DayFirst.Parse(string(cell), time.UTC); ok {
				dayFirst++
			}
		}
		for i, cell := range r.Cells() {
			if l.metrics[i] != "" {
				numbers[i].Add(string(cell))
			}
		}
	}
	if r.Err() != nil {
		return formats{}, r.Err()
	}

	found := formats{spelling.MonthFirst, make([]spelling.NumberFormat, len(numbers))}
	switch {
	case monthFirst > dayFirst || dayFirst == 0: // The month is first, or no date starts with either.
	case dayFirst > monthFirst && !threePairs.MatchString(example):
		found.dates = spelling.DayFirst
	case timeFormat == sqlgen.FormatDayFirst:
		found.dates = spelling.DayFirst
		f.NeedsTimeFormat = true
	case timeFormat == sqlgen.FormatMonthFirst:
		f.NeedsTimeFormat = true
	default:
		return found, fault.Inputf("the dates in the history %s, such as %q, could be read in more than one order; "+
			"give --time-format %s or --time-format %s",
			f.Path, example, sqlgen.FormatMonthFirst, sqlgen.FormatDayFirst)
	}
	for i, metric := range l.metrics {
		format, assumed, err := numbers[i].Settle(false, r.Delimiter() == ';')
		if err != nil {
			return found, fault.Inputf("%s in the history %s %w", metric, f.Path, err)
		}
		found.numbers[i] = format
		if assumed != "" && (l.version < 0 || format != spelling.Plain) {
			f.note(fmt.Sprintf("In the history %s, the %s of %s.", f.Path, metric, assumed))
		}
	}
	return found, nil
}

func (f formats) time(text string, zone *time.Location) (time.Time, bool) {
	if t, ok := ParseTime(text, zone); ok {
		return t, true
	}
	return f.dates.Parse(text, zone)
}

// ParseTime reads a time that can mean only one thing: ISO 8601, a date with a month's name, or a count since 1970.
// With no zone of its own it is in zone.
func ParseTime(text string, zone *time.Location) (time.Time, bool) {
	text = spelling.PrintedToISO(strings.TrimSpace(text))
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
	if t, ok := spelling.YearFirst.Parse(text, zone); ok {
		return t, true
	}
	return spelling.MonthName.Parse(text, zone)
}
