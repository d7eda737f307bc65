package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/words"
)

// historyFindings reports the stalls that delayed or may have lost rows, and the history that could not be had.
func (t Table) historyFindings(in Input, zone *time.Location) []Finding {
	var found []Finding
	tell, retention := teller{zone}, cmp.Or(in.Retention, convention.UsualRetention)
	kept := "the retention of " + words.Period(retention)
	if in.Retention == 0 {
		kept += ", which is assumed (give --retention)"
	}
	outlasts := func(e Episode) bool { return e.Kind == CauseStall && convention.Outlasts(e.span().length(), retention) }
	stalls := slices.Clone(t.Stalls)
	for _, incident := range t.Incidents {
		stalls = append(stalls, incident.Cause.Episodes...)
	}
	if lossy := longestFirst(slices.DeleteFunc(stalls, func(e Episode) bool { return !outlasts(e) })); len(lossy) > 0 {
		worst := lossy[0]
		found = append(found, newWarning("possible_loss",
			fmt.Sprintf("The pipeline stalled %s, which outlasted %s. Messages published from %s to about %s may be lost.",
				tell.during(worst.span()), kept, tell.clock(worst.From), tell.clock(later(worst.From, worst.To.Add(-retention))))+others(lossy),
			"Compare those hours with what the publisher sent, and publish again only what is missing."))
		found[len(found)-1].Count = int64(len(lossy))
	}
	if late := longestFirst(slices.DeleteFunc(slices.Clone(t.Stalls), outlasts)); len(late) > 0 {
		found = append(found, lateFinding(late, tell, retention, kept))
		found[len(found)-1].Count = int64(len(late))
	}
	for _, problem := range in.HistoryProblems {
		code := "history_incomplete"
		if problem.Failed {
			code = "history_failed"
		}
		found = append(found, newWarning(code, problem.Message, problem.Advice))
	}
	return found
}

func lateFinding(stalls []Episode, tell teller, retention time.Duration, kept string) Finding {
	worst := stalls[0]
	if worst.Open {
		return newWarning("late_data", fmt.Sprintf("The pipeline stalled %s, and was still stalled at the last reading, %s later. Rows may be waiting.%s",
			tell.at(worst.From), words.Duration(worst.span().length()), others(stalls)),
			fmt.Sprintf("Get the pipeline running before %s, when its oldest message passes %s.", tell.clock(worst.From.Add(retention)), kept))
	}
	waited := "Its rows"
	if peak := worst.PeakBacklog.Value; peak != nil {
		waited = "About " + whole(*peak) + " messages"
	}
	return newWarning("late_data", fmt.Sprintf("The pipeline stalled %s, and no copies line up with that. %s arrived late.%s",
		tell.during(worst.span()), waited, others(stalls)),
		"Run again whatever read those hours before the backlog drained, as it saw too few rows.")
}

func others(stalls []Episode) string {
	if len(stalls) < 2 {
		return ""
	}
	return fmt.Sprintf(" The history shows %s like it.", words.Count(int64(len(stalls)-1), "shorter stall", "shorter stalls"))
}
