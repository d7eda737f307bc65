package postgres

import (
	"context"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

// reasons words each kind of row that the "obstacles" template gives: WHAT is in the way, and WHERE is the table that has it.
var reasons = map[string]string{
	"replica": "the server is a read replica; connect to the primary",
	"kind_v":  "WHERE is a view, which has no rows of its own; repair the table behind it",
	"kind_m":  "WHERE is a materialized view; repair the table behind it, and refresh the view",
	"kind_f":  "WHERE is a foreign table, whose rows cannot be told apart or changed in this transaction; repair it on its own server",
	"child": "WHAT inherits from it, and may have columns that would be neither compared nor restored; " +
		"repair each child by its own name, or detach them with NO INHERIT",
	"hidden_reference": "WHAT has a foreign key to WHERE, and this role cannot see all its rows to check " +
		"that none refers to a copy; connect as a role with SELECT on it, and BYPASSRLS if it has row-level security",
	"idle_reference": "the foreign key from WHAT to WHERE is not being enforced, so a row could come to refer " +
		"to a copy as it is removed; enable its triggers, and leave session_replication_role at origin",
	"active_reference": "each deleted row would set off a rule or a statement trigger on WHAT, through its foreign key to WHERE, " +
		"and no undo reverses that; drop the rule or disable the trigger for the repair",
	"trigger": "the trigger WHAT on WHERE would make changes that no proof sees and no undo reverses; " +
		"if it can be spared for the repair, run: ALTER TABLE WHERE DISABLE TRIGGER WHAT",
	"old_server": "before PostgreSQL 14, a DELETE on a partitioned table takes memory for every partition; " +
		"repair each partition by its own name",
	"column": "the repair needs the name of its column WHAT for itself; rename that column",
	"rule":   "the rule WHAT on WHERE could turn the repair's statements into others; drop the rule for the repair",
	"policy": "row-level security would hide some of its rows; connect as a role with BYPASSRLS",
	"publication": "WHERE is in the publication WHAT and has no replica identity, so PostgreSQL rejects any DELETE; " +
		"if its subscribers can take that, run: ALTER TABLE WHERE REPLICA IDENTITY FULL",
}

// CheckRepair implements engine.Repairable. The repair's transaction checks the same again, under its lock.
func (t *table) CheckRepair(ctx context.Context) error {
	rows, err := engine.Select[struct{ Kind, What, Where string }](ctx, t, t.catalog("obstacles", t.name))
	if err != nil || len(rows) == 0 {
		return err
	}
	first := rows[0]
	reason := strings.NewReplacer("WHAT", first.What, "WHERE", first.Where).Replace(reasons[first.Kind])
	return fault.Refusedf("cannot repair %s: %s", t.table.Label, reason)
}

// cautions words each kind of row that the template of that name gives.
var cautions = map[string]string{
	"published": "The table is in the publication WHAT. Removing a copy sends a DELETE that may equally describe the row that stays, " +
		"so a subscriber that keeps one row a key could lose the event.",
	"all_tables": "The publication WHAT will take in unreplay_log and the quarantine too. " +
		"A subscriber that lacks them stops until they are created there.",
	"not_valid": "The constraint WHAT is NOT VALID. If a removed row breaks it, undo will be refused until it is dropped.",
	"privilege": "This role lacks what the repair needs: WHAT. Apply the plan as one that has it.",
}

func (t *table) Warnings(ctx context.Context) []string {
	rows, err := engine.Select[struct{ Kind, What string }](ctx, t, t.catalog("cautions", t.name))
	if err != nil {
		return []string{"The table's publications and privileges could not be read: " + err.Error() + "."}
	}
	var warnings []string
	for _, row := range rows {
		warnings = append(warnings, strings.ReplaceAll(cautions[row.Kind], "WHAT", row.What))
	}
	return warnings
}
