package audit

import (
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
)

// idleSeekShare is the backlog, as a share of the copies, below which a seek was seen to bring none of them back.
const idleSeekShare = 0.05

// findSeeks lists the jumps of the backlog's age and the seek requests, in order. A request that a jump follows is one seek.
func findSeeks(h History) []episode {
	type sighting struct {
		// between is the two readings of a jump, which are unknown if there was none.
		between   [2]Point
		requested time.Time
	}
	var sightings []sighting
	ages := known(h[BacklogAgeSeconds])
	for i, jumped := range jumps(ages) {
		if jumped {
			sightings = append(sightings, sighting{between: [2]Point{ages[i-1], ages[i]}})
		}
	}
	jumped := len(sightings)
	var last time.Time
	for _, request := range h[Seeks] {
		if !isPositive(request) || request.Time.Sub(last) <= convention.SeekSettles {
			continue
		}
		last = request.Time
		i, _ := slices.BinarySearchFunc(sightings[:jumped], last.Add(-convention.SeekSettles), func(s sighting, t time.Time) int { return s.between[1].Time.Compare(t) })
		if i < jumped && !sightings[i].between[0].Time.After(last.Add(convention.SeekSettles)) {
			sightings[i].requested = last
		} else {
			sightings = append(sightings, sighting{requested: last})
		}
	}
	when := func(s sighting) time.Time {
		if s.requested.IsZero() {
			return s.between[1].Time
		}
		return s.requested
	}
	slices.SortFunc(sightings, func(a, b sighting) int { return when(a).Compare(when(b)) })

	seeks := make([]episode, len(sightings))
	for i, s := range sightings {
		// The end is put off until the backlog has been followed, as the replay may show only some minutes later.
		seeks[i].Episode = Episode{Kind: CauseSeek, From: when(s), To: when(s).Add(convention.SeekSettles)}
		if !isUnknown(s.between[1]) {
			seeks[i].ReachedBack, seeks[i].From = born(s.between[1]), earlier(when(s), s.between[1].Time)
		}
	}
	followBacklogs(seeks, h[Backlog])
	for i, s := range sightings {
		seeks[i].From, seeks[i].To = when(s), when(s)
		e := seeks[i].Episode
		seeks[i].tell = func(t teller) []string { return t.seek(e, !s.requested.IsZero(), s.between) }
	}
	return seeks
}

// broughtNothing reports whether a seek was only requested, and the backlog was then measured and stayed small and young.
func (h History) broughtNothing(seek Episode, copies float64) bool {
	oldest := highest(within(h[BacklogAgeSeconds], span{seek.From, seek.From.Add(2 * convention.SeekSettles)}))
	return seek.ReachedBack.IsZero() && !isUnknown(oldest) && isYoung(oldest) &&
		!isUnknown(seek.PeakBacklog) && *seek.PeakBacklog.Value < idleSeekShare*copies
}
