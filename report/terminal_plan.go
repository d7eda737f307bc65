package report

import (
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (s screen) plan(plan *dedupe.Plan, planFile string) {
	s.Gap()
	s.Say("PLAN", removalSummary(plan))
	s.Say("Rule", ruleSummary(plan))
	s.Say("Range", words.Capital(plan.Range.String())+".")
	s.SayEach("Sum", measureSentences(plan.Audit))
	s.Say("Safety", destination(plan))
	s.SayEach("Note", plan.Audit.Notes)
	for _, finding := range upgradeFromText(plan.Audit).Findings {
		repeatsByDesign := finding.Code == "conflicts" && plan.Audit.LooksLike != audit.Resemblance{}
		if strings.HasPrefix(finding.Code, "history_") || finding.Code == "hot_key" || repeatsByDesign {
			s.Say("WARNING", finding.Message)
			s.nextStep("", finding)
		}
	}
	s.SayEach("WARNING", plan.Warnings)
	if cost := costSummary(plan); cost != "" {
		s.Say("Cost", cost)
	}
	s.Grid(removalGrid(plan, screenDays))
	s.downstream(plan.Audit)
	s.Gap()
	for _, r := range plan.Receipts {
		s.Say("Receipt", fmt.Sprintf("%s at %s UTC by %s%s.", doneWords[r.Action], words.Minute(r.At.UTC()), r.By, receiptCounts(r)))
	}
	if len(plan.Receipts) == 0 && planFile != "" && (plan.Removal.Rows > 0 || plan.OnFiles()) {
		s.Say("Next", "Nothing has been changed yet. To read the SQL, and then to run it:")
		s.Command("", []string{"unreplay", "report", words.PathArgument(planFile)})
		s.Command("", planfile.Args(dedupe.ActionApply, planFile))
	}
}
