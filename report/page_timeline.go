package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// timelineEntries bounds the incidents, and the stalls, that a timeline follows.
const timelineEntries = 4

type event struct {
	at           time.Time
	what, detail string
}

func (c chapter) timeline() {
	incidents := largest(c.Incidents, timelineEntries)
	episodes := slices.Clone(c.Stalls)
	slices.SortStableFunc(episodes, func(a, b audit.Episode) int { return cmp.Compare(b.To.Sub(b.From), a.To.Sub(a.From)) })
	episodes = episodes[:min(timelineEntries, len(episodes))]
	leftOut := len(c.Incidents) - len(incidents) + len(c.Stalls) - len(episodes)
	var events []event
	for _, incident := range incidents {
		episodes = append(episodes, incident.Cause.Episodes...)
		events = append(events, copyEvents(incident)...)
		if first := incident.FirstArrival; !first.IsZero() {
			lasted := words.Duration(incident.LastArrival.Sub(first))
			events = append(events, event{first, "Copies arrive", fmt.Sprintf("By their %s, over %s.", c.ArrivalColumn, lasted)})
		}
	}
	for _, episode := range episodes {
		for _, e := range episodeEvents(episode) {
			// One episode may lie behind two incidents.
			if !slices.Contains(events, e) {
				events = append(events, e)
			}
		}
	}
	if len(events) == 0 && len(c.plans) == 0 {
		return
	}
	events = slices.Concat(events, c.auditEvents(), c.planEvents())
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })

	zone := zoneOf(c.Table)
	g := layout.TextGrid(fmt.Sprintf("Time (%s)", zone), "Event", "Detail")
	for _, e := range events {
		g.Add(words.Minute(e.at.In(zone)), e.what, e.detail)
	}
	c.section("Timeline")
	c.Grid(g)
	meaning := ": when the event happened, not when the copy was written."
	if c.timedByLoader() {
		meaning = ", which the loader writes."
	}
	if len(incidents) > 0 {
		c.Paragraph("", "A copy's time is its "+c.TimeColumn+meaning)
	}
	if leftOut > 0 {
		c.Paragraph("", "The timeline leaves out "+words.Count(leftOut, "smaller incident or stall", "smaller incidents or stalls")+".")
	}
}

func (s *story) timedByLoader() bool {
	return convention.IsTimedByLoader(s.TimeColumn, s.DeliveryColumns)
}

func copyEvents(i audit.Incident) []event {
	copies := words.Copies(i.Copies)
	if i.Cause.Kind == audit.CauseChronic {
		copies = "a trickle of " + copies
	}
	if i.FirstCopyTime.Equal(i.LastCopyTime) {
		return []event{{i.FirstCopyTime, "First copy", fmt.Sprintf("The time of %s.", copies)}}
	}
	last := event{i.LastCopyTime, "Last copy", fmt.Sprintf("The latest of %s.", copies)}
	if i.Ongoing {
		last.what = "Last copy so far"
	}
	return []event{{i.FirstCopyTime, "First copy", fmt.Sprintf("The earliest of %s.", copies)}, last}
}

func episodeEvents(e audit.Episode) []event {
	lasted := "After " + words.Duration(e.To.Sub(e.From)) + "."
	var events []event
	switch {
	case e.Kind == audit.CauseStall && e.Open:
		events = []event{{e.From, "Stall begins", "The history does not show it ending."}}
	case e.Kind == audit.CauseStall:
		events = []event{{e.From, "Stall begins", "The pipeline stops making progress."}, {e.To, "Stall ends", lasted}}
	case e.Kind == audit.CauseOverlap:
		events = []event{{e.From, "Overlap begins", "More than one job is running."}, {e.To, "Overlap ends", lasted}}
	case e.Kind == audit.CauseRestart:
		events = []event{{e.From, "Restart", "Workers are lost, or the job is replaced."}}
	case e.ReachedBack.IsZero():
		events = []event{{e.From, "Seek", "The history does not show how far back."}}
	default:
		events = []event{{e.From, "Seek", "Messages come back from up to " + words.Duration(e.From.Sub(e.ReachedBack)) + " earlier."}}
	}
	if peak := e.PeakBacklog.Value; peak != nil && *peak >= 1 && (e.Kind == audit.CauseStall || e.Kind == audit.CauseSeek) {
		messages := int64(min(*peak, 1e18) + 0.5)
		events = append(events, event{e.PeakBacklog.Time, "Backlog peaks", words.Count(messages, "message waits.", "messages wait.")})
		if !e.Drained.IsZero() {
			events = append(events, event{e.Drained, "Backlog drained", words.Duration(e.Drained.Sub(e.PeakBacklog.Time)) + " after its peak."})
		}
	}
	return events
}

func (s *story) auditEvents() []event {
	first, detectedAt := s.detection(), s.detectedAt()
	events := []event{{first.at, "Detected", "The audit runs."}}
	if first.Totals.Copies > 0 {
		events[0].detail = "An audit finds " + words.Copies(first.Totals.Copies) + "."
	}
	if detectedAt.Before(first.at) {
		events[0].what = "Audited again"
		events = append(events, event{detectedAt, "Detected", "An earlier audit is the first to find copies."})
	}
	for _, r := range append(slices.Clip(s.others), s.auditRun) {
		// A plan's own audit is shown as the plan.
		isOwnAudit := func(plan *dedupe.Plan) bool { return plan.CreatedAt.Equal(r.at) && plan.Audit.Totals == r.Totals }
		if (r.at.Equal(first.at) && r.Totals == first.Totals) || slices.ContainsFunc(s.plans, isOwnAudit) {
			continue
		}
		at := r.at
		if slices.ContainsFunc(s.plans, r.follows) {
			at = at.Add(time.Second - 1) // It sorts after a receipt of the same second.
		}
		events = append(events, event{at, "Audited again", headline(r.Table)})
	}
	return events
}

func (s *story) planEvents() []event {
	var events []event
	for _, plan := range s.plans {
		planned := fmt.Sprintf("Plan %s, to remove %s.", plan.ID, words.Rows(plan.Removal.Rows))
		events = append(events, event{plan.CreatedAt, "Repair planned", planned})
		for _, r := range plan.Receipts {
			done := event{r.At, "Quarantine purged", "By " + r.By + "."}
			switch r.Action {
			case dedupe.ActionApply:
				done = event{r.At, "Repair applied", "By " + r.By + since(s.detectedAt(), r.At, "detection") + "."}
			case dedupe.ActionUndo:
				done.what = "Repair undone"
			}
			events = append(events, done)
		}
	}
	return events
}
