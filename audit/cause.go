package audit

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/words"
)

const (
	// An episode lines up with an incident if it covers weakCoverage of the copies. The match is
	// strong if it covers strongCoverage and its backlog is within backlogSlack of their number.
	weakCoverage   = 0.5
	strongCoverage = 0.8
	backlogSlack   = 0.2
)

// explainIncidents sets each incident beside the history.
func (t *Table) explainIncidents(in Input, c calendar, options Options) {
	history := in.History.markGaps()
	e := explainer{history: history, stalls: findStalls(history), calendar: c}
	for i, incident := range t.Incidents {
		if incident.Cause.Kind != CauseChronic {
			t.Incidents[i].Cause = e.explain(incident, burstsIn(in.Bursts, Range{&incident.From, &incident.To}))
		}
	}
	switch {
	case options.Checks != AllChecks:
		t.skip(checkCause, "only the full audit looks for a cause")
	case len(history) == 0:
		t.skip(checkCause, "no history was given; add --history FILE")
	case t.TimeColumn == "":
		t.skip(checkCause, "without a time column, copies cannot be set beside the history")
	default:
		t.History = history.around(t.Incidents)
	}
}

type explainer struct {
	history History
	stalls  []stall
	calendar
}

func (e explainer) explain(incident Incident, bursts []Burst) Cause {
	cause := Cause{Kind: CauseUnknown, Match: MatchNone, Contributing: []CauseKind{}}
	if len(e.history) == 0 {
		cause.Evidence = []string{"There is no backlog or worker history to compare with; give it to unreplay audit with --history FILE."}
		return cause
	}
	copies := float64(incident.Copies)
	var covered, backlog float64
	var stories, near []string
	for _, s := range e.stalls {
		share := e.copiesIn(bursts, s.reach())
		switch {
		case share == 0:
		case !s.recovered:
			near = append(near, e.tellStop(s)+" The history does not show it ending, and a stall writes nothing until it drains.")
		default:
			covered += share
			stories = append(stories, e.tellStop(s))
			if s.peak.Value != nil {
				backlog += *s.peak.Value
				stories = append(stories, e.tellBacklog(s))
			}
		}
	}
	covered = min(covered, copies)
	if covered < weakCoverage*copies {
		if covered > 0 {
			near = append(near, stories[0]+fmt.Sprintf(" That covers only %s of the copies' times.", words.Percent(covered, copies)))
		}
		cause.Evidence = slices.Concat(near, e.tellMissing(e.spanOf(bursts[0]).start, e.spanOf(bursts[len(bursts)-1]).end, len(near) > 0))
		return cause
	}

	cause.Kind, cause.Match = CauseStall, MatchWeak
	size := "the history has no backlog figure to compare with their number"
	if backlog > 0 {
		size = fmt.Sprintf("the backlog is %s of their number", words.Percent(backlog, copies))
		if covered >= strongCoverage*copies && math.Abs(backlog-copies) <= backlogSlack*copies {
			cause.Match = MatchStrong
		}
	}
	stories = append(stories,
		fmt.Sprintf("The stall covers %s of the copies' times, and %s. That is agreement, not proof.", words.Percent(covered, copies), size),
		"A backlog alone writes nothing twice. Look for the second write: a seek, a backfill or republish during the stall, a second job, or retried writes.")
	cause.Evidence = stories
	return cause
}

// spanOf returns when a burst's events happened. A bare date stands for its whole day.
func (e explainer) spanOf(b Burst) span {
	if e.dateOnly {
		return span{b.Date.Start(e.zone), (b.Date + 1).Start(e.zone)}
	}
	return span{b.First, b.Last}
}

// copiesIn counts the copies whose times lie in s, taking each burst as evenly spread.
func (e explainer) copiesIn(bursts []Burst, s span) float64 {
	total := 0.0
	for _, b := range bursts {
		burst := e.spanOf(b)
		if !burst.overlaps(s) {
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

func (e explainer) clock(t time.Time) string { return t.In(e.zone).Format("2006-01-02 15:04") }

func (e explainer) during(s span) string {
	return fmt.Sprintf("from %s to %s %s (%s)", e.clock(s.start), e.clock(s.end), e.zone, words.Duration(s.length()))
}

func (e explainer) tellStop(s stall) string {
	if len(s.idle) == 0 {
		return fmt.Sprintf("The backlog's age climbed with the clock %s.", e.during(s.span))
	}
	stretches := make([]string, len(s.idle))
	for i, stretch := range s.idle {
		stretches[i] = e.during(stretch)
	}
	return fmt.Sprintf("There were no workers %s.", words.List(stretches, 3))
}

func (e explainer) tellBacklog(s stall) string {
	text := fmt.Sprintf("The backlog peaked at %s at %s", words.Number(int64(*s.peak.Value)), e.clock(s.peak.Time))
	if s.drained.IsZero() {
		return text + "; the history does not show it drained."
	}
	return fmt.Sprintf("%s and had drained by %s.", text, e.clock(s.drained))
}

// tellMissing says what the history lacks over the copies' times, or that it shows nothing there.
func (e explainer) tellMissing(start, end time.Time, saidSome bool) []string {
	var said, absent []string
	if !saidSome {
		said = append(said, fmt.Sprintf("The history shows no stall over the copies' times, %s to %s %s.", e.clock(start), e.clock(end), e.zone))
	}
	for _, metric := range []Metric{Workers, BacklogAgeSeconds, Backlog} {
		points := e.history[metric]
		if !slices.ContainsFunc(points, func(p Point) bool { return p.Value != nil }) {
			absent = append(absent, string(metric))
		} else if gap, ok := firstUnknown(points, span{start, end}); ok {
			said = append(said, fmt.Sprintf("It has no %s readings %s, so that time is unknown.", metric, e.during(gap)))
		}
	}
	if len(absent) > 0 {
		said = append(said, fmt.Sprintf("It has no %s readings at all.", words.List(absent, 3)))
	}
	return said
}

// firstUnknown returns the first part of s that points say nothing about, ignoring any too short to hide a stall.
func firstUnknown(points []Point, s span) (span, bool) {
	var gaps []span
	if first := points[0].Time; first.After(s.start) {
		gaps = append(gaps, span{s.start, first})
	}
	for i, point := range points {
		if point.Value == nil && i+1 < len(points) {
			gaps = append(gaps, span{point.Time, points[i+1].Time})
		}
	}
	if last := points[len(points)-1].Time; last.Before(s.end) {
		gaps = append(gaps, span{last, s.end})
	}
	for _, gap := range mergeSpans(gaps) {
		if gap.overlaps(s) && gap.length() >= shortestStall {
			return gap, true
		}
	}
	return span{}, false
}
