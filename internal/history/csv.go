package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const timeColumn = "time"

// layout is where a CSV file keeps what, and how it writes its values, which is detected once for each column.
type layout struct {
	// version is -1 unless the file is one that Save wrote.
	time, version int
	// metrics has each column's metric, or "" for one that is not read.
	metrics []audit.Metric
	numbers []parse.NumberFormat
	// dates reads the times that start with a day or a month.
	dates parse.Layout
}

// readCSV goes through the text twice: to detect the formats, and to read the values.
func (f *File) readCSV(text []byte, only audit.Metric, zone *time.Location, timeFormat string) error {
	options := textfile.Options{Names: []string{timeColumn}}
	r, err := textfile.ReadCSV(f.Path, text, options)
	if err != nil {
		return err
	}
	l, err := f.readHeader(r.Header, only)
	if err != nil {
		return fault.Inputf("the history %s %w", f.Path, err)
	}
	if err := f.detectFormats(r, &l, timeFormat); err != nil {
		return err
	}
	for _, note := range r.Notes() {
		f.note(note)
	}
	r, err = textfile.ReadCSV(f.Path, text, options)
	if err != nil {
		return err
	}
	columns := make([][]audit.Point, len(l.metrics))
	var last time.Time
	sorted := true
	for r.Next() {
		at, ok := l.parseTime(string(r.Cells()[l.time]), zone)
		if !ok {
			return r.Errorf("%q is not a time written like 2026-09-07T03:14:00Z", r.Cells()[l.time])
		}
		if sorted && at.Before(last) {
			sorted = false
			f.note(fmt.Sprintf("The history %s is not in time order, as %s follows %s. It was sorted.",
				f.Path, at.Format(time.RFC3339), last.Format(time.RFC3339)))
		}
		last = at
		if err := l.addRow(columns, at.UTC(), r.Cells()); err != nil {
			return r.Errorf("%v", err)
		}
	}
	if r.Err() != nil {
		return r.Err()
	}
	for i, metric := range l.metrics {
		points, err := f.sortAndMerge(metric, columns[i])
		if err != nil {
			return err
		}
		if l.version < 0 && !isTally(metric) && !isChangeLog(metric, points) {
			points = markGaps(points, usualStep(points))
		}
		f.evidence.set(metric, points)
	}
	return nil
}

func (l layout) addRow(columns [][]audit.Point, at time.Time, cells [][]byte) error {
	for i, cell := range cells {
		text := strings.TrimSpace(string(cell))
		if i == l.version && text != "" && text != strconv.Itoa(version) {
			return fmt.Errorf("%s %s needs a newer unreplay", versionName, text)
		}
		if l.metrics[i] == "" || (text == "" && l.version >= 0) {
			continue
		}
		value, ok := parseValue(l.numbers[i].Plain(text))
		if !ok {
			return fmt.Errorf("%s is %q, and must be a number from 0, or empty if it is unknown", l.metrics[i], cell)
		}
		columns[i] = append(columns[i], audit.Point{Time: at, Value: value})
	}
	return nil
}

// parseValue returns nil for an unknown reading.
func parseValue(text string) (*float64, bool) {
	if text == "" || strings.EqualFold(text, unknownCell) {
		return nil, true
	}
	value, err := strconv.ParseFloat(text, 64)
	return &value, err == nil && validReading(value) != nil
}

// readHeader finds the columns to read, which is just one if only is set.
func (f *File) readHeader(header []string, only audit.Metric) (layout, error) {
	l := layout{time: words.Match(timeColumn, header), version: words.Match(versionName, header)}
	l.metrics = make([]audit.Metric, len(header))
	if l.time < 0 {
		return l, fmt.Errorf("has no %q column. %s", timeColumn, words.Suggest(timeColumn, header))
	}
	if only != "" {
		at := words.Match(string(only), header)
		// A delimiter at the end of each line makes a column with no name.
		twoColumns := len(header) >= 2 && strings.TrimSpace(strings.Join(header[2:], "")) == ""
		if at < 0 && l.time < 2 && twoColumns {
			at = 1 - l.time
		}
		if at < 0 {
			return l, fmt.Errorf("needs a %q column, or just one column beside the time", only)
		}
		l.metrics[at] = only
		return l, nil
	}
	var others []string
	for i, name := range header {
		metric, err := parseMetric(name)
		switch {
		case err == nil && words.Match(string(metric), header) != i:
			return l, fmt.Errorf("has two %s columns; keep one", metric)
		case err == nil:
			l.metrics[i] = metric
		case i != l.time && i != l.version && strings.TrimSpace(name) != "":
			// A near miss is more likely a slip than a column of remarks.
			if _, near := words.Nearest(name, metricNames()); near {
				return l, fmt.Errorf("has a column %q, which is not a metric. %s", name, words.Suggest(name, metricNames()))
			}
			others = append(others, name)
		}
	}
	if len(others) > 0 && !slices.ContainsFunc(l.metrics, func(metric audit.Metric) bool { return metric != "" }) {
		return l, fmt.Errorf("has a column %q, which is not a metric. Use %s, or say which it is with --history METRIC=FILE",
			others[0], metricList())
	}
	if len(others) > 0 {
		f.note(fmt.Sprintf("Not read from the history %s, being no metric: %s.", f.Path, words.List(others, 5)))
	}
	return l, nil
}

var (
	dayOrMonth = regexp.MustCompile(`^ *\d\d?[/.-]\d`)
	// Three pairs of digits may also start with the year, unless they have dots between them.
	threePairs = regexp.MustCompile(`^ *\d\d[/-]\d\d[/-]\d\d\b`)
)

// detectFormats reads r to its end. The time format matters only if day and month could be either way round.
func (f *File) detectFormats(r *textfile.Reader, l *layout, timeFormat string) error {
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
		return r.Err()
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

func (l layout) parseTime(text string, zone *time.Location) (time.Time, bool) {
	if t, ok := parse.Time(text, zone); ok {
		return t, true
	}
	return l.dates.Parse(text, zone)
}
