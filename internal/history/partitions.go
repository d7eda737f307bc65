package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file keeps each partition's series until every source has been read, as its lag and its offset may come from two.

// partitionID is zero for a series that is of a whole group.
type partitionID struct{ topic, number string }

func (id partitionID) String() string {
	if id.topic == "" {
		return id.number
	}
	return fmt.Sprintf("%s of %q", id.number, id.topic)
}

// partition has several series of a metric if two exporters report it, or its other labels changed, as in a rebalance.
type partition struct {
	lags, offsets [][]audit.Point
	// isSum is set if a query has added up the offsets of several. It then falls whenever one of them goes unreported.
	isSum bool
}

// addPartitions keeps series of lags or of offsets, with their gaps marked.
func (e *Evidence) addPartitions(metric audit.Metric, streams []timeSeries) {
	for _, s := range streams {
		if !slices.ContainsFunc(s.points, isKnown) {
			continue
		}
		id := partitionID{s.labels["topic"], s.labels["partition"]}
		points := [][]audit.Point{markGaps(s.points, usualStep(s.points))}
		if metric == committedOffset {
			e.addPartition(id, partition{offsets: points, isSum: id.number == ""})
		} else {
			e.addPartition(id, partition{lags: points})
		}
	}
}

func (e *Evidence) addPartition(id partitionID, more partition) {
	if e.partitions == nil {
		e.partitions = map[partitionID]partition{}
	}
	p := e.partitions[id]
	e.partitions[id] = partition{slices.Concat(p.lags, more.lags), slices.Concat(p.offsets, more.offsets), p.isSum || more.isSum}
}

// has reports whether any reading of a metric was found.
func (e *Evidence) has(metric audit.Metric) bool {
	if metric == committedOffset {
		return len(e.History[metric]) > 0 || len(e.committed()) > 0
	}
	return len(e.History[metric]) > 0
}

// committed lists the partitions that have offsets, in order.
func (e *Evidence) committed() []partitionID {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(e.partitions)), func(id partitionID) bool { return len(e.partitions[id].offsets) == 0 })
	slices.SortFunc(ids, func(a, b partitionID) int {
		return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(len(a.number), len(b.number)), cmp.Compare(a.number, b.number))
	})
	return ids
}

// highestOf makes one series of several that measure the same thing. One that is stale gives way to one that has moved on.
func highestOf(series [][]audit.Point) []audit.Point {
	if len(series) == 1 {
		return series[0]
	}
	return overlay(series, longestStep(series, 0), largest)
}

// judgeOffsets turns the committed offsets into the metrics of stalls and rewinds.
func (e *Evidence) judgeOffsets() {
	if column := e.History[committedOffset]; len(column) > 0 {
		e.addPartition(partitionID{}, partition{offsets: [][]audit.Point{column}})
		delete(e.History, committedOffset)
	}
	ids := e.committed()
	consumers := make([]consumer, len(ids))
	for i, id := range ids {
		p := e.partitions[id]
		consumers[i] = consumer{id: id, partition: p, offset: highestOf(p.offsets), lag: highestOf(p.lags)}
		if id == (partitionID{}) {
			consumers[i].lag = e.History[audit.Backlog]
		}
	}
	e.partitions = nil
	if len(consumers) > 0 {
		e.addRewinds(consumers)
		e.addStalls(consumers)
	}
}

func (e *Evidence) addRewinds(consumers []consumer) {
	var offsets []audit.Point
	var rewound []string
	reach := map[time.Time]float64{}
	for _, c := range consumers {
		if c.isSum && len(c.lag) == 0 {
			e.addProblem("The committed offsets are added up, and with no lag beside them a seek cannot be told from a partition that went unread.",
				"Give a series for each partition, with no sum().")
			continue
		}
		// A count of none says that rewinds were looked for.
		offsets = append(offsets, pointAt(c.offset[0].Time, 0))
		for _, r := range c.rewinds() {
			offsets = append(offsets, pointAt(r.at, r.offsets))
			rewound = appendOnce(rewound, c.id.String())
			if !r.reachedBack.IsZero() {
				reach[r.at] = max(reach[r.at], r.at.Sub(r.reachedBack).Seconds())
			}
		}
	}
	var seconds []audit.Point
	for at, value := range reach {
		seconds = append(seconds, pointAt(at, value))
	}
	e.add(audit.RewoundOffsets, addUp(offsets))
	e.add(audit.RewoundSeconds, inOrder(seconds))
	e.notePartitions("went back", rewound)
}

// addStalls judges each partition by its own lag. If only the group's is known, all its offsets must stand still.
func (e *Evidence) addStalls(consumers []consumer) {
	hasLag := func(c consumer) bool { return len(c.lag) > 0 }
	if !slices.ContainsFunc(consumers, hasLag) {
		var offsets [][]audit.Point
		for _, c := range consumers {
			offsets = append(offsets, c.offset)
		}
		consumers = []consumer{{offset: overlay(offsets, longestStep(offsets, 0), total), lag: e.History[audit.Backlog]}}
	}
	if !slices.ContainsFunc(consumers, hasLag) {
		e.addProblem("The history has committed offsets and no lag, so a stall cannot be told from an idle topic.", "Give the lag as backlog.")
		return
	}
	var series [][]audit.Point
	var stalled []string
	var end time.Time
	for _, c := range consumers {
		if points := c.stalled(); slices.ContainsFunc(points, isKnown) {
			series = append(series, points)
			end = latest(end, points[len(points)-1].Time)
			if slices.ContainsFunc(points, isPositive) {
				stalled = append(stalled, c.id.String())
			}
		}
	}
	for i, points := range series {
		// A partition that was last seen stalled has not recovered just because the others go on.
		if last := points[len(points)-1]; isPositive(last) && last.Time.Before(end) {
			series[i] = append(points, audit.Point{Time: last.Time.Add(time.Millisecond)}, audit.Point{Time: end})
		}
	}
	e.add(audit.StalledPartitions, changesOf(overlay(series, 0, total)))
	e.notePartitions("stood still while the lag climbed", stalled)
}

func (e *Evidence) notePartitions(what string, names []string) {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || name[0] == ' ' })
	if len(names) > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("In the history, the committed offset %s in %s: %s.",
			what, words.Count(len(names), "partition", "partitions"), words.List(names, 6)))
	}
}

// changesOf drops each point that repeats the one before, except the last.
func changesOf(points []audit.Point) (changes []audit.Point) {
	for i, point := range points {
		if i == 0 || i == len(points)-1 || !sameReading(point, points[i-1]) {
			changes = append(changes, point)
		}
	}
	return changes
}

func sameReading(a, b audit.Point) bool {
	return a.Value == b.Value || (isKnown(a) && isKnown(b) && *a.Value == *b.Value)
}
