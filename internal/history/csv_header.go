package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// findLayout reads as much of a file as says where it keeps what.
func (f *File) findLayout(r *textfile.Reader, only audit.Metric) (layout, error) {
	if isExplorer(r.Header) {
		return explorerLayout(r, only)
	}
	if l, fits := grafanaLayout(r.Header, only); fits {
		return l, nil
	}
	return f.readHeader(r.Header, only)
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
