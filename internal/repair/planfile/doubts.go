package planfile

import (
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
)

// Doubts lists the findings of a plan's audit by which the rows to remove may be events of their own.
// It goes by the saved fields alone, so that it holds for a plan of any release.
func Doubts(plan *dedupe.Plan) (doubts []audit.Finding) {
	for _, f := range plan.Audit.Findings {
		isDoubt := false
		switch f.Code {
		case "copies":
			isDoubt = f.NextStep != "" && !strings.Contains(f.NextStep, "unreplay dedupe plan ")
		case "conflicts":
			isDoubt = plan.Audit.LooksLike != audit.Resemblance{} || removesConflicts(plan)
		case "hot_key":
			isDoubt = true
		}
		if isDoubt {
			doubts = append(doubts, Restate(plan, f))
		}
	}
	return doubts
}

// Restate makes a finding speak of this plan, where it spoke of the default one.
func Restate(plan *dedupe.Plan, f audit.Finding) audit.Finding {
	if removesConflicts(plan) {
		f.Message = strings.Replace(f.Message, convention.KeepsPayloads, "This plan keeps one payload of each, and removes the others.", 1)
	}
	return f
}

func removesConflicts(plan *dedupe.Plan) bool {
	return plan.Conflicts == dedupe.KeepFirst || plan.Conflicts == dedupe.KeepLast
}
