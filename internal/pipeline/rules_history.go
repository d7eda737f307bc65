package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// checkHistory reports a stall that is going on, and what may already have written rows twice.
func (a *auditor) checkHistory() {
	for _, problem := range a.Evidence.Problems {
		reason := problem.Message
		if !problem.Failed { // A failure's advice speaks of a table's counts.
			reason += " " + problem.Advice
		}
		a.skip(checkHistory, strings.TrimSuffix(reason, "."))
	}
	if len(a.Evidence.Problems) == 0 && !a.past.showsSeeks {
		a.skip(checkHistory, "there are no readings of the backlog's age or of seek requests to show a seek")
	}
	if stall := a.past.lastStall; stall != nil && stall.Open && a.isCurrent(*stall) {
		advice := "Get the reader working, and do not seek or republish: the backlog is delivered by itself."
		if a.Subscription != nil {
			advice += " Its oldest message passes the retention at " + clock(stall.From.Add(a.Subscription.Retention.duration())) + "."
		}
		a.addError("stalled", fmt.Sprintf("The pipeline has been stalled for %s, since %s.",
			words.Duration(lengthOf(stall)), clock(stall.From)), advice)
	}
	if seeks := a.past.Seeks; len(seeks) > 0 {
		last := seeks[len(seeks)-1]
		advice := "Run unreplay audit on the table, as a seek writes copies on the days that it reaches back to."
		if !last.ReachedBack.IsZero() {
			advice = fmt.Sprintf("Run unreplay audit on the table with --from %s, as it brought back messages from then.",
				audit.DateOf(last.ReachedBack.UTC()))
		}
		a.addWarning("seek_seen", fmt.Sprintf("The history shows %s, the last at %s.",
			words.Count(len(seeks), "seek", "seeks"), clock(last.From)), advice)
	}
	if over := slices.DeleteFunc(slices.Clone(a.past.Overlaps), a.isCurrent); len(over) > 0 {
		last := over[len(over)-1]
		a.addWarning("overlap_seen",
			fmt.Sprintf("The history shows %s of two jobs or more, the last for %s from %s.",
				words.Count(len(over), "overlap", "overlaps"), words.Duration(lengthOf(&last)), clock(last.From)),
			"Run unreplay audit on the table for those days. Deploy with --update, or let the old job drain before the new one starts.")
	}
}
