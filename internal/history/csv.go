// Package history reads what is known of a pipeline's backlog and workers over time.
package history

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
	"github.com/unreplay/unreplay/internal/textfile"
	"github.com/unreplay/unreplay/internal/words"
)

const timeColumn = "time"

func metrics() []string {
	return []string{string(audit.Backlog), string(audit.BacklogAgeSeconds), string(audit.Workers), string(audit.Seeks), string(audit.Jobs)}
}

// Split reads a [METRIC=]FILE argument. The name of a file that exists is never split.
func Split(argument string) (metric, path string) {
	metric, path, found := strings.Cut(argument, "=")
	if _, err := os.Stat(argument); err == nil || !found || strings.ContainsAny(metric, `/\`) {
		return "", argument
	}
	return metric, path
}

// Read merges the files that the [METRIC=]FILE arguments name. A time with no zone is in zone.
func Read(arguments []string, zone *time.Location) (audit.History, error) {
	history := audit.History{}
	for _, argument := range arguments {
		metric, path := Split(argument)
		if metric != "" && !slices.Contains(metrics(), metric) {
			return nil, fault.Inputf("--history %s: %q is not a metric; use %s", argument, metric, strings.Join(metrics(), ", "))
		}
		if err := readCSV(history, path, metric, zone); err != nil {
			return nil, err
		}
	}
	for metric, points := range history {
		var err error
		if history[metric], err = order(metric, points); err != nil {
			return nil, err
		}
	}
	return history, nil
}

// order sorts the points, and merges those of one time, which must not disagree.
func order(metric audit.Metric, points []audit.Point) ([]audit.Point, error) {
	slices.SortStableFunc(points, func(a, b audit.Point) int { return a.Time.Compare(b.Time) })
	merged := points[:0]
	for _, point := range points {
		switch last := len(merged) - 1; {
		case last < 0 || !merged[last].Time.Equal(point.Time):
			merged = append(merged, point)
		case merged[last].Value == nil:
			merged[last] = point
		case point.Value != nil && *point.Value != *merged[last].Value:
			return nil, fault.Inputf("the history gives %s as both %v and %v at %s; give one series a metric, and write times with their zone",
				metric, *merged[last].Value, *point.Value, point.Time.Format(time.RFC3339))
		}
	}
	return merged, nil
}

// readCSV adds a file's readings.
func readCSV(history audit.History, path, only string, zone *time.Location) error {
	if fileset.KindOf(path) == fileset.JSON {
		return fault.Inputf("the history %s is JSON; give a CSV file with a time column and any of %s", path, strings.Join(metrics(), ", "))
	}
	r, err := textfile.Open(path, fileset.Delimited, textfile.Options{})
	if err != nil {
		return err
	}
	defer r.Close()
	if err := r.ReadHeader(); err != nil {
		return err
	}
	timeAt, columns, err := layout(path, r.Header, only)
	if err != nil {
		return err
	}
	readings := 0
	for r.Next() {
		at, ok := ParseTime(string(r.Cells()[timeAt]), zone)
		if !ok {
			return r.Errorf("%q is not a time written like 2026-09-07T03:14:00Z", r.Cells()[timeAt])
		}
		for i, metric := range columns {
			if metric == "" {
				continue
			}
			value, ok := parseValue(string(r.Cells()[i]))
			if !ok {
				return r.Errorf("%s is %q, and must be a number from 0, or empty if it is unknown", metric, r.Cells()[i])
			}
			if history[metric] = append(history[metric], audit.Point{Time: at.UTC(), Value: value}); value != nil {
				readings++
			}
		}
	}
	if r.Err() == nil && readings == 0 {
		return fault.Inputf("the history %s has no readings", path)
	}
	return r.Err()
}

// parseValue returns nil for an unknown reading.
func parseValue(cell string) (*float64, bool) {
	if cell = strings.TrimSpace(cell); cell == "" || strings.EqualFold(cell, "NaN") {
		return nil, true
	}
	value, err := strconv.ParseFloat(cell, 64)
	return &value, err == nil && value >= 0 && !math.IsInf(value, 0)
}

// layout finds the time column, and the metric of each other column: "" for one that is not read.
func layout(path string, header []string, only string) (timeAt int, columns []audit.Metric, err error) {
	if timeAt = words.Match(timeColumn, header); timeAt < 0 {
		return 0, nil, fault.Inputf("the history %s has no %q column. %s", path, timeColumn, words.Suggest(timeColumn, header))
	}
	columns = make([]audit.Metric, len(header))
	if only != "" {
		at := words.Match(only, header)
		if at < 0 && len(header) == 2 {
			at = 1 - timeAt
		}
		if at < 0 {
			return 0, nil, fault.Inputf("the history %s needs a %q column, or just one column beside the time", path, only)
		}
		columns[at] = audit.Metric(only)
		return timeAt, columns, nil
	}
	for i, name := range header {
		if at := words.Match(name, metrics()); at >= 0 {
			columns[i] = audit.Metric(metrics()[at])
		} else if i != timeAt {
			advice := "Use " + strings.Join(metrics(), ", ") + ", or say which it is with --history METRIC=FILE."
			if _, near := words.Nearest(name, metrics()); near {
				advice = words.Suggest(name, metrics())
			}
			return 0, nil, fault.Inputf("the history %s has a column %q, which is not a metric. %s", path, name, advice)
		}
	}
	return timeAt, columns, nil
}
