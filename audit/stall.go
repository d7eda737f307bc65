package audit

import (
	"slices"
	"time"
)

const (
	// shortestStall keeps a restart's few idle minutes from counting as a stall.
	shortestStall = 15 * time.Minute
	// A backlog age climbs with the clock if it gains within clockSlack of the time that passed.
	clockSlack = 0.25
	// drainedShare is how much of its peak a backlog may keep and still count as drained.
	drainedShare = 0.02
	// longestDrain is how long after a stall its drain is looked for, unless the stall was longer.
	longestDrain = 24 * time.Hour
)

// stall is a time when the pipeline took no messages.
type stall struct {
	span
	// idle are its stretches with no workers. If there are none, it was seen by the backlog's age.
	idle []span
	// recovered is set if the history shows it ending.
	recovered bool
	// peak is the largest backlog. Its Value is nil if the backlog is unknown.
	peak Point
	// drained is when the backlog was gone, or zero if that was not seen.
	drained time.Time
}

// reach is the event times that went through the stall's backlog.
func (s stall) reach() span {
	if s.drained.After(s.end) {
		return span{s.start, s.drained}
	}
	return s.span
}

// findStalls lists the stalls of a history whose gaps are marked, in order.
func findStalls(h History) []stall {
	idle, idleEnds := idleSpans(h[Workers])
	ageing, ageingEnds := ageingSpans(h[BacklogAgeSeconds])
	recoveries := slices.Concat(idleEnds, ageingEnds)
	spans := mergeSpans(slices.Concat(idle, ageing))
	stalls := make([]stall, len(spans))
	for i, s := range spans {
		stalls[i] = stall{span: s, recovered: slices.ContainsFunc(recoveries, func(t time.Time) bool { return !t.Before(s.end.Add(-shortestStall)) && !t.After(s.end) })}
		for _, stretch := range idle {
			if stretch.overlaps(s) {
				stalls[i].idle = append(stalls[i].idle, stretch)
			}
		}
		limit := s.end.Add(max(longestDrain, s.length()))
		if i+1 < len(spans) && spans[i+1].start.Before(limit) {
			limit = spans[i+1].start
		}
		stalls[i].followBacklog(within(h[Backlog], span{s.start, limit}))
	}
	return stalls
}

// followBacklog finds the peak and the drain. The peak may come after the stall ends, while workers warm up.
func (s *stall) followBacklog(points []Point) {
	for _, point := range points {
		switch {
		case point.Value == nil:
		case s.peak.Value == nil || *point.Value > *s.peak.Value:
			s.peak = point
		case !point.Time.Before(s.end) && *point.Value <= drainedShare**s.peak.Value:
			s.drained, s.recovered = point.Time, true
			// Follow the tail for as long as it keeps falling.
			rest := within(points, span{point.Time, points[len(points)-1].Time})
			for i := 1; i < len(rest) && rest[i].Value != nil && *rest[i].Value < *rest[i-1].Value; i++ {
				s.drained = rest[i].Time
			}
			return
		}
	}
}

// idleSpans returns the stretches with no workers, and the ends at which workers were seen to return.
// A short unknown stretch between two zeros is bridged; a longer one ends the stretch where it begins.
func idleSpans(workers []Point) (spans []span, recoveries []time.Time) {
	var pieces []span
	for i, point := range workers {
		if point.Value == nil || *point.Value > 0 {
			continue
		}
		piece := span{point.Time, workers[min(i+1, len(workers)-1)].Time}
		last := len(pieces) - 1
		if last >= 0 && piece.start.Sub(pieces[last].end) < shortestStall && !anyWorkers(within(workers, span{pieces[last].end, piece.start})) {
			pieces[last].end = piece.end
		} else {
			pieces = append(pieces, piece)
		}
	}
	for _, piece := range pieces {
		if piece.length() >= shortestStall {
			spans = append(spans, piece)
			if anyWorkers(within(workers, span{piece.end, piece.end.Add(shortestStall)})) {
				recoveries = append(recoveries, piece.end)
			}
		}
	}
	return spans, recoveries
}

func anyWorkers(points []Point) bool {
	return slices.ContainsFunc(points, func(p Point) bool { return p.Value != nil && *p.Value > 0 })
}

// ageingSpans returns the stretches in which the oldest message aged with the clock, and the ends
// after which it was seen to get younger. An age vouches for the time before it, so gaps do not matter.
func ageingSpans(ages []Point) (spans []span, recoveries []time.Time) {
	ages = slices.DeleteFunc(slices.Clone(ages), isUnknown)
	climbs := func(from, to Point) bool {
		pace := (*to.Value - *from.Value) / to.Time.Sub(from.Time).Seconds()
		return pace >= 1-clockSlack && pace <= 1+clockSlack
	}
	for start := 0; start < len(ages)-1; start++ {
		end := start
		for end+1 < len(ages) && climbs(ages[end], ages[end+1]) {
			end++
		}
		if s := (span{ages[start].Time, ages[end].Time}); s.length() >= shortestStall {
			// The stall began when the oldest message arrived, but not before the last healthy reading.
			s.start = s.start.Add(-time.Duration(*ages[start].Value * float64(time.Second)))
			if start > 0 && s.start.Before(ages[start-1].Time) {
				s.start = ages[start-1].Time
			}
			spans = append(spans, s)
			if slices.ContainsFunc(ages[end:], func(p Point) bool { return *p.Value < *ages[end].Value/2 }) {
				recoveries = append(recoveries, s.end)
			}
		}
		start = max(start, end-1)
	}
	return spans, recoveries
}
