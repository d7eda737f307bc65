package clickhouse

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// While an apply or an undo is under way, a work table beside the quarantine says so. Its name ends in the stage that has been
// reached, and as renaming is atomic, a run that dies at any moment leaves one from which the next can go on.
const (
	// removing holds the rows that a DELETE may have been sent for, with where they lay.
	removing = "removing"
	// returning holds the same, under a name that no DELETE which arrives late can find.
	returning = "returning"
	// restoring means that the quarantine holds exactly the rows that the table lacks.
	restoring = "restoring"
	// counting is an undo that has moved nothing, and undoing one that may have.
	counting = "counting"
	undoing  = "undoing"
)

func (t *table) workPrefix() string {
	return sqlgen.QuarantinePrefix + "work_" + strings.ReplaceAll(t.entry.UUID, "-", "") + "_"
}

// work is a work table.
type work struct {
	sqlgen.WorkNote
	name  sqlgen.Name
	stage string
	// isLogged is set if the action was finished, and only this table is left of it.
	isLogged bool
}

func (t *table) findWork(ctx context.Context) (found work, exists bool, err error) {
	rows, err := engine.Select[struct {
		Name    sqlgen.Name
		Comment string
	}](ctx, t, render("work_tables", literal(t.workPrefix())))
	if err != nil || len(rows) == 0 {
		return found, false, err
	}
	found.name, found.stage = rows[0].Name, strings.TrimPrefix(rows[0].Name.Table, t.workPrefix())
	if err := json.Unmarshal([]byte(rows[0].Comment), &found.WorkNote); err != nil {
		return found, false, fault.Refusedf("%s is left from a repair, and its comment has been changed; look at it, and rename it", found.name)
	}
	found.isLogged, err = t.isLogged(ctx, found.PlanID, found.Step)
	return found, true, err
}

func (t *table) isLogged(ctx context.Context, planID string, step int) (bool, error) {
	log := sqlgen.Name{Schema: t.entry.Schema, Table: sqlgen.LogTable}
	if _, exists, err := t.findEntry(ctx, log); !exists {
		return false, err
	}
	return engine.SelectOne[bool](ctx, t, render("is_logged", struct {
		Log, PlanID string
		Step        int
	}{reference(log), literal(planID), step}))
}

func (w work) halfDone() engine.HalfDone {
	switch {
	case w.isLogged, w.stage == counting, w.stage == "":
		return engine.HalfDone{}
	case w.stage == undoing:
		return engine.HalfDone{PlanID: w.PlanID, Action: dedupe.ActionUndo}
	}
	return engine.HalfDone{PlanID: w.PlanID, Action: dedupe.ActionApply}
}

// HalfDone implements engine.Stepwise.
func (t *table) HalfDone(ctx context.Context) (engine.HalfDone, error) {
	found, _, err := t.findWork(ctx)
	return found.halfDone(), err
}

// Settle implements engine.Settler.
func (w *writer) Settle(ctx context.Context) (engine.HalfDone, error) {
	// The second statement cannot start until the one that a dead run left has ended, and it voids any that is still on its way.
	w.kill(ctx, w.stepID())
	if err := w.exec(ctx, render("void_checks", "")); err != nil {
		return engine.HalfDone{}, err
	}
	found, exists, err := w.findWork(ctx)
	left := found.halfDone()
	if err != nil || !exists || left.Action == dedupe.ActionUndo {
		return left, err
	}
	if left.Action == dedupe.ActionApply {
		progress.Step(ctx, "Put back the rows of an apply that did not finish")
		if err := w.takeBack(ctx, &found); err != nil {
			return left, fmt.Errorf("cannot put back the rows of the plan %s, which are safe in %s and %s: %w",
				found.PlanID, found.Quarantine, found.name, err)
		}
	}
	return left, w.exec(ctx, render("drop_now", reference(found.name)))
}

// takeBack returns to the table each row that an apply has deleted, once. It needs no plan.
func (w *writer) takeBack(ctx context.Context, found *work) error {
	if found.stage == removing {
		if err := w.advance(ctx, found, returning); err != nil {
			return err
		}
	}
	if found.stage == returning {
		if err := w.stopDelete(ctx); err != nil {
			return err
		}
		if err := w.keepOnlyDeleted(ctx, *found); err != nil {
			return err
		}
		if err := w.advance(ctx, found, restoring); err != nil {
			return err
		}
	}
	quarantine, _, err := w.Lookup(ctx, found.Quarantine)
	if err != nil || quarantine.Owner != found.PlanID {
		return err
	}
	if err := w.execEach(ctx, sqlgen.MovesBack(w.described, found.Quarantine)); err != nil || found.Step > 1 {
		return err
	}
	return w.exec(ctx, render("drop_now", quarantine.From))
}

func (w *writer) advance(ctx context.Context, found *work, stage string) error {
	from := found.name
	found.name.Table, found.stage = w.workPrefix()+stage, stage
	return w.exec(ctx, render("rename", []string{reference(from), reference(found.name)}))
}

// stopDelete ends our mutation, which outlives its client and is tried again for ever if it fails.
func (w *writer) stopDelete(ctx context.Context) error {
	ours := struct {
		about
		Work string
	}{aboutName(w.entry.Name), literal(w.workPrefix())}
	return whileBusy(ctx, func() (bool, error) {
		if err := w.exec(ctx, render("kill_delete", ours)); err != nil {
			return false, err
		}
		return engine.SelectOne[bool](ctx, w, render("is_deleting", ours))
	})
}

// keepOnlyDeleted fills the quarantine anew, with the work table's rows that are no longer where they lay.
func (w *writer) keepOnlyDeleted(ctx context.Context, found work) error {
	rows, _, err := w.Lookup(ctx, found.name)
	if err != nil {
		return err
	}
	size, _, err := w.SizeOf(ctx, found.name)
	if err != nil {
		return err
	}
	quarantine, exists, err := w.Lookup(ctx, found.Quarantine)
	switch {
	case err != nil:
		return err
	case quarantine.Owner != found.PlanID && size.Rows == 0:
		return nil // It stopped before it had a quarantine.
	case exists && quarantine.Owner != found.PlanID:
		return fault.Refusedf("%s is now another table; rename that", found.Quarantine)
	}
	for _, step := range sqlgen.KeepOnlyDeleted(w.described, rows, found.WorkNote).Steps {
		if err := w.exec(ctx, step.SQL); err != nil {
			return err
		}
	}
	return nil
}
