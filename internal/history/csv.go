package history

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/parse"
)

const timeColumn = "time"

// layout is where a CSV file keeps what, and how it writes its values, which is detected once for each column.
type layout struct {
	// version is -1 unless the file is one that Save wrote.
	time, version int
	// metrics has each column's metric, or "" for one that is not read.
	metrics []audit.Metric
	numbers []parse.NumberFormat
	// labels has each column's, if the columns are series to choose among. Metrics Explorer gives them in labelRows below the header.
	labels    []map[string]string
	labelRows int
	// dates reads the times that start with a day or a month, and compact is set if the times are like 202609070314.
	dates   parse.Layout
	compact bool
}

// readCSV goes through the text to find its layout, again to detect the formats, and once more to read the values.
func (f *File) readCSV(text []byte, only audit.Metric, pipeline google.Pipeline, now time.Time, timeFormat string) error {
	r, err := f.openCSV(text, 0)
	if err != nil {
		return err
	}
	l, err := f.findLayout(r, only)
	if err != nil {
		return fault.Inputf("the history %s %w", f.Path, err)
	}
	r, err = f.openCSV(text, l.labelRows)
	if err != nil {
		return err
	}
	if err := f.detectFormats(r, &l, now, timeFormat); err != nil {
		return err
	}
	for _, note := range r.Notes() {
		f.note(note)
	}
	r, err = f.openCSV(text, l.labelRows)
	if err != nil {
		return err
	}
	columns, err := f.readColumns(r, l, now.Location())
	if err != nil {
		return err
	}
	switch {
	case l.labels == nil:
		f.setColumns(l, columns)
	case isExplorer(r.Header):
		err = f.readExplorer(l.series(columns), only, pipeline)
	default:
		err = f.readStreams(l.series(columns), only, pipeline)
	}
	if err != nil {
		return fault.Inputf("the history %s %w", f.Path, err)
	}
	return nil
}

// openCSV reads the header, and passes over some rows.
func (f *File) openCSV(text []byte, rows int) (*textfile.Reader, error) {
	r, err := textfile.ReadCSV(f.Path, text, textfile.Options{Names: []string{timeColumn, explorerCorner}})
	if err != nil {
		return nil, err
	}
	for range rows {
		r.Next()
	}
	return r, nil
}

// readColumns gives each column's points in order.
func (f *File) readColumns(r *textfile.Reader, l layout, zone *time.Location) (columns [][]audit.Point, err error) {
	columns = make([][]audit.Point, len(l.metrics))
	var last time.Time
	sorted := true
	for r.Next() {
		at, ok := l.parseTime(string(r.Cells()[l.time]), zone)
		if !ok {
			return nil, r.Errorf("%q is not a time written like 2026-09-07T03:14:00Z", r.Cells()[l.time])
		}
		if sorted && at.Before(last) {
			sorted = false
			f.note(fmt.Sprintf("The history %s is not in time order, as %s follows %s. It was sorted.",
				f.Path, at.Format(time.RFC3339), last.Format(time.RFC3339)))
		}
		last = at
		if err := l.addRow(columns, at.UTC(), r.Cells()); err != nil {
			return nil, r.Errorf("%v", err)
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	for i, metric := range l.metrics {
		columns[i], err = f.sortAndMerge(metric, columns[i])
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// setColumns takes each column for a whole metric.
func (f *File) setColumns(l layout, columns [][]audit.Point) {
	for i, metric := range l.metrics {
		points := columns[i]
		if l.version < 0 && !isTally(metric) && !isChangeLog(metric, points) {
			points = markGaps(points, usualStep(points))
		}
		f.evidence.set(metric, points)
	}
}

func (l layout) series(columns [][]audit.Point) (all []timeSeries) {
	for i, labels := range l.labels {
		if labels != nil {
			all = append(all, timeSeries{labels: labels, points: columns[i]})
		}
	}
	return all
}

func (l layout) addRow(columns [][]audit.Point, at time.Time, cells [][]byte) error {
	for i, cell := range cells {
		text := strings.TrimSpace(string(cell))
		if i == l.version && text != "" && text != "1" && text != strconv.Itoa(version) {
			return fmt.Errorf("%s %s needs a newer unreplay", versionName, text)
		}
		if l.metrics[i] == "" || (text == "" && l.version >= 0) {
			continue
		}
		value, ok := parseValue(l.numbers[i].Plain(text))
		if !ok && l.isKafkas(i) && negative.MatchString(text) {
			value, ok = nil, true
		}
		if !ok && withUnit.MatchString(text) {
			return fmt.Errorf("%s is %q, and must be a number with no unit; in Grafana's export, turn off Formatted data", l.metrics[i], cell)
		} else if !ok {
			return fmt.Errorf("%s is %q, and must be a number from 0, or empty if it is unknown", l.metrics[i], cell)
		}
		columns[i] = append(columns[i], audit.Point{Time: at, Value: value})
	}
	return nil
}

var (
	withUnit = regexp.MustCompile(`^\d[\d.,]* ?[\pL%]+$`)
	negative = regexp.MustCompile(`^-\d+$`)
)

// isKafkas reports a column of a consumer's offsets or lag, which are negative where the exporter does not know them.
func (l layout) isKafkas(column int) bool {
	isLag := slices.Contains(l.metrics, committedOffset) || (l.labels != nil && l.labels[column]["partition"] != "")
	return l.metrics[column] == committedOffset || (l.metrics[column] == audit.Backlog && isLag)
}

// unknownCells are what exports write for no reading. Grafana's has undefined where only another series has a point.
var unknownCells = []string{"", unknownCell, "null", "undefined"}

// parseValue returns nil for an unknown reading.
func parseValue(text string) (*float64, bool) {
	if slices.ContainsFunc(unknownCells, func(cell string) bool { return strings.EqualFold(text, cell) }) {
		return nil, true
	}
	value, err := strconv.ParseFloat(text, 64)
	return &value, err == nil && validReading(value) != nil
}
