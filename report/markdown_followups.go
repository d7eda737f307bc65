package report

import (
	"cmp"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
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
	incident := c.isIncident()
	add := func(lead, text, command string) {
		steps = append(steps, layout.Step{Lead: lead, Text: text, Command: command})
	}
	if incident && c.isOngoing() && c.recheck() == nil {
		add("Make sure that the copies have stopped.",
			"They were still arriving when the audit ran. New ones make a plan stale, and come back after a repair.", "")
	}
	steps = slices.Concat(steps, c.findingSteps(), c.downstreamSteps())
	if incident {
		steps = append(steps, c.causeSteps()...)
		add("Check the pipeline's settings.",
			"On Pub/Sub and Dataflow, this lists those that can repeat or lose rows, each with its fix:", pipelineCommand(c.Table))
	}
	if (incident && slices.Contains(c.causes(), audit.CauseStall)) || slices.ContainsFunc(c.openFindings(), isStallFinding) {
		add("Alert on a stall.", "This shows alerts on the backlog and on missing workers. "+
			"With --format it writes them for gcloud, Terraform or Prometheus:", alertsCommand(c.Table))
	}
	if incident && len(c.Args) > 0 {
		add("Audit every day.", "Schedule this, which exits 1 if there are copies. "+
			"Or give its source and flags to unreplay init, which keeps them in unreplay.yaml for unreplay audit to read.", dailyCommand(c.Table))
	}
	for _, plan := range c.applied() {
		if !plan.OnFiles() && !isPurged(plan) {
			add("Drop the quarantine when nobody needs the undo.",
				"Until then "+plan.Quarantine+" holds the removed rows. This checks that the repair still holds, and only then drops it:",
				planfile.Command(dedupe.ActionValidate, c.options.PlanFile)+" && "+planfile.Command(dedupe.ActionPurge, c.options.PlanFile))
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
	if later := s.recheck(); later != nil && len(later.Key) > 0 && later.Totals.Copies == 0 {
		steps = append(steps, layout.Step{Done: true, Lead: "Audit again.",
			Text: "At " + s.clock(later.at) + " an audit of " + later.RequestedRange.String() + " found no copies."})
	}
	return steps
}

func isStallFinding(f audit.Finding) bool {
	return slices.Contains([]string{"late_data", "possible_loss", "silent_day", "silent_hours", "stale"}, f.Code)
}

var findingLeads = map[string]string{
	"copies":                "Remove the copies.",
	"conflicts":             "Decide what the conflicts are.",
	"possible_copies":       "Decide whether the repeated rows are copies.",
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
		}
		steps = append(steps, layout.Step{Lead: lead, Text: "Its SQL and its command are under Repair."})
	}
	planned := len(steps) > 0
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

const exactlyOnce = "On Dataflow, exactly-once mode with the Storage Write API stops retries from writing twice, " +
	"though not a replay or a republish."

var stepForCause = map[audit.CauseKind]layout.Step{
	audit.CauseStall: {Lead: "Find why the pipeline stalled.",
		Text: "Read the job's state and logs from when the stall began. " +
			"A higher minimum of workers does not help a job that is stopped or stuck."},
	audit.CauseSeek: {Lead: "Find who asked for the seek.",
		Text: "Pub/Sub's Data Access log says, if it is on. No write method knows a replayed message from a new one, " +
			"so send the next replay to a separate table and merge it by key."},
	audit.CauseOverlap: {Lead: "Keep one job on the subscription.",
		Text: "Deploy by updating the job in place, or let the old one finish draining before the new one starts."},
	audit.CauseRestart: {Lead: "Make restarts safe.", Text: "Update or drain a job, and do not cancel it. " + exactlyOnce},
	audit.CauseChronic: {Lead: "Stop the trickle.",
		Text: "It returns after a repair unless the sink merges by key, or the retries stop writing twice. " + exactlyOnce},
	audit.CauseUnknown: {Lead: "Find the cause while there is evidence.",
		Text: "Audit again with all the history there is (--subscription and --job, --prometheus or --history), " +
			"and keep it with --save-history, as Cloud Monitoring keeps 6 weeks. " +
			"Ask about deployments, backfills and republishing, which a history may not show."},
}

func (s *story) causeSteps() (steps []layout.Step) {
	for _, kind := range s.causes() {
		step, known := stepForCause[kind]
		if kind == audit.CauseStall && s.isMainCause(kind) {
			step.Lead = "Find the second write, and why the pipeline stalled."
			step.Text = "Look for a seek, a backfill or republish, a second job, or retried writes. " + step.Text
		}
		if known {
			steps = append(steps, step)
		}
	}
	return steps
}
