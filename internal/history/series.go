package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// Metrics lists every metric, in the order of a saved file's columns.
func Metrics() []audit.Metric {
	return append([]audit.Metric{
		audit.Backlog, audit.BacklogAgeSeconds, audit.Workers, audit.Seeks, audit.Jobs, audit.Replacements, audit.VCPUs, committedOffset,
	}, kafkaMetrics...)
}

func metricNames() []string {
	var names []string
	for _, metric := range Metrics() {
		names = append(names, string(metric))
	}
	return names
}

// metricList leaves out those that are worked out from another.
func metricList() string { return strings.Join(metricNames()[:len(Metrics())-len(kafkaMetrics)], ", ") }

// isTally reports whether a metric counts what happened at a point, so that its readings do not hold until the next.
func isTally(metric audit.Metric) bool {
	return metric == audit.Seeks || metric == audit.Replacements || metric == audit.RewoundOffsets || metric == audit.RewoundSeconds
}

func isKnown(p audit.Point) bool { return p.Value != nil }

func isPositive(p audit.Point) bool { return isKnown(p) && *p.Value > 0 }

// since returns the points from a time on.
func since(points []audit.Point, t time.Time) []audit.Point {
	first, _ := slices.BinarySearchFunc(points, audit.Point{Time: t}, byTime)
	return points[first:]
}

func known(points []audit.Point) []audit.Point {
	return slices.DeleteFunc(slices.Clone(points), func(p audit.Point) bool { return !isKnown(p) })
}

func pointAt(t time.Time, value float64) audit.Point { return audit.Point{Time: t, Value: &value} }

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
func usualStep(points []audit.Point) time.Duration { return MedianStep(known(points)) }

// MedianStep is the median time between points, or 0 if they are too few to be regular.
func MedianStep(points []audit.Point) time.Duration {
	if len(points) < RegularPoints {
		return 0
	}
	steps := make([]time.Duration, len(points)-1)
	for i := range steps {
		steps[i] = points[i+1].Time.Sub(points[i].Time)
	}
	slices.Sort(steps)
	return steps[len(steps)/2]
}

// longestStep is the longest of the series' usual steps, and no less than least.
func longestStep(series [][]audit.Point, least time.Duration) time.Duration {
	for _, points := range series {
		least = max(least, usualStep(points))
	}
	return least
}

// isChangeLog is true of a count that never repeats a reading, as samples would. Its silences are not gaps.
func isChangeLog(metric audit.Metric, points []audit.Point) bool {
	if metric == audit.Backlog || metric == audit.BacklogAgeSeconds || metric == committedOffset {
		return false
	}
	readings := known(points)
	changes := slices.CompactFunc(readings, func(a, b audit.Point) bool { return *a.Value == *b.Value })
	return len(changes) == len(readings)
}

// markGaps puts an unknown point one step into each gap. An unknown point that only falls between two
// regular readings, as where metrics are sampled in turn, is dropped. A step of 0 changes nothing.
func markGaps(points []audit.Point, step time.Duration) []audit.Point {
	if step == 0 {
		return points
	}
	marked := make([]audit.Point, 0, len(points))
	for i, point := range points {
		if !isKnown(point) {
			continue
		}
		if len(marked) > 0 {
			previous := marked[len(marked)-1].Time
			since := point.Time.Sub(previous)
			if since > GapSteps*step || (!isKnown(points[i-1]) && since > step*3/2) {
				marked = append(marked, audit.Point{Time: previous.Add(step)})
			}
		}
		marked = append(marked, point)
	}
	return marked
}

// reading is what one series says at a time.
type reading struct {
	value *float64
	// inGap is set between its first point and its last, where it has no value.
	inGap bool
}

// overlay makes one series of several, with a point wherever any has one. Each series' last reading holds for tail.
func overlay(series [][]audit.Point, tail time.Duration, choose func([]reading) *float64) []audit.Point {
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
		if len(points) > 0 {
			changes = append(changes, change{time: points[len(points)-1].Time.Add(max(tail, time.Millisecond)), series: i})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return a.time.Compare(b.time) })
	var points []audit.Point
	current := make([]reading, len(series))
	for i, c := range changes {
		current[c.series] = c.reading
		if i+1 == len(changes) || changes[i+1].time.Equal(c.time) {
			continue
		}
		value := choose(current)
		followsReading := len(points) > 0 && isKnown(points[len(points)-1])
		if value != nil || followsReading {
			points = append(points, audit.Point{Time: c.time, Value: value})
		}
	}
	return points
}

// total adds up the parts. A sum of zero is unknown if any part is.
func total(parts []reading) *float64 {
	var sum float64
	var anyKnown, anyGap bool
	for _, part := range parts {
		anyGap = anyGap || part.inGap
		if part.value != nil {
			sum += *part.value
			anyKnown = true
		}
	}
	if !anyKnown || (anyGap && sum == 0) {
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

// combine makes a metric of its parts, such as regions, partitions or jobs, each sampled every step.
// Ages take the oldest, and the rest add up.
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
		return overlay(marked, step, largest)
	}
	return overlay(marked, step, total)
}

// addUp sorts tallies, and adds those of one time.
func addUp(points []audit.Point) (sums []audit.Point) {
	for _, point := range slices.SortedStableFunc(slices.Values(known(points)), byTime) {
		if last := len(sums) - 1; last >= 0 && sums[last].Time.Equal(point.Time) {
			sums[last].Value = new(*sums[last].Value + *point.Value)
		} else {
			sums = append(sums, point)
		}
	}
	return sums
}

// merge joins what two sources say of one metric. The first is preferred.
func merge(metric audit.Metric, first, second []audit.Point) []audit.Point {
	both := [][]audit.Point{first, second}
	switch {
	case len(first) == 0 || len(second) == 0:
		return slices.Concat(first, second)
	case metric == audit.Jobs:
		// Each source sees only some of the jobs.
		return overlay(both, 0, largest)
	case isTally(metric):
		unseen := slices.DeleteFunc(slices.Clone(second), func(p audit.Point) bool { return hasEventNear(first, p.Time) })
		return addUp(slices.Concat(first, unseen))
	}
	merged := overlay(both, 0, func(parts []reading) *float64 { return cmp.Or(parts[0].value, parts[1].value) })
	if metric == audit.BacklogAgeSeconds {
		// One reading that was carried to the other source's time, and so has the same pointer, would read as a fresh age.
		return slices.CompactFunc(merged, func(a, b audit.Point) bool { return a.Value == b.Value })
	}
	return merged
}

func hasEventNear(tally []audit.Point, t time.Time) bool {
	first, _ := slices.BinarySearchFunc(tally, audit.Point{Time: t.Add(-sameEvent)}, byTime)
	end, _ := slices.BinarySearchFunc(tally, audit.Point{Time: t.Add(sameEvent + 1)}, byTime)
	return slices.ContainsFunc(tally[first:end], isPositive)
}
