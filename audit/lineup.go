package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
)

// This file measures how many of an incident's copies the episodes of one kind cover.

const (
	// burstDensity is how many times thicker than over the incident's days the copies must lie to be a short burst.
	burstDensity = 5
	// seekLag is how long after the last copy a seek of unknown reach may come. A seek replays all up to its own time.
	seekLag = 24 * time.Hour
	// arrivalSlack allows for an arrival column of dates, and a loader that runs daily.
	arrivalSlack = 24 * time.Hour
)

// lineUp is the episodes of one kind that cover some of an incident's copies.
type lineUp struct {
	kind     CauseKind
	episodes []episode
	// covered is a number of copies, and backlog the sum of the episodes' peaks.
	covered, backlog float64
	// byArrival is set if it is when the copies landed that they cover, and elsewhen if they landed at quite another time.
	byArrival, elsewhen bool
}

// lineUps has one entry for each kind of cause, the most direct first.
func (e explainer) lineUps(incident Incident, bursts []Burst) []lineUp {
	var all []lineUp
	for _, kind := range []CauseKind{CauseSeek, CauseOverlap, CauseRestart, CauseStall} {
		all = append(all, e.bestLineUp(kind, incident, bursts))
	}
	if !slices.ContainsFunc(all[0].episodes, func(seek episode) bool { return !e.history.broughtNothing(seek.Episode, float64(incident.Copies)) }) {
		return slices.Concat(all[1:], all[:1])
	}
	return all
}

// bestLineUp goes by when the copies landed, where that is known and covers more. Copies that landed at
// quite another time were not written by an episode, though a stall may still have led to them.
func (e explainer) bestLineUp(kind CauseKind, incident Incident, bursts []Burst) lineUp {
	l := e.lineUp(kind, incident, bursts)
	if len(e.arrivals) == 0 {
		return l
	}
	landing := e
	landing.byArrival, landing.calendar.dateOnly = true, false
	if other := landing.lineUp(kind, incident, e.arrivals); other.covered > l.covered {
		other.byArrival = true
		return other
	}
	landed := span{incident.FirstArrival, incident.LastArrival}.widened(arrivalSlack)
	if l.elsewhen = !slices.ContainsFunc(l.episodes, func(episode episode) bool { return episode.withDrain().overlaps(landed) }); l.elsewhen && kind != CauseStall {
		return lineUp{kind: kind}
	}
	return l
}

// lineUp lists the episodes that cover the most copies first.
func (e explainer) lineUp(kind CauseKind, incident Incident, bursts []Burst) lineUp {
	l, all := lineUp{kind: kind}, e.spanOfAll(bursts)
	days := span{incident.From.Start(e.zone), (incident.To + 1).Start(e.zone)}
	type candidate struct {
		episode
		copies float64
	}
	var candidates []candidate
	var reaches []span
	for _, episode := range e.episodes {
		if episode.Kind != kind || episode.Open || episode.isIdle() {
			continue
		}
		reach := e.reach(episode.Episode, all)
		if !reach.overlaps(all) {
			continue
		}
		copies := e.copiesIn(bursts, reach)
		// Workers come and go all day as a job scales, so a restart counts only beside a burst.
		if copies == 0 || (kind == CauseRestart && copies/reach.length().Hours() < burstDensity*float64(incident.Copies)/days.length().Hours()) {
			continue
		}
		candidates, reaches = append(candidates, candidate{episode, copies}), append(reaches, reach)
	}
	// A backlog that did not drain is part of the next one, and counts once.
	waiting := 0.0
	for _, c := range candidates {
		if c.PeakBacklog.Value != nil {
			waiting = max(waiting, *c.PeakBacklog.Value)
		}
		if !c.Drained.IsZero() {
			l.backlog, waiting = l.backlog+waiting, 0
		}
	}
	l.backlog += waiting
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.copies, a.copies) })
	for _, c := range candidates {
		l.episodes = append(l.episodes, c.episode)
	}
	for _, reach := range mergeSpans(reaches) {
		l.covered += e.copiesIn(bursts, reach)
	}
	return l
}

// reach is the times of the copies that an episode can account for, given the times of them all.
func (e explainer) reach(episode Episode, copies span) span {
	reach := episode.withDrain()
	switch {
	case episode.Kind == CauseRestart:
		return reach.widened(restartReach)
	case episode.Kind != CauseSeek:
		return reach
	case e.byArrival:
		return span{reach.start, later(reach.end, reach.start.Add(longStall))}.widened(convention.SeekSettles)
	case !episode.ReachedBack.IsZero():
		return span{episode.ReachedBack, episode.To}.widened(convention.SeekSettles)
	}
	// Messages that waited out a stall had no first copy, so the lag counts from the end of one.
	until := copies.end
	for _, stall := range e.episodes {
		if stall.Kind == CauseStall && stall.span().widened(shortestStall).overlaps(span{until, until}) {
			until = later(until, stall.To)
		}
	}
	if episode.From.Sub(until) > seekLag || episode.From.Before(copies.start) {
		return reach
	}
	return span{copies.start, episode.To}
}

// spanOf returns when a burst's events happened. A bare date stands for its whole day.
func (e explainer) spanOf(b Burst) span {
	if e.calendar.dateOnly {
		return span{b.Date.Start(e.zone), (b.Date + 1).Start(e.zone)}
	}
	return span{b.First, b.Last}
}

func (e explainer) spanOfAll(bursts []Burst) span {
	return e.spanOf(bursts[0]).joined(e.spanOf(bursts[len(bursts)-1]))
}

// copiesIn counts the copies whose times lie in s, taking each burst as evenly spread.
func (e explainer) copiesIn(bursts []Burst, s span) float64 {
	// Bursts of arrivals can overlap, but none is longer than a day.
	first, _ := slices.BinarySearchFunc(bursts, s.start.Add(-25*time.Hour), func(b Burst, t time.Time) int { return e.spanOf(b).start.Compare(t) })
	total := 0.0
	for _, b := range bursts[first:] {
		burst := e.spanOf(b)
		if burst.start.After(s.end) {
			break
		} else if !burst.overlaps(s) {
			continue
		}
		share := 1.0
		if burst.length() > 0 {
			outside := max(0, s.start.Sub(burst.start)) + max(0, burst.end.Sub(s.end))
			share -= float64(outside) / float64(burst.length())
		}
		total += share * float64(b.Copies)
	}
	return total
}
