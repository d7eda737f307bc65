package audit

import (
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
)

// idleSeekShare is the backlog, as a share of the copies, below which a seek was seen to bring none of them back.
const idleSeekShare = 0.05

// seekSigns is what shows one seek: a request, a jump of the backlog's age, committed offsets that went back, or several.
type seekSigns struct {
	// time is that of the request, or else of the jump.
	time      time.Time
	requested bool
	// before and after are the ages around the jump, which are unknown if there was none.
	before, after Point
	// rewound is how many offsets went back, and rewoundTo when the oldest of their messages was published, if that is known.
	rewound   float64
	rewoundTo time.Time
}

// findSeekSigns lists the jumps of the backlog's age and the seek requests, in order. A request that a jump follows is one seek.
func findSeekSigns(h History) []seekSigns {
	var jumps, requests []seekSigns
	ages := known(h[BacklogAgeSeconds])
	for i, jumped := range ageJumps(ages) {
		if jumped {
			jumps = append(jumps, seekSigns{time: ages[i].Time, before: ages[i-1], after: ages[i]})
		}
	}
	var last time.Time
	for _, request := range h[Seeks] {
		if !isPositive(request) || request.Time.Sub(last) <= convention.SeekSettles {
			continue
		}
		last = request.Time
		near := span{last, last}.widened(convention.SeekSettles)
		if i := slices.IndexFunc(jumps, func(s seekSigns) bool { return near.overlaps(span{s.before.Time, s.after.Time}) }); i >= 0 {
			jumps[i].time = last
			jumps[i].requested = true
		} else {
			requests = append(requests, seekSigns{time: last, requested: true})
		}
	}
	signs := withRewinds(append(jumps, requests...), h)
	return slices.SortedFunc(slices.Values(signs), func(a, b seekSigns) int { return a.time.Compare(b.time) })
}

func findSeeks(h History) []episode {
	signs := findSeekSigns(h)
	seeks := make([]episode, len(signs))
	for i, s := range signs {
		// A seek is given some length until its backlog has been followed, as the replay may show only some minutes later.
		seeks[i].Episode = Episode{Kind: CauseSeek, From: s.time, To: s.time.Add(convention.SeekSettles), ReachedBack: s.rewoundTo}
		if !isUnknown(s.after) {
			seeks[i].From = earlier(s.time, s.after.Time)
			seeks[i].ReachedBack = publishTime(s.after)
		}
	}
	followBacklogs(seeks, h[Backlog])
	for i, s := range signs {
		seeks[i].From, seeks[i].To = s.time, s.time
		seeks[i].tell = func(t teller) []string { return t.seek(seeks[i].Episode, s) }
	}
	return seeks
}

// broughtNothing reports whether a seek was only requested, and the backlog was then measured and stayed small and young.
func (h History) broughtNothing(seek Episode, copies float64) bool {
	oldest := highest(within(h[BacklogAgeSeconds], span{seek.From, seek.From.Add(2 * convention.SeekSettles)}))
	return seek.ReachedBack.IsZero() && !isUnknown(oldest) && isYoung(oldest) &&
		!isUnknown(seek.PeakBacklog) && *seek.PeakBacklog.Value < idleSeekShare*copies
}
