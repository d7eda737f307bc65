// Package advice says how to keep copies out of a table, in the terms of its store and of what caused them. It does no I/O.
package advice

import (
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
)

// Step is one thing to do. Lead is a short imperative sentence. If there is a Command, Text leads up to it.
type Step struct{ Lead, Text, Command string }

// For lists what stops the table's trouble from coming back, the most urgent first: the cause, then the load, then the watch on both.
// A table with no open copies gets at most the alert on a stall. It reads t.Args, which a saved audit needs restored first.
func For(t audit.Table) []Step {
	var steps []Step
	hasCopies := t.Totals.Copies > 0 && hasFinding(t, "copies")
	if hasCopies {
		steps = slices.Concat(Causes(t), loadSteps(t), pipelineSteps(t))
	}
	stalled := hasCopies && slices.Contains(causesOf(t), audit.CauseStall)
	if stalled || hasFinding(t, "late_data", "possible_loss", "silent_day", "silent_hours", "stale") {
		steps = append(steps, alertStep(t))
	}
	if hasCopies && len(t.Args) > 0 {
		steps = append(steps, Step{"Audit every day.", "Schedule this, which exits 1 if there are copies. " +
			"Or give its source and flags to unreplay init, which keeps them in unreplay.yaml for unreplay audit to read.", dailyCommand(t)})
	}
	return steps
}

func hasFinding(t audit.Table, codes ...string) bool {
	return slices.ContainsFunc(t.Findings, func(f audit.Finding) bool { return !f.Accepted && slices.Contains(codes, f.Code) })
}

func storeOf(t audit.Table) convention.Store { return convention.StoreOf(t.Source, t.Table) }

// mayBeOnGoogle reports whether Pub/Sub and Dataflow are worth a mention.
func mayBeOnGoogle(t audit.Table) bool {
	return storeOf(t) == convention.BigQuery || len(pipelineFlags(t)) > 0
}

// forFiles is how to keep copies out of files.
const forFiles = "Files cannot refuse a row. Name each file after the batch that it holds, so that a second run replaces it, " +
	"or drop the copies when the files are loaded into a table."

func loadSteps(t audit.Table) []Step {
	const lead = "Make the load safe to repeat."
	switch {
	case t.PreventCommand != "":
		choices := "a load that skips the rows that the table already has, a unique index, a view with no copies and a dbt test"
		if storeOf(t) == convention.BigQuery {
			choices = "a MERGE that skips the rows that the table already has, a view with no copies and a dbt test"
		}
		return []Step{{lead, "This says which fit the table, of " + choices + ". It changes nothing:", t.PreventCommand}}
	case storeOf(t) == convention.Iceberg:
		return []Step{{Lead: lead, Text: forIceberg}}
	case storeOf(t) == convention.OtherStore && t.Table == "":
		return []Step{{Lead: lead, Text: forFiles}}
	}
	return nil
}

func pipelineSteps(t audit.Table) []Step {
	if !mayBeOnGoogle(t) {
		return nil
	}
	return []Step{{"Check the pipeline's settings.",
		"On Pub/Sub and Dataflow, this lists those that can repeat or lose rows, each with its fix:", pipelineCommand(t)}}
}

func alertStep(t audit.Table) Step {
	const lead = "Alert on a stall."
	switch {
	case mayBeOnGoogle(t):
		return Step{lead, "This shows alerts on the backlog and on missing workers. " +
			"With --format it writes them for gcloud, Terraform or Prometheus:", alertsCommand(t)}
	case len(flagsOf(t, "--prometheus-query")) > 0:
		return Step{lead, "This shows alerts on the metrics that the audit read. With --format prometheus it writes them as rules:",
			alertsCommand(t)}
	}
	return Step{Lead: lead, Text: "Alert on the age of the oldest waiting message, and on a loader that is not running. " +
		"With no such metrics, schedule an audit with --max-age, which fails when the newest row is too old."}
}
