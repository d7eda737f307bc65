package audit

import (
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
	Seeks             Metric = "seeks"
	// Jobs is how many jobs run at once.
	Jobs Metric = "jobs"
)

// History is what is known of a pipeline over time. Each series is in order, with one point for a time.
type History map[Metric][]Point

// Point is one reading. A nil Value means unknown from then until the next point, never zero.
type Point struct {
	Time  time.Time `json:"time"`
	Value *float64  `json:"value"`
}

const (
	// A series with fewer points than regularPoints is a log of changes, and has no gaps.
	regularPoints = 10
	// gapSteps is how many of a series' usual steps must pass without a point to make a gap.
	gapSteps = 5

	// keptMargin and keptPoints bound the history that a result carries for each incident.
	keptMargin = 3 * 24 * time.Hour
	keptPoints = 100
)

// markGaps returns h with an unknown point one usual step into each gap. An unknown point that
// only falls between two regular readings, as where metrics are sampled in turn, is dropped.
func (h History) markGaps() History {
	marked := History{}
	for metric, points := range h {
		known := slices.DeleteFunc(slices.Clone(points), isUnknown)
		if marked[metric] = points; len(known) < regularPoints {
			continue
		}
		steps := make([]float64, len(known)-1)
		for i := range steps {
			steps[i] = float64(known[i+1].Time.Sub(known[i].Time))
		}
		step := time.Duration(quantile(steps, 0.5))
		series := make([]Point, 0, len(known))
		for i, point := range known[:len(known)-1] {
			series = append(series, point)
			between := span{point.Time, known[i+1].Time}
			if between.length() > gapSteps*step || (between.length() > step*3/2 && slices.ContainsFunc(within(points, between), isUnknown)) {
				series = append(series, Point{Time: point.Time.Add(step)})
			}
		}
		marked[metric] = append(series, known[len(known)-1])
	}
	return marked
}

func isUnknown(p Point) bool { return p.Value == nil }

// span is a stretch of time, both ends included.
type span struct{ start, end time.Time }

func (s span) length() time.Duration { return s.end.Sub(s.start) }

func (s span) overlaps(other span) bool {
	return !s.start.After(other.end) && !other.start.After(s.end)
}

// within returns the points that lie in s.
func within(points []Point, s span) []Point {
	byTime := func(p Point, t time.Time) int { return p.Time.Compare(t) }
	start, _ := slices.BinarySearchFunc(points, s.start, byTime)
	end, _ := slices.BinarySearchFunc(points, s.end.Add(1), byTime)
	return points[start:max(start, end)]
}

// around returns the history near the incidents, thinned for a report.
func (h History) around(incidents []Incident) History {
	var spans []span
	for _, incident := range incidents {
		if incident.Cause.Kind != CauseChronic {
			spans = append(spans, span{incident.FirstCopyTime.Add(-keptMargin), incident.LastCopyTime.Add(keptMargin)})
		}
	}
	kept := History{}
	for metric, points := range h {
		for _, s := range mergeSpans(spans) {
			near := thin(within(points, s))
			if earlier := kept[metric]; len(earlier) > 0 && len(near) > 0 {
				kept[metric] = append(earlier, Point{Time: earlier[len(earlier)-1].Time.Add(time.Second)})
			}
			if len(near) > 0 {
				kept[metric] = append(kept[metric], near...)
			}
		}
	}
	return kept
}

// mergeSpans sorts spans and joins those that overlap.
func mergeSpans(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start.Compare(b.start) })
	var merged []span
	for _, s := range spans {
		switch last := len(merged) - 1; {
		case last < 0 || !merged[last].overlaps(s):
			merged = append(merged, s)
		case s.end.After(merged[last].end):
			merged[last].end = s.end
		}
	}
	return merged
}

// thin drops points inside flat stretches and then, if many remain, keeps only the lowest, the
// highest and an unknown point of each stretch, so that peaks, zeros and gaps still show.
func thin(points []Point) []Point {
	same := func(a, b Point) bool {
		return a.Value == b.Value || (a.Value != nil && b.Value != nil && *a.Value == *b.Value)
	}
	var turns []Point
	for i, point := range points {
		if i == 0 || i == len(points)-1 || !same(point, points[i-1]) || !same(point, points[i+1]) {
			turns = append(turns, point)
		}
	}
	if len(turns) <= keptPoints {
		return turns
	}
	var kept []Point
	for stretch := range slices.Chunk(turns, 2*len(turns)/keptPoints+1) {
		low, high, unknown := -1, -1, -1
		for i, point := range stretch {
			if point.Value == nil {
				unknown = i
				continue
			}
			if low < 0 || *point.Value < *stretch[low].Value {
				low = i
			}
			if high < 0 || *point.Value > *stretch[high].Value {
				high = i
			}
		}
		for i, point := range stretch {
			if i == low || i == high || i == unknown {
				kept = append(kept, point)
			}
		}
	}
	return kept
}
