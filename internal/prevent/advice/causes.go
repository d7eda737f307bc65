package advice

import (
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
)

// remedy is the step for a cause. onGoogle is added to its text where the pipeline may be Pub/Sub and Dataflow.
type remedy struct{ lead, text, onGoogle string }

const exactlyOnce = "On Dataflow, exactly-once mode with the Storage Write API stops retries from writing twice, " +
	"though not a replay or a republish."

var remedies = map[audit.CauseKind]remedy{
	audit.CauseStall: {"Find why the pipeline stalled.", "Read the loader's state and logs from when the stall began.",
		"On Dataflow, a higher minimum of workers does not help a job that is stopped or stuck."},
	audit.CauseSeek: {"Find who asked for the seek.",
		"A sink that only appends cannot know a replayed message from a new one, " +
			"so send the next replay to a separate table and merge it by key.",
		"Pub/Sub's Data Access log, if it is on, says who asked."},
	audit.CauseOverlap: {"Run one loader at a time.", "Let the old one finish before the new one starts.",
		"On Dataflow, update the job in place, or wait until the old one has drained."},
	audit.CauseRestart: {"Make restarts safe.",
		"A loader that stops between writing rows and recording its position writes them again, so let it finish its batch first.",
		"On Dataflow, update or drain a job, and do not cancel it."},
	audit.CauseCommit: {lead: "Find why the writer sent those rows again.",
		text: "Read its logs from the time of the commit, for a job that was run again or restored from an older checkpoint."},
	audit.CauseRegisteredTwice: {lead: "Find what registered the files again.",
		text: "Look for a commit that was sent again after its reply was lost, or for add_files run twice with its check for duplicates off."},
	audit.CauseChronic: {lead: "Stop the trickle.",
		text: "It returns after a repair unless the sink merges by key, or the retries stop writing twice."},
	audit.CauseUnknown: {"Find the cause while there is evidence.",
		"Ask about deployments, backfills and republishing, which a history may not show.", "Cloud Monitoring keeps only 6 weeks."},
}

// Causes gives a step for each cause of the table's incidents, that of the largest first.
func Causes(t audit.Table) []Step {
	var steps []Step
	for _, kind := range causesOf(t) {
		remedy, known := remedies[kind]
		if !known {
			continue
		}
		if kind == audit.CauseUnknown {
			byPattern, coverAll := patternSteps(t)
			steps = append(steps, byPattern...)
			if coverAll {
				continue
			}
		}
		step := Step{Lead: remedy.lead, Text: remedy.text}
		isMain := slices.ContainsFunc(t.Incidents, func(i audit.Incident) bool { return i.Cause.Kind == kind })
		switch {
		case kind == audit.CauseStall && isMain:
			step.Lead = "Find the second write, and why the pipeline stalled."
			step.Text = "Look for a seek, a backfill or republish, a second job, or retried writes. " + step.Text
		case kind == audit.CauseUnknown:
			step.Text += " Audit again with all the history there is (" + convention.HistoryFlags(mayBeOnGoogle(t)) +
				"), and keep it with --save-history."
		}
		if mayBeOnGoogle(t) && remedy.onGoogle != "" {
			step.Text += " " + remedy.onGoogle
		}
		// The Storage Write API writes only to BigQuery.
		if storeOf(t) == convention.BigQuery && (kind == audit.CauseRestart || kind == audit.CauseChronic) {
			step.Text += " " + exactlyOnce
		}
		steps = append(steps, step)
	}
	return steps
}

func causesOf(t audit.Table) (kinds []audit.CauseKind) {
	for _, incident := range largestFirst(t.Incidents) {
		for _, kind := range append([]audit.CauseKind{incident.Cause.Kind}, incident.Cause.Contributing...) {
			if !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}
