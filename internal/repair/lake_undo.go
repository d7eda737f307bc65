package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

var filesRestored = dedupe.Proof{Name: "files_restored", Claim: "each file that was rewritten has its original bytes again", Passed: true}

func (l *lakeRun) undo(ctx context.Context) (dedupe.Outcome, error) {
	state, err := l.state(ctx)
	outcome := l.outcome(dedupe.ActionUndo, state,
		"The plan has no quarantine and no record of rewriting a file, so there is nothing to undo. Nothing was changed.")
	switch {
	case err != nil || l.Removal.Rows == 0:
		return outcome, err
	case l.journal.Phase.holdsOriginals():
	case state == dedupe.StateApplied:
		return outcome, fault.Refusedf("the quarantine %s was purged or moved, so the repair cannot be undone", l.InPlace.QuarantineDir)
	case state == dedupe.StateUndone:
		outcome.Message = already("undone", *l.LastChange())
		return outcome, nil
	default:
		return outcome, nil
	}
	if err := l.checkUndo(ctx); err != nil {
		return outcome, err
	}
	if err := l.enter(ctx, undoing); err != nil {
		return outcome, err
	}
	ctx = context.WithoutCancel(ctx)
	files, err := l.restoreAll(ctx)
	if err != nil {
		return outcome, fault.As(fault.Unfinished, fmt.Errorf("the undo is not complete: %w", err))
	}
	receipt := l.undoReceipt(files)
	outcome.State, outcome.Changed, outcome.Proofs = dedupe.StateUndone, true, receipt.Proofs
	outcome.Message = fmt.Sprintf("The original files of %s are back, with the %s that had been removed. Other files are untouched.",
		l.Source, words.Rows(receipt.RowsAfter-receipt.RowsBefore))
	err = l.close(ctx, restored, receipt)
	outcome.Notes = l.leftovers(ctx)
	return outcome, err
}

// undoReceipt reverses the last apply, or counts the files given if that apply never finished.
func (l *lakeRun) undoReceipt(back []standing) dedupe.Receipt {
	rows := l.Audit.Totals.Rows
	receipt := dedupe.Receipt{
		Action: dedupe.ActionUndo, At: now(), By: l.actor, Proofs: []dedupe.Proof{filesRestored}, RowsBefore: rows, RowsAfter: rows,
	}
	for _, file := range back {
		receipt.RowsBefore -= file.Removed
	}
	if last := l.LastChange(); last != nil && last.Action == dedupe.ActionApply {
		receipt.RowsBefore = last.RowsAfter
	}
	return receipt
}

// checkUndo refuses to begin an undo that could not be finished. Where the files are already mixed, all that can go back should.
func (l *lakeRun) checkUndo(ctx context.Context) error {
	if err := checkPlain(l.lookAgain(ctx), l.Plan); err != nil {
		return err
	}
	if l.journal.Phase != applied {
		return nil
	}
	files, err := l.survey(ctx)
	if err != nil {
		return err
	}
	return l.checkAllRestorable(ctx, files)
}

func (l *lakeRun) checkAllRestorable(ctx context.Context, files []standing) error {
	for _, file := range filesWhere(files, standing.isReplaced) {
		if err := l.checkRestorable(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

// checkRestorable refuses unless the original can replace the file at no cost. It may have grown, if a writer still had it open.
func (l *lakeRun) checkRestorable(ctx context.Context, file standing) error {
	whole, err := file.held.begins(ctx, file.File)
	switch {
	case err != nil:
		return err
	case !whole:
		return fault.Refusedf("%s, so it cannot be put back as the original of %s; see what the quarantine holds before you delete it",
			describeChange(file.held), file.Path)
	case !file.live.is(file.rewritten):
		return fault.Refusedf("%s since it was rewritten, and putting its original back could lose rows or repeat them; "+
			"if a later plan rewrote it, undo that one first. The original is kept as %s", describeChange(file.live), file.held.Path)
	case !l.keeper.isAtRest(file.live):
		return fault.Refusedf("%s is open for writing, or has become a link; try again when it is an ordinary, closed file", file.Path)
	}
	return checkNoSummary(l.seen, l.InPlace, file.Path)
}

// restoreAll puts back each original that can go back, and returns those. Its error is that of the first that cannot.
func (l *lakeRun) restoreAll(ctx context.Context) (back []standing, failure error) {
	files, err := l.survey(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkPlain(l.lookAgain(ctx), l.Plan); err != nil && slices.ContainsFunc(files, standing.isReplaced) {
		return nil, err
	}
	for _, file := range filesWhere(files, standing.isReplaced) {
		err := l.checkRestorable(ctx, file)
		if err == nil {
			err = l.keeper.restore(ctx, file)
		}
		if errors.Is(err, errCutOff) {
			l.touched = true
			return back, err
		}
		if err == nil {
			back, l.touched = append(back, file), true
		} else if failure == nil {
			failure = err
		}
	}
	return back, failure
}

// close records that the quarantine has served its purpose, and clears it away.
func (l *lakeRun) close(ctx context.Context, last phase, receipts ...dedupe.Receipt) error {
	if err := l.enter(ctx, last, receipts...); err != nil {
		return err
	}
	return l.clear(ctx)
}

// clear removes a quarantine that undo does not need. The journal goes last, once the plan has its receipts.
func (l *lakeRun) clear(ctx context.Context) error {
	if l.journal.Phase != "" {
		if err := l.emptySlots(ctx); err != nil {
			return err
		}
	}
	if err := l.copyReceipts(ctx); err != nil {
		return err
	}
	l.journal = journal{}
	progress.Step(ctx, "Remove the quarantine")
	return l.keeper.dismantle(ctx)
}

// emptySlots deletes only what it knows by its digest, or what has never been in the lake.
func (l *lakeRun) emptySlots(ctx context.Context) error {
	files, err := l.survey(ctx)
	if err != nil {
		return err
	}
	for _, file := range filesWhere(files, losesRows) {
		progress.Step(ctx, "Clear away what was kept for "+file.Path)
		if err := l.keeper.clearSlot(ctx, file, l.isSpare(file)); err != nil {
			return err
		}
	}
	return nil
}

// isSpare reports whether a slot may be deleted. One that the file's own name leads to, by a link, never is.
func (l *lakeRun) isSpare(file standing) bool {
	switch {
	case !file.held.exists() || !l.keeper.isAtRest(file.held) || fileset.Real(file.Path) == fileset.Real(file.held.Path):
		return false
	case file.held.is(file.File):
		return file.live.is(file.File) || l.journal.Phase == purging
	}
	return file.held.is(file.rewritten) || l.journal.Phase == drafting
}

func (l *lakeRun) leftovers(ctx context.Context) []string {
	if !l.keeper.isLeft(ctx) {
		return nil
	}
	return []string{l.InPlace.QuarantineDir +
		" was left, as it holds files that the repair did not put there, or that have been in use since."}
}
