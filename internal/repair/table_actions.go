package repair

import (
	"context"
	"errors"
	"fmt"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Each action returns its message, and whether it had something to change.

// entry is the next log entry for the quarantine that the plan already has.
func (t tableRun) entry() sqlgen.Entry {
	return sqlgen.Entry{
		PlanID: t.ID, Step: len(t.log) + 1, Actor: t.actor, Table: t.db.Name(), Quarantine: t.log.lastChange().quarantine,
		Resuming: t.left.Action == dedupe.ActionUndo,
	}
}

// prepare checks that the table is still one that the plan can be run on.
func (t tableRun) prepare(ctx context.Context, action dedupe.Action, wayForward string) (sqlgen.Repair, error) {
	if err := t.db.CheckRepair(ctx); err != nil {
		return sqlgen.Repair{}, err
	}
	if change := columnChange(t.Columns, t.db.Table()); change != "" {
		return sqlgen.Repair{}, fault.Refusedf("the columns of %s have changed since the plan was made (%s); %s",
			t.db.Table().Label, change, wayForward)
	}
	return bind(ctx, t.db, t.Plan, action)
}

func (t tableRun) apply(ctx context.Context) (string, bool, error) {
	if isReplaced(t.Plan, t.db) {
		return "", false, fault.Refusedf("%s; run dedupe plan again", replaced(t.db))
	}
	if rollback := t.rolledBack(); rollback != "" {
		return "", false, fault.Refusedf("%s; run dedupe plan again", rollback)
	}
	if t.log.state() == dedupe.StateApplied {
		return already("applied", t.log.lastChange().Receipt), false, nil
	}
	repair, err := t.prepare(ctx, dedupe.ActionApply, "run dedupe plan again")
	if err != nil {
		return "", false, err
	}
	entry, err := newQuarantine(ctx, t.db, t.Plan, t.log, t.actor)
	if err != nil {
		return "", false, err
	}
	entry.Record, err = recordOf(t.Plan, t.db)
	if err != nil {
		return "", false, err
	}
	message := fmt.Sprintf("Removed %s from %s, into the quarantine %s.", words.Rows(t.Removal.Rows), t.db.Table().Label, entry.Quarantine)
	err = t.run(ctx, repair.Apply(entry))
	if check, ok := errors.AsType[sqlgen.Check](err); !ok || check.Name != sqlgen.CheckRepeatsWithinDays {
		return message, true, err
	}
	// A new conflict on another day need not change what is removed. Rank those days too, and let the checksum decide.
	counts, err := collect.Survey(ctx, t.db, repair.Source, sqlgen.Part{Days: repair.Range})
	if err != nil {
		return message, true, err
	}
	repair.Repeats, repair.Landings = counts[0].Repeats, nil
	return message, true, t.run(ctx, repair.Apply(entry))
}

func (t tableRun) undo(ctx context.Context) (string, bool, error) {
	last := t.log.lastChange()
	switch state, rollback := t.log.state(), t.rolledBack(); {
	case rollback != "" && state == dedupe.StateUndone:
		return "", false, fault.Refusedf("cannot undo: %s, which emptied the quarantine; the snapshot of that undo has the rows until it expires",
			rollback)
	case rollback != "":
		return "", false, fault.Refusedf("cannot undo: %s, so it no longer lacks the rows that this removed", rollback)
	case state == dedupe.StateNotApplied && t.LastChange() != nil && t.LastChange().Action == dedupe.ActionApply:
		return "", false, fault.Refusedf("cannot undo: the plan's receipt says that it was applied %s, but %s does not; "+
			"that table has been lost, or the database was restored. If %s is still there, its rows can be put back by hand",
			when(*t.LastChange()), sqlgen.LogTable, t.LastChange().Quarantine)
	case state == dedupe.StateNotApplied:
		return "The plan has not been applied, so there is nothing to undo. Nothing was changed.", false, nil
	case state == dedupe.StateUndone:
		return already("undone", last.Receipt), false, nil
	case !t.log.ownsQuarantine():
		return "", false, fault.Refusedf("cannot undo: the quarantine was purged %s", when(t.log[len(t.log)-1].Receipt))
	case isReplaced(t.Plan, t.db):
		return "", false, fault.Refusedf("cannot undo: %s; if the rows belong in the new one, restore them by hand from %s",
			replaced(t.db), last.Quarantine)
	}
	repair, err := t.prepare(ctx, dedupe.ActionUndo, "change them back, or restore the rows by hand from "+last.Quarantine)
	if _, isBeyondUs := errors.AsType[engine.BeyondUs](err); isBeyondUs {
		return "", false, fault.Refusedf("%w; the table's own engine can restore the rows from the quarantine %s", err, last.Quarantine)
	}
	if err != nil {
		return "", false, err
	}
	quarantine, exists, err := t.findQuarantine(ctx, last.quarantine)
	if err != nil {
		return "", false, err
	}
	if !exists || columnChange(t.Columns, quarantine) != "" {
		return "", false, fault.Refusedf("cannot undo: the quarantine %s has been dropped or altered", last.Quarantine)
	}
	repair.Checksum, err = t.plannedChecksum(ctx, quarantine)
	if err != nil {
		return "", false, err
	}
	message := fmt.Sprintf("Put %s back into %s. Rows written since the repair are untouched.", words.Rows(t.Removal.Rows), t.db.Table().Label)
	err = t.run(ctx, repair.Undo(t.entry()))
	if check, ok := errors.AsType[sqlgen.Check](err); !ok || check.Name != sqlgen.CheckOriginalsPresent || !repair.SeeksKeysNearby() {
		return message, true, err
	}
	repair.SeekKeysEverywhere = true
	return message, true, t.run(ctx, repair.Undo(t.entry()))
}

func (t tableRun) purge(ctx context.Context) (string, bool, error) {
	entry := t.entry()
	if len(t.log) == 0 {
		planned, err := t.db.Sibling(ctx, t.Quarantine)
		if err != nil {
			return "", false, err
		}
		entry.Quarantine = planned
	}
	table, exists, err := t.findQuarantine(ctx, entry.Quarantine)
	if err != nil {
		return "", false, err
	}
	if !t.log.ownsQuarantine() && table.Owner != t.ID {
		return "The plan has no quarantine, so there is nothing to purge. Nothing was changed.", false, nil
	}
	message := fmt.Sprintf("The quarantine %s had already been dropped, which is now on record.", entry.Quarantine)
	entry.QuarantineExists = exists
	if exists {
		message = fmt.Sprintf("Dropped the quarantine %s.", entry.Quarantine)
		intact, err := t.isIntact(ctx, table)
		if err != nil {
			return "", false, err
		}
		if !intact {
			return "", false, fault.Refusedf("%s does not hold what this plan put there, so it may be someone's data; "+
				"look at it, and drop it by hand if it can go", entry.Quarantine)
		}
		if err := t.checkNoLastInstance(ctx, table); err != nil {
			return "", false, err
		}
	}
	if t.log.state() == dedupe.StateApplied {
		message += " The repair can no longer be undone."
	}
	return message, true, t.run(ctx, sqlgen.Purge(t.db.Table().Dialect, entry))
}
