package history

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/words"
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
	{google.SeeksMetric, audit.Seeks}, {google.WorkersMetric, audit.Workers}, {google.VCPUsMetric, audit.VCPUs}, {google.PullsMetric, audit.Jobs},
}

// addSeries turns series into metrics. The meaning of a metric type that is not known is other, if that is set.
// A step of 0 is taken from the points, as a saved reply may have been aligned to any.
func (e *Evidence) addSeries(all []timeSeries, other audit.Metric, step time.Duration) error {
	byType := map[string][]timeSeries{}
	for _, s := range all {
		if code, counted := s.labels["response_code"]; s.metricType != google.SeeksMetric || !counted || code == "success" {
			byType[s.metricType] = append(byType[s.metricType], s)
		}
	}
	if e.History == nil {
		e.History = audit.History{}
	}
	add := func(metric audit.Metric, points []audit.Point) {
		e.set(metric, merge(metric, e.History[metric], points))
	}
	// A job with no count of workers would look absent beside one that has.
	workersKnown := !slices.ContainsFunc(byType[google.VCPUsMetric], func(vcpus timeSeries) bool {
		return !slices.ContainsFunc(byType[google.WorkersMetric], func(s timeSeries) bool { return s.labels["job_id"] == vcpus.labels["job_id"] })
	})
	jobs := slices.Concat(byType[google.WorkersMetric], byType[google.VCPUsMetric])
	add(audit.Jobs, countJobs(jobs, step))
	add(audit.Replacements, laterStarts(jobs))
	for _, m := range meanings {
		series := byType[m.metricType]
		switch delete(byType, m.metricType); {
		case len(series) == 0, m.metric == audit.VCPUs && workersKnown, m.metric == audit.Workers && !workersKnown:
		case m.metric == audit.Jobs:
			add(m.metric, countJobs(series, step))
		default:
			add(m.metric, combineSeries(m.metric, series, step))
		}
	}
	if !workersKnown {
		e.Notes = append(e.Notes, "The job reports no count of workers, which needs Streaming Engine, so its vCPUs stand in.")
	}
	switch types := slices.Sorted(maps.Keys(byType)); {
	case len(types) == 0:
		return nil
	case len(types) > 1:
		return fmt.Errorf("holds several metrics that unreplay does not know (%s); save each to a file of its own", words.List(types, 3))
	case other == "":
		return fmt.Errorf("holds %s, which unreplay does not know; if it stands for one of %s, say which with --history METRIC=FILE", types[0], metricList())
	default:
		add(other, combineSeries(other, byType[types[0]], step))
		return nil
	}
}

// onOneGrid moves several series to whole minutes, so that each sum is of one sample from each.
func onOneGrid(series []timeSeries, step time.Duration) ([][]audit.Point, time.Duration) {
	parts := make([][]audit.Point, len(series))
	found := step
	for i, s := range series {
		if parts[i] = slices.Clone(s.points); len(series) > 1 {
			for j := range parts[i] {
				parts[i][j].Time = parts[i][j].Time.Truncate(monitoringStep)
			}
			parts[i] = inOrder(parts[i])
		}
		found = max(found, usualStep(parts[i]))
	}
	return parts, found
}

func combineSeries(metric audit.Metric, series []timeSeries, step time.Duration) []audit.Point {
	parts, step := onOneGrid(series, step)
	return combine(metric, parts, step)
}

// countJobs counts the job ids that show some activity. Where none does the count is unknown, as a quiet job may be running.
func countJobs(series []timeSeries, step time.Duration) []audit.Point {
	parts, step := onOneGrid(series, step)
	byID := map[string][]audit.Point{}
	for i, s := range series {
		for _, point := range parts[i] {
			if id := s.labels["job_id"]; id != "" && isKnown(point) {
				byID[id] = append(byID[id], point)
			}
		}
	}
	var jobs [][]audit.Point
	for _, points := range byID {
		points = addUp(points)
		for i, point := range points {
			if points[i].Value = nil; *point.Value > 0 {
				points[i].Value = new(1.0)
			}
		}
		jobs = append(jobs, points)
	}
	return combine(audit.Jobs, jobs, step)
}

// laterStarts marks where each job id but the first of its name begins.
func laterStarts(series []timeSeries) []audit.Point {
	series = slices.DeleteFunc(slices.Clone(series), func(s timeSeries) bool { return len(s.points) == 0 || s.labels["job_id"] == "" })
	slices.SortStableFunc(series, func(a, b timeSeries) int { return byTime(a.points[0], b.points[0]) })
	var starts []audit.Point
	ids, names := map[string]bool{}, map[string]bool{}
	for _, s := range series {
		id, name := s.labels["job_id"], s.labels["job_name"]
		if !ids[id] && names[name] {
			starts = append(starts, audit.Point{Time: s.points[0].Time, Value: new(1.0)})
		}
		ids[id], names[name] = true, true
	}
	return addUp(starts)
}
