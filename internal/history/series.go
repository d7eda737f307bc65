package history

import (
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// Metrics lists every metric, in the order of a saved file's columns.
func Metrics() []audit.Metric {
	return []audit.Metric{audit.Backlog, audit.BacklogAgeSeconds, audit.Workers, audit.Seeks, audit.Jobs, audit.Replacements, audit.VCPUs}
}

func metricNames() []string {
	var names []string
	for _, metric := range Metrics() {
		names = append(names, string(metric))
	}
	return names
}

func metricList() string { return strings.Join(metricNames(), ", ") }

// isTally reports whether a metric counts what happened at a point, so that its readings do not hold until the next.
func isTally(metric audit.Metric) bool { return metric == audit.Seeks || metric == audit.Replacements }

func isKnown(p audit.Point) bool { return p.Value != nil }

func byTime(a, b audit.Point) int { return a.Time.Compare(b.Time) }

// inOrder sorts points in place, and keeps the first of each time.
func inOrder(points []audit.Point) []audit.Point {
	slices.SortStableFunc(points, byTime)
	return slices.CompactFunc(points, func(a, b audit.Point) bool { return a.Time.Equal(b.Time) })
}

const (
	// RegularPoints is the fewest that a sampled series has. One with fewer is a log of changes, and has no gaps.
	RegularPoints = 10
	// GapSteps is how many of a series' usual steps must pass without a point to make a gap.
	GapSteps = 5
	// sameEvent is how far apart two sources may place one seek or replacement.
	sameEvent = 10 * time.Minute
)

// usualStep is the median time between readings, or 0 for a log of changes.
func usualStep(points []audit.Point) time.Duration {
	steps := make([]time.Duration, 0, len(points))
	var last time.Time
	for _, point := range points {
		if isKnown(point) {
			steps, last = append(steps, point.Time.Sub(last)), point.Time
		}
	}
	if len(steps) < RegularPoints {
		return 0
	}
	steps = steps[1:]
	slices.Sort(steps)
	return steps[len(steps)/2]
}

// isChangeLog is true of a count that never repeats a reading, as samples would. Its silences are not gaps.
func isChangeLog(metric audit.Metric, points []audit.Point) bool {
	if metric == audit.Backlog || metric == audit.BacklogAgeSeconds {
		return false
	}
	var last *float64
	for _, point := range points {
		if isKnown(point) {
			if last != nil && *last == *point.Value {
				return false
			}
			last = point.Value
		}
	}
	return true
}

// markGaps puts an unknown point one step into each gap. An unknown point that only falls between two
// regular readings, as where metrics are sampled in turn, is dropped. A step of 0 changes nothing.
func markGaps(points []audit.Point, step time.Duration) []audit.Point {
	if step == 0 {
		return points
	}
	marked := make([]audit.Point, 0, len(points))
	blank := false
	for _, point := range points {
		if !isKnown(point) {
			blank = true
			continue
		}
		if n := len(marked); n > 0 {
			if since := point.Time.Sub(marked[n-1].Time); since > GapSteps*step || (blank && since > step*3/2) {
				marked = append(marked, audit.Point{Time: marked[n-1].Time.Add(step)})
			}
		}
		marked, blank = append(marked, point), false
	}
	return marked
}

// reading is what one series says at a time.
type reading struct {
	value *float64
	// inGap is set between its first point and its last, where it has no value.
	inGap bool
}

// sweep makes one series of several, with a point wherever any has one. Each series' last reading holds for tail.
func sweep(series [][]audit.Point, tail time.Duration, choose func([]reading) *float64) []audit.Point {
	series = slices.DeleteFunc(slices.Clone(series), func(points []audit.Point) bool { return len(points) == 0 })
	type change struct {
		time   time.Time
		series int
		reading
	}
	var changes []change
	for i, points := range series {
		for _, point := range points {
			changes = append(changes, change{point.Time, i, reading{point.Value, point.Value == nil}})
		}
		changes = append(changes, change{time: points[len(points)-1].Time.Add(max(tail, time.Millisecond)), series: i})
	}
	slices.SortFunc(changes, func(a, b change) int { return a.time.Compare(b.time) })
	var points []audit.Point
	now := make([]reading, len(series))
	for i, c := range changes {
		if now[c.series] = c.reading; i+1 < len(changes) && !changes[i+1].time.Equal(c.time) {
			if value := choose(now); value != nil || (len(points) > 0 && isKnown(points[len(points)-1])) {
				points = append(points, audit.Point{Time: c.time, Value: value})
			}
		}
	}
	return points
}

// total adds up the parts. Nothing in some parts is not zero in all if another is unknown.
func total(parts []reading) *float64 {
	sum, some, gap := 0.0, false, false
	for _, part := range parts {
		if gap = gap || part.inGap; part.value != nil {
			sum, some = sum+*part.value, true
		}
	}
	if !some || (gap && sum == 0) {
		return nil
	}
	return &sum
}

func largest(parts []reading) (most *float64) {
	for _, part := range parts {
		if part.value != nil && (most == nil || *part.value > *most) {
			most = part.value
		}
	}
	return most
}

// combine makes a metric of its parts, such as regions, partitions or jobs, each sampled every step. Ages take the oldest, and the rest add up.
func combine(metric audit.Metric, parts [][]audit.Point, step time.Duration) []audit.Point {
	if isTally(metric) {
		return addUp(slices.Concat(parts...))
	}
	marked := make([][]audit.Point, len(parts))
	for i, part := range parts {
		marked[i] = markGaps(part, step)
	}
	switch {
	case len(marked) == 1:
		return marked[0]
	case metric == audit.BacklogAgeSeconds:
		return sweep(marked, step, largest)
	}
	return sweep(marked, step, total)
}

// addUp sorts tallies, and adds those of one time.
func addUp(points []audit.Point) (sums []audit.Point) {
	slices.SortStableFunc(points, byTime)
	for _, point := range points {
		switch last := len(sums) - 1; {
		case !isKnown(point):
		case last >= 0 && sums[last].Time.Equal(point.Time):
			sums[last].Value = new(*sums[last].Value + *point.Value)
		default:
			sums = append(sums, point)
		}
	}
	return sums
}

// merge joins what two sources say of one metric.
func merge(metric audit.Metric, first, second []audit.Point) []audit.Point {
	switch {
	case len(first) == 0:
		return second
	case metric == audit.Jobs:
		// Each source sees only some of the jobs.
		return sweep([][]audit.Point{first, second}, 0, largest)
	case isTally(metric):
		return addUp(slices.Concat(first, slices.DeleteFunc(slices.Clone(second), func(p audit.Point) bool {
			i, _ := slices.BinarySearchFunc(first, audit.Point{Time: p.Time.Add(-sameEvent)}, byTime)
			for ; i < len(first) && first[i].Time.Sub(p.Time) <= sameEvent; i++ {
				if isKnown(first[i]) && *first[i].Value > 0 {
					return true
				}
			}
			return false
		})))
	}
	// A point that only repeats the other source's time is left out, as a repeated age would read as a fresh one.
	var last *float64
	return slices.DeleteFunc(sweep([][]audit.Point{first, second}, 0, func(parts []reading) *float64 {
		if parts[0].value != nil {
			return parts[0].value
		}
		return parts[1].value
	}), func(p audit.Point) bool {
		repeats := p.Value != nil && p.Value == last
		last = p.Value
		return repeats && metric == audit.BacklogAgeSeconds
	})
}
