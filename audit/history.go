package audit

import (
	"cmp"
	"slices"
	"time"
)

// Metric names a series in a pipeline's history.
type Metric string

// The metrics of a history.
const (
	Backlog           Metric = "backlog"
	BacklogAgeSeconds Metric = "backlog_age_seconds"
	Workers           Metric = "workers"
	// Seeks and Replacements count what happened at a point: seek requests, and jobs that took over from another.
	Seeks        Metric = "seeks"
	Replacements Metric = "replacements"
	// Jobs is how many jobs run at once.
	Jobs Metric = "jobs"
	// VCPUs stands in for Workers on a job that reports no count of them.
	VCPUs Metric = "vcpus"
	// StalledPartitions is how many of a Kafka consumer's partitions have a lag that climbs while the committed offset stands still.
	StalledPartitions Metric = "stalled_partitions"
	// RewoundOffsets is how far its committed offsets went back at a point, and RewoundSeconds the age of the oldest message there.
	RewoundOffsets Metric = "rewound_offsets"
	RewoundSeconds Metric = "rewound_seconds"
)

// History is what is known of a pipeline over time. Each series is in order, with one point for a time,
// and says nothing of the time before its first point or after its last.
type History map[Metric][]Point

// Point is one reading, which holds until the next. A nil Value means unknown, never zero, so a gap needs a point of its own.
type Point struct {
	Time  time.Time `json:"time"`
	Value *float64  `json:"value"`
}

func isUnknown(p Point) bool { return p.Value == nil }

func isPositive(p Point) bool { return p.Value != nil && *p.Value > 0 }

func known(points []Point) []Point { return slices.DeleteFunc(slices.Clone(points), isUnknown) }

func (h History) has(metric Metric) bool {
	return slices.ContainsFunc(h[metric], func(p Point) bool { return !isUnknown(p) })
}

// search returns the index of the first point at or after t.
func search(points []Point, t time.Time) int {
	i, _ := slices.BinarySearchFunc(points, t, func(p Point, t time.Time) int { return p.Time.Compare(t) })
	return i
}

// within returns the points that lie in s.
func within(points []Point, s span) []Point {
	start := search(points, s.start)
	return points[start:max(start, search(points, s.end.Add(1)))]
}

// valueAt returns the reading that holds at t, or nil.
func valueAt(points []Point, t time.Time) *float64 {
	i := search(points, t.Add(1)) - 1
	if i < 0 || (i == len(points)-1 && t.After(points[i].Time)) {
		return nil
	}
	return points[i].Value
}

// stretches returns the spans in which the readings are known and pass a test.
func stretches(points []Point, passes func(float64) bool) []span {
	var spans []span
	for i, point := range points {
		if point.Value == nil || !passes(*point.Value) {
			continue
		}
		end := points[min(i+1, len(points)-1)].Time
		if last := len(spans) - 1; last >= 0 && spans[last].end.Equal(point.Time) {
			spans[last].end = end
		} else {
			spans = append(spans, span{point.Time, end})
		}
	}
	return spans
}

// unknownParts returns the parts of s that points say nothing about.
func unknownParts(points []Point, s span) []span {
	var parts []span
	from := s.start
	for _, seen := range stretches(points, func(float64) bool { return true }) {
		if seen.overlaps(s) {
			if seen.start.After(from) {
				parts = append(parts, span{from, seen.start})
			}
			from = seen.end
		}
	}
	if from.Before(s.end) {
		parts = append(parts, span{from, s.end})
	}
	return parts
}

// fillGaps is first, with the readings of second wherever first has none.
func fillGaps(first, second []Point) []Point {
	if len(first) == 0 || len(second) == 0 {
		return slices.Concat(first, second)
	}
	first = withEnd(first)
	second = withEnd(second)
	var filled []Point
	var own, other Point
	for len(first)+len(second) > 0 {
		firstIsNext := len(second) == 0 || (len(first) > 0 && !first[0].Time.After(second[0].Time))
		secondIsNext := len(first) == 0 || (len(second) > 0 && !second[0].Time.After(first[0].Time))
		if firstIsNext {
			own, first = first[0], first[1:]
		}
		if secondIsNext {
			other, second = second[0], second[1:]
		}
		filled = append(filled, Point{later(own.Time, other.Time), cmp.Or(own.Value, other.Value)})
	}
	return filled
}

// withEnd adds an unknown point just after the last.
func withEnd(points []Point) []Point {
	return append(slices.Clip(points), Point{Time: points[len(points)-1].Time.Add(1)})
}
