package report

import (
	"cmp"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/prevent/advice"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (c chapter) actions() {
	if steps := c.steps(); len(steps) > 0 {
		c.section("Actions")
		c.Checklist(steps)
	}
}

// steps lists what is done, and then what is left, the most urgent first: mend the data, then the cause, then the watch on both.
func (c chapter) steps() []layout.Step {
	steps := c.doneSteps()
	add := func(lead, text, command string) {
		steps = append(steps, layout.Step{Lead: lead, Text: text, Command: command})
	}
	if c.isIncident() && c.isOngoing() && c.recheck() == nil {
		add("Make sure that the copies have stopped.",
			"They were still arriving when the audit ran. New ones make a plan stale, and come back after a repair.", "")
	}
	steps = slices.Concat(steps, c.findingSteps(), c.downstreamSteps(), c.preventionSteps())
	for _, plan := range c.applied() {
		if !plan.OnFiles() && !isPurged(plan) {
			add("Drop the quarantine when nobody needs the undo.",
				"Until then "+quarantineOf(plan)+" holds the removed rows. This checks that the repair still holds, and only then drops it:",
				planfile.Command(dedupe.ActionValidate, c.options.PlanFile, plan.Endpoint)+" && "+
					planfile.Command(dedupe.ActionPurge, c.options.PlanFile, plan.Endpoint))
		}
	}
	return steps
}

// doneSteps are those that a receipt or a later audit bears out.
func (s *story) doneSteps() (steps []layout.Step) {
	for _, plan := range s.applied() {
		lead, receipt := "Remove "+words.Count(plan.Removal.Rows, "extra row", "extra rows")+".", plan.LastChange()
		if plan.OnFiles() {
			lead = "Write a cleaned file."
		}
		steps = append(steps, layout.Step{Done: true, Lead: lead, Text: "Done at " + s.clock(receipt.At) + ", by " + receipt.By + "."})
	}
	if later := s.recheck(); later != nil && countedCopies(later.Table) && later.Totals.Copies == 0 {
		steps = append(steps, layout.Step{Done: true, Lead: "Audit again.",
			Text: "At " + s.clock(later.at) + " an audit of " + later.RequestedRange.String() + " found no copies."})
	}
	return steps
}

// preventionSteps go by what is still open, and by the incident, whose cause outlives a repair.
func (s *story) preventionSteps() (steps []layout.Step) {
	t := s.Table
	t.Findings = slices.DeleteFunc(s.openFindings(), func(f audit.Finding) bool { return f.Code == "copies" })
	// Rows that may be separate events must not be kept out.
	if s.isIncident() && !s.copiesAreInDoubt() {
		t.Findings = append(t.Findings, audit.Finding{Code: "copies"})
	}
	for _, other := range s.audits() {
		t.PreventCommand = cmp.Or(t.PreventCommand, other.PreventCommand)
	}
	for _, step := range advice.For(t) {
		steps = append(steps, layout.Step{Lead: step.Lead, Text: step.Text, Command: step.Command})
	}
	return steps
}

var findingLeads = map[string]string{
	"copies":                "Remove the copies.",
	"conflicts":             "Decide what the conflicts are.",
	"possible_copies":       "Decide whether the repeated rows are copies.",
	"missing_rows":          "Load the missing rows.",
	"extra_rows":            "Explain the rows that only this table has.",
	"sequence_gaps":         "Learn whether the holes are losses.",
	"unnumbered_rows":       "Give every row its number.",
	"unconsumed_rows":       "Find why the consumer is behind.",
	"expired_gaps":          "Check the oldest holes against another source.",
	"missing_failed":        "Finish the check for missing rows.",
	"stale":                 "Find why no new rows arrive.",
	"silent_hours":          "Find the missing hours.",
	"no_key":                "Name a key.",
	"silent_day":            "Find the missing rows.",
	"volume_high":           "Explain the high days.",
	"volume_low":            "Explain the low days.",
	"keyless_rows":          "Give every row a key.",
	"undated_rows":          "Give every row a time.",
	"rekeyed":               "Have the publisher keep its ids.",
	"hot_key":               "Look at the hot keys.",
	"generated_key":         "Name the event's own id.",
	"unread_files":          "Check the files that were not read.",
	"too_late":              "Allow more lateness.",
	"unmatched_retractions": "Find the rows that were never added.",
	"late_data":             "Catch up on the late rows.",
	"possible_loss":         "Check for lost messages.",
	"history_failed":        "Complete the history.",
	"history_incomplete":    "Complete the history.",
}

func (c chapter) findingSteps() []layout.Step {
	var steps []layout.Step
	pending := c.pendingPlan()
	if copies, payloads := c.rowsLeft(); pending != nil && (len(c.applied()) == 0 || copies+payloads > 0) {
		lead := "Review the plan and apply it."
		if pending.LastChange() != nil {
			lead = "Decide whether to apply the plan again."
		} else if c.copiesAreInDoubt() {
			lead = "Apply the plan only if the identical rows are copies."
		}
		steps = append(steps, layout.Step{Lead: lead, Text: "Its SQL and its command are under Repair."})
	}
	planned := len(steps) > 0 && !c.copiesAreInDoubt()
	for _, f := range c.openFindings() {
		if f.Code == "copies" && planned {
			continue
		}
		lead := cmp.Or(findingLeads[f.Code], "Look into the "+f.Code+" finding.")
		if f.Code == "copies" && c.copiesAreInDoubt() {
			lead = "Decide whether the identical rows are copies."
		}
		steps = append(steps, layout.Step{Lead: lead, Text: f.Advice, Command: f.Command})
	}
	return steps
}
