package history

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// A saved history is read back exactly, with no gap inferred. Its version marks it as one.
const (
	version     = 2
	versionName = "history_version"
	// unknownCell starts a gap. In a saved file an empty cell is just a time at which only other metrics have a point.
	unknownCell = "NaN"
)

// versionOf is the oldest version that has all of a history's metrics, so that an earlier release reads what it can read rightly.
func versionOf(history audit.History) int {
	if slices.ContainsFunc(kafkaMetrics, func(metric audit.Metric) bool { return len(history[metric]) > 0 }) {
		return version
	}
	return 1
}

type savedJSON struct {
	Version int           `json:"history_version"`
	History audit.History `json:"history"`
}

// Save writes a history as CSV, or as JSON if the name ends in .json.
func Save(path string, history audit.History) error {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		return safefile.Write(path, asCSV(history))
	}
	var text bytes.Buffer
	if err := words.WriteJSON(&text, savedJSON{versionOf(history), history}); err != nil {
		return err
	}
	return safefile.Write(path, text.Bytes())
}

func asCSV(history audit.History) []byte {
	text := []byte(timeColumn)
	var columns [][]audit.Point
	var times []time.Time
	for _, metric := range Metrics() {
		if points := history[metric]; len(points) > 0 {
			text = fmt.Appendf(text, ",%s", metric)
			columns = append(columns, points)
			for _, point := range points {
				times = append(times, point.Time)
			}
		}
	}
	text = fmt.Appendf(text, ",%s\n", versionName)
	rowEnd := fmt.Sprintf(",%d\n", versionOf(history))
	slices.SortFunc(times, time.Time.Compare)
	for _, at := range slices.CompactFunc(times, time.Time.Equal) {
		text = at.UTC().AppendFormat(text, time.RFC3339Nano)
		for i, points := range columns {
			text = append(text, ',')
			if len(points) == 0 || !points[0].Time.Equal(at) {
				continue
			}
			columns[i] = points[1:]
			if isKnown(points[0]) {
				text = strconv.AppendFloat(text, *points[0].Value, 'f', -1, 64)
			} else {
				text = append(text, unknownCell...)
			}
		}
		text = append(text, rowEnd...)
	}
	return text
}
