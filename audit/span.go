package audit

import (
	"slices"
	"time"
)

// span is a stretch of time, both ends included.
type span struct{ start, end time.Time }

func (s span) length() time.Duration { return s.end.Sub(s.start) }

func (s span) overlaps(other span) bool {
	return !s.start.After(other.end) && !other.start.After(s.end)
}

func (s span) widened(by time.Duration) span { return span{s.start.Add(-by), s.end.Add(by)} }

// joined is the least span that holds both.
func (s span) joined(other span) span {
	return span{earlier(s.start, other.start), later(s.end, other.end)}
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// mergeSpans sorts spans and joins those that overlap.
func mergeSpans(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start.Compare(b.start) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && merged[last].overlaps(s) {
			merged[last] = merged[last].joined(s)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}
