package alerts

import (
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/history"
)

// span is the time from start until just before end. An open one still held at end, where the readings stop.
type span struct {
	start, end time.Time
	open       bool
}

// lasts reports whether the span still held after a wait.
func (s span) lasts(wait time.Duration) bool {
	due := s.start.Add(wait)
	return due.Before(s.end) || (s.open && due.Equal(s.end))
}

// holding lists the spans in which the readings are known and pass a test.
func holding(points []audit.Point, passes func(float64) bool) []span {
	var spans []span
	held := false
	for _, point := range points {
		holds := point.Value != nil && passes(*point.Value)
		if held {
			last := &spans[len(spans)-1]
			last.end, last.open = point.Time, holds
		} else if holds {
			spans = append(spans, span{point.Time, point.Time, true})
		}
		held = holds
	}
	return spans
}

// union sorts spans, and joins those that overlap or touch.
func union(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start.Compare(b.start) })
	var joined []span
	for _, s := range spans {
		switch last := len(joined) - 1; {
		case last < 0 || s.start.After(joined[last].end):
			joined = append(joined, s)
		case s.end.After(joined[last].end), s.end.Equal(joined[last].end) && s.open:
			joined[last].end, joined[last].open = s.end, s.open
		}
	}
	return joined
}

// reported lists the spans in which a series has readings. The end of a short log of changes is no gap. A series
// that was sampled regularly and stops well before end has gone silent, which is how a stopped job looks.
// A history marks the gaps inside a series by the same measures, and cannot mark one at its end.
func reported(points []audit.Point, end time.Time) []span {
	spans := holding(points, func(float64) bool { return true })
	if len(spans) == 0 || !spans[len(spans)-1].open {
		return spans
	}
	last := &spans[len(spans)-1]
	step := history.MedianStep(points[max(0, len(points)-history.RegularPoints):])
	if step > 0 && end.Sub(last.end) > history.GapSteps*step {
		last.end, last.open = last.end.Add(step), false
	} else {
		last.end = end
	}
	return spans
}

// gaps lists the times between spans in order, and after the last until end. Nothing is missing before the first.
func gaps(spans []span, end time.Time) []span {
	var between []span
	for i, s := range spans {
		if i+1 < len(spans) {
			between = append(between, span{s.end, spans[i+1].start, false})
		} else if !s.open {
			between = append(between, span{s.end, end, true})
		}
	}
	return between
}
