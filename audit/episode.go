package audit

import (
	"slices"
	"time"
)

const (
	// drainedShare is how much of its peak a backlog may keep and still count as drained.
	drainedShare = 0.02
	// longestDrain is how long after an episode its drain is looked for, unless the episode was longer.
	longestDrain = 24 * time.Hour
)

// Episode is something that happened to a pipeline, as its history shows it.
type Episode struct {
	Kind CauseKind `json:"kind"`
	// From and To are equal for a seek, and for a restart that was not seen to take any time.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Open is set on a stall that the history does not show ending.
	Open bool `json:"open,omitempty"`
	// ReachedBack is when the oldest message that a seek brought back was published.
	ReachedBack time.Time `json:"reached_back,omitzero"`
	// PeakBacklog is the most messages that waited, and Drained is when they were gone.
	PeakBacklog Point     `json:"peak_backlog,omitzero"`
	Drained     time.Time `json:"drained,omitzero"`
}

// Episodes lists the seeks, overlaps, restarts and stalls of a history, the earliest first.
func (h History) Episodes() []Episode {
	var episodes []Episode
	for _, e := range h.episodes() {
		episodes = append(episodes, e.Episode)
	}
	return episodes
}

// episode is an Episode with the way to tell it.
type episode struct {
	Episode
	tell func(teller) []string
	// copies is how many it covers of the incident in hand.
	copies float64
}

func (h History) episodes() []episode {
	stalls := findStalls(h)
	episodes := slices.Concat(findSeeks(h), findOverlaps(h), findRestarts(h, stalls), stalls)
	slices.SortStableFunc(episodes, func(a, b episode) int { return a.From.Compare(b.From) })
	return episodes
}

func (e Episode) span() span { return span{e.From, e.To} }

// isIdle is true of a stall in which no message was seen to wait, as when a job scales to nothing for want of work.
func (e Episode) isIdle() bool {
	return e.Kind == CauseStall && e.PeakBacklog.Value != nil && *e.PeakBacklog.Value == 0
}

// withDrain is the episode and the time that its backlog took to clear.
func (e Episode) withDrain() span { return span{e.From, later(e.To, e.Drained)} }

// followBacklogs finds the peak and the drain of each of some episodes in order, looking no further than the next.
func followBacklogs(episodes []episode, backlog []Point) {
	for i := range episodes {
		e := &episodes[i]
		limit := e.To.Add(max(longestDrain, e.span().length()))
		if i+1 < len(episodes) {
			limit = earlier(limit, episodes[i+1].From)
		}
		e.followBacklog(within(backlog, span{e.From, limit}))
	}
}

// followBacklog looks past the episode's end, as the peak may come while workers warm up.
func (e *Episode) followBacklog(points []Point) {
	for i, point := range points {
		switch peak := e.PeakBacklog.Value; {
		case point.Value == nil:
		case peak == nil || *point.Value > *peak:
			e.PeakBacklog = point
		case !point.Time.Before(e.To) && *point.Value <= drainedShare**peak:
			// Follow the tail for as long as it keeps falling.
			for i+1 < len(points) && points[i+1].Value != nil && *points[i+1].Value < *points[i].Value {
				i++
			}
			e.Drained, e.Open = points[i].Time, false
			return
		}
	}
}

// findOverlaps lists the times when two jobs or more ran at once.
func findOverlaps(h History) []episode {
	var episodes []episode
	for _, s := range stretches(h[Jobs], func(jobs float64) bool { return jobs >= 2 }) {
		e := Episode{Kind: CauseOverlap, From: s.start, To: s.end, PeakBacklog: highest(within(h[Backlog], s))}
		most := *highest(within(h[Jobs], s)).Value
		episodes = append(episodes, episode{Episode: e, tell: func(t teller) []string { return t.overlap(e, most) }})
	}
	return episodes
}

// highest returns the first of the largest readings. Its Value is nil if there is none.
func highest(points []Point) Point {
	var peak Point
	for _, point := range points {
		if point.Value != nil && (peak.Value == nil || *point.Value > *peak.Value) {
			peak = point
		}
	}
	return peak
}
