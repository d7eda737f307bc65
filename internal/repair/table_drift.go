package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// This file says how a table has changed since its plan was made.

// isReplaced reports whether the plan was made for an earlier table of this name.
func isReplaced(plan *dedupe.Plan, db engine.Database) bool { return plan.TableID != db.Table().ID }

func replaced(db engine.Database) string {
	return db.Table().Label + " is not the table that the plan was made for: it has been replaced, or this is another database"
}

func isRolledBack(db engine.Database, planID string) bool {
	table, ok := db.(engine.Rewindable)
	return ok && table.IsRolledBack(planID)
}

// rolledBack says that the table has been taken back to before the plan's last apply or undo, or returns "".
func (t tableView) rolledBack() string {
	if !isRolledBack(t.db, t.ID) {
		return ""
	}
	last := t.log.lastChange()
	return fmt.Sprintf("%s has been rolled back to before the plan's %s %s", t.db.Table().Label, last.Action, when(last.Receipt))
}

// columnChange says how a table's columns differ from the planned ones, or returns "".
func columnChange(planned []dedupe.Column, table sqlgen.Table) string {
	now := columnsOf(table)
	var changes []string
	for _, column := range planned {
		if !slices.Contains(now, column) {
			changes = append(changes, fmt.Sprintf("%s %s is gone", column.Name, column.Type))
		}
	}
	for _, column := range now {
		if !slices.Contains(planned, column) {
			changes = append(changes, fmt.Sprintf("%s %s is new", column.Name, column.Type))
		}
	}
	if len(changes) == 0 && !slices.Equal(planned, now) {
		return "they are in another order"
	}
	return strings.Join(changes[:min(len(changes), 4)], ", ")
}

func columnsOf(table sqlgen.Table) []dedupe.Column {
	columns := make([]dedupe.Column, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = dedupe.Column{Name: column.Name, Type: column.Type}
	}
	return columns
}
