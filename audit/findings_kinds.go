package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file has the findings of tables where a key repeats by design, and of inflation that is not a replay.

// arrivalName matches what might order a change stream.
var arrivalName = regexp.MustCompile(`(?i)time|(^|[_ ])(ts|at|seq|sequence|offset|lsn|batch|epoch)([_ ]|$)`)

// suggestKind says which kind the table looks like, with the command that audits it as one. The audit never switches by itself.
func (t Table) suggestKind() (advice string, args []string) {
	t.RevisionColumn = t.LooksLike.RevisionColumn
	if t.RevisionColumn != "" {
		return fmt.Sprintf("These look like revisions, as %s differs within each key as a version would. "+
			"If it numbers parts, such as an order's lines, add it to --key. If each row replaces the last, audit again saying so:",
			t.RevisionColumn), t.command("audit")
	}
	t.DiffColumn = t.LooksLike.DiffColumn
	candidates := slices.Concat(t.DeliveryColumns, t.differingNames())
	order := "THE_COLUMN_THAT_ORDERS_IT"
	if slices.Contains(candidates, "time") {
		order = "time" // That is what engines such as Pathway write.
	} else if i := slices.IndexFunc(candidates, arrivalName.MatchString); i >= 0 {
		order = candidates[i]
	}
	t.ArrivalColumn = cmp.Or(t.ArrivalColumn, order)
	return fmt.Sprintf("This looks like a change stream, as %s holds only 1 and -1. "+
		"There a row that returns is no copy, so do not repair it yet. Audit again saying so:", t.DiffColumn), t.command("audit")
}

func (t Table) unmatchedFinding() Finding {
	return newWarning("unmatched_retractions",
		words.Count(t.Totals.UnmatchedRetractions, "retraction takes", "retractions take")+" back a row that was never added.",
		"Either the table starts part of the way through the stream, or rows were lost. "+
			"A repair leaves these, and a sum of diffs is too low by them.")
}

func (t Table) hotKeyFinding() Finding {
	return newWarning("hot_key",
		fmt.Sprintf("%s %s rows or more, the largest %s. That is more likely a placeholder, or the wrong key, than a replay.",
			words.Count(t.Totals.HotKeys, "key has", "keys have"), words.Number(convention.HotKeyRows), words.Number(t.Totals.HottestKeyRows)),
		"Look before you repair, as separate events that are identical would be taken for copies:", t.showKeys("5")...)
}

func (t Table) tooLateFinding() Finding {
	late := t.Lateness
	return newWarning("too_late",
		fmt.Sprintf("A pipeline that allows %s of lateness would drop %s (%s).", words.Seconds(late.AllowedSeconds),
			words.Rows(*late.DroppedRows), words.Percent(*late.DroppedRows, late.Rows)),
		fmt.Sprintf("Allow %dm to keep 99%% of them, or %dm to keep all.", max(0, late.P99Seconds+59)/60, (late.WorstSeconds+59)/60))
}
