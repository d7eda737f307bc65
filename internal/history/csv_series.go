package history

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file reads the CSV exports whose columns are series with labels: Metrics Explorer's, and Grafana's of Prometheus.

// explorerCorner is the first cell of Metrics Explorer's export. Below it are the names of labels, and then the times.
const explorerCorner = "TimeSeries ID"

var labelName = regexp.MustCompile(`^[A-Za-z_][\w./-]*$`)

func isExplorer(header []string) bool { return words.Match(explorerCorner, header) == 0 }

// explorerLayout reads the rows of labels, and one more.
func explorerLayout(r *textfile.Reader, only audit.Metric) (layout, error) {
	if only == "" {
		return layout{}, errNoMetric("an export of Metrics Explorer")
	}
	l := layout{version: -1, metrics: make([]audit.Metric, len(r.Header)), labels: make([]map[string]string, len(r.Header))}
	for i := 1; i < len(r.Header); i++ {
		l.metrics[i] = only
		l.labels[i] = map[string]string{}
	}
	for r.Next() && labelName.Match(r.Cells()[0]) {
		l.labelRows++
		for i := 1; i < len(r.Header); i++ {
			l.labels[i][string(r.Cells()[0])] = string(r.Cells()[i])
		}
	}
	return l, nil
}

// readExplorer reads series of the one metric that was named.
func (f *File) readExplorer(series []timeSeries, only audit.Metric, pipeline google.Pipeline) error {
	for i := range series {
		series[i].metricType = typeOf(only)
	}
	series, err := f.pick(series, pipeline)
	if err != nil {
		return err
	}
	return f.evidence.addSeries(series, only, 0)
}

var (
	// Grafana heads a series that has no legend as name{label="value", ...}, or with the name among the labels.
	seriesHeading = regexp.MustCompile(`^([\w:]*)(?:\{(.*)\})?$`)
	labelPair     = regexp.MustCompile(`(\w+)="((?:[^"\\]|\\.)*)"`)
)

// labelsOf returns the labels in a heading, or nil if it is not that of a series.
func labelsOf(heading string) map[string]string {
	parts := seriesHeading.FindStringSubmatch(strings.TrimSpace(heading))
	if parts == nil || (parts[2] == "" && exportedType(parts[1]) == "" && kafkaMeaning(parts[1]) == "") {
		return nil
	}
	labels := map[string]string{model.MetricNameLabel: parts[1]}
	for _, pair := range labelPair.FindAllStringSubmatch(parts[2], -1) {
		labels[pair[1]] = pair[2]
	}
	return labels
}

// grafanaLayout fits a header in which all but the time are the exporter's series, or else series of the one metric named.
func grafanaLayout(header []string, only audit.Metric) (l layout, fits bool) {
	l = layout{time: words.Match(timeColumn, header), version: -1}
	l.metrics = make([]audit.Metric, len(header))
	l.labels = make([]map[string]string, len(header))
	var series []timeSeries
	for i, heading := range header {
		if i == l.time {
			continue
		}
		l.labels[i] = labelsOf(heading)
		if l.labels[i] == nil {
			return l, false
		}
		name := l.labels[i][model.MetricNameLabel]
		l.metrics[i] = cmp.Or(meaningOf(exportedType(name)), kafkaMeaning(name), only)
		series = append(series, timeSeries{labels: l.labels[i]})
	}
	if l.time < 0 || len(series) == 0 {
		return l, false
	}
	return l, areExported(series) || areKafkas(series) || (only != "" && areAlike(series))
}

// areAlike reports whether series have one name and the same labels, so that they are parts of one metric.
func areAlike(series []timeSeries) bool {
	first := series[0].labels
	anyValues := func(string, string) bool { return true }
	return !slices.ContainsFunc(series, func(s timeSeries) bool {
		return s.labels[model.MetricNameLabel] != first[model.MetricNameLabel] || !maps.EqualFunc(s.labels, first, anyValues)
	})
}
