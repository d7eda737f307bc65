package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file is for engines with no transactions.

// scriptPromise tells a reviewer what a failure leaves.
func scriptPromise(table sqlgen.Table) string {
	if table.Stepwise == nil {
		return "It is one transaction. If any check fails, nothing changes."
	}
	return "It is no transaction. Run it in one session. If it stops, no row is lost, and dedupe undo puts back any that have gone."
}

func halfDone(ctx context.Context, db engine.Database) (engine.HalfDone, error) {
	if stepwise, ok := db.(engine.Stepwise); ok {
		return stepwise.HalfDone(ctx)
	}
	return engine.HalfDone{}, nil
}

// settle clears the way for an action, and returns what it found half done. An apply has then been taken back.
func settle(ctx context.Context, db engine.Writer, planID string, action dedupe.Action) (engine.HalfDone, error) {
	settler, ok := db.(engine.Settler)
	if !ok {
		return engine.HalfDone{}, nil
	}
	left, err := halfDone(ctx, db)
	if err != nil {
		return left, err
	}
	if left.Action != "" && action == dedupe.ActionPurge {
		return left, unfinishedFirst(left)
	}
	if left, err = settler.Settle(ctx); err != nil {
		return left, fmt.Errorf("%w: %w", engine.ErrHalfDone, err)
	}
	if left.Action == dedupe.ActionUndo && (action != dedupe.ActionUndo || left.PlanID != planID) {
		return left, unfinishedFirst(left)
	}
	return left, nil
}

func unfinishedFirst(left engine.HalfDone) error {
	return fault.Refusedf("the %s of the plan %s was cut off, and some rows may be only in its quarantine; run that %[1]s again first",
		left.Action, left.PlanID)
}

// tookBack says that settle has changed the table.
func tookBack(left engine.HalfDone) string {
	return fmt.Sprintf("An apply of the plan %s had been cut off, and whatever it had removed was put back.", left.PlanID)
}

// reportHalfDone is validate's verdict on a plan whose apply or undo has begun and not ended.
func reportHalfDone(left engine.HalfDone, outcome *dedupe.Outcome) {
	next := "Run dedupe apply to finish it, or dedupe undo to take it back."
	if left.Action == dedupe.ActionUndo {
		next = "Run dedupe undo to finish it."
	}
	outcome.State = dedupe.StateHalfDone
	outcome.Message = fmt.Sprintf("The %s is under way or was cut off, so some rows may be only in the quarantine. %s", left.Action, next)
}

// Unfinished is an apply or an undo that has begun and is not in the log.
type Unfinished struct {
	PlanID string        `json:"plan_id"`
	Table  string        `json:"table"`
	Action dedupe.Action `json:"action"`
}

// Advice says where it stands, and how to go on.
func (u Unfinished) Advice() string {
	next := "With its plan file, run dedupe apply to finish it, or dedupe undo to take it back."
	if u.Action == dedupe.ActionUndo {
		next = "Run dedupe undo to finish it."
	}
	return fmt.Sprintf("The %s of the plan %s on %s is under way or was cut off, so some rows may be only in its quarantine. %s",
		u.Action, u.PlanID, u.Table, next)
}

// addHalfDone adds what is half done in a table's schema, or only to that table.
func (l *Listing) addHalfDone(ctx context.Context, db engine.Database, onlyItsOwn bool) error {
	stepwise, ok := db.(engine.Stepwise)
	if !ok {
		return nil
	}
	found, err := stepwise.HalfDoneBeside(ctx)
	for table, left := range found {
		if !onlyItsOwn || table == db.Name() {
			l.HalfDone = append(l.HalfDone, Unfinished{left.PlanID, table.String(), left.Action})
		}
	}
	slices.SortFunc(l.HalfDone, func(a, b Unfinished) int { return strings.Compare(a.Table, b.Table) })
	return err
}

// offerOnlyToFinish drops what was concluded from the quarantine of a half-done repair, which is in flux.
func (l *Listing) offerOnlyToFinish(listed *Listed) {
	if slices.ContainsFunc(l.HalfDone, func(u Unfinished) bool { return u.PlanID == listed.PlanID }) && !listed.NeedsPlanFile {
		listed.Notes, listed.Next = nil, []Next{{Action: dedupe.ActionValidate}, {Action: dedupe.ActionUndo}}
	}
}

// proofsOf is what an entry of the log has proved. With no transaction an undo is recorded even if rows went missing meanwhile.
func proofsOf(entry dedupe.Receipt, plan *dedupe.Plan) []dedupe.Proof {
	proofs := sqlgen.Proofs(entry.Action, plan)
	for i, proof := range proofs {
		if proof.Name == sqlgen.CheckRowsRestored {
			proofs[i].Passed = entry.RowsAfter-entry.RowsBefore == plan.Removal.Rows
		}
	}
	return proofs
}

func checkProved(proofs []dedupe.Proof) error {
	if slices.ContainsFunc(proofs, func(proof dedupe.Proof) bool { return !proof.Passed }) {
		return fmt.Errorf("every quarantined row was moved back, but the table does not have them all; " +
			"a TTL or another user has deleted or changed some meanwhile")
	}
	return nil
}

// checkNoLastInstance refuses a purge while the quarantine has a row that the table has lost. With no transaction,
// the row that stayed may have gone while the repair ran, at the hands of someone who counted on its copy.
func (t tableRun) checkNoLastInstance(ctx context.Context, quarantine sqlgen.Table) error {
	if t.db.Table().Stepwise == nil || t.log.state() != dedupe.StateApplied {
		return nil
	}
	byHand := "copy back any that you want, and then run DROP TABLE " + quarantine.From
	now := columnsOf(t.db.Table())
	if slices.ContainsFunc(t.Columns, func(column dedupe.Column) bool { return !slices.Contains(now, column) }) {
		return fault.Refusedf("the table's columns have changed, so there is no telling whether it still has the quarantine's rows; %s", byHand)
	}
	source, err := collect.BindPlan(ctx, t.db, t.Rule, dedupe.ActionValidate)
	if err != nil {
		return err
	}
	repair := comparing(rebuild(t.Plan, source), t.Columns)
	state, err := t.readQuarantineState(ctx, repair)
	if lost := max(state.Orphans, state.Unmatched-repair.Losers); err == nil && lost > 0 {
		return fault.Refusedf("the quarantine holds the last instance of %s, as a TTL or a user has deleted or changed what stayed; %s",
			words.Rows(lost), byHand)
	}
	return err
}
