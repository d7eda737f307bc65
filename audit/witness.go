package audit

import (
	"fmt"
	"slices"
	"time"
)

// witness says what a pipeline's history shows of a time with no rows.
type witness struct {
	history  History
	episodes []episode
	teller
}

// of returns sentences with a space before them, or nothing if there is no history.
func (w witness) of(silence span) string {
	if len(w.history) == 0 {
		return ""
	}
	for _, stall := range slices.Backward(w.episodes) {
		overlap := span{later(stall.From, silence.start), earlier(stall.To, silence.end)}
		if stall.Kind == CauseStall && !stall.isIdle() && overlap.length() >= min(silence.length()/2, streamGrace) {
			text := " The history agrees."
			for _, sentence := range stall.tell(w.teller) {
				text += " " + sentence
			}
			return text
		}
	}
	covers := func(points []Point) bool {
		var unknown time.Duration
		for _, part := range unknownParts(points, silence) {
			unknown += part.length()
		}
		return unknown < silence.length()/2
	}
	backlog := within(w.history[Backlog], silence)
	switch {
	case covers(w.history[Backlog]) && len(known(backlog)) > 1 && keptGrowing(known(backlog)):
		return fmt.Sprintf(" The history agrees: the backlog grew to %s meanwhile.", whole(*highest(backlog).Value))
	case slices.ContainsFunc([][]Point{w.history.running(), w.history[Backlog], w.history[BacklogAgeSeconds]}, covers):
		return " The history shows no stall then, so look at the publisher and at the sink's errors."
	}
	return " The history has too few readings of that time to agree or not."
}

// keptGrowing reports a backlog whose later half has a median of several times what it began with, and of many messages.
func keptGrowing(backlog []Point) bool {
	var late []float64
	for _, point := range backlog[len(backlog)/2:] {
		late = append(late, *point.Value)
	}
	return quantile(late, 0.5) > 3**backlog[0].Value+100
}
