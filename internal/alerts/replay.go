package alerts

import (
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/history"
)

// Replay is what the alerts would have done over a history.
type Replay struct {
	// From and To are zero if there were no readings.
	From     time.Time `json:"from,omitzero"`
	To       time.Time `json:"to,omitzero"`
	Rules    []outcome `json:"rules"`
	Episodes []episode `json:"episodes"`
	Problems []problem `json:"problems"`
	Notes    []string  `json:"notes"`
}

// problem is an audit.HistoryProblem, as JSON has it.
type problem struct {
	Failed  bool   `json:"failed"`
	Message string `json:"message"`
	Advice  string `json:"advice"`
}

type status string

const (
	fired       status = "fired"
	neverFired  status = "never_fired"
	notReplayed status = "not_replayed"
)

// outcome is the replay of one rule.
type outcome struct {
	ID     string `json:"id"`
	Status status `json:"status"`
	// Reason says why it was not replayed.
	Reason      string   `json:"reason,omitempty"`
	Firings     []firing `json:"firings"`
	FalseAlarms int      `json:"false_alarms"`
}

type firing struct {
	// Since is when the rule began to hold, which is its wait before FiredAt.
	Since   time.Time `json:"since"`
	FiredAt time.Time `json:"fired_at"`
	Until   time.Time `json:"until"`
	// Open is set if it was still firing at Until, where the readings stop.
	Open       bool `json:"open"`
	FalseAlarm bool `json:"false_alarm"`
}

// episode is a stall or a seek, until its backlog had drained: what an alert should catch.
type episode struct {
	Kind audit.CauseKind `json:"kind"`
	From time.Time       `json:"from"`
	To   time.Time       `json:"to"`
	// CaughtBy is the first rule to fire for it, if any did.
	CaughtBy string    `json:"caught_by,omitempty"`
	CaughtAt time.Time `json:"caught_at,omitzero"`
}

// falseAlarm defines the term wherever a replay is shown.
const falseAlarm = "A firing is real if it overlaps a stall or a seek in the history, or the drain after one. Any other is a false alarm."

// Replay runs every rule, named or not, over the readings that an alert would have seen, and judges its firings by
// all the evidence. Until, unless zero, is a time up to which the sources would have given any reading they had.
func (s *Set) Replay(readings audit.History, evidence history.Evidence, until time.Time, zone *time.Location) *Replay {
	replay := &Replay{Episodes: troubles(evidence.History, zone), Problems: []problem{}, Notes: append([]string{}, evidence.Notes...)}
	for _, p := range evidence.Problems {
		if p.Failed {
			p.Advice = "The alerts stand, but the replay may be incomplete."
		}
		replay.Problems = append(replay.Problems, problem(p))
	}
	if from, to := extent(readings); !from.IsZero() {
		replay.From, replay.To = from.In(zone), slices.MaxFunc([]time.Time{to, until}, time.Time.Compare).In(zone)
	}
	for _, r := range s.rules {
		o := r.replay(readings, replay.To, zone)
		o.judge(replay.Episodes)
		replay.Rules = append(replay.Rules, o)
	}
	if h := evidence.History; has(h, audit.Backlog) && !has(h, audit.BacklogAgeSeconds) && !has(h, audit.Workers) && !has(h, audit.VCPUs) {
		replay.Notes = append(replay.Notes, "A stall shows only in the backlog's age or the workers. This history has neither, so some of its false alarms may be real.")
	}
	return replay
}

func has(h audit.History, metric audit.Metric) bool {
	return slices.ContainsFunc(h[metric], func(p audit.Point) bool { return p.Value != nil })
}

// extent is the first and the last time of a history.
func extent(h audit.History) (from, to time.Time) {
	for _, points := range h {
		if len(points) == 0 {
			continue
		}
		if first := points[0].Time; from.IsZero() || first.Before(from) {
			from = first
		}
		if last := points[len(points)-1].Time; last.After(to) {
			to = last
		}
	}
	return from, to
}

// troubles lists the stalls and seeks, the earliest first.
func troubles(h audit.History, zone *time.Location) []episode {
	episodes := []episode{}
	for _, e := range h.Episodes() {
		if e.Kind == audit.CauseSeek {
			e.To = e.To.Add(convention.SeekSettles)
		} else if e.Kind != audit.CauseStall {
			continue
		}
		episodes = append(episodes, episode{Kind: e.Kind, From: e.From.In(zone), To: slices.MaxFunc([]time.Time{e.To, e.Drained}, time.Time.Compare).In(zone)})
	}
	return episodes
}

func (r rule) replay(h audit.History, end time.Time, zone *time.Location) outcome {
	o := outcome{ID: r.id, Status: neverFired, Firings: []firing{}}
	if !slices.ContainsFunc(r.conditions, func(c condition) bool { return has(h, c.metric) }) {
		o.Status, o.Reason = notReplayed, fmt.Sprintf("the history has no %s readings", r.conditions[0].metric)
		return o
	}
	for _, s := range r.breaches(h, end) {
		if s.lasts(r.wait) {
			o.Status = fired
			o.Firings = append(o.Firings, firing{Since: s.start.In(zone), FiredAt: s.start.Add(r.wait).In(zone), Until: s.end.In(zone), Open: s.open})
		}
	}
	return o
}

// breaches lists the spans in which the rule holds, however briefly.
func (r rule) breaches(h audit.History, end time.Time) []span {
	var spans []span
	for _, c := range r.conditions {
		switch points := h[c.metric]; r.comparison {
		case above:
			spans = append(spans, holding(points, func(n float64) bool { return n > c.threshold })...)
		case below:
			spans = append(spans, holding(points, func(n float64) bool { return n < c.threshold })...)
		case absent:
			spans = append(spans, reported(points, end)...)
		}
	}
	if r.comparison == absent {
		return gaps(union(spans), end)
	}
	return union(spans)
}

// judge marks the firings that overlap no episode, and the episodes that this rule is the first to catch.
// Both are in order, so each is passed once.
func (o *outcome) judge(episodes []episode) {
	next := 0
	var troubledUntil time.Time
	for i := range o.Firings {
		f := &o.Firings[i]
		for ; next < len(episodes) && !episodes[next].From.After(f.Until); next++ {
			e := &episodes[next]
			if e.To.After(troubledUntil) {
				troubledUntil = e.To
			}
			if !e.To.Before(f.Since) && (e.CaughtBy == "" || f.FiredAt.Before(e.CaughtAt)) {
				e.CaughtBy, e.CaughtAt = o.ID, f.FiredAt
			}
		}
		if f.FalseAlarm = troubledUntil.Before(f.Since); f.FalseAlarm {
			o.FalseAlarms++
		}
	}
}
