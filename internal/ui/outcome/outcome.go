// Package outcome holds the views of what an apply, a validate, an undo or a purge did.
package outcome

import (
	"fmt"
	"io"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
	"github.com/unreplay/unreplay/report"
)

// Write writes an outcome as JSON, as markdown or for a terminal. The commands that it suggests name planFile and any endpoint.
func Write(w io.Writer, done dedupe.Outcome, format report.Format, planFile, endpoint string, style layout.Style) error {
	onScreen := func(s *layout.Screen) { screen(s, done, planFile, endpoint) }
	return layout.Write(w, string(format), style, done, onScreen, func(p *layout.Page) { page(p, done) })
}

func screen(s *layout.Screen, o dedupe.Outcome, planFile, endpoint string) {
	label := map[dedupe.State]string{
		dedupe.StateApplied: "APPLIED", dedupe.StateUndone: "UNDONE", dedupe.StateNewCopies: "ERROR", dedupe.StateNotApplied: "PENDING",
		dedupe.StateUnsound: "ERROR", dedupe.StateHalfDone: "ERROR",
	}[o.State]
	if o.Action == dedupe.ActionPurge && o.Changed {
		label = "PURGED"
	}
	s.Say(label, o.Message)
	for _, proof := range o.Proofs {
		s.Say(map[bool]string{true: "  true", false: "  FALSE"}[proof.Passed], words.Capital(proof.Claim)+".")
	}
	s.SayEach("Note", o.Notes)
	s.Bill(o.BytesBilled)
	if o.Action == dedupe.ActionApply && o.Changed {
		s.Gap()
		s.Command("Check", planfile.Args(dedupe.ActionValidate, planFile, endpoint))
		s.Command("Report", []string{"unreplay", "report", words.PathArgument(planFile), "--output", "incident.md"})
		s.Command("Undo", planfile.Args(dedupe.ActionUndo, planFile, endpoint))
		if o.Quarantine != "" || o.QuarantineDir != "" {
			s.Command("Purge", planfile.Args(dedupe.ActionPurge, planFile, endpoint))
		}
	}
}

func page(p *layout.Page, o dedupe.Outcome) {
	p.Paragraph(fmt.Sprintf("Plan %s: %s.", o.PlanID, o.State), o.Message)
	p.Proofs(o.Proofs)
	p.List(o.Notes)
	p.Bill(o.BytesBilled)
}
