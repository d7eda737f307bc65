package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
)

// This file finds and tells what a Kafka consumer's committed offsets show.

// stuckSpans returns the stretches in which some partition was stalled, and the ends at which all were seen to move again.
func stuckSpans(stalled []Point) (spans []span, recoveries []time.Time) {
	for _, s := range stretches(stalled, func(n float64) bool { return n > 0 }) {
		if s.length() < shortestStall {
			continue
		}
		spans = append(spans, s)
		// However long the gap after it, the next reading is of an offset that has moved.
		if slices.ContainsFunc(stalled[search(stalled, s.end):], func(p Point) bool { return !isUnknown(p) && *p.Value == 0 }) {
			recoveries = append(recoveries, s.end)
		}
	}
	return spans, recoveries
}

// withRewinds adds the committed offsets that went back to the other signs of seeks. Partitions that go back together are one seek.
func withRewinds(signs []seekSigns, h History) []seekSigns {
	for _, rewind := range h[RewoundOffsets] {
		if !isPositive(rewind) {
			continue
		}
		i := slices.IndexFunc(signs, func(s seekSigns) bool { return s.time.Sub(rewind.Time).Abs() <= convention.SeekSettles })
		if i < 0 {
			i = len(signs)
			signs = append(signs, seekSigns{time: rewind.Time})
		}
		s := &signs[i]
		s.rewound += *rewind.Value
		if seconds := highest(within(h[RewoundSeconds], span{rewind.Time, rewind.Time})); !isUnknown(seconds) {
			if reached := publishTime(seconds); s.rewoundTo.IsZero() || reached.Before(s.rewoundTo) {
				s.rewoundTo = reached
			}
		}
	}
	return signs
}

func (t teller) stuck(e Episode, partitions float64) []string {
	subject := "A committed offset stood still while its lag"
	if partitions > 1 {
		subject = fmt.Sprintf("The committed offsets of %s partitions stood still while their lag", whole(partitions))
	}
	return t.withBacklog(e, fmt.Sprintf("%s climbed %s.", subject, t.during(e.span())))
}

func (t teller) rewind(e Episode, offsets float64) []string {
	text := fmt.Sprintf("The committed offsets went back by at least %s %s", whole(offsets), t.at(e.From))
	if e.ReachedBack.IsZero() {
		return t.withBacklog(e, text+".", "The history does not show how old those messages were.")
	}
	return t.withBacklog(e, fmt.Sprintf("%s, to messages from as early as %s.", text, t.clock(e.ReachedBack)))
}
