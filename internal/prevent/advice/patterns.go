package advice

import (
	"cmp"
	"slices"

	"github.com/unreplay/unreplay/audit"
)

var patternRemedies = map[audit.PatternKind]Step{
	audit.PatternSameOffsets: {Lead: "Make the consumer safe to rewind.",
		Text: "The rows suggest that it read the same offsets again. Look for a restart, a rebalance or a reset of its group's offsets. " +
			"Store its offsets in the transaction that writes the rows, or have it skip the rows that the table already has."},
	audit.PatternNewOffsets: {Lead: "Find why the producer sent the events again.",
		Text: "The rows suggest that the topic holds them twice, so skipping offsets that were seen will not help. " +
			"enable.idempotence stops the client's own retries from doing that, but not a backfill, a republish or the application's retries."},
	audit.PatternRepeatedBatch: {Lead: "Find why the load ran twice.",
		Text: "The rows suggest that a batch was loaded again. Look for a retry or a run by hand in its scheduler. " +
			"Record each batch in the transaction that writes its rows, and skip one that is recorded."},
	audit.PatternRetries: {Lead: "Make retries safe.",
		Text: "The rows suggest that writes which had succeeded were sent again, as after a timeout. " +
			"Keep the retries, as rows would be lost without them, and have the write skip the rows that the table already has."},
}

// patternSteps gives a step for each pattern of the incidents whose cause is unknown, that of the largest first.
// It reports whether each of those incidents has one.
func patternSteps(t audit.Table) (steps []Step, coverAll bool) {
	coverAll = true
	for _, incident := range largestFirst(t.Incidents) {
		if incident.Cause.Kind != audit.CauseUnknown {
			continue
		}
		if incident.Pattern == nil {
			coverAll = false
			continue
		}
		for _, part := range append([]audit.Pattern{*incident.Pattern}, incident.Pattern.Parts...) {
			if step, known := patternRemedies[part.Kind]; known && !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
	}
	return steps, coverAll && len(steps) > 0
}

func largestFirst(incidents []audit.Incident) []audit.Incident {
	return slices.SortedStableFunc(slices.Values(incidents), func(a, b audit.Incident) int { return cmp.Compare(b.Copies, a.Copies) })
}
