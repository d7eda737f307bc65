package audit

import (
	"fmt"
	"math"
	"slices"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// CauseKind names what lines up with an incident.
type CauseKind string

// The kinds of cause. Of the first four that line up with an incident, the first is its cause and the others contribute.
const (
	CauseSeek    CauseKind = "seek"
	CauseOverlap CauseKind = "overlap"
	CauseRestart CauseKind = "restart"
	CauseStall   CauseKind = "stall"
	CauseChronic CauseKind = "chronic"
	CauseUnknown CauseKind = "unknown"
	// A table's own commits show these two, where no history explains an incident.
	CauseCommit          CauseKind = "commit"
	CauseRegisteredTwice CauseKind = "registered_twice"
)

// Match measures how well a cause agrees with an incident. It is not proof.
type Match string

// The strengths of a match.
const (
	MatchStrong Match = "strong"
	MatchWeak   Match = "weak"
	MatchNone   Match = "none"
)

// Cause is what the history shows around an incident.
type Cause struct {
	Kind  CauseKind `json:"kind"`
	Match Match     `json:"match"`
	// Evidence is plain sentences, the most telling first.
	Evidence     []string    `json:"evidence"`
	Contributing []CauseKind `json:"contributing"`
	// Episodes are the weightiest few of the cause and of each that contributes.
	Episodes []Episode `json:"episodes,omitempty"`
}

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
		byArrival: convention.IsTimedByLoader(in.Rule.TimeColumn, in.Rule.DeliveryColumns),
		onPubSub:  slices.Contains(in.HistoryFlags, "--subscription")}
	for i, incident := range t.Incidents {
		if incident.Cause.Kind == CauseChronic {
			continue
		}
		e.arrivals = slices.SortedFunc(slices.Values(burstsIn(in.Arrivals, incident.From, incident.To)), byFirstTime)
		cause := Cause{Kind: CauseUnknown, Match: MatchNone, Contributing: []CauseKind{}}
		switch {
		case len(in.History) > 0:
			e.explain(&cause, incident, burstsIn(in.Bursts, incident.From, incident.To))
		case options.Checks != AllChecks:
			cause.Evidence = []string{"Only the full audit, unreplay audit, looks for a cause."}
		case len(in.HistoryProblems) > 0:
			cause.Evidence = []string{"There is no backlog or worker history to compare with, as none could be read."}
		default:
			cause.Evidence = []string{"There is no backlog or worker history to compare with; give unreplay audit " + t.historyFlags() + "."}
		}
		if len(e.arrivals) > 0 {
			cause.Evidence = slices.Insert(cause.Evidence, 1, e.landed(span{incident.FirstArrival, incident.LastArrival}))
		}
		t.Incidents[i].Cause = cause
	}
	switch {
	case options.Checks != AllChecks:
		t.skip(checkCause, "only the full audit looks for a cause")
	case len(in.History) == 0 && len(in.HistoryProblems) > 0:
		t.skip(checkCause, "no history could be read")
	case len(in.History) == 0:
		t.skip(checkCause, "no history was given; add "+t.historyFlags())
	case t.TimeColumn == "":
		t.skip(checkCause, "without a time column, copies cannot be set beside the history")
	default:
		t.Stalls = e.unexplainedStalls(t.Range, t.Incidents)
		t.keepTimelines(in, e)
	}
}

func (t Table) historyFlags() string {
	return convention.HistoryFlags(convention.StoreOf(t.Source, t.Table) == convention.BigQuery)
}

type explainer struct {
	history  History
	episodes []episode
	calendar calendar
	teller
	// byArrival is set if the copies' times are when they landed, and not when their events happened.
	byArrival bool
	onPubSub  bool
	// arrivals are when the copies of the incident in hand landed, in order, if a column says.
	arrivals []Burst
}

// explain fills in the cause with the most direct kind of episode that covers enough of the copies.
func (e explainer) explain(cause *Cause, incident Incident, bursts []Burst) {
	copies := float64(incident.Copies)
	var near, contributing, partial []string
	for _, c := range e.coverageByKind(incident, bursts) {
		if c.copies == 0 {
			continue
		}
		headline := c.episodes[0].tell(e.teller)[0]
		if c.copies < weakCoverage*copies {
			sentence := fmt.Sprintf("%s That covers only %s of the copies' times.", headline, words.Percent(c.copies, copies))
			near = append(near, sentence)
			if c.copies >= toldCoverage*copies {
				partial = append(partial, sentence)
			}
			continue
		}
		if cause.Kind == CauseUnknown {
			cause.Kind = c.kind
			cause.Match = c.match(copies)
			cause.Evidence = append(c.describe(e.teller), c.agreement(copies), e.secondWrite(c.kind))
		} else {
			cause.Contributing = append(cause.Contributing, c.kind)
			contributing = append(contributing, fmt.Sprintf("Contributing, %s: %s", c.kind, headline))
		}
		for _, episode := range atMost(toldEpisodes, c.episodes) {
			cause.Episodes = append(cause.Episodes, episode.Episode)
		}
	}
	cause.Evidence = slices.Concat(cause.Evidence, contributing, partial)
	if cause.Kind == CauseUnknown {
		cause.Evidence = e.tellMissing(e.spanOfAll(bursts), near)
	}
}

func (e explainer) secondWrite(kind CauseKind) string {
	if kind == CauseSeek && e.onPubSub {
		return secondWrite[kind] + whoSought
	}
	return secondWrite[kind]
}

func atMost[Item any](n int, list []Item) []Item { return list[:min(n, len(list))] }

func (c coverage) match(copies float64) Match {
	if !c.landedFarAway && c.copies >= strongCoverage*copies && math.Abs(c.backlog-copies) <= backlogSlack*copies {
		return MatchStrong
	}
	return MatchWeak
}

func (c coverage) describe(t teller) []string {
	var sentences []string
	for _, episode := range atMost(toldEpisodes, c.episodes) {
		sentences = append(sentences, episode.tell(t)...)
	}
	if more := len(c.episodes) - toldEpisodes; more > 0 {
		sentences = append(sentences, fmt.Sprintf("The history shows %s like that.", words.Count(int64(more), "more episode", "more episodes")))
	}
	return sentences
}

func (c coverage) agreement(copies float64) string {
	size := "the history has no backlog figure to compare with their number"
	switch {
	case c.kind == CauseRestart || (c.kind == CauseOverlap && c.match(copies) != MatchStrong):
		size = "no backlog confirms their number"
	case c.backlog > 0:
		size = fmt.Sprintf("the backlog is %s of their number", words.Percent(c.backlog, copies))
	}
	times := "times"
	if c.byArrival {
		times = "arrivals"
	} else if c.landedFarAway {
		size += ", but they landed more than a day away from it"
	}
	return fmt.Sprintf("The %s covers %s of the copies' %s, and %s. That is agreement, not proof.",
		c.kind, words.Percent(min(c.copies, copies), copies), times, size)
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
		ledTo := func(i Incident) bool {
			return slices.Contains(i.Cause.Episodes, stall.Episode) ||
				(i.Cause.Kind != CauseChronic && stall.withDrain().overlaps(span{i.FirstCopyTime, i.LastCopyTime}))
		}
		if stall.Kind == CauseStall && !stall.isIdle() && stall.span().overlaps(days) && !slices.ContainsFunc(incidents, ledTo) {
			stalls = append(stalls, stall.Episode)
		}
	}
	return stalls
}
