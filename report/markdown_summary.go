package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// summary is for a reader who will read nothing else.
func (c chapter) summary() {
	c.section("Summary")
	found := headline(c.Table)
	if len(c.applied()) > 0 {
		found = "Before the repair: " + found
	}
	c.Paragraph(c.status()+".", found)
	if c.Totals.Copies > 0 {
		c.Paragraph("What happened.", c.whatHappened())
		c.Paragraph("Why.", c.why())
	}
	if sentences := measureSentences(c.Table); len(sentences) > 0 {
		c.Paragraph("Sums.", strings.Join(sentences, " "))
	}
	if len(c.plans) > 0 || c.isIncident() {
		c.Paragraph("Repair.", c.repairSoFar())
	}
	var rest []string
	for _, f := range c.openFindings() {
		if f.Code != "copies" && f.Message != headline(c.Table) {
			rest = append(rest, f.Message)
		}
	}
	if len(rest) > 0 {
		c.Paragraph("Also open.", strings.Join(rest, " "))
	}
	if steps := c.steps(); len(steps) > 0 {
		c.Paragraph("Next.", steps[0].Lead+" The follow-ups below have the details.")
	}
	c.trafficNote()
}

func (c chapter) trafficNote() {
	if note := trafficNote(c.Table); note != "" {
		c.Paragraph("Note.", note)
	}
}

func (s *story) whatHappened() string {
	if convention.IsWholeRow(s.Key) {
		return "Some rows are identical. They have no id, so they may be one event stored twice, or separate events."
	}
	text := "Some events were stored more than once."
	if days := s.copyDays(); len(days) > 0 {
		affected := words.Number(len(days)) + " affected days"
		if len(days) == 1 {
			affected = "affected day"
		}
		text += fmt.Sprintf(" Row counts for the %s came out too high, by %s.", affected, overcount(days))
	}
	if len(s.Incidents) > 0 {
		text += fmt.Sprintf(" An audit found it on %s.", s.dateOf(s.detection().at))
	}
	if s.isOngoing() {
		text += " It was still going on when the audit ran."
	}
	return text
}

func (s *story) isOngoing() bool {
	return slices.ContainsFunc(s.Incidents, func(i audit.Incident) bool { return i.Ongoing && i.Cause.Kind != audit.CauseChronic })
}

var plainCauses = map[audit.CauseKind]string{
	audit.CauseStall:   "a stall of the pipeline",
	audit.CauseSeek:    "a seek, which delivers old messages again",
	audit.CauseOverlap: "jobs that ran at the same time",
	audit.CauseRestart: "a restart of the job or its workers",
}

func (s *story) why() string {
	incidents := largest(s.Incidents, len(s.Incidents))
	if len(incidents) == 0 {
		return "The cause is not known. The copies have no time to set beside the pipeline's history."
	}
	if len(incidents) > 1 {
		var each []string
		for _, i := range incidents {
			each = append(each, fmt.Sprintf("%s, %s", incidentDays(i), causeTitle(i.Cause)))
		}
		return fmt.Sprintf("There were %s incidents. The largest first: %s. The cause section has the evidence.",
			words.Number(len(each)), strings.Join(each[:min(3, len(each))], "; "))
	}
	switch cause := incidents[0].Cause; {
	case cause.Kind == audit.CauseChronic:
		return "There was no single incident. A few rows are written twice on most days, which is what retried writes look like."
	case cause.Kind == audit.CauseUnknown && len(s.History) == 0:
		return "The cause is not known, as the audit had no history of the pipeline for those days."
	case cause.Kind == audit.CauseUnknown:
		return "The cause is not known. Nothing in the pipeline's history lines up with the copies."
	default:
		text := fmt.Sprintf("The copies line up with %s (a %s match, not proof).", plainCauses[cause.Kind], cause.Match)
		if len(cause.Evidence) > 0 {
			text += " " + cause.Evidence[0]
		}
		if cause.Kind == audit.CauseStall {
			text += " A stall only delays rows, so what wrote them twice is still to be found."
		}
		return text
	}
}

func (s *story) repairSoFar() string {
	if len(s.plans) == 0 {
		return "This report has no record of one."
	}
	var sentences []string
	for _, plan := range s.plans {
		sentences = append(sentences, s.planSoFar(plan))
	}
	if copies, _ := s.rowsLeft(); copies > 0 && len(s.applied()) > 0 {
		sentences = append(sentences, fmt.Sprintf("That leaves %s.", words.Copies(copies)))
	}
	if later := s.recheck(); later != nil {
		sentences = append(sentences, fmt.Sprintf("A later audit (%s) found: %s", later.RequestedRange, headline(later.Table)))
	}
	return strings.Join(sentences, " ")
}

func (s *story) planSoFar(plan *dedupe.Plan) string {
	rows := words.Rows(plan.Removal.Rows)
	last := plan.LastChange()
	switch {
	case last == nil && plan.Removal.Rows == 0:
		return "A plan found nothing to remove."
	case last == nil:
		return fmt.Sprintf("The removal of %s is planned, and not yet applied.", rows)
	case last.Action == dedupe.ActionUndo && plan.OnFiles():
		return fmt.Sprintf("The repair was undone at %s, which removed the cleaned file.", s.clock(last.At))
	case last.Action == dedupe.ActionUndo:
		return fmt.Sprintf("The repair was undone at %s, which put %s back.", s.clock(last.At), rows)
	case plan.OnFiles():
		return fmt.Sprintf("A cleaned file with %s fewer was written at %s. The source is unchanged.", rows, s.clock(last.At))
	}
	text := fmt.Sprintf("At %s one transaction removed %s, and proved that nothing else was lost.", s.clock(last.At), rows)
	if isPurged(plan) {
		return text + " It can no longer be undone."
	}
	return text + " It can still be undone."
}
