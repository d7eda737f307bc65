package repair

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
)

func (f filesRun) undo(ctx context.Context, found cleanedStatus) (dedupe.Outcome, error) {
	outcome := f.outcome(dedupe.ActionUndo, found.state, "There is no "+f.CleanedFile+", so there is nothing to undo. Nothing was changed.")
	switch {
	case found.notOurs != nil || found.grown:
		return outcome, fault.Refusedf("%s has been written to since the repair, and removing it would lose that. "+
			"The source was never changed, so to undo, just stop using the cleaned file", f.CleanedFile)
	case found.state == dedupe.StateUndone:
		outcome.Message = already("undone", *f.LastChange())
		return outcome, nil
	case found.state != dedupe.StateApplied:
		return outcome, nil
	}
	if err := f.checkSourceIntact(ctx, found.receipt.Inputs, f.CleanedFile); err != nil {
		return outcome, err
	}
	if err := os.Rename(f.CleanedFile, f.undoMark()); err != nil {
		return outcome, fault.Writing(f.CleanedFile, err)
	}
	outcome.State, outcome.Changed = dedupe.StateUndone, true
	outcome.Message = fmt.Sprintf("Removed %s. The source still has every row.", f.CleanedFile)
	outcome.Proofs = []dedupe.Proof{sourceIntact}
	if found.unrecorded {
		f.Receipts = append(f.Receipts, *found.receipt)
	} else {
		outcome.Proofs = append(outcome.Proofs, cleanedUnchanged)
	}
	f.addUndoReceipt(outcome.Proofs...)
	return outcome, f.recordUndo()
}

// addUndoReceipt reverses the counts of the last apply, if the plan has its receipt.
func (f filesRun) addUndoReceipt(proofs ...dedupe.Proof) {
	applied := cmp.Or(f.LastChange(), &dedupe.Receipt{})
	f.Receipts = append(f.Receipts, dedupe.Receipt{
		Action: dedupe.ActionUndo, At: now(), By: f.actor, Proofs: proofs, RowsBefore: applied.RowsAfter, RowsAfter: applied.RowsBefore,
	})
}

// undoMark is where an undo moves the cleaned file until its receipt is safe.
// Without it, one that was cut off could not be told from a user's own move.
func (f filesRun) undoMark() string {
	return filepath.Join(filepath.Dir(f.CleanedFile), ".unreplay-undone-"+f.ID)
}

// finishUndo adds the receipt of an undo that was cut off. Unless it may write, that is only for this run.
func (f filesRun) finishUndo(ctx context.Context, write bool) error {
	if !safefile.Exists(f.undoMark()) {
		return nil
	}
	inputs := f.Inputs
	for _, receipt := range f.Receipts {
		if receipt.Action == dedupe.ActionApply {
			inputs = receipt.Inputs
		}
	}
	if err := f.checkSourceIntact(ctx, inputs, f.undoMark()); err != nil && write {
		return err
	}
	if last := f.LastChange(); last == nil || last.Action == dedupe.ActionApply {
		f.addUndoReceipt(sourceIntact)
	}
	if !write {
		return nil
	}
	return f.recordUndo()
}

// recordUndo saves the receipts, and only then removes the mark.
func (f filesRun) recordUndo() error {
	if err := f.saveReceipts(dedupe.ActionUndo); err != nil {
		return err
	}
	if err := os.Remove(f.undoMark()); err != nil {
		return fault.Writing(f.undoMark(), err)
	}
	return nil
}

// checkSourceIntact refuses to let a file go unless the source still holds all that the repair read.
func (f filesRun) checkSourceIntact(ctx context.Context, inputs []dedupe.File, toRemove string) error {
	for _, input := range inputs {
		begins, err := f.reach.stillBegins(ctx, input)
		if err != nil {
			return err
		}
		if !begins || safefile.Same(input.Path, toRemove) {
			return fault.Refusedf("%s is gone or has changed since the repair, so %s may be the only copy of its rows", input.Path, toRemove)
		}
	}
	return nil
}

var sourceIntact = dedupe.Proof{Name: "source_intact", Claim: "the source still holds every byte that the repair read", Passed: true}
