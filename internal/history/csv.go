package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const timeColumn = "time"

// layout is where a CSV file keeps what.
type layout struct {
	// version is -1 unless the file is one that Save wrote.
	time, version int
	// metrics has each column's metric, or "" for one that is not read.
	metrics []audit.Metric
	formats formats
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
		return err
	}
	l.formats, err = f.detectFormats(r, l, timeFormat)
	if err != nil {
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
		at, ok := l.formats.time(string(r.Cells()[l.time]), zone)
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
		value, ok := parseValue(l.formats.numbers[i].Plain(text))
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
		return l, fault.Inputf("the history %s has no %q column. %s", f.Path, timeColumn, words.Suggest(timeColumn, header))
	}
	if only != "" {
		at := words.Match(string(only), header)
		// A delimiter at the end of each line makes a column with no name.
		twoColumns := len(header) >= 2 && strings.TrimSpace(strings.Join(header[2:], "")) == ""
		if at < 0 && l.time < 2 && twoColumns {
			at = 1 - l.time
		}
		if at < 0 {
			return l, fault.Inputf("the history %s needs a %q column, or just one column beside the time", f.Path, only)
		}
		l.metrics[at] = only
		return l, nil
	}
	var others []string
	for i, name := range header {
		metric, err := parseMetric(name)
		switch {
		case err == nil && words.Match(string(metric), header) != i:
			return l, fault.Inputf("the history %s has two %s columns; keep one", f.Path, metric)
		case err == nil:
			l.metrics[i] = metric
		case i != l.time && i != l.version && strings.TrimSpace(name) != "":
			// A near miss is more likely a slip than a column of remarks.
			if _, near := words.Nearest(name, metricNames()); near {
				return l, fault.Inputf("the history %s has a column %q, which is not a metric. %s", f.Path, name, words.Suggest(name, metricNames()))
			}
			others = append(others, name)
		}
	}
	if len(others) > 0 && !slices.ContainsFunc(l.metrics, func(metric audit.Metric) bool { return metric != "" }) {
		return l, fault.Inputf("the history %s has a column %q, which is not a metric. Use %s, or say which it is with --history METRIC=FILE.",
			f.Path, others[0], metricList())
	}
	if len(others) > 0 {
		f.note(fmt.Sprintf("Not read from the history %s, being no metric: %s.", f.Path, words.List(others, 5)))
	}
	return l, nil
}
