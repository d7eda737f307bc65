package audit

import (
	"fmt"
	"math"
	"slices"

	"github.com/unreplay/unreplay/internal/words"
)

const (
	// Episodes line up with an incident if they cover weakCoverage of the copies. The match is
	// strong if they cover strongCoverage and their backlog is within backlogSlack of their number.
	weakCoverage   = 0.5
	strongCoverage = 0.8
	backlogSlack   = 0.2
	// toldCoverage is the share of the copies from which an episode that is not the cause is still told beside it.
	toldCoverage = 0.25
	// toldEpisodes bounds the evidence for one kind of cause.
	toldEpisodes = 3
)

// explainIncidents sets each incident beside the history.
func (t *Table) explainIncidents(in Input, c calendar, options Options) {
	e := explainer{history: in.History, episodes: in.History.episodes(), calendar: c, teller: teller{c.zone},
		byArrival: slices.Contains(in.Rule.DeliveryColumns, in.Rule.TimeColumn)}
	for i, incident := range t.Incidents {
		if incident.Cause.Kind != CauseChronic {
			days := Range{&incident.From, &incident.To}
			e.arrivals = slices.SortedFunc(slices.Values(burstsIn(in.Arrivals, days)), func(a, b Burst) int { return a.First.Compare(b.First) })
			cause := e.explain(incident, burstsIn(in.Bursts, days), in.HistoryProblems)
			if options.Checks != AllChecks && len(in.History) == 0 {
				cause.Evidence = []string{"Only the full audit, unreplay audit, looks for a cause."}
			}
			if len(e.arrivals) > 0 {
				cause.Evidence = slices.Insert(cause.Evidence, 1, e.landed(span{incident.FirstArrival, incident.LastArrival}))
			}
			t.Incidents[i].Cause = cause
		}
	}
	switch {
	case options.Checks != AllChecks:
		t.skip(checkCause, "only the full audit looks for a cause")
	case len(in.History) == 0 && len(in.HistoryProblems) > 0:
		t.skip(checkCause, "no history could be read")
	case len(in.History) == 0:
		t.skip(checkCause, "no history was given; add "+historyFlags)
	case t.TimeColumn == "":
		t.skip(checkCause, "without a time column, copies cannot be set beside the history")
	default:
		t.Stalls = e.unexplainedStalls(t.Range, t.Incidents)
		t.keepTimelines(in, e)
	}
}

const historyFlags = "--subscription and --job, --prometheus or --history FILE"

type explainer struct {
	history  History
	episodes []episode
	calendar calendar
	teller
	// byArrival is set if the copies' times are when they landed, and not when their events happened.
	byArrival bool
	// arrivals are when the copies of the incident in hand landed, in order, if a column says.
	arrivals []Burst
}

func (e explainer) explain(incident Incident, bursts []Burst, problems []HistoryProblem) Cause {
	cause := Cause{Kind: CauseUnknown, Match: MatchNone, Contributing: []CauseKind{}}
	switch {
	case len(e.history) == 0 && len(problems) > 0:
		cause.Evidence = []string{"There is no backlog or worker history to compare with, as none could be read."}
		return cause
	case len(e.history) == 0:
		cause.Evidence = []string{"There is no backlog or worker history to compare with; give unreplay audit " + historyFlags + "."}
		return cause
	}
	copies := float64(incident.Copies)
	var near, also, partly []string
	for _, l := range e.lineUps(incident, bursts) {
		switch kind := l.kind; {
		case l.covered == 0:
			continue
		case l.covered < weakCoverage*copies:
			near = append(near, fmt.Sprintf("%s That covers only %s of the copies' times.", l.episodes[0].tell(e.teller)[0], words.Percent(l.covered, copies)))
			if l.covered >= toldCoverage*copies {
				partly = append(partly, near[len(near)-1])
			}
			continue
		case cause.Kind == CauseUnknown:
			cause.Kind, cause.Match, cause.Evidence = kind, l.match(copies), append(l.story(e.teller), l.agreement(copies), secondWrite[kind])
		default:
			cause.Contributing = append(cause.Contributing, kind)
			also = append(also, fmt.Sprintf("Contributing, %s: %s", kind, l.episodes[0].tell(e.teller)[0]))
		}
		for _, episode := range l.episodes[:min(toldEpisodes, len(l.episodes))] {
			cause.Episodes = append(cause.Episodes, episode.Episode)
		}
	}
	if cause.Evidence = slices.Concat(cause.Evidence, also, partly); cause.Kind == CauseUnknown {
		cause.Evidence = e.tellMissing(e.spanOfAll(bursts), near)
	}
	return cause
}

func (l lineUp) match(copies float64) Match {
	if !l.elsewhen && l.covered >= strongCoverage*copies && math.Abs(l.backlog-copies) <= backlogSlack*copies {
		return MatchStrong
	}
	return MatchWeak
}

func (l lineUp) story(t teller) []string {
	var sentences []string
	for _, episode := range l.episodes[:min(toldEpisodes, len(l.episodes))] {
		sentences = append(sentences, episode.tell(t)...)
	}
	if more := len(l.episodes) - toldEpisodes; more > 0 {
		sentences = append(sentences, fmt.Sprintf("The history shows %s like that.", words.Count(int64(more), "more episode", "more episodes")))
	}
	return sentences
}

func (l lineUp) agreement(copies float64) string {
	size := "the history has no backlog figure to compare with their number"
	switch {
	case l.kind == CauseRestart || (l.kind == CauseOverlap && l.match(copies) != MatchStrong):
		size = "no backlog confirms their number"
	case l.backlog > 0:
		size = fmt.Sprintf("the backlog is %s of their number", words.Percent(l.backlog, copies))
	}
	times := "times"
	if l.byArrival {
		times = "arrivals"
	} else if l.elsewhen {
		size += ", but they landed more than a day away from it"
	}
	return fmt.Sprintf("The %s covers %s of the copies' %s, and %s. That is agreement, not proof.", l.kind, words.Percent(min(l.covered, copies), copies), times, size)
}

// unexplainedStalls lists the stalls in the audited days that are behind no incident and kept messages waiting.
func (e explainer) unexplainedStalls(audited Range, incidents []Incident) []Episode {
	if audited.From == nil || audited.To == nil {
		return nil
	}
	// A table's last row is from before a stall that is still going on.
	days := span{audited.From.Start(e.zone), (*audited.To + 1).Start(e.zone).Add(shortestStall)}
	var stalls []Episode
	for _, stall := range e.episodes {
		if stall.Kind == CauseStall && !stall.isIdle() && stall.span().overlaps(days) && !slices.ContainsFunc(incidents, func(i Incident) bool {
			return slices.Contains(i.Cause.Episodes, stall.Episode) ||
				(i.Cause.Kind != CauseChronic && stall.withDrain().overlaps(span{i.FirstCopyTime, i.LastCopyTime}))
		}) {
			stalls = append(stalls, stall.Episode)
		}
	}
	return stalls
}
