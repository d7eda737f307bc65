package repair

import (
	"context"
	"fmt"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// newQuarantine returns the entry for an apply, if the quarantine's name is free or holds what an undo of this plan left.
func newQuarantine(ctx context.Context, db engine.Database, plan *dedupe.Plan, log planLog, actor string) (sqlgen.Entry, error) {
	name, err := db.Sibling(ctx, plan.Quarantine)
	if err != nil {
		return sqlgen.Entry{}, fmt.Errorf("--quarantine-table: %w", err)
	}
	found, exists, err := db.Lookup(ctx, name)
	if err != nil {
		return sqlgen.Entry{}, err
	}
	// Where tables cannot be made inside a transaction, a failed apply leaves the quarantine, marked and empty.
	isLogged := log.ownsQuarantine() && log.lastChange().quarantine == name
	isOurs := found.Owner == plan.ID || (isLogged && !isAnothers(found.Owner, plan.ID))
	if protection := db.Table().Protection; exists && isOurs && protection != "" && found.Protection != protection {
		return sqlgen.Entry{}, fault.Refusedf("%s, which an earlier apply left, does not have the table's encryption key and tags; "+
			"drop it with dedupe purge, or choose another for the quarantine with --quarantine-table", name)
	}
	isReusable := isOurs && columnChange(plan.Columns, found) == ""
	if (exists && !isReusable) || sqlgen.IsReserved(name.Table) {
		return sqlgen.Entry{}, fault.Refusedf("the name %s is taken; choose another for the quarantine with --quarantine-table", name)
	}
	return sqlgen.Entry{PlanID: plan.ID, Step: len(log) + 1, Actor: actor, Table: db.Name(), Quarantine: name, QuarantineExists: exists}, nil
}

// isAnothers reports a table that is marked as another plan's quarantine. That plan took the name after this one's had gone.
func isAnothers(owner, planID string) bool { return owner != "" && owner != planID }

// findQuarantine returns false if the plan's quarantine has gone, whether or not another plan's has its name now.
func (t tableView) findQuarantine(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error) {
	quarantine, exists, err := t.db.Lookup(ctx, name)
	if isAnothers(quarantine.Owner, t.ID) {
		return sqlgen.Table{}, false, err
	}
	return quarantine, exists, err
}

// isIntact reports whether a quarantine holds what it should: the removed rows if the plan is applied and not purged, and else none.
func (t tableView) isIntact(ctx context.Context, quarantine sqlgen.Table) (bool, error) {
	if columnChange(t.Columns, quarantine) != "" {
		return false, nil
	}
	held, err := engine.SelectOne[quarantineContents](ctx, t.db, quarantine.Checksum())
	if err != nil {
		return false, err
	}
	return t.isAsExpected(ctx, quarantine, held)
}

type quarantineContents struct {
	Rows     int64
	Checksum string
}

func (t tableView) isAsExpected(ctx context.Context, quarantine sqlgen.Table, held quarantineContents) (bool, error) {
	// With no transaction, a purge can be cut off between its entry in the log and its DROP.
	isLeftByPurge := t.db.Table().Stepwise != nil && held.Rows > 0
	if t.log.state() != dedupe.StateApplied || (!t.log.ownsQuarantine() && !isLeftByPurge) {
		return held.Rows == 0, nil
	}
	checksum, err := t.plannedChecksum(ctx, quarantine)
	return held.Rows == t.Removal.Rows && held.Checksum == checksum, err
}

// plannedChecksum is the checksum that a quarantine has if it holds the plan's rows.
func (t tableView) plannedChecksum(ctx context.Context, quarantine sqlgen.Table) (string, error) {
	if db, ok := t.db.(engine.Restater); ok {
		return db.RestateChecksum(ctx, quarantine, t.Removal.Checksum)
	}
	return t.Removal.Checksum, nil
}

// UndoCautions say what an undo brings back that has no equal in the table, so that no check can tell if it was redacted since.
func UndoCautions(plan *dedupe.Plan) []string {
	if plan.OnFiles() || plan.Removal.Rows == 0 {
		return nil
	}
	var cautions []string
	losers := plan.Removal.Rows - plan.Removal.Copies
	if losers > 0 {
		cautions = append(cautions, fmt.Sprintf(
			"Undo restores %s as before the repair, with any value that was redacted in the table since.",
			words.Count(losers, "conflicting row", "conflicting rows")))
	}
	if len(plan.Rule.DeliveryColumns) > 0 {
		cautions = append(cautions, fmt.Sprintf("Undo restores each row's own %s, even if that was redacted in the table since.",
			words.List(plan.Rule.DeliveryColumns, 5)))
	}
	return cautions
}
