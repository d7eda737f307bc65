package history

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file turns Cloud Monitoring's series into the metrics of a history.

// monitoringStep is how often Pub/Sub and Dataflow are sampled.
const monitoringStep = time.Minute

// meanings gives each metric type's metric. Of two for one metric, the first is preferred.
var meanings = []struct {
	metricType string
	metric     audit.Metric
}{
	{google.BacklogMetric, audit.Backlog}, {google.RegionalBacklogMetric, audit.Backlog},
	{google.BacklogAgeMetric, audit.BacklogAgeSeconds}, {google.RegionalBacklogAgeMetric, audit.BacklogAgeSeconds},
	{google.SeeksMetric, audit.Seeks}, {google.WorkersMetric, audit.Workers},
	{google.VCPUsMetric, audit.VCPUs},
}

// meaningOf returns the metric that a metric type gives, or "".
func meaningOf(metricType string) audit.Metric {
	for _, m := range meanings {
		if m.metricType == metricType {
			return m.metric
		}
	}
	return ""
}

// typeOf returns the preferred metric type for a metric, or "".
func typeOf(metric audit.Metric) string {
	for _, m := range meanings {
		if m.metric == metric {
			return m.metricType
		}
	}
	return ""
}

// addSeries turns series into metrics. A metric type that is not known stands for the metric named, if there is one.
// A step of 0 is taken from the points, as a saved reply may have been aligned to any.
func (e *Evidence) addSeries(all []timeSeries, named audit.Metric, step time.Duration) error {
	byType := map[string][]timeSeries{}
	for _, s := range withoutAttempts(all) {
		code, hasCode := s.labels["response_code"]
		failedSeeks := s.metricType == google.SeeksMetric && hasCode && code != "success"
		if !failedSeeks {
			byType[s.metricType] = append(byType[s.metricType], s)
		}
	}
	workers := byType[google.WorkersMetric]
	vcpus := byType[google.VCPUsMetric]
	e.add(audit.Jobs, countJobs(slices.Concat(workers, vcpus), step))
	e.add(audit.Replacements, laterStarts(slices.Concat(workers, vcpus)))
	// A job with no count of workers would look absent beside one that has.
	lacksWorkers := func(job timeSeries) bool {
		return !slices.ContainsFunc(workers, func(s timeSeries) bool { return s.labels["job_id"] == job.labels["job_id"] })
	}
	if slices.ContainsFunc(vcpus, lacksWorkers) {
		delete(byType, google.WorkersMetric)
		e.Notes = append(e.Notes, "The job reports no count of workers, which needs Streaming Engine, so its vCPUs stand in.")
	} else {
		delete(byType, google.VCPUsMetric)
	}
	for _, m := range meanings {
		e.add(m.metric, combineSeries(m.metric, byType[m.metricType], step))
		delete(byType, m.metricType)
	}
	e.add(audit.Jobs, countJobs(byType[google.PullsMetric], step))
	delete(byType, google.PullsMetric)
	unknown := slices.Sorted(maps.Keys(byType))
	switch {
	case len(unknown) == 0:
		return nil
	case len(unknown) > 1:
		return fmt.Errorf("holds several metrics that unreplay does not know (%s); save each to a file of its own", words.List(unknown, 3))
	case named == "":
		return fmt.Errorf("holds %s, which unreplay does not know; if it stands for one of %s, say which with --history METRIC=FILE",
			unknown[0], metricList())
	}
	e.add(named, combineSeries(named, byType[unknown[0]], step))
	return nil
}

// onWholeMinutes returns the points of each series. Several are moved to whole minutes, so that each sum is of one sample from each.
func onWholeMinutes(series []timeSeries) (parts [][]audit.Point) {
	for _, s := range series {
		points := slices.Clone(s.points)
		if len(series) > 1 {
			for i := range points {
				points[i].Time = points[i].Time.Truncate(monitoringStep)
			}
		}
		parts = append(parts, inOrder(points))
	}
	return parts
}

func combineSeries(metric audit.Metric, series []timeSeries, step time.Duration) []audit.Point {
	parts := onWholeMinutes(series)
	return combine(metric, parts, longestStep(parts, step))
}

// countJobs counts the job ids that show some activity. Where none does the count is unknown, as a quiet job may be running.
func countJobs(series []timeSeries, step time.Duration) []audit.Point {
	parts := onWholeMinutes(series)
	byID := map[string][]audit.Point{}
	for i, s := range series {
		if id := s.labels["job_id"]; id != "" && slices.ContainsFunc(parts[i], isKnown) {
			byID[id] = append(byID[id], parts[i]...)
		}
	}
	var jobs [][]audit.Point
	step = longestStep(parts, step)
	handedOver := handovers(series, step)
	for id, points := range byID {
		points = addUp(points)
		if at, found := handedOver[id]; found {
			points = slices.DeleteFunc(points, func(p audit.Point) bool { return p.Time.Add(max(step, time.Millisecond)).After(at) })
		}
		for i, point := range points {
			points[i].Value = nil
			if *point.Value > 0 {
				points[i].Value = new(1.0)
			}
		}
		jobs = append(jobs, points)
	}
	return combine(audit.Jobs, jobs, step)
}

// laterStarts marks where each job id but the first of its name begins.
func laterStarts(series []timeSeries) []audit.Point {
	lives := slices.SortedFunc(maps.Values(livesOf(series, isKnown)), func(a, b life) int { return a.first.Compare(b.first) })
	var starts []audit.Point
	names := map[string]bool{}
	for _, l := range lives {
		if names[l.name] {
			starts = append(starts, pointAt(l.first, 1))
		}
		names[l.name] = true
	}
	return addUp(starts)
}
