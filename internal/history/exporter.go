package history

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
)

// This file reads Cloud Monitoring's metrics as stackdriver_exporter hands them to Prometheus.

// ExportedPrefix starts the name of each of the exporter's metrics.
const ExportedPrefix = "stackdriver_"

var notInName = regexp.MustCompile(`\W`)

// ExportedName is what the exporter calls a metric of Cloud Monitoring.
func ExportedName(metricType string) string {
	return ExportedPrefix + google.ResourceType(metricType) + "_" + notInName.ReplaceAllString(metricType, "_")
}

// ExportedSelector selects, in PromQL, the series of a metric that are the pipeline's.
func ExportedSelector(metricType string, p google.Pipeline) string {
	var matchers []string
	for _, label := range p.Labels(metricType) {
		if len(label.Values) == 1 {
			matchers = append(matchers, fmt.Sprintf("%s=%q", label.Name, label.Values[0]))
			continue
		}
		var patterns []string
		for _, value := range label.Values {
			patterns = append(patterns, regexp.QuoteMeta(value))
		}
		matchers = append(matchers, fmt.Sprintf("%s=~%q", label.Name, strings.Join(patterns, "|")))
	}
	return ExportedName(metricType) + "{" + strings.Join(matchers, ",") + "}"
}

// exportedType returns the metric type that a name of the exporter's stands for, or "".
func exportedType(name string) string {
	for _, m := range meanings {
		if ExportedName(m.metricType) == name {
			return m.metricType
		}
	}
	return ""
}

func areExported(streams []timeSeries) bool {
	return !slices.ContainsFunc(streams, func(s timeSeries) bool { return exportedType(s.labels[model.MetricNameLabel]) == "" })
}

// fromExporter gives series as Cloud Monitoring has them. What two exporters both report is one series.
func fromExporter(streams []timeSeries) []timeSeries {
	joined := map[string]timeSeries{}
	for _, stream := range streams {
		s := timeSeries{metricType: exportedType(stream.labels[model.MetricNameLabel]), labels: map[string]string{}}
		for _, name := range googleLabels(s.metricType) {
			if value := stream.labels[name]; value != "" {
				s.labels[name] = value
			}
		}
		points := known(stream.points)
		if s.metricType == google.SeeksMetric {
			points = rises(points)
		}
		s.points = slices.Concat(joined[s.key()].points, points)
		joined[s.key()] = s
	}
	return inOrderOfKeys(joined)
}

// googleLabels tell a metric's series apart. Any others were added on the way, as a region can be too.
func googleLabels(metricType string) []string {
	switch metricType {
	case google.WorkersMetric, google.VCPUsMetric:
		return []string{"project_id", "region", "job_name", "job_id"}
	case google.RegionalBacklogMetric, google.RegionalBacklogAgeMetric:
		return []string{"project_id", "subscription_id", "region"}
	}
	return []string{"project_id", "subscription_id", "response_code"}
}

// fetchExported reads the samples themselves. A query that is evaluated at each step would repeat the last of each series.
func (p *Prometheus) fetchExported(ctx context.Context, period Period) (e Evidence, err error) {
	var streams []timeSeries
	for _, m := range meanings {
		if len(p.pipeline.Names(m.metricType)) > 0 && err == nil {
			var matrix model.Matrix
			matrix, err = p.samples(ctx, ExportedSelector(m.metricType, p.pipeline), period, &e)
			streams = append(streams, joinStreams(matrix)...)
		}
	}
	series, _, ambiguous := pickProjects(fromExporter(streams), p.pipeline)
	if ambiguous != nil {
		return e, fmt.Errorf("its reply %w, or give a --prometheus-query for each metric", ambiguous)
	}
	for i := range series {
		series[i].points = since(series[i].points, period.From)
	}
	err = cmp.Or(explainReply(err), e.addSeries(series, "", monitoringStep))
	if err == nil {
		p.noteMissing(&e, period)
	}
	return e, err
}

// samples reads all of a selector's samples, a week at a time.
func (p *Prometheus) samples(ctx context.Context, selector string, period Period, e *Evidence) (all model.Matrix, err error) {
	for start := period.From.Add(-sameEvent); start.Before(period.To); start = start.Add(prometheusSpan) {
		end := earliest(start.Add(prometheusSpan), period.To)
		value, warnings, _, err := p.api.Query(ctx, fmt.Sprintf("%s[%dms]", selector, end.Sub(start).Milliseconds()), end)
		if err != nil {
			return all, err
		}
		all = append(all, e.matrixOf(value, warnings)...)
	}
	return all, nil
}

// noteMissing names what the exporter should have. Seeks are not among it, as a count of nothing has no series.
func (p *Prometheus) noteMissing(e *Evidence, period Period) {
	for _, want := range []struct {
		metricType string
		metrics    []audit.Metric
	}{
		{google.BacklogMetric, []audit.Metric{audit.Backlog}},
		{google.BacklogAgeMetric, []audit.Metric{audit.BacklogAgeSeconds}},
		{google.WorkersMetric, []audit.Metric{audit.Workers, audit.VCPUs}},
	} {
		isRead := func(metric audit.Metric) bool { return len(e.History[metric]) > 0 }
		if len(p.pipeline.Names(want.metricType)) > 0 && !slices.ContainsFunc(want.metrics, isRead) {
			e.noteNoReadings(want.metrics[0], ExportedSelector(want.metricType, p.pipeline), period)
		}
	}
}
