package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words what the terminal and the markdown both say of a plan.

// removalSummary says what a plan removes, and what it leaves.
func removalSummary(plan *dedupe.Plan) string {
	removal, rows := plan.Removal, plan.Audit.Totals.Rows
	if removal.Rows == 0 {
		return fmt.Sprintf("There is nothing to remove from the %s of %s%s.", words.Rows(rows), plan.Audit.Name, onPlannedDays(plan))
	}
	what := words.Copies(removal.Copies)
	if others := removal.Rows - removal.Copies; others > 0 {
		what += " and " + words.Count(others, "conflicting row that is not a copy", "conflicting rows that are not copies")
	}
	return fmt.Sprintf("Remove %s from %s, leaving %s of %s%s.",
		what, plan.Audit.Name, words.Number(rows-removal.Rows), words.Rows(rows), onPlannedDays(plan))
}

// onPlannedDays follows a count of rows that is not the whole table's.
func onPlannedDays(plan *dedupe.Plan) string {
	if plan.Range.IsWhole() {
		return ""
	}
	return " on the planned days"
}

func ruleSummary(plan *dedupe.Plan) string {
	key := strings.Join(plan.Rule.Key, " + ")
	text := "Among rows with the same " + key + " and the same payload, "
	switch {
	case plan.Conflicts == dedupe.KeepFirst:
		text = "For each " + key + ", keep one row: the payload that appeared first."
	case plan.Conflicts == dedupe.KeepLast:
		text = "For each " + key + ", keep one row: the payload whose first appearance is the latest."
	case plan.Rule.DiffColumn != "":
		text += fmt.Sprintf("in order of %s, remove each that has the same %s as the one before it.",
			plan.Rule.ArrivalColumn, plan.Rule.DiffColumn)
	case plan.Rule.RevisionColumn != "":
		text += "keep the earliest. Every revision stays."
	default:
		text += "keep the earliest."
	}
	keepsOne := plan.Conflicts == dedupe.KeepFirst || plan.Conflicts == dedupe.KeepLast
	if conflicts := plan.Audit.Totals.ConflictingKeys; conflicts > 0 && !keepsOne {
		text += " The " + words.Count(conflicts, "conflicting key keeps", "conflicting keys keep") + " every payload."
	}
	if len(plan.Rule.DeliveryColumns) > 0 {
		text += " The payload leaves out " + words.List(plan.Rule.DeliveryColumns, 5) + "."
	}
	if keyless := plan.Audit.Totals.KeylessRows; keyless > 0 {
		text += fmt.Sprintf(" The %s.", words.Count(keyless, "keyless row stays", "keyless rows stay"))
	}
	return text
}

func destination(plan *dedupe.Plan) string {
	if plan.InPlace != nil {
		return rewriteSummary(plan.InPlace)
	}
	if plan.OnFiles() && !plan.Range.IsWhole() {
		return fmt.Sprintf("The other rows on those days, and all rows on other days, go to %s. The source is not changed.", plan.CleanedFile)
	}
	if plan.OnFiles() {
		return fmt.Sprintf("The other rows go to %s. The source is not changed.", plan.CleanedFile)
	}
	if convention.StoreOf(plan.Source, plan.Table) == convention.Iceberg {
		return fmt.Sprintf("The files with copies are written again, in one snapshot. "+
			"The same commit keeps the removed rows under the table's tag %s, and undo appends them again.", plan.Quarantine)
	}
	if !convention.StoreOf(plan.Source, plan.Table).HasTransactions() {
		return fmt.Sprintf("Rows are copied to the quarantine table %s before they are removed, and undo puts them back.", plan.Quarantine)
	}
	return fmt.Sprintf("Removed rows go to the quarantine table %s in the same transaction, and undo puts them back.", plan.Quarantine)
}

// costSummary is empty on an engine that does not bill.
func costSummary(plan *dedupe.Plan) string {
	if plan.Audit.BytesBilled == nil {
		return ""
	}
	return "Planning was billed " + words.Bill(*plan.Audit.BytesBilled) +
		". Applying is estimated at " + words.Bill(plan.Cost.BytesBilled) + "."
}

// removalGrid lists the days that lose the most rows, in order.
func removalGrid(plan *dedupe.Plan, limit int) layout.Grid {
	g := layout.NumberGrid("Day", "Before", "Removed", "After")
	days := slices.Clone(plan.Removal.Days)
	slices.SortStableFunc(days, func(a, b dedupe.DayRemoval) int { return cmp.Compare(b.Rows, a.Rows) })
	rest := days[min(limit, len(days)):]
	days = days[:len(days)-len(rest)]
	slices.SortFunc(days, func(a, b dedupe.DayRemoval) int { return cmp.Compare(a.Date, b.Date) })
	stored := map[audit.Date]int64{}
	for _, day := range plan.Audit.Days {
		stored[day.Date] = day.Rows
	}
	for _, day := range days {
		addRemoval(&g, dayName(day.Date), stored[day.Date], day.Rows)
	}
	if len(rest) > 0 {
		var before, removed int64
		for _, day := range rest {
			before += stored[day.Date]
			removed += day.Rows
		}
		addRemoval(&g, words.Count(len(rest), "other day", "other days"), before, removed)
	}
	if plan.Removal.UndatedRows > 0 && plan.Rule.TimeColumn != "" {
		addRemoval(&g, "undated", plan.Audit.Totals.UndatedRows, plan.Removal.UndatedRows)
	}
	return g
}

func addRemoval(g *layout.Grid, name string, before, removed int64) {
	g.Add(name, words.Number(before), words.Number(removed), words.Number(before-removed))
}

var doneWords = map[dedupe.Action]string{
	dedupe.ActionApply: "Applied", dedupe.ActionUndo: "Undone", dedupe.ActionPurge: "Quarantine purged",
}

// receiptCounts is a clause on the rows before and after. It is empty for a purge, which counts nothing.
func receiptCounts(r dedupe.Receipt) string {
	if r.Action == dedupe.ActionPurge {
		return ""
	}
	return fmt.Sprintf(": %s before, %s after", words.Rows(r.RowsBefore), words.Number(r.RowsAfter))
}
