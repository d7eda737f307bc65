package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// tableView is a plan, its table and what the log says of it. It cannot change the table.
type tableView struct {
	PlanFile
	db  engine.Database
	log planLog
}

// tableRun is one action that changes a table.
type tableRun struct {
	tableView
	runner engine.Runner
	actor  string
	// left is what an earlier run left half done.
	left engine.HalfDone
}

// mostProofs is how often a change is proved for a table that keeps taking other commits.
const mostProofs = 5

// errAlwaysMoving ends a run after mostProofs.
var errAlwaysMoving = fmt.Errorf("%w, %d times in a row; pause its writers and run this again, or plan fewer days, which are proved sooner",
	engine.ErrMoved, mostProofs)

func (r Repairer) runOnTable(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	if action == dedupe.ActionValidate {
		return r.validateTable(ctx, file)
	}
	for proofs := 1; ; {
		switch outcome, err := r.changeTableWithRetries(ctx, action, file); {
		case errors.Is(err, engine.ErrMoved) && proofs == mostProofs:
			return outcome, errAlwaysMoving
		case errors.Is(err, engine.ErrMoved):
			proofs++
		case !errors.Is(err, errOvertaken):
			return outcome, err
		}
	}
}

// changeTableWithRetries tries again only while nothing has been changed, so that no later failure can hide a change.
func (r Repairer) changeTableWithRetries(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	var afterChange error
	outcome, err := engine.Retry(ctx, func() (dedupe.Outcome, error) {
		outcome, err := r.changeTable(ctx, action, file)
		if outcome.Changed {
			afterChange, err = err, nil
		}
		return outcome, err
	})
	return outcome, cmp.Or(err, afterChange)
}

// errOvertaken means that another run acted on the plan between this one's look at the log and its script.
var errOvertaken = errors.New("another run went first")

func (r Repairer) changeTable(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	driver, err := driverOf[engine.DatabaseDriver](r.Drivers, file.Origin)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	db, err := driver.OpenTableToWrite(ctx, file.Origin)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	defer db.Close()
	left, err := settle(ctx, db, file.ID, action)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	log, err := awaitLog(ctx, db, file.Plan)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	run := tableRun{tableView{file, db, log}, db, r.Actor, left}
	hadJob := file.Job != nil
	file.Job = nil
	actions := map[dedupe.Action]func(context.Context) (string, bool, error){
		dedupe.ActionApply: run.apply, dedupe.ActionUndo: run.undo, dedupe.ActionPurge: run.purge,
	}
	message, changed, err := actions[action](ctx)
	if action == dedupe.ActionApply {
		err = plannedDelegation(file.Plan).explain(db, err)
	}

	// The change may be committed, so Ctrl-C must not keep it from being recorded.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		if err := run.afterFailure(ctx, action, err); err != nil {
			if left.Action == dedupe.ActionApply {
				return dedupe.Outcome{Changed: true}, fmt.Errorf("%w. %s", err, tookBack(left))
			}
			return dedupe.Outcome{}, err
		}
		if action == dedupe.ActionPurge {
			message = fmt.Sprintf("Emptied the quarantine, which may not have been dropped (%v). If it is still there, purge again.", err)
		}
	}
	outcome := file.outcome(action, "", message)
	outcome.Changed = changed
	err = run.record(ctx, &outcome, hadJob || file.Job != nil)
	if left.Action == dedupe.ActionApply && !changed {
		outcome.Changed = true
		outcome.Message = tookBack(left) + " " + strings.TrimSuffix(message, " Nothing was changed.")
	}
	return outcome, cmp.Or(err, checkProved(outcome.Proofs))
}

// record completes an outcome from the log. It saves the plan if that lacks a receipt, or names a job that has now ended.
func (t tableRun) record(ctx context.Context, outcome *dedupe.Outcome, namesJob bool) error {
	t.Job = nil
	log, err := readLog(ctx, t.db, t.ID)
	if err != nil {
		return fault.As(fault.Unfinished, fmt.Errorf("%s But its receipt could not be read: %w", outcome.Message, err))
	}
	afterThisRun := log
	if outcome.Changed {
		afterThisRun = log[:min(len(log), len(t.log)+1)] // Another run may have followed this one already.
		outcome.Proofs = sqlgen.Proofs(outcome.Action, t.Plan)
		if outcome.Action == dedupe.ActionUndo {
			outcome.Proofs = proofsOf(afterThisRun.lastChange().Receipt, t.Plan)
		}
	}
	outcome.State = afterThisRun.state()
	if afterThisRun.ownsQuarantine() {
		outcome.Quarantine = afterThisRun.lastChange().Quarantine
	}
	if outcome.Changed && outcome.Action == dedupe.ActionApply {
		outcome.Notes = leftAlone(t.Plan, t.Audit.Totals)
	}
	if outcome.Changed && outcome.Action == dedupe.ActionUndo {
		outcome.Notes = UndoCautions(t.Plan)
	}
	if log.addReceipts(t.Plan) || namesJob {
		return t.saveReceipts(outcome.Action)
	}
	return nil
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
	failure := t.runner.Run(ctx, script)
	if failure == nil || t.Job != nil || errors.Is(failure, engine.ErrHalfDone) || errors.Is(failure, engine.ErrCommitUnknown) {
		return failure
	}
	log, err := readLog(ctx, t.db, t.ID)
	if err == nil && len(log) > len(t.log) {
		return errOvertaken
	}
	return failure
}
