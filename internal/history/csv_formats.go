package history

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/ui/words"
)

var (
	dayOrMonth = regexp.MustCompile(`^ *\d\d?[/.-]\d`)
	// Three pairs of digits may also start with the year, unless they have dots between them.
	threePairs = regexp.MustCompile(`^ *\d\d[/-]\d\d[/-]\d\d\b`)
)

// detectFormats reads r to its end. The time format matters only if day and month could be either way round.
func (f *File) detectFormats(r *textfile.Reader, l *layout, now time.Time, timeFormat string) error {
	numbers := make([]parse.Numbers, len(l.metrics))
	var example string
	var monthFirst, dayFirst int
	var digits compactTimes
	for r.Next() {
		digits.add(string(r.Cells()[l.time]), now)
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
		return r.Err()
	}

	l.compact = digits.compact > digits.epochs
	if l.compact && digits.doubt != "" {
		f.note(fmt.Sprintf("In the history %s, %s.", f.Path, digits.doubt))
	}
	l.dates = parse.MonthFirst
	switch {
	case monthFirst > dayFirst || dayFirst == 0: // The month is first, or no date starts with either.
	case dayFirst > monthFirst && !threePairs.MatchString(example):
		l.dates = parse.DayFirst
	case timeFormat == parse.FormatDayFirst:
		l.dates = parse.DayFirst
		f.NeedsTimeFormat = true
	case timeFormat == parse.FormatMonthFirst:
		f.NeedsTimeFormat = true
	default:
		return fault.Inputf("the dates in the history %s, such as %q, could be read in more than one order; "+
			"give --time-format %s or --time-format %s",
			f.Path, example, parse.FormatMonthFirst, parse.FormatDayFirst)
	}
	for i, metric := range l.metrics {
		format, assumed, err := numbers[i].Settle(false, r.Delimiter() == ';')
		if err != nil {
			return fault.Inputf("%s in the history %s %w", metric, f.Path, err)
		}
		l.numbers = append(l.numbers, format)
		if assumed != "" && (l.version < 0 || format != parse.Plain) {
			f.note(fmt.Sprintf("In the history %s, the %s of %s.", f.Path, metric, assumed))
		}
	}
	return nil
}

// compactTimes weighs whether a column's digits are dates with no separators, or count from 1970.
// Of a time that could be either, the reading nearer to now is the likelier.
type compactTimes struct {
	compact, epochs int
	// doubt is a clause on the first that could be either.
	doubt string
}

func (c *compactTimes) add(text string, now time.Time) {
	text = strings.TrimSpace(text)
	date, isDate := parse.Compact(text, now.Location())
	if !isDate {
		c.epochs++
		return
	}
	epoch, isEpoch := parse.Time(text, now.Location())
	if isEpoch && epoch.Sub(now).Abs() < date.Sub(now).Abs() {
		c.epochs++
		return
	}
	c.compact++
	if isEpoch && c.doubt == "" {
		c.doubt = fmt.Sprintf("the time %s was read as %s", text, words.Minute(date))
	}
}

func (l layout) parseTime(text string, zone *time.Location) (time.Time, bool) {
	if l.compact {
		return parse.Compact(strings.TrimSpace(text), zone)
	}
	if t, ok := parse.Time(text, zone); ok {
		return t, true
	}
	return l.dates.Parse(text, zone)
}
