package report

import (
	"fmt"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/repair/planfile"
)

func (c chapter) repair() {
	if len(c.plans) > 0 {
		c.section("Repair")
	}
	for _, plan := range c.plans {
		c.plan(plan)
	}
}

func (c chapter) plan(plan *dedupe.Plan) {
	last := plan.LastChange()
	c.Paragraph("Plan "+plan.ID+".", removalSummary(plan)+" "+ruleSummary(plan))
	if plan.Removal.Rows == 0 && !plan.OnFiles() {
		c.List(plan.Warnings)
		return
	}
	c.Paragraph("", destination(plan)+" "+costSummary(plan))
	for _, doubt := range doubtsOf(plan) {
		c.Paragraph("It may remove real rows.", doubt.Message+" "+doubt.Advice)
		if doubt.Command != "" {
			c.Command(doubt.Command)
		}
	}
	c.List(plan.Warnings)
	days := removalGrid(plan, pageDays)
	addRemoval(&days, "All that was audited", plan.Audit.Totals.Rows, plan.Removal.Rows)
	if !isApplied(plan) {
		days.Header = []string{"Day", "Rows", "To remove", "Would be left"}
	}
	c.Grid(days)
	c.Grid(rewriteGrid(plan, pageDays))

	if last == nil {
		c.Paragraph("Not applied.", "The plan has no record of being applied. Applying it changes nothing unless every proof holds.")
	}
	for i := range plan.Receipts {
		r := &plan.Receipts[i]
		c.Paragraph(doneWords[r.Action]+".", fmt.Sprintf("At %s, by %s%s.", c.clock(r.At), r.By, receiptCounts(*r)))
		if r == last {
			c.Proofs(r.Proofs)
		}
	}
	c.undoOrApply(plan)
	c.Folded("The SQL", "sql", plan.SQL)
}

// undoOrApply says how to undo a plan, or how to apply one that is not in effect.
func (c chapter) undoOrApply(plan *dedupe.Plan) {
	showCommand := func(action dedupe.Action) { c.Command(planfile.Command(action, c.options.PlanFile, plan.Endpoint)) }
	switch {
	case !isApplied(plan):
		// Two commands in one block would both run when it is pasted.
		c.Paragraph("To apply it:", "")
		showCommand(dedupe.ActionApply)
		c.Paragraph("", "After that, unreplay dedupe undo reverses it.")
	case isPurged(plan):
		c.Paragraph("There is no undo,", "as the removed rows went with the quarantine. To check that the repair still holds:")
		showCommand(dedupe.ActionValidate)
	case plan.OnFiles():
		c.Paragraph("To undo it,", "which removes the cleaned file:")
		showCommand(dedupe.ActionUndo)
	case plan.InPlace != nil:
		c.Paragraph("To undo it,", "which puts the original files back and leaves new ones alone:")
		showCommand(dedupe.ActionUndo)
	default:
		c.Paragraph("To undo it,", "which puts the rows back and keeps whatever was written since:")
		showCommand(dedupe.ActionUndo)
	}
}
