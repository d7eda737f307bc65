package audit

import (
	"cmp"
	"slices"
	"sort"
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

// coverage is the episodes of one kind that cover some of an incident's copies, those that cover the most first.
type coverage struct {
	kind     CauseKind
	episodes []episode
	// copies is how many they cover, and backlog the sum of their peaks.
	copies, backlog float64
	// byArrival is set if it is when the copies landed that they cover, and landedFarAway if that was at quite another time.
	byArrival, landedFarAway bool
}

// coverageByKind has one entry for each kind of cause, the most direct first. Seeks that replayed nothing come last.
func (e explainer) coverageByKind(incident Incident, bursts []Burst) []coverage {
	var all []coverage
	for _, kind := range []CauseKind{CauseSeek, CauseOverlap, CauseRestart, CauseStall} {
		all = append(all, e.bestCoverage(kind, incident, bursts))
	}
	replayed := func(seek episode) bool { return !e.history.broughtNothing(seek.Episode, float64(incident.Copies)) }
	if !slices.ContainsFunc(all[0].episodes, replayed) {
		return slices.Concat(all[1:], all[:1])
	}
	return all
}

// bestCoverage goes by when the copies landed, where that is known and covers more. Copies that landed at
// quite another time were not written by an episode, though a stall may still have led to them.
func (e explainer) bestCoverage(kind CauseKind, incident Incident, bursts []Burst) coverage {
	c := e.measureCoverage(kind, incident, bursts)
	if len(e.arrivals) == 0 {
		return c
	}
	e.byArrival = true
	e.calendar.dateOnly = false
	if ofArrivals := e.measureCoverage(kind, incident, e.arrivals); ofArrivals.copies > c.copies {
		ofArrivals.byArrival = true
		return ofArrivals
	}
	landed := span{incident.FirstArrival, incident.LastArrival}.widened(arrivalSlack)
	c.landedFarAway = !slices.ContainsFunc(c.episodes, func(episode episode) bool { return episode.withDrain().overlaps(landed) })
	if c.landedFarAway && kind != CauseStall {
		return coverage{kind: kind}
	}
	return c
}

func (e explainer) measureCoverage(kind CauseKind, incident Incident, bursts []Burst) coverage {
	c := coverage{kind: kind}
	all := e.spanOfAll(bursts)
	days := span{incident.From.Start(e.zone), (incident.To + 1).Start(e.zone)}
	var reaches []span
	for _, episode := range e.episodes {
		if episode.Kind != kind || episode.Open || episode.isIdle() {
			continue
		}
		reach := e.reach(episode.Episode, all)
		if !reach.overlaps(all) {
			continue
		}
		episode.copies = e.copiesIn(bursts, reach)
		// Workers come and go all day as a job scales, so a restart counts only beside a burst.
		sparse := episode.copies/reach.length().Hours() < burstDensity*float64(incident.Copies)/days.length().Hours()
		if episode.copies > 0 && (kind != CauseRestart || !sparse) {
			c.episodes = append(c.episodes, episode)
			reaches = append(reaches, reach)
		}
	}
	c.backlog = totalBacklog(c.episodes)
	slices.SortStableFunc(c.episodes, func(a, b episode) int { return cmp.Compare(b.copies, a.copies) })
	for _, reach := range mergeSpans(reaches) {
		c.copies += e.copiesIn(bursts, reach)
	}
	return c
}

// totalBacklog adds up the peaks of episodes in order. A backlog that did not drain is part of the next one, and counts once.
func totalBacklog(episodes []episode) float64 {
	var drained, waiting float64
	for _, e := range episodes {
		if e.PeakBacklog.Value != nil {
			waiting = max(waiting, *e.PeakBacklog.Value)
		}
		if !e.Drained.IsZero() {
			drained += waiting
			waiting = 0
		}
	}
	return drained + waiting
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
	first := sort.Search(len(bursts), func(i int) bool { return s.start.Sub(e.spanOf(bursts[i]).start) <= 25*time.Hour })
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
