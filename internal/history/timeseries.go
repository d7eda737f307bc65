package history

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/audit"
)

// This file reads Cloud Monitoring's replies, live or saved.

type seriesPage = monitoring.ListTimeSeriesResponse

// timeSeries is one series, with its pages joined and its points oldest first.
type timeSeries struct {
	metricType string
	// labels are the resource's and the metric's.
	labels map[string]string
	points []audit.Point
}

// whyPartial says why a reply that succeeded lacks some data, or is empty.
func whyPartial(pages []*seriesPage) string {
	var reasons, unreachable []string
	for _, page := range pages {
		for _, status := range withoutNulls(page.ExecutionErrors) {
			reasons = appendOnce(reasons, status.Message)
		}
		unreachable = append(unreachable, page.Unreachable...)
	}
	if len(unreachable) > 0 {
		reasons = append(reasons, "unreachable: "+strings.Join(unreachable, ", "))
	}
	slices.Sort(reasons)
	return strings.Join(reasons, "; ")
}

// joinPages merges series by their labels, as a page can end in the middle of one.
func joinPages(pages []*seriesPage) ([]timeSeries, error) {
	var parts []*monitoring.TimeSeries
	for _, page := range pages {
		parts = append(parts, page.TimeSeries...)
	}
	joined := map[string]timeSeries{}
	for _, part := range parts {
		if part == nil || part.Metric == nil {
			return nil, errors.New("has a series with no metric")
		}
		s := timeSeries{metricType: part.Metric.Type, labels: map[string]string{}}
		maps.Copy(s.labels, part.Metric.Labels)
		if part.Resource != nil {
			maps.Copy(s.labels, part.Resource.Labels)
		}
		s.points = joined[s.key()].points
		for _, point := range part.Points {
			read, err := readPoint(point)
			if err != nil {
				return nil, fmt.Errorf("has a point of %s %w", s.metricType, err)
			}
			s.points = append(s.points, read)
		}
		joined[s.key()] = s
	}
	return inOrderOfKeys(joined), nil
}

// key is the same for the parts of one series.
func (s timeSeries) key() string { return fmt.Sprintf("%s %q", s.metricType, s.labels) }

// inOrderOfKeys lists series that have been joined, each with its points in order.
func inOrderOfKeys(joined map[string]timeSeries) []timeSeries {
	var all []timeSeries
	for _, key := range slices.Sorted(maps.Keys(joined)) {
		s := joined[key]
		s.points = inOrder(s.points)
		all = append(all, s)
	}
	return all
}

func readPoint(point *monitoring.Point) (audit.Point, error) {
	if point == nil || point.Interval == nil {
		return audit.Point{}, errors.New("with no time")
	}
	at, err := time.Parse(time.RFC3339, point.Interval.EndTime)
	if err != nil {
		return audit.Point{}, fmt.Errorf("whose time is %q", point.Interval.EndTime)
	}
	read := audit.Point{Time: at.UTC()}
	switch value := point.Value; {
	case value == nil:
	case value.Int64Value != nil:
		read.Value = validReading(float64(*value.Int64Value))
	case value.DoubleValue != nil:
		read.Value = validReading(*value.DoubleValue)
	case value.DistributionValue != nil:
		read.Value = validReading(float64(value.DistributionValue.Count))
	case value.StringValue != nil || value.BoolValue != nil:
		return read, errors.New("that is not a number")
	}
	return read, nil
}

// validReading is nil for what no metric can be. Kafka's exporter, for one, gives a lag of -1 when it does not know.
func validReading(value float64) *float64 {
	if value >= 0 && !math.IsInf(value, 0) {
		return &value
	}
	return nil
}
