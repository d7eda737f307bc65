package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

func (r Repairer) planTable(ctx context.Context, plan *dedupe.Plan, request Request) error {
	db, err := r.Opener.OpenTable(ctx, request.Audit.Input.Origin)
	if err != nil {
		return err
	}
	defer db.Close()
	plan.Origin = db.Pinned()
	if plan.Quarantine = request.Quarantine; plan.Quarantine == "" {
		plan.Quarantine = "unreplay_q_" + plan.ID
	}
	if err := db.CheckRepair(ctx); err != nil {
		return err
	}
	if _, err := readLog(ctx, db, plan.ID); err != nil {
		return err
	}
	entry, err := newQuarantine(ctx, db, plan, nil)
	if err != nil {
		return err
	}
	source, err := choose(ctx, db, plan, request)
	if err != nil {
		return err
	}
	plan.Columns, plan.Cost.RowsWritten = columnsOf(db.Table()), plan.Removal.Rows
	entry.Actor = "the plan's SQL, run by hand"
	plan.SQL = rebuild(plan, source).Apply(entry).Text(scriptHeading(plan), scriptWarning)
	return nil
}

func columnsOf(table sqlgen.Table) []dedupe.Column {
	columns := make([]dedupe.Column, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = dedupe.Column{Name: column.Name, Type: column.Type}
	}
	return columns
}

// newQuarantine returns the entry for an apply, if the quarantine's name is free or holds what an undo of this plan left.
func newQuarantine(ctx context.Context, db engine.Database, plan *dedupe.Plan, log planLog) (sqlgen.Entry, error) {
	name, err := db.Sibling(ctx, plan.Quarantine)
	if err != nil {
		return sqlgen.Entry{}, fmt.Errorf("--quarantine-table: %w", err)
	}
	found, exists, err := db.Lookup(ctx, name)
	ours := log.ownsQuarantine() && log.lastChange().quarantine == name && columnChange(plan.Columns, found) == ""
	if err == nil && ((exists && !ours) || sqlgen.IsReserved(name.Table)) {
		err = fault.Refusedf("the name %s is taken; choose another for the quarantine with --quarantine-table", name)
	}
	return sqlgen.Entry{PlanID: plan.ID, Step: len(log) + 1, Table: db.Name(), Quarantine: name, QuarantineExists: exists}, err
}

// tableRun is one action on a table.
type tableRun struct {
	PlanFile
	db    engine.Writer
	log   planLog
	actor string
}

func (r Repairer) runOnTable(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	if action == dedupe.ActionValidate {
		return r.validateTable(ctx, file)
	}
	db, err := r.Opener.OpenTableToWrite(ctx, file.Origin)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	defer db.Close()
	run := tableRun{PlanFile: file, db: db, actor: r.Actor}
	if run.log, err = readLog(ctx, db, file.ID); err != nil {
		return dedupe.Outcome{}, err
	}
	act := map[dedupe.Action]func(context.Context) (message string, changed bool, err error){
		dedupe.ActionApply: run.apply, dedupe.ActionUndo: run.undo, dedupe.ActionPurge: run.purge,
	}[action]
	message, changed, err := act(ctx)
	if err != nil {
		return dedupe.Outcome{}, err
	}

	// The change is committed, so Ctrl-C must not keep it from being recorded.
	outcome := file.outcome(action, "", message)
	outcome.Changed = changed
	log, err := readLog(context.WithoutCancel(ctx), db, file.ID)
	if err != nil {
		return outcome, fmt.Errorf("%s But its receipt could not be read: %w", message, err)
	}
	if outcome.State = log.state(); log.ownsQuarantine() {
		outcome.Quarantine = log.lastChange().Quarantine
	}
	if changed {
		outcome.Proofs = sqlgen.Proofs(action, file.Conflicts)
	}
	if changed && action == dedupe.ActionApply {
		outcome.Notes = leftAlone(file.Plan, file.Audit.Totals)
	}
	if log.addReceipts(file.Plan) {
		err = file.saveReceipts(action)
	}
	return outcome, err
}

// entry is the next log entry for the quarantine that the plan already has.
func (t tableRun) entry() sqlgen.Entry {
	return sqlgen.Entry{PlanID: t.ID, Step: len(t.log) + 1, Actor: t.actor, Table: t.db.Name(), Quarantine: t.log.lastChange().quarantine}
}

// prepare checks that the table is still one that the plan can be run on.
func (t tableRun) prepare(ctx context.Context, action dedupe.Action, wayForward string) (sqlgen.Repair, error) {
	if err := t.db.CheckRepair(ctx); err != nil {
		return sqlgen.Repair{}, err
	}
	if change := columnChange(t.Columns, t.db.Table()); change != "" {
		return sqlgen.Repair{}, fault.Refusedf("the columns of %s have changed since the plan was made (%s); %s", t.db.Table().Label, change, wayForward)
	}
	return bind(ctx, t.db, t.Plan, action)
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

func (t tableRun) apply(ctx context.Context) (string, bool, error) {
	if t.log.state() == dedupe.StateApplied {
		return fmt.Sprintf("The plan was already applied, %s. Nothing was changed.", when(t.log.lastChange().Receipt)), false, nil
	}
	repair, err := t.prepare(ctx, dedupe.ActionApply, "run dedupe plan again")
	if err != nil {
		return "", false, err
	}
	entry, err := newQuarantine(ctx, t.db, t.Plan, t.log)
	if err != nil {
		return "", false, err
	}
	entry.Actor = t.actor
	err = t.db.Run(ctx, repair.Apply(entry))
	if check, ok := errors.AsType[sqlgen.Check](err); ok && check.Name == sqlgen.CheckRepeatsWithinDays {
		// A new conflict on another day need not change what is removed. Rank those days too, and let the checksum decide.
		var counts collect.Counts
		if counts, err = collect.Survey(ctx, t.db, repair.Source, repair.Range); err == nil {
			repair.RepeatDays = counts.RepeatDays
			err = t.db.Run(ctx, repair.Apply(entry))
		}
	}
	return fmt.Sprintf("Removed %s from %s, into the quarantine %s.", words.Rows(t.Removal.Rows), t.db.Table().Label, entry.Quarantine), true, err
}

func (t tableRun) undo(ctx context.Context) (string, bool, error) {
	last := t.log.lastChange()
	switch state := t.log.state(); {
	case state == dedupe.StateNotApplied:
		return "The plan has not been applied, so there is nothing to undo. Nothing was changed.", false, nil
	case state == dedupe.StateUndone:
		return fmt.Sprintf("The plan was already undone, %s. Nothing was changed.", when(last.Receipt)), false, nil
	case !t.log.ownsQuarantine():
		return "", false, fault.Refusedf("cannot undo: the quarantine was purged %s", when(t.log[len(t.log)-1].Receipt))
	}
	repair, err := t.prepare(ctx, dedupe.ActionUndo, "change them back, or restore the rows by hand from "+last.Quarantine)
	if err != nil {
		return "", false, err
	}
	quarantine, exists, err := t.db.Lookup(ctx, last.quarantine)
	if err != nil {
		return "", false, err
	}
	if !exists || columnChange(t.Columns, quarantine) != "" {
		return "", false, fault.Refusedf("cannot undo: the quarantine %s has been dropped or altered", last.Quarantine)
	}
	return fmt.Sprintf("Put %s back into %s. Rows written since the repair are untouched.", words.Rows(t.Removal.Rows), t.db.Table().Label),
		true, t.db.Run(ctx, repair.Undo(t.entry()))
}

func (t tableRun) purge(ctx context.Context) (string, bool, error) {
	if !t.log.ownsQuarantine() {
		return "The plan has no quarantine, so there is nothing to purge. Nothing was changed.", false, nil
	}
	entry := t.entry()
	exists, intact, err := inspectQuarantine(ctx, t.db, t.Plan, t.log)
	if err != nil {
		return "", false, err
	}
	if exists && !intact {
		return "", false, fault.Refusedf("%s does not hold what this plan put there, so it may be someone's data; look at it, and drop it by hand if it can go", entry.Quarantine)
	}
	message := fmt.Sprintf("Dropped the quarantine %s.", entry.Quarantine)
	if entry.QuarantineExists = exists; !exists {
		message = fmt.Sprintf("The quarantine %s had already been dropped, which is now on record.", entry.Quarantine)
	}
	if t.log.state() == dedupe.StateApplied {
		message += " The repair can no longer be undone."
	}
	return message, true, t.db.Run(ctx, sqlgen.Purge(t.db.Table().Dialect, entry))
}

// inspectQuarantine reports whether the plan's quarantine holds what it should: the removed rows, or none after an undo.
func inspectQuarantine(ctx context.Context, db engine.Database, plan *dedupe.Plan, log planLog) (exists, intact bool, err error) {
	table, exists, err := db.Lookup(ctx, log.lastChange().quarantine)
	if err != nil || !exists || columnChange(plan.Columns, table) != "" {
		return exists, false, err
	}
	row, err := engine.One(ctx, db, table.Checksum())
	if err != nil {
		return true, false, err
	}
	if log.state() == dedupe.StateUndone {
		return true, row.Int(0) == 0, nil
	}
	return true, row.Int(0) == plan.Removal.Rows && row[1] == plan.Removal.Checksum, nil
}
