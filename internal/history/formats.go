package history

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// formats is how a CSV history writes its values, detected once for each column.
type formats struct {
	// dates reads the times that start with a day or a month.
	dates   parse.Layout
	numbers []parse.NumberFormat
}

var (
	dayOrMonth = regexp.MustCompile(`^ *\d\d?[/.-]\d`)
	// Three pairs of digits may also start with the year, unless they have dots between them.
	threePairs = regexp.MustCompile(`^ *\d\d[/-]\d\d[/-]\d\d\b`)
)

// detectFormats reads r to its end. The time format matters only if day and month could be either way round.
func (f *File) detectFormats(r *textfile.Reader, l layout, timeFormat string) (formats, error) {
	numbers := make([]parse.Numbers, len(l.metrics))
	var example string
	var monthFirst, dayFirst int
	for r.Next() {
		if cell := r.Cells()[l.time]; dayOrMonth.Match(cell) {
			example = cmp.Or(example, string(cell))
			if _, ok := parse.MonthFirst.Parse(string(cell), time.UTC); ok {
				monthFirst++
			}
			if _, ok := parse.DayFirst.Parse(string(cell), time.UTC); ok {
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

	found := formats{parse.MonthFirst, make([]parse.NumberFormat, len(numbers))}
	switch {
	case monthFirst > dayFirst || dayFirst == 0: // The month is first, or no date starts with either.
	case dayFirst > monthFirst && !threePairs.MatchString(example):
		found.dates = parse.DayFirst
	case timeFormat == sqlgen.FormatDayFirst:
		found.dates = parse.DayFirst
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
		if assumed != "" && (l.version < 0 || format != parse.Plain) {
			f.note(fmt.Sprintf("In the history %s, the %s of %s.", f.Path, metric, assumed))
		}
	}
	return found, nil
}

func (f formats) time(text string, zone *time.Location) (time.Time, bool) {
	if t, ok := parse.ParseTime(text, zone); ok {
		return t, true
	}
	return f.dates.Parse(text, zone)
}
