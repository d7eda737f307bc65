package clickhouse

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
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

const anyWork = sqlgen.QuarantinePrefix + "work_"

func (t *table) workPrefix() string { return anyWork + strings.ReplaceAll(t.entry.UUID, "-", "") + "_" }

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
	err = json.Unmarshal([]byte(rows[0].Comment), &found.WorkNote) // It fills in the version even if another field has a new type.
	if found.Version > sqlgen.LogVersion {
		return found, false, fault.Refusedf("%s is left from a repair by a newer unreplay (format %d); use that one", found.name, found.Version)
	}
	if err != nil {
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

// HalfDoneBeside implements engine.Stepwise.
func (t *table) HalfDoneBeside(ctx context.Context) (map[sqlgen.Name]engine.HalfDone, error) {
	marked, err := engine.Select[struct {
		Name sqlgen.Name
		UUID string
	}](ctx, t, render("tables_at_work", about{literal(t.entry.Schema), literal(anyWork)}))
	found := map[sqlgen.Name]engine.HalfDone{}
	for _, one := range marked {
		other := table{session: t.session, entry: entry{Name: one.Name, UUID: one.UUID}}
		left, err := other.HalfDone(ctx)
		if err != nil {
			return nil, err
		}
		if left.Action != "" {
			found[one.Name] = left
		}
	}
	return found, err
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

// checkColumnsKept refuses to look for listed rows by columns that have changed, as none would be found and all would be put back.
func (w *writer) checkColumnsKept(ctx context.Context, workTable sqlgen.Name) error {
	listed, err := w.storedColumns(ctx, workTable)
	if err != nil {
		return err
	}
	now, err := w.storedColumns(ctx, w.entry.Name)
	if err != nil {
		return err
	}
	listed = slices.DeleteFunc(listed, func(column catalogColumn) bool { return column.Name == "unreplay_id" })
	var differing []string
	for _, column := range slices.Concat(listed, now) {
		isSame := func(other catalogColumn) bool { return other.Name == column.Name && other.Type == column.Type }
		if !slices.ContainsFunc(listed, isSame) || !slices.ContainsFunc(now, isSame) {
			differing = append(differing, column.Name+" "+column.Type)
		}
	}
	if len(differing) == 0 {
		return nil
	}
	return fault.Refusedf("the table's columns have changed since (%s); either change them back, or insert any of those rows "+
		"that the table lacks and then drop both tables", words.List(differing, 4))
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
	case size.Rows == 0:
		return w.exec(ctx, render("empty_now", quarantine.From)) // It stopped before it listed any row to delete.
	}
	if err := w.checkColumnsKept(ctx, found.name); err != nil {
		return err
	}
	for _, step := range sqlgen.KeepOnlyDeleted(w.described, rows, found.WorkNote).Steps {
		if err := w.exec(ctx, step.SQL); err != nil {
			return err
		}
	}
	return nil
}
