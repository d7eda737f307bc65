package report

import (
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/words"
)

// What a terminal shows is bounded, so that the answer stays in view however long the table's history.
const (
	screenDays      = 12
	screenIncidents = 3
	screenHeight    = 24
)

// audit answers first: is it bad, how many rows, which days, why, and what to run next.
func (s *screen) audit(t audit.Table) {
	s.gap()
	start := len(s.lines)
	s.say(verdict(t), t.Name+": "+headline(t))
	if t.Status == audit.StatusFailed {
		return
	}
	incidents := largest(t.Incidents, screenIncidents)
	explained := len(incidents) > 0 && len(incidents[0].Cause.Evidence) > 0
	if explained {
		s.say("Why", capital(causeTitle(incidents[0].Cause))+". "+incidents[0].Cause.Evidence[0])
	}
	if len(t.Findings) > 0 {
		s.nextStep("Next", t.Findings[0])
		for _, finding := range t.Findings[1:] {
			s.gap()
			s.say(strings.ToUpper(string(finding.Severity)), finding.Message)
			s.nextStep("", finding)
		}
	}
	s.days(t)
	s.incidents(t, incidents)
	if t.Totals.DuplicatedKeys > 0 {
		s.grid(totalsGrid(t))
	}
	s.grid(sampleGrid(t))
	s.footnotes(t)
	if len(s.lines)-start > screenHeight && len(t.Findings) > 0 && t.Findings[0].Command != "" {
		s.gap()
		s.command("Next", t.Findings[0].Command)
	}
}

func capital(text string) string {
	if text == "" {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func (s *screen) nextStep(label string, f audit.Finding) {
	s.say(label, advice(f))
	if f.Command != "" {
		s.command("", f.Command)
	}
}

func (s *screen) days(t audit.Table) {
	days, leftOut := daysThatMatter(t, screenDays)
	if len(days) == 0 {
		return
	}
	s.grid(dayGrid(t, days))
	legend := barLegend
	if leftOut > 0 {
		legend += fmt.Sprintf("    (%s more in --format json)", words.Number(int64(leftOut)))
	} else if quiet := len(t.Days) - len(days); quiet > 0 {
		legend += fmt.Sprintf("    (%s not shown)", words.Count(int64(quiet), "other day", "other days"))
	}
	s.lines = append(s.lines, legend)
}

// incidents gives the evidence that the first lines left out.
func (s *screen) incidents(t audit.Table, shown []audit.Incident) {
	said := map[string]bool{}
	for i, incident := range shown {
		if i == 0 {
			s.gap()
		}
		s.say("Incident", incidentTitle(incident)+".")
		for j, sentence := range incident.Cause.Evidence {
			if !said[sentence] && i+j > 0 {
				s.say("", sentence)
			}
			said[sentence] = true
		}
	}
	if more := len(t.Incidents) - len(shown); more > 0 {
		s.say("", words.Count(int64(more), "smaller incident is", "smaller incidents are")+" in --format json.")
	}
}

func (s *screen) footnotes(t audit.Table) {
	s.gap()
	s.say("Checked", scopeOf(t))
	if t.Baseline != "" {
		s.say("Baseline", t.Baseline)
	}
	for _, skip := range t.Skipped {
		// With no incident there is nothing to explain, and with one, the first lines have said this.
		if skip.Check != "cause" {
			s.say("Skipped", capital(strings.ReplaceAll(skip.Check, "_", " "))+": "+skip.Reason+".")
		}
	}
	for _, note := range t.Notes {
		s.say("Note", note)
	}
	s.bill(t.BytesBilled)
}

func (s *screen) bill(bytes *int64) {
	if bytes != nil {
		s.say("Billed", words.Bill(*bytes)+".")
	}
}

func (s *screen) plan(plan *dedupe.Plan, planFile string) {
	s.gap()
	s.say("PLAN", removalSummary(plan))
	s.say("Rule", ruleSummary(plan))
	s.say("Range", capital(plan.Range.String())+".")
	s.say("Safety", destination(plan))
	for _, note := range plan.Audit.Notes {
		s.say("Note", note)
	}
	for _, warning := range plan.Warnings {
		s.say("WARNING", warning)
	}
	if cost := costSummary(plan); cost != "" {
		s.say("Cost", cost)
	}
	s.grid(removalGrid(plan, screenDays))
	s.gap()
	for _, receipt := range plan.Receipts {
		s.say("Receipt", receiptSummary(receipt))
	}
	if len(plan.Receipts) == 0 && planFile != "" && (plan.Removal.Rows > 0 || plan.OnFiles()) {
		s.say("Next", "Nothing has been changed yet. To read the SQL, and then to run it:")
		s.command("", words.Command("unreplay", "report", words.PathArgument(planFile)))
		s.command("", dedupeCommand(dedupe.ActionApply, planFile))
	}
}

func (s *screen) outcome(o dedupe.Outcome, planFile string) {
	label := map[dedupe.State]string{
		dedupe.StateApplied: "APPLIED", dedupe.StateUndone: "UNDONE", dedupe.StateNewCopies: "ERROR", dedupe.StateNotApplied: "PENDING",
	}[o.State]
	if o.Action == dedupe.ActionPurge && o.Changed {
		label = "PURGED"
	}
	s.say(label, o.Message)
	for _, proof := range o.Proofs {
		s.say(map[bool]string{true: "  true", false: "  FALSE"}[proof.Passed], capital(proof.Claim)+".")
	}
	for _, note := range o.Notes {
		s.say("Note", note)
	}
	s.bill(o.BytesBilled)
	if o.Action == dedupe.ActionApply && o.Changed {
		s.gap()
		s.command("Check", dedupeCommand(dedupe.ActionValidate, planFile))
		s.command("Report", words.Command("unreplay", "report", words.PathArgument(planFile), "--output", "incident.md"))
		s.command("Undo", dedupeCommand(dedupe.ActionUndo, planFile))
		if o.Quarantine != "" {
			s.command("Purge", dedupeCommand(dedupe.ActionPurge, planFile))
		}
	}
}
