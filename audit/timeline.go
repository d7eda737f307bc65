package audit

import (
	"cmp"
	"slices"
	"time"
)

// These bound the history that a result carries.
const (
	keptIncidents = 10
	// A timeline is cut into timelineSteps. The days around it are kept too, for a chart, in marginSteps each side.
	timelineSteps = 64
	keptMargin    = 3 * 24 * time.Hour
	marginSteps   = 12
)

// keepTimelines gives the largest incidents a timeline, and keeps the history around them and the longest stalls.
func (t *Table) keepTimelines(in Input, e explainer) {
	var incidents []*Incident
	for i := range t.Incidents {
		if t.Incidents[i].Cause.Kind != CauseChronic {
			incidents = append(incidents, &t.Incidents[i])
		}
	}
	slices.SortStableFunc(incidents, func(a, b *Incident) int { return cmp.Compare(b.Copies, a.Copies) })
	var views []span
	for _, incident := range atMost(keptIncidents, incidents) {
		view := e.spanOfAll(burstsIn(in.Bursts, incident.From, incident.To))
		for _, episode := range incident.Cause.Episodes {
			view = view.joined(episode.withDrain())
		}
		view = withMargins(view)
		incident.Timeline = e.timeline(in.Bursts, view)
		views = append(views, view)
	}
	for _, stall := range atMost(toldEpisodes, longestFirst(t.Stalls)) {
		views = append(views, withMargins(stall.withDrain()))
	}
	t.History = in.History.thinned(views)
}

func longestFirst(episodes []Episode) []Episode {
	longer := func(a, b Episode) int { return cmp.Compare(b.span().length(), a.span().length()) }
	return slices.SortedStableFunc(slices.Values(episodes), longer)
}

// withMargins adds room at each end, and makes each step a whole number of minutes.
func withMargins(s span) span {
	s = s.widened(max(restartReach, s.length()/8))
	step := (s.length() / timelineSteps).Truncate(time.Minute) + time.Minute
	start := s.start.Truncate(time.Minute)
	return span{start, start.Add(timelineSteps * step)}
}

func (e explainer) timeline(bursts []Burst, view span) *Timeline {
	line := &Timeline{From: view.start.UTC(), To: view.end.UTC()}
	var before int64
	for step := range time.Duration(timelineSteps) {
		// Running totals keep the steps' sum exact.
		upTo := int64(0.5 + e.copiesIn(bursts, span{view.start, view.start.Add((step+1)*(view.length()/timelineSteps) - 1)}))
		line.Copies = append(line.Copies, upTo-before)
		before = upTo
	}
	return line
}

// thinned returns the history in and around the views, with what lies between them unknown.
func (h History) thinned(views []span) History {
	var cuts []time.Time
	var wide []span
	cut := func(s span, steps time.Duration) {
		for i := range steps + 1 {
			cuts = append(cuts, s.start.Add(i*(s.length()/steps)))
		}
	}
	for _, view := range views {
		around := view.widened(keptMargin)
		cut(span{around.start, view.start}, marginSteps)
		cut(view, timelineSteps)
		cut(span{view.end, around.end}, marginSteps)
		wide = append(wide, around)
	}
	slices.SortFunc(cuts, time.Time.Compare)
	kept := History{}
	for metric, points := range h {
		done := 0 // The points before this index have been dealt with.
		for _, s := range mergeSpans(wide) {
			// The reading before the span holds into it, and the one after shows that the series goes on.
			first := max(done, search(points, s.start)-1)
			near := points[first:min(len(points), search(points, s.end)+1)]
			if len(near) == 0 || (len(near) == 1 && len(within(near, s)) == 0) {
				continue
			}
			if done > 0 && first > done {
				kept[metric] = append(kept[metric], Point{Time: points[done-1].Time.Add(time.Millisecond)})
			}
			kept[metric] = append(kept[metric], thin(near, cuts)...)
			done = first + len(near)
		}
	}
	return kept
}

// thin keeps a few points between each two cuts, and then drops those that repeat the one before.
func thin(points []Point, cuts []time.Time) []Point {
	kept := []Point{points[0]}
	for rest := points[1:]; len(rest) > 0; {
		n := len(rest)
		if i, _ := slices.BinarySearchFunc(cuts, rest[0].Time.Add(1), time.Time.Compare); i < len(cuts) {
			n = search(rest, cuts[i])
		}
		wanted := extremes(rest[:n])
		for i, point := range rest[:n] {
			before := kept[len(kept)-1].Value
			repeats := before == point.Value || (before != nil && point.Value != nil && *before == *point.Value)
			if slices.Contains(wanted, i) && (!repeats || i == len(rest)-1) {
				kept = append(kept, point)
			}
		}
		rest = rest[n:]
	}
	return kept
}

// extremes returns the indexes of the lowest, the highest, the last and an unknown point, so that zeros, peaks and gaps still show.
func extremes(points []Point) []int {
	low, high := -1, -1
	for i, point := range points {
		if point.Value != nil && (low < 0 || *point.Value < *points[low].Value) {
			low = i
		}
		if point.Value != nil && (high < 0 || *point.Value > *points[high].Value) {
			high = i
		}
	}
	return []int{low, high, len(points) - 1, slices.IndexFunc(points, isUnknown)}
}
