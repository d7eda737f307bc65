// Package outcome holds the views of what an apply, a validate, an undo or a purge did.
package outcome

import (
	"fmt"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/layout"
	"github.com/unreplay/unreplay/internal/planfile"
	"github.com/unreplay/unreplay/internal/words"
)

// Screen is the view for a terminal. The commands that it suggests name the plan as planFile.
func Screen(o dedupe.Outcome, planFile string) string {
	var s layout.Screen
	label := map[dedupe.State]string{
		dedupe.StateApplied: "APPLIED", dedupe.StateUndone: "UNDONE", dedupe.StateNewCopies: "ERROR", dedupe.StateNotApplied: "PENDING",
		dedupe.StateUnsound: "ERROR",
	}[o.State]
	if o.Action == dedupe.ActionPurge && o.Changed {
		label = "PURGED"
	}
	s.Say(label, o.Message)
	for _, proof := range o.Proofs {
		s.Say(map[bool]string{true: "  true", false: "  FALSE"}[proof.Passed], words.Capital(proof.Claim)+".")
	}
	for _, note := range o.Notes {
		s.Say("Note", note)
	}
	s.Bill(o.BytesBilled)
	if o.Action == dedupe.ActionApply && o.Changed {
		s.Gap()
		s.Command("Check", planfile.Command(dedupe.ActionValidate, planFile))
		s.Command("Report", words.Command("unreplay", "report", words.PathArgument(planFile), "--output", "incident.md"))
		s.Command("Undo", planfile.Command(dedupe.ActionUndo, planFile))
		if o.Quarantine != "" {
			s.Command("Purge", planfile.Command(dedupe.ActionPurge, planFile))
		}
	}
	return s.String()
}

// Page is the view in markdown.
func Page(o dedupe.Outcome) string {
	var p layout.Page
	p.Paragraph(fmt.Sprintf("Plan %s: %s.", o.PlanID, o.State), o.Message)
	p.Grid(ProofGrid(o.Proofs))
	p.List(o.Notes)
	p.Bill(o.BytesBilled)
	return p.String()
}

// ProofGrid lists the claims, and whether each holds.
func ProofGrid(proofs []dedupe.Proof) layout.Grid {
	g := layout.Grid{Header: []string{"Proof", "Holds"}, Numeric: []bool{false, false}}
	for _, proof := range proofs {
		g.Rows = append(g.Rows, []string{words.Capital(proof.Claim), map[bool]string{true: "yes", false: "NO"}[proof.Passed]})
	}
	return g
}
