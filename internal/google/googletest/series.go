package googletest

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/internal/google"
)

// Series is a metric with a point each minute from From until just before To.
type Series struct {
	Type             string
	Resource, Labels map[string]string
	From, To         time.Time
	// Value gives each point, or a negative number for none.
	Value func(at time.Time) int64
}

var filterTerm = regexp.MustCompile(`^(metric\.type|(?:metric|resource)\.labels\.\w+) ?= ?"([^"]*)"$`)

func (s Series) field(name string) string {
	if label, found := strings.CutPrefix(name, "resource.labels."); found {
		return s.Resource[label]
	} else if label, found := strings.CutPrefix(name, "metric.labels."); found {
		return s.Labels[label]
	}
	return s.Type
}

// listSeries gives points newest first, and ends a page in the middle of a series, as the service does.
func (s *Server) listSeries(w http.ResponseWriter, r *http.Request) {
	start, _ := time.Parse(time.RFC3339, r.FormValue("interval.startTime"))
	end, _ := time.Parse(time.RFC3339, r.FormValue("interval.endTime"))
	matching := slices.Clone(s.Series)
	for term := range strings.SplitSeq(r.FormValue("filter"), " AND ") {
		match := filterTerm.FindStringSubmatch(term)
		if match == nil || !start.Before(end) || start.IsZero() {
			Refusal{http.StatusBadRequest, "The filter or the interval is invalid."}.Write(w)
			return
		}
		matching = slices.DeleteFunc(matching, func(series Series) bool { return series.field(match[1]) != match[2] })
	}
	type point struct {
		series int
		at     time.Time
	}
	var points []point
	for i, series := range matching {
		for at := series.To.Add(-time.Minute); !at.Before(series.From) && at.After(start); at = at.Add(-time.Minute) {
			if !at.After(end) && series.Value(at) >= 0 {
				points = append(points, point{i, at})
			}
		}
	}
	headers := r.FormValue("view") == "HEADERS"
	if headers {
		points = slices.CompactFunc(points, func(a, b point) bool { return a.series == b.series })
	}
	reply := monitoring.ListTimeSeriesResponse{Unreachable: s.Unreachable}
	points, reply.NextPageToken = Page(r, points, s.PageSize)
	for i, p := range points {
		series := matching[p.series]
		if i == 0 || points[i-1].series != p.series {
			reply.TimeSeries = append(reply.TimeSeries, &monitoring.TimeSeries{
				Metric: &monitoring.Metric{Type: series.Type, Labels: series.Labels}, Resource: &monitoring.MonitoredResource{Labels: series.Resource}})
		}
		value := &monitoring.TypedValue{Int64Value: new(series.Value(p.at))}
		if series.Type == google.PullsMetric {
			value = &monitoring.TypedValue{DistributionValue: &monitoring.Distribution{Count: series.Value(p.at)}}
		}
		if last := reply.TimeSeries[len(reply.TimeSeries)-1]; !headers {
			interval := &monitoring.TimeInterval{EndTime: p.at.Format(time.RFC3339)}
			last.Points = append(last.Points, &monitoring.Point{Interval: interval, Value: value})
		}
	}
	Reply(w, reply)
}
