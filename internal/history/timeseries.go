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

// timeSeries is one series, with its pages joined and its points oldest first.
type timeSeries struct {
	metricType string
	// labels are the resource's and the metric's.
	labels map[string]string
	points []audit.Point
}

func addPage(all, page *monitoring.ListTimeSeriesResponse) {
	all.TimeSeries = append(all.TimeSeries, page.TimeSeries...)
	all.ExecutionErrors, all.Unreachable = append(all.ExecutionErrors, page.ExecutionErrors...), append(all.Unreachable, page.Unreachable...)
}

// partial says why a reply that succeeded lacks some data, or is empty.
func partial(reply *monitoring.ListTimeSeriesResponse) string {
	var reasons []string
	for _, status := range reply.ExecutionErrors {
		if status != nil {
			reasons = append(reasons, status.Message)
		}
	}
	if len(reply.Unreachable) > 0 {
		reasons = append(reasons, "unreachable: "+strings.Join(reply.Unreachable, ", "))
	}
	slices.Sort(reasons)
	return strings.Join(slices.Compact(reasons), "; ")
}

// joinPages merges series by their labels, as a page can end in the middle of one.
func joinPages(reply *monitoring.ListTimeSeriesResponse) ([]timeSeries, error) {
	joined := map[string]timeSeries{}
	for _, part := range reply.TimeSeries {
		if part == nil || part.Metric == nil {
			return nil, errors.New("has a series with no metric")
		}
		s := timeSeries{metricType: part.Metric.Type, labels: map[string]string{}}
		if maps.Copy(s.labels, part.Metric.Labels); part.Resource != nil {
			maps.Copy(s.labels, part.Resource.Labels)
		}
		key := fmt.Sprintf("%s %q", s.metricType, s.labels)
		s.points = joined[key].points
		for _, point := range part.Points {
			read, err := readPoint(point)
			if err != nil {
				return nil, fmt.Errorf("has a point of %s %w", s.metricType, err)
			}
			s.points = append(s.points, read)
		}
		joined[key] = s
	}
	var all []timeSeries
	for _, key := range slices.Sorted(maps.Keys(joined)) {
		s := joined[key]
		s.points = inOrder(s.points)
		all = append(all, s)
	}
	return all, nil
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
		read.Value = amount(float64(*value.Int64Value))
	case value.DoubleValue != nil:
		read.Value = amount(*value.DoubleValue)
	case value.DistributionValue != nil:
		read.Value = amount(float64(value.DistributionValue.Count))
	case value.StringValue != nil || value.BoolValue != nil:
		return read, errors.New("that is not a number")
	}
	return read, nil
}

// amount is nil for what no metric can be. Kafka's exporter, for one, gives a lag of -1 when it does not know.
func amount(value float64) *float64 {
	if value >= 0 && !math.IsInf(value, 0) {
		return &value
	}
	return nil
}
