package report

import (
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// plan ends with the command that applies it. If the first lines have scrolled away by then, it says again what goes.
func (s screen) plan(plan *dedupe.Plan, planFile string) {
	s.keepInView(func(s screen, withNext bool) {
		s.planDetails(plan)
		if withNext {
			s.planStep(plan, planFile)
		}
	}, func() {
		s.Say("PLAN", removalSummary(plan))
		s.knownCause(plan.Audit)
		count := len(warningsOf(plan)) + len(plan.Warnings)
		if doubts := doubtsOf(plan); len(doubts) > 0 {
			s.Say("WARNING", doubts[0].Message)
			s.nextStep("", doubts[0])
			if count > 1 {
				s.Say("Also", "See above for "+words.Count(count-1, "more warning", "more warnings")+".")
			}
		} else if count > 0 {
			s.Say("WARNING", "See above for "+words.Count(count, "warning", "warnings")+".")
		}
		s.planStep(plan, planFile)
	})
}

func (s screen) planDetails(plan *dedupe.Plan) {
	s.Say("PLAN", removalSummary(plan))
	s.knownCause(plan.Audit)
	s.Say("Rule", ruleSummary(plan))
	s.Say("Range", words.Capital(plan.Range.String())+".")
	s.SayEach("Sum", measureSentences(plan.Audit))
	s.Say("Safety", destination(plan))
	s.SayEach("Note", plan.Audit.Notes)
	for _, finding := range warningsOf(plan) {
		s.Say("WARNING", finding.Message)
		s.nextStep("", finding)
	}
	s.SayEach("WARNING", plan.Warnings)
	if cost := costSummary(plan); cost != "" {
		s.Say("Cost", cost)
	}
	s.Grid(removalGrid(plan, screenDays))
	s.Grid(rewriteGrid(plan, screenFiles))
	s.downstream(plan.Audit)
	s.Gap()
}

// knownCause leaves it to the audit to say how a cause can be found.
func (s screen) knownCause(t audit.Table) {
	if incidents := largest(t.Incidents, 1); len(incidents) > 0 && incidents[0].Cause.Kind != audit.CauseUnknown {
		s.why(t)
	} else {
		s.pattern("Why", t)
	}
}

// doubtsOf is the audit's findings by which the plan may remove real rows.
func doubtsOf(plan *dedupe.Plan) []audit.Finding {
	upgraded := *plan
	upgraded.Audit = upgradeFromText(plan.Audit)
	return planfile.Doubts(&upgraded)
}

// warningsOf is the doubts, and then the findings of a history that could not be read in full.
func warningsOf(plan *dedupe.Plan) []audit.Finding {
	warnings := doubtsOf(plan)
	for _, finding := range upgradeFromText(plan.Audit).Findings {
		if strings.HasPrefix(finding.Code, "history_") {
			warnings = append(warnings, finding)
		}
	}
	return warnings
}

// planStep says what has been done with the plan, or else what to run.
func (s screen) planStep(plan *dedupe.Plan, planFile string) {
	for _, r := range plan.Receipts {
		s.Say("Receipt", fmt.Sprintf("%s at %s UTC by %s%s.", doneWords[r.Action], words.Minute(r.At.UTC()), r.By, receiptCounts(r)))
	}
	if len(plan.Receipts) == 0 && planFile != "" && (plan.Removal.Rows > 0 || plan.OnFiles()) {
		s.Say("Review", "The report has the SQL:")
		s.Command("", []string{"unreplay", "report", words.PathArgument(planFile)})
		next := "To apply the plan:"
		if len(doubtsOf(plan)) > 0 && plan.Removal.Rows > 0 {
			next = "Settle the warning first, as the plan may remove real rows. Only then apply it:"
		}
		s.Say("Next", "Nothing has been changed yet. "+next)
		s.Command("", planfile.Args(dedupe.ActionApply, planFile, plan.Endpoint))
	}
}
