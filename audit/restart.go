package audit

import (
	"slices"
	"time"
)

const (
	// longStall is the shortest stall that rules out a restart, as its start and end are workers lost and replaced too.
	longStall = time.Hour
	// restartReach is how far from a restart the times of its copies may lie.
	restartReach = 30 * time.Minute
)

// findRestarts lists the losses of workers and the replacements of jobs that are not part of a long stall.
func findRestarts(h History, stalls []episode) []episode {
	restarts := losses(h[Workers], Workers)
	for _, loss := range losses(h[VCPUs], VCPUs) {
		if valueAt(h[Workers], loss.From) == nil {
			restarts = append(restarts, loss)
		}
	}
	for _, loss := range losses(h[Jobs], Jobs) {
		if *valueAt(h[Jobs], loss.From) == 0 {
			restarts = append(restarts, loss)
		}
	}
	for _, point := range h[Replacements] {
		if isPositive(point) {
			e := Episode{Kind: CauseRestart, From: point.Time, To: point.Time}
			restarts = append(restarts, episode{Episode: e, tell: func(t teller) []string { return t.replacement(e) }})
		}
	}
	var long []span
	for _, stall := range stalls {
		if stall.span().length() >= longStall && !stall.isIdle() {
			long = append(long, stall.withDrain().widened(shortestStall))
		}
	}
	long = mergeSpans(long)
	return slices.DeleteFunc(restarts, func(e episode) bool {
		i, _ := slices.BinarySearchFunc(long, e.From, func(s span, t time.Time) int { return s.end.Compare(t) })
		return i < len(long) && long[i].overlaps(e.span())
	})
}

// losses lists the falls of a count. One that is soon made good lasts until then.
func losses(points []Point, metric Metric) []episode {
	var episodes []episode
	for i := 1; i < len(points); i++ {
		before, after := points[i-1], points[i]
		// A fall across a short gap is still a fall.
		if isUnknown(before) && i > 1 && after.Time.Sub(before.Time) < shortestStall {
			before = points[i-2]
		}
		if isUnknown(before) || isUnknown(after) || *after.Value >= *before.Value {
			continue
		}
		e := Episode{Kind: CauseRestart, From: after.Time, To: after.Time}
		soon := within(points, span{after.Time, after.Time.Add(longStall)})
		if back := slices.IndexFunc(soon, func(p Point) bool { return p.Value != nil && *p.Value >= *before.Value }); back >= 0 {
			e.To = soon[back].Time
		}
		tell := func(t teller) []string { return t.loss(e, metric, *before.Value, *after.Value) }
		episodes = append(episodes, episode{Episode: e, tell: tell})
	}
	return episodes
}
