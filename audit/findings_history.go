package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// historyFindings reports the stalls that delayed or may have lost rows, and the history that could not be had.
func (t Table) historyFindings(in Input, zone *time.Location) []Finding {
	var found []Finding
	tell := teller{zone}
	retention := cmp.Or(in.Retention, convention.UsualRetention)
	kept := "the retention of " + words.Period(retention)
	if in.Retention == 0 {
		kept += ", which is assumed (give --retention)"
	}
	outlasts := func(e Episode) bool { return e.Kind == CauseStall && convention.Outlasts(e.span().length(), retention) }
	stalls := slices.Clone(t.Stalls)
	for _, incident := range t.Incidents {
		stalls = append(stalls, incident.Cause.Episodes...)
	}
	lossy := longestFirst(slices.DeleteFunc(stalls, func(e Episode) bool { return !outlasts(e) }))
	if len(lossy) > 0 {
		worst := lossy[0]
		lostUntil := later(worst.From, worst.To.Add(-retention))
		message := fmt.Sprintf("The pipeline stalled %s, which outlasted %s. Messages published from %s to about %s may be lost.",
			tell.during(worst.span()), kept, tell.clock(worst.From), tell.clock(lostUntil))
		const advice = "Compare those hours with what the publisher sent, and publish again only what is missing."
		found = append(found, stallFinding("possible_loss", lossy, message, advice))
	}
	if late := longestFirst(slices.DeleteFunc(slices.Clone(t.Stalls), outlasts)); len(late) > 0 {
		found = append(found, lateFinding(late, tell, retention, kept))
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
		message := fmt.Sprintf("The pipeline stalled %s, and was still stalled at the last reading, %s later. Rows may be waiting.",
			tell.at(worst.From), words.Duration(worst.span().length()))
		return stallFinding("late_data", stalls, message,
			fmt.Sprintf("Get the pipeline running before %s, when its oldest message passes %s.", tell.clock(worst.From.Add(retention)), kept))
	}
	waited := "Its rows"
	if peak := worst.PeakBacklog.Value; peak != nil {
		waited = "About " + whole(*peak) + " messages"
	}
	message := fmt.Sprintf("The pipeline stalled %s, and no copies line up with that. %s arrived late.", tell.during(worst.span()), waited)
	return stallFinding("late_data", stalls, message,
		"Run again whatever read those hours before the backlog drained, as it saw too few rows.")
}

// stallFinding takes a message about the longest of the stalls, and counts the others.
func stallFinding(code string, stalls []Episode, message, advice string) Finding {
	if len(stalls) > 1 {
		message += fmt.Sprintf(" The history shows %s like it.", words.Count(len(stalls)-1, "shorter stall", "shorter stalls"))
	}
	f := newWarning(code, message, advice)
	f.Count = int64(len(stalls))
	return f
}
