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
	plan.Columns, plan.TableID, plan.Cost.RowsWritten = columnsOf(db.Table()), db.Table().ID, plan.Removal.Rows
	entry.Actor = "the plan's SQL, run by hand"
	script := rebuild(plan, source).Apply(entry)
	plan.SQL = script.Text(scriptHeading(plan), scriptWarning)
	plan.Warnings = append(plan.Warnings, db.Warnings(ctx)...)
	if meter, ok := db.(engine.Metered); ok {
		plan.Cost.BytesBilled, err = meter.EstimateScript(ctx, script)
	}
	return err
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
	for {
		outcome, err := r.changeTable(ctx, action, file)
		if !errors.Is(err, errOvertaken) {
			return outcome, err
		}
	}
}

// errOvertaken means that another run acted on the plan between this one's look at the log and its script.
var errOvertaken = errors.New("another run went first")

func (r Repairer) changeTable(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	db, err := r.Opener.OpenTableToWrite(ctx, file.Origin)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	defer db.Close()
	run := tableRun{PlanFile: file, db: db, actor: r.Actor}
	if run.log, err = settledLog(ctx, db, file.Plan); err != nil {
		return dedupe.Outcome{}, err
	}
	hadJob := file.Job != nil
	file.Job = nil
	message, changed, err := map[dedupe.Action]func(context.Context) (message string, changed bool, err error){
		dedupe.ActionApply: run.apply, dedupe.ActionUndo: run.undo, dedupe.ActionPurge: run.purge,
	}[action](ctx)

	// The change may be committed, so Ctrl-C must not keep it from being recorded.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		if failure := run.afterFailure(ctx, action, err); failure != nil {
			return dedupe.Outcome{}, failure
		}
		if action == dedupe.ActionPurge {
			message = fmt.Sprintf("Emptied the quarantine, which may not have been dropped (%v). If it is still there, purge again.", err)
		}
	}
	hadJob, file.Job = hadJob || file.Job != nil, nil
	outcome := file.outcome(action, "", message)
	outcome.Changed = changed
	log, err := readLog(ctx, db, file.ID)
	if err != nil {
		return outcome, fault.As(fault.Unfinished, fmt.Errorf("%s But its receipt could not be read: %w", message, err))
	}
	// Another run may have followed this one already.
	left := log
	if changed {
		left = log[:min(len(log), len(run.log)+1)]
	}
	outcome.State = left.state()
	if left.ownsQuarantine() {
		outcome.Quarantine = left.lastChange().Quarantine
	}
	if changed {
		outcome.Proofs = sqlgen.Proofs(action, file.Plan)
	}
	if changed && action == dedupe.ActionApply {
		outcome.Notes = leftAlone(file.Plan, file.Audit.Totals)
	}
	if changed && action == dedupe.ActionUndo {
		outcome.Notes = UndoCautions(file.Plan)
	}
	if log.addReceipts(file.Plan) || hadJob {
		return outcome, file.saveReceipts(action)
	}
	return outcome, nil
}

// afterFailure returns nil if a job committed before it failed, as one that is cancelled at its very end does.
func (t tableRun) afterFailure(ctx context.Context, action dedupe.Action, failure error) error {
	if t.Job == nil || errors.Is(failure, engine.ErrCommitUnknown) {
		return failure
	}
	if fault.KindOf(failure) != fault.Refused {
		log, err := readLog(ctx, t.db, t.ID)
		if err != nil {
			return fmt.Errorf("%w: %w", engine.ErrCommitUnknown, failure)
		}
		if len(log) > len(t.log) && log[len(t.log)].Action == action {
			return nil
		}
	}
	t.Job = nil
	_ = t.Save() // If this fails, the next run only looks the ended job up.
	return failure
}

// run runs a script, first noting its job in the plan so that a later run can wait for it instead of repeating it.
func (t tableRun) run(ctx context.Context, script sqlgen.Script) error {
	script.Announce = func(job dedupe.Job) error {
		t.Job = &job
		return t.Save()
	}
	failure := t.db.Run(ctx, script)
	if failure == nil || t.Job != nil || errors.Is(failure, engine.ErrCommitUnknown) {
		return failure
	}
	log, err := readLog(ctx, t.db, t.ID)
	if err == nil && len(log) > len(t.log) {
		return errOvertaken
	}
	return failure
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

func (t tableRun) apply(ctx context.Context) (string, bool, error) {
	if isReplaced(t.Plan, t.db) {
		return "", false, fault.Refusedf("%s; run dedupe plan again", replaced(t.db))
	}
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
	err = t.run(ctx, repair.Apply(entry))
	if check, ok := errors.AsType[sqlgen.Check](err); ok && check.Name == sqlgen.CheckRepeatsWithinDays {
		// A new conflict on another day need not change what is removed. Rank those days too, and let the checksum decide.
		var counts []collect.Counts
		if counts, err = collect.Survey(ctx, t.db, repair.Source, sqlgen.Part{Days: repair.Range}); err == nil {
			repair.Repeats = counts[0].Repeats
			err = t.run(ctx, repair.Apply(entry))
		}
	}
	return fmt.Sprintf("Removed %s from %s, into the quarantine %s.", words.Rows(t.Removal.Rows), t.db.Table().Label, entry.Quarantine), true, err
}

func (t tableRun) undo(ctx context.Context) (string, bool, error) {
	last := t.log.lastChange()
	switch state := t.log.state(); {
	case state == dedupe.StateNotApplied && t.LastChange() != nil && t.LastChange().Action == dedupe.ActionApply:
		return "", false, fault.Refusedf("cannot undo: the plan's receipt says that it was applied %s, but %s does not; that table has been lost, or the database was restored. If %s is still there, its rows can be put back by hand",
			when(*t.LastChange()), sqlgen.LogTable, t.LastChange().Quarantine)
	case state == dedupe.StateNotApplied:
		return "The plan has not been applied, so there is nothing to undo. Nothing was changed.", false, nil
	case state == dedupe.StateUndone:
		return fmt.Sprintf("The plan was already undone, %s. Nothing was changed.", when(last.Receipt)), false, nil
	case !t.log.ownsQuarantine():
		return "", false, fault.Refusedf("cannot undo: the quarantine was purged %s", when(t.log[len(t.log)-1].Receipt))
	case isReplaced(t.Plan, t.db):
		return "", false, fault.Refusedf("cannot undo: %s; if the rows belong in the new one, restore them by hand from %s", replaced(t.db), last.Quarantine)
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
	repair.Checksum, err = plannedChecksum(ctx, t.db, quarantine, t.Plan)
	if err != nil {
		return "", false, err
	}
	return fmt.Sprintf("Put %s back into %s. Rows written since the repair are untouched.", words.Rows(t.Removal.Rows), t.db.Table().Label),
		true, t.run(ctx, repair.Undo(t.entry()))
}

func (t tableRun) purge(ctx context.Context) (string, bool, error) {
	entry := t.entry()
	if len(t.log) == 0 {
		var err error
		if entry.Quarantine, err = t.db.Sibling(ctx, t.Quarantine); err != nil {
			return "", false, err
		}
	}
	table, exists, err := t.db.Lookup(ctx, entry.Quarantine)
	if err != nil {
		return "", false, err
	}
	if !t.log.ownsQuarantine() && table.Owner != t.ID {
		return "The plan has no quarantine, so there is nothing to purge. Nothing was changed.", false, nil
	}
	message := fmt.Sprintf("The quarantine %s had already been dropped, which is now on record.", entry.Quarantine)
	if entry.QuarantineExists = exists; exists {
		message = fmt.Sprintf("Dropped the quarantine %s.", entry.Quarantine)
		if intact, err := isIntact(ctx, t.db, table, t.Plan, t.log); err != nil {
			return "", false, err
		} else if !intact {
			return "", false, fault.Refusedf("%s does not hold what this plan put there, so it may be someone's data; look at it, and drop it by hand if it can go", entry.Quarantine)
		}
	}
	if t.log.state() == dedupe.StateApplied {
		message += " The repair can no longer be undone."
	}
	return message, true, t.run(ctx, sqlgen.Purge(t.db.Table().Dialect, entry))
}
