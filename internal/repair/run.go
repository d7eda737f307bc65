package repair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Run carries out an action on a plan, and adds the receipt of any change to its file.
func (r Repairer) Run(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	if action != dedupe.ActionValidate && file.Path != "" {
		if err := safefile.CheckWritable(file.Path); err != nil {
			return dedupe.Outcome{}, fmt.Errorf("nothing was changed, as the receipt could not be kept: %w", err)
		}
	}
	run := r.runOnTable
	if file.OnFiles() {
		run = r.runOnFiles
	} else if file.InPlace != nil {
		run = r.runOnLake
	}
	outcome, err := run(ctx, action, file)
	switch {
	case err == nil || outcome.Changed || action == dedupe.ActionValidate:
	case errors.Is(err, engine.ErrHalfDone):
		err = fault.As(fault.Unfinished, fmt.Errorf("%w. No row is lost; run the %s again, or see where it stands with: %s",
			err, action, file.validateCommand()))
	case errors.Is(err, engine.ErrCommitUnknown):
		err = fault.As(fault.Unfinished, fmt.Errorf("%w. The table is whole; to see whether the %s took effect, run: %s",
			err, action, file.validateCommand()))
	case action == dedupe.ActionUndo && errors.Is(err, engine.ErrConstraint):
		err = Unchanged{fmt.Errorf("%w; to put the rows back, drop that unique index or constraint, and run the undo again", err)}
	default:
		err = Unchanged{err}
	}
	return outcome, err
}

// now is the time of a receipt that no database gives.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// Unchanged wraps an error that came before anything was changed.
type Unchanged struct{ Err error }

func (e Unchanged) Error() string { return e.Err.Error() }
func (e Unchanged) Unwrap() error { return e.Err }

// recount audits the planned range again, and sets how many rows the plan's rule would now remove.
func recount(ctx context.Context, reader engine.Reader, plan *dedupe.Plan, outcome *dedupe.Outcome) (*sqlgen.Source, error) {
	source, err := collect.BindPlan(ctx, reader, plan.Rule, dedupe.ActionValidate)
	if err != nil {
		return nil, err
	}
	counts, err := collect.Count(ctx, reader, source, sqlgen.DaysOf(plan.Range))
	if err != nil {
		return nil, err
	}
	outcome.Copies = removable(plan, counts.Totals)
	outcome.Proofs = append(outcome.Proofs, sqlgen.Judged(sqlgen.CheckNoCopyLeft, outcome.Copies == 0))
	outcome.Notes = append(outcome.Notes, leftAlone(plan, counts.Totals)...)
	if outcome.State == dedupe.StateApplied && outcome.Copies > 0 {
		outcome.State = dedupe.StateNewCopies
		outcome.Message = fmt.Sprintf("The plan was applied, but its range has %s again. "+
			"Whatever wrote them may still be running; stop it, then make a new plan.", words.Copies(outcome.Copies))
	}
	return source, nil
}

// removable is how many of the rows counted the plan's rule would remove.
func removable(plan *dedupe.Plan, totals audit.Totals) int64 {
	if plan.Conflicts != dedupe.KeepAll {
		return totals.SurplusRows
	}
	return totals.Copies
}

// leftAlone says what the repair does not touch, given the totals of its range.
func leftAlone(plan *dedupe.Plan, totals audit.Totals) []string {
	var notes []string
	if totals.ConflictingKeys > 0 && plan.Conflicts == dedupe.KeepAll {
		keysKeep := words.Count(totals.ConflictingKeys, "conflicting key keeps", "conflicting keys keep")
		notes = append(notes, keysKeep+" every payload, so an audit still reports that.")
	}
	if totals.KeylessRows > 0 {
		notes = append(notes, fmt.Sprintf("With no key, %s of the %s could not be checked for copies.",
			words.Number(totals.KeylessRows), words.Rows(totals.Rows)))
	}
	if !plan.Range.IsWhole() {
		notes = append(notes, fmt.Sprintf("The plan covers %s. Rows on other days, or with no readable time, were not checked.", plan.Range))
	}
	return append(notes, plan.Audit.Notes...)
}
