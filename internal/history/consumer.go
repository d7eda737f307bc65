package history

import (
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
)

// This file finds where the consumer of one partition stood still, and where it went back.

const (
	// leastClimb is how many messages a lag must gain. The markers of transactions add a few that nobody will consume.
	leastClimb = 10
	// fewestCommits is how many commits it takes to show a consumer's rhythm.
	fewestCommits = 5
)

// consumer is a group's progress through one partition. lag may be empty.
type consumer struct {
	id partitionID
	partition
	offset, lag []audit.Point
}

// readingAt returns the reading that holds at a time, or nil.
func readingAt(points []audit.Point, at time.Time) *float64 {
	i, found := slices.BinarySearchFunc(points, audit.Point{Time: at}, byTime)
	switch {
	case found:
		return points[i].Value
	case i == 0 || i == len(points):
		return nil
	}
	return points[i-1].Value
}

// pause is a run of c.offset, from first to last, in which every known offset is the same, and the lag has climbed for so long.
type pause struct {
	first, last int
	climbed     time.Duration
}

// pauses has one for each offset that was committed. A gap with one offset on both sides is part of it, as nothing was committed.
func (c consumer) pauses() (all []pause) {
	for first := 0; first < len(c.offset); first++ {
		if !isKnown(c.offset[first]) {
			continue
		}
		last := first
		for i := first + 1; i < len(c.offset) && (!isKnown(c.offset[i]) || sameReading(c.offset[i], c.offset[first])); i++ {
			if isKnown(c.offset[i]) {
				last = i
			}
		}
		all = append(all, c.climbIn(first, last))
		first = last
	}
	return all
}

// climbIn leaves out the start of a pause in which the topic was idle, or nothing was known of its lag.
func (c consumer) climbIn(first, last int) pause {
	var least *float64
	from := -1
	for i := first; i <= last; i++ {
		lag := readingAt(c.lag, c.offset[i].Time)
		if lag == nil || !isKnown(c.offset[i]) {
			from = -1
			continue
		}
		if least != nil && *lag >= *least+leastClimb {
			if from < 0 {
				from = i
			}
			return pause{from, last, c.offset[last].Time.Sub(c.offset[from].Time)}
		}
		if least == nil {
			least = lag
		}
		from = i
	}
	return pause{first: last, last: last}
}

// stalled is 1 while the lag climbs and the offset stands still, 0 while it does not, and unknown where the offset is.
// A sink that commits once an hour does that every hour, so a pause must also be twice as long as the usual one.
func (c consumer) stalled() []audit.Point {
	pauses := c.pauses()
	shortest := convention.ShortestStall
	if len(pauses) >= fewestCommits {
		climbs := make([]time.Duration, len(pauses))
		for i, p := range pauses {
			climbs[i] = p.climbed
		}
		slices.Sort(climbs)
		shortest = max(shortest, 2*climbs[len(climbs)/2])
	}
	no, yes := new(0.0), new(1.0)
	points := make([]audit.Point, len(c.offset))
	for i, point := range c.offset {
		points[i].Time = point.Time
		if isKnown(point) && len(c.lag) > 0 {
			points[i].Value = no
		}
	}
	for _, p := range pauses {
		for i := p.first; i <= p.last && p.climbed >= shortest; i++ {
			points[i].Value = yes
		}
	}
	return changesOf(points)
}

// rewind is a committed offset that went back by some offsets at least. reachedBack is zero if the history is too short to say.
type rewind struct {
	at, reachedBack time.Time
	offsets         float64
}

// rewinds compares each known offset with the one before, as a commit outlasts a gap in the readings.
func (c consumer) rewinds() (found []rewind) {
	readings := known(c.offset)
	for i := 1; i < len(readings); i++ {
		before, after := readings[i-1], readings[i]
		if *after.Value >= *before.Value || c.isHandover(readings[:i], after) || c.hasShrunk(readings[:i], after) {
			continue
		}
		// The replay had begun by the time it was read, and may have come as far as it does in the next step.
		target := *after.Value
		if i+1 < len(readings) {
			target = max(0, target-max(0, *readings[i+1].Value-target))
		}
		found = append(found, rewind{after.Time, c.publishedAt(readings[:i], target), *before.Value - *after.Value})
	}
	return found
}

// isHandover reports a fall that only comes of losing the exporter that was ahead, while another goes on as before.
// A series that began below an offset which had been committed already is no such other.
func (c consumer) isHandover(earlier []audit.Point, after audit.Point) bool {
	first := len(earlier) - 1
	for first > 0 && sameReading(earlier[first-1], earlier[first]) {
		first--
	}
	committed, before := earlier[first].Time, earlier[len(earlier)-1]
	goesOn := false
	for _, series := range c.offsets {
		was, is := readingAt(series, before.Time), readingAt(series, after.Time)
		if was == nil || is == nil {
			continue
		}
		if *is < *was {
			return false
		}
		goesOn = goesOn || !series[0].Time.After(committed)
	}
	return goesOn
}

// hasShrunk reports a fall of the log's end too, which no seek brings: a sum has lost a partition, or a topic has begun again.
func (c consumer) hasShrunk(earlier []audit.Point, after audit.Point) bool {
	before := earlier[len(earlier)-1]
	lagBefore, lagAfter := readingAt(c.lag, before.Time), readingAt(c.lag, after.Time)
	if lagBefore == nil || lagAfter == nil {
		return c.isSum
	}
	fell := *before.Value - *after.Value
	if *lagAfter-*lagBefore >= fell/2 {
		return false
	}
	return c.isSum || !slices.ContainsFunc(earlier, func(p audit.Point) bool { return *p.Value <= *after.Value })
}

// publishedAt is the last time at which the log had not reached an offset, or zero if it always had.
func (c consumer) publishedAt(readings []audit.Point, offset float64) (at time.Time) {
	for _, reading := range readings {
		end := *reading.Value
		if lag := readingAt(c.lag, reading.Time); lag != nil {
			end += *lag
		}
		if end > offset {
			break
		}
		at = reading.Time
	}
	return at
}
