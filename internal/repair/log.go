package repair

import (
	"context"
	"slices"
	"time"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// logEntry is one committed apply, undo or purge.
type logEntry struct {
	dedupe.Receipt
	quarantine sqlgen.Name
}

// planLog is what the database itself records of a plan, oldest first. It, and never the plan
// file, gives the state of the plan, as only it is written in the repair's own transaction.
type planLog []logEntry

// awaitLog reads the log once whatever an earlier run left going has ended.
func awaitLog(ctx context.Context, db engine.Database, plan *dedupe.Plan) (planLog, error) {
	if err := db.Await(ctx, plan.Job); err != nil {
		return nil, err
	}
	return readLog(ctx, db, plan.ID)
}

func readLog(ctx context.Context, db engine.Database, planID string) (planLog, error) {
	rows, err := readLogRows(ctx, db, planID)
	if err != nil {
		return nil, err
	}
	return newPlanLog(rows), checkVersion(rows)
}

// logRow is a row of the log: an entry, or a plan's record, which is then in By.
type logRow struct {
	Version               int
	PlanID                string
	Step                  int
	Action                dedupe.Action
	At                    time.Time
	By, Table             string
	Quarantine            sqlgen.Name
	RowsBefore, RowsAfter int64
}

func logBeside(db engine.Database) sqlgen.Name {
	return sqlgen.Name{Schema: db.Name().Schema, Table: sqlgen.LogTable}
}

// readLogRows reads the rows with some ids, or all of them, in the order of their steps.
func readLogRows(ctx context.Context, db engine.Database, planIDs ...string) ([]logRow, error) {
	table, exists, err := db.Lookup(ctx, logBeside(db))
	if err != nil || !exists {
		return nil, err
	}
	if names := table.Names(); !slices.Contains(names, "plan_id") || !slices.Contains(names, "done_at") {
		return nil, fault.Refusedf("%s is needed for the log of repairs, but holds something else; rename it", table.Label)
	}
	return engine.Select[logRow](ctx, db, sqlgen.ReadLog(table, planIDs...))
}

func checkVersion(rows []logRow) error {
	for _, row := range rows {
		if row.Version > sqlgen.LogVersion {
			return fault.Refusedf("a newer unreplay has worked on this plan (log format %d); use that one", row.Version)
		}
	}
	return nil
}

func newPlanLog(rows []logRow) (log planLog) {
	for _, row := range rows {
		log = append(log, logEntry{dedupe.Receipt{
			Action: row.Action, At: row.At, By: row.By, Quarantine: row.Quarantine.String(), RowsBefore: row.RowsBefore, RowsAfter: row.RowsAfter,
		}, row.Quarantine})
	}
	return log
}

// lastChange returns the latest apply or undo. Its Action is empty if there is none.
func (l planLog) lastChange() logEntry {
	for _, entry := range slices.Backward(l) {
		if entry.Action != dedupe.ActionPurge {
			return entry
		}
	}
	return logEntry{}
}

func (l planLog) state() dedupe.State {
	switch l.lastChange().Action {
	case dedupe.ActionApply:
		return dedupe.StateApplied
	case dedupe.ActionUndo:
		return dedupe.StateUndone
	default:
		return dedupe.StateNotApplied
	}
}

// ownsQuarantine reports whether the plan has made a quarantine and not purged it.
func (l planLog) ownsQuarantine() bool { return len(l) > 0 && l[len(l)-1].Action != dedupe.ActionPurge }

// addReceipts gives the plan a receipt for each entry that it lacks one for, as after a crash
// or a script run by hand, and reports whether there were any.
func (l planLog) addReceipts(plan *dedupe.Plan) bool {
	known := len(plan.Receipts)
	for _, entry := range l {
		if !slices.ContainsFunc(plan.Receipts, func(r dedupe.Receipt) bool { return r.Action == entry.Action && r.At.Equal(entry.At) }) {
			entry.Proofs = proofsOf(entry.Receipt, plan)
			plan.Receipts = append(plan.Receipts, entry.Receipt)
		}
	}
	return len(plan.Receipts) > known
}

func when(receipt dedupe.Receipt) string {
	return Event{At: receipt.At, By: receipt.By}.When()
}

// already is the message of an action that has nothing left to do.
func already(done string, receipt dedupe.Receipt) string {
	return "The plan was already " + done + ", " + when(receipt) + ". Nothing was changed."
}
