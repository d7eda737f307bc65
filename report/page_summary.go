package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// summary answers what a reader asks after the opening.
func (c chapter) summary() {
	status := c.status() + "."
	// Of an incident, the opening has said what the headline would.
	if !c.isIncident() || !wasChecked(c.Table) {
		status += " " + c.found()
	}
	owner, steps := c.owner(), c.steps()
	var cause, repair, next string
	if c.Totals.Copies > 0 {
		cause = c.why()
	}
	if len(c.plans) > 0 {
		repair = c.repairSoFar()
	}
	if i := slices.IndexFunc(steps, func(step layout.Step) bool { return !step.Done }); i >= 0 && wasChecked(c.Table) {
		next = steps[i].Lead
		owner = cmp.Or(owner, "Nobody is named. An audit takes one from --owner.")
	}
	c.Facts(
		layout.Fact{Name: "Status", Text: status},
		layout.Fact{Name: "Owner", Text: owner},
		layout.Fact{Name: "Time to detect", Text: c.timeToDetect()},
		layout.Fact{Name: "Cause", Text: cause},
		layout.Fact{Name: "Repair", Text: repair},
		layout.Fact{Name: "Downstream", Text: c.downstreamSummary()},
		layout.Fact{Name: "Also open", Text: c.alsoOpen()},
		layout.Fact{Name: "No longer found", Text: strings.Join(resolvedSentences(c.Table), " ")},
		layout.Fact{Name: "Next", Text: next},
		layout.Fact{Name: "Note", Text: trafficNote(c.Table)},
	)
}

func (s *story) found() string {
	if len(s.applied()) > 0 {
		return "Before the repair: " + headline(s.Table)
	}
	return headline(s.Table)
}

// alsoOpen has the open findings that neither the opening nor the status tells of.
func (s *story) alsoOpen() string {
	var rest []string
	for _, f := range s.openFindings() {
		isTold := f.Message == headline(s.Table)
		if s.isIncident() {
			isTold = f.Code == "copies"
		}
		if !isTold {
			rest = append(rest, f.Message)
		}
	}
	return strings.Join(rest, " ")
}

func (s *story) isOngoing() bool {
	return slices.ContainsFunc(s.Incidents, func(i audit.Incident) bool { return i.Ongoing && i.Cause.Kind != audit.CauseChronic })
}

var plainCauses = map[audit.CauseKind]string{
	audit.CauseStall:   "a stall of the pipeline",
	audit.CauseSeek:    "a seek",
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
		return withPattern("The cause is not known, as the audit had no history of the pipeline for those days.", incidents[0])
	case cause.Kind == audit.CauseUnknown:
		return withPattern("The cause is not known. Nothing in the pipeline's history lines up with the copies.", incidents[0])
	case cause.Kind == audit.CauseCommit || cause.Kind == audit.CauseRegisteredTwice:
		return strings.Join(cause.Evidence[:min(1, len(cause.Evidence))], "")
	default:
		text := fmt.Sprintf("The copies line up with %s (a %s match, not proof).", plainCauses[cause.Kind], cause.Match)
		if cause.Kind == audit.CauseStall {
			text += withPattern(" A stall only delays rows, so what wrote them twice is still to be found.", incidents[0])
		}
		return text
	}
}

func (s *story) repairSoFar() string {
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
	means := "one transaction"
	if plan.InPlace != nil {
		means = "a rewrite of the files"
	} else if !convention.StoreOf(plan.Source, plan.Table).HasTransactions() {
		means = "a repair"
	}
	text := fmt.Sprintf("At %s %s removed %s, and proved that nothing else was lost.", s.clock(last.At), means, rows)
	if isPurged(plan) {
		return text + " It can no longer be undone."
	}
	return text + " It can still be undone."
}
