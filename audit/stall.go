package audit

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
)

const (
	shortestStall = convention.ShortestStall
	// A backlog age climbs with the clock if it gains within clockSlack of the time that passed.
	clockSlack = 0.25
	// An age that levels off beyond plateauAge has met the retention limit, and the stall goes on.
	plateauAge = 24 * time.Hour
)

// findStalls lists the times when the pipeline took no messages, in order.
func findStalls(h History) []episode {
	idle, idleEnds := idleSpans(h.running())
	for _, start := range stretches(h[Jobs], func(n float64) bool { return n > 0 }) {
		// A new job ends a stall only if nothing shows that it had no workers.
		if workers := cmp.Or(valueAt(h[Workers], start.start), valueAt(h[VCPUs], start.start)); workers == nil {
			idleEnds = append(idleEnds, start.start)
		}
	}
	ageing, ageingEnds := ageingSpans(h[BacklogAgeSeconds])
	stuck, stuckEnds := stuckSpans(h[StalledPartitions])
	recoveries := slices.Concat(idleEnds, ageingEnds, stuckEnds)
	var stalls []episode
	for _, s := range mergeSpans(slices.Concat(idle, ageing, stuck)) {
		end := span{s.end.Add(-shortestStall), s.end}
		recovered := slices.ContainsFunc(recoveries, func(t time.Time) bool { return end.overlaps(span{t, t}) })
		stalls = append(stalls, episode{Episode: Episode{Kind: CauseStall, From: s.start, To: s.end, Open: !recovered}})
	}
	followBacklogs(stalls, h[Backlog])
	for i, stall := range stalls {
		partitions := highest(within(h[StalledPartitions], stall.span()))
		stalls[i].tell = func(t teller) []string { return t.stall(stall.Episode, idle, partitions) }
	}
	return stalls
}

// running is 0 where nothing was running, and more where something was: by the workers, else by the vCPUs.
// Where neither is known, no job means no workers, but a job does not mean some.
func (h History) running() []Point {
	var noJob []Point
	for _, s := range stretches(h[Jobs], func(n float64) bool { return n == 0 }) {
		noJob = append(noJob, Point{s.start, new(0.0)}, Point{Time: s.end})
	}
	return fillGaps(fillGaps(h[Workers], h[VCPUs]), noJob)
}

// idleSpans returns the stretches with no workers, and the ends at which workers were seen to return.
// A short unknown stretch between two zeros is bridged; a longer one ends the stretch where it begins.
func idleSpans(workers []Point) (spans []span, recoveries []time.Time) {
	anyWorkers := func(s span) bool { return slices.ContainsFunc(within(workers, s), isPositive) }
	var pieces []span
	for _, piece := range stretches(workers, func(n float64) bool { return n == 0 }) {
		last := len(pieces) - 1
		if last >= 0 && piece.start.Sub(pieces[last].end) < shortestStall && !anyWorkers(span{pieces[last].end, piece.start}) {
			pieces[last].end = piece.end
		} else {
			pieces = append(pieces, piece)
		}
	}
	for _, piece := range pieces {
		if piece.length() >= shortestStall {
			spans = append(spans, piece)
			if anyWorkers(span{piece.end, piece.end.Add(shortestStall)}) {
				recoveries = append(recoveries, piece.end)
			}
		}
	}
	return spans, recoveries
}

// ageingSpans returns the stretches in which the oldest message aged with the clock, and the ends
// after which it was seen to get younger. An age vouches for the time before it, so gaps do not matter.
func ageingSpans(ages []Point) (spans []span, recoveries []time.Time) {
	ages = withoutDips(known(ages))
	jumped := ageJumps(ages)
	for start := 0; start < len(ages)-1; {
		// An exporter may repeat a reading, and at the retention limit the age stops climbing.
		end := start
		for end+1 < len(ages) && *ages[end+1].Value >= *ages[end].Value && !jumped[end+1] {
			end++
		}
		s, stalled := stallAmong(ages, start, end)
		start = max(end, start+1)
		if !stalled {
			continue
		}
		spans = append(spans, s)
		if slices.ContainsFunc(ages[end:], func(p Point) bool { return *p.Value < *ages[end].Value/2 }) {
			recoveries = append(recoveries, s.end)
		}
	}
	return spans, recoveries
}

// stallAmong returns the stall that the ages from start to end show, if they show one. They must never fall.
func stallAmong(ages []Point, start, end int) (span, bool) {
	top := end
	for top > start && *ages[top-1].Value == *ages[end].Value {
		top--
	}
	first := start
	for first < top && !climbsWithClock(ages[first], ages[top]) {
		first++
	}
	// Readings of a healthy subscription before a long stall barely change its pace, so they are dropped by age.
	oldest := publishTime(ages[top])
	for first+1 < top && !oldest.Before(ages[first+1].Time) && *ages[first+1].Value < shortestStall.Seconds() {
		first++
	}
	if ages[top].Time.Sub(ages[first].Time) < shortestStall {
		return span{}, false
	}
	// The stall began when the oldest message arrived, but not before the last healthy reading.
	s := span{publishTime(ages[first]), ages[top].Time}
	if oldest.Before(ages[first+1].Time) {
		s.start = oldest
	}
	if first > 0 {
		s.start = later(s.start, ages[first-1].Time)
	}
	if *ages[top].Value >= plateauAge.Seconds() {
		s.end = ages[end].Time
	}
	return s, true
}

func climbsWithClock(from, to Point) bool {
	return math.Abs((*to.Value-*from.Value)/to.Time.Sub(from.Time).Seconds()-1) <= clockSlack
}
