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
	replay := &Replay{Episodes: stallsAndSeeks(evidence.History, zone), Problems: []problem{}, Notes: append([]string{}, evidence.Notes...)}
	for _, p := range evidence.Problems {
		if p.Failed {
			p.Advice = "The alerts stand, but the replay may be incomplete."
		}
		replay.Problems = append(replay.Problems, problem(p))
	}
	var ends []time.Time
	for _, points := range readings {
		if len(points) > 0 {
			ends = append(ends, points[0].Time, points[len(points)-1].Time)
		}
	}
	if len(ends) > 0 {
		replay.From = slices.MinFunc(ends, time.Time.Compare).In(zone)
		replay.To = latest(append(ends, until)...).In(zone)
	}
	for _, r := range s.rules {
		o := r.replay(readings, replay.To, zone)
		o.judge(replay.Episodes)
		replay.Rules = append(replay.Rules, o)
	}
	showsStalls := has(evidence.History, audit.BacklogAgeSeconds, audit.Workers, audit.VCPUs, audit.StalledPartitions)
	if has(evidence.History, audit.Backlog) && !showsStalls {
		replay.Notes = append(replay.Notes, "A stall shows only in the backlog's age or the workers. "+
			"This history has neither, so some of its false alarms may be real.")
	}
	return replay
}

// has reports whether any of the metrics has a reading.
func has(h audit.History, metrics ...audit.Metric) bool {
	return slices.ContainsFunc(metrics, func(metric audit.Metric) bool {
		return slices.ContainsFunc(h[metric], func(p audit.Point) bool { return p.Value != nil })
	})
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// stallsAndSeeks lists the earliest first.
func stallsAndSeeks(h audit.History, zone *time.Location) []episode {
	episodes := []episode{}
	for _, e := range h.Episodes() {
		if e.Kind == audit.CauseSeek {
			e.To = e.To.Add(convention.SeekSettles)
		} else if e.Kind != audit.CauseStall {
			continue
		}
		episodes = append(episodes, episode{Kind: e.Kind, From: e.From.In(zone), To: latest(e.To, e.Drained).In(zone)})
	}
	return episodes
}

func (r rule) replay(h audit.History, end time.Time, zone *time.Location) outcome {
	o := outcome{ID: r.id, Status: neverFired, Firings: []firing{}}
	if !slices.ContainsFunc(r.conditions, func(c condition) bool { return has(h, c.metric) }) {
		o.Status = notReplayed
		o.Reason = fmt.Sprintf("the history has no %s readings", r.conditions[0].metric)
		return o
	}
	for _, s := range r.breaches(h, end) {
		if s.lasts(r.wait) {
			o.Status = fired
			since := s.start.In(zone)
			o.Firings = append(o.Firings, firing{Since: since, FiredAt: since.Add(r.wait), Until: s.end.In(zone), Open: s.open})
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
	var lastEpisodeEnd time.Time
	for i := range o.Firings {
		f := &o.Firings[i]
		for ; next < len(episodes) && !episodes[next].From.After(f.Until); next++ {
			e := &episodes[next]
			lastEpisodeEnd = latest(lastEpisodeEnd, e.To)
			if !e.To.Before(f.Since) && (e.CaughtBy == "" || f.FiredAt.Before(e.CaughtAt)) {
				e.CaughtBy, e.CaughtAt = o.ID, f.FiredAt
			}
		}
		f.FalseAlarm = lastEpisodeEnd.Before(f.Since)
		if f.FalseAlarm {
			o.FalseAlarms++
		}
	}
}
