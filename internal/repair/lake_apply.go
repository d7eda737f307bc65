package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (l *lakeRun) apply(ctx context.Context) (dedupe.Outcome, error) {
	outcome := l.outcome(dedupe.ActionApply, dedupe.StateApplied, "There is nothing to remove, so no file was changed.")
	state, err := l.state(ctx)
	if err != nil || l.Removal.Rows == 0 {
		return outcome, err
	}
	if state == dedupe.StateApplied {
		outcome.Message = already("applied", *l.LastChange())
		return outcome, nil
	}
	if l.journal.Phase == "" {
		err = l.prepare(ctx)
	} else {
		err = l.resume(ctx)
	}
	if err != nil {
		return outcome, err
	}
	if err := l.replaceAll(ctx); err != nil {
		return outcome, err
	}
	outcome.Changed = true
	outcome.Proofs = sqlgen.Proofs(dedupe.ActionApply, l.Plan)
	outcome.Notes = append(leftAlone(l.Plan, l.Audit.Totals), "Whatever was written since the plan was left alone. Validate checks that too.")
	outcome.Message = fmt.Sprintf("Removed %s from %s of %s. The originals are in %s.", words.Rows(l.Removal.Rows),
		words.Count(len(l.journal.Rewrites), "file", "files"), l.Source, l.InPlace.QuarantineDir)
	rows := l.Audit.Totals.Rows
	receipt := dedupe.Receipt{
		Action: dedupe.ActionApply, At: now(), By: l.actor, Proofs: outcome.Proofs, RowsBefore: rows, RowsAfter: rows - l.Removal.Rows,
	}
	if err := l.enter(ctx, applied, receipt); err != nil {
		return outcome, fault.As(fault.Unfinished, fmt.Errorf("the apply took effect, but %w; run it again to record that", err))
	}
	return outcome, l.copyReceipts(ctx)
}

// prepare writes and proves every new file, in the quarantine. It leaves nothing there if it fails.
func (l *lakeRun) prepare(ctx context.Context) error {
	files, err := l.survey(ctx)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.held.exists() {
			return fault.Refusedf("%s is left from an earlier run, and may hold rows; move it away, or run dedupe plan again", file.held.Path)
		}
	}
	if err := l.checkAsPlanned(ctx, files); err != nil {
		return err
	}
	if err := checkRewritable(l.lookAgain(ctx), l.Plan); err != nil {
		return err
	}
	if err := l.keeper.create(); err != nil {
		return err
	}
	err = l.enter(ctx, drafting)
	if err == nil {
		err = l.keeper.probe(ctx, l.InPlace)
	}
	if err == nil {
		err = l.draftAll(ctx)
	}
	if err == nil {
		err = l.checkStillCopies(ctx)
	}
	if err == nil {
		err = l.begin(ctx)
	}
	if err != nil && !errors.Is(err, errCutOff) {
		return fault.Both(err, l.clear(context.WithoutCancel(ctx)))
	}
	return err
}

// begin lets a new repair replace files. If another plan is in the way it goes back, so as not to take that one's rewrites for its own.
func (l *lakeRun) begin(ctx context.Context) error {
	if err := l.enter(ctx, applying); err != nil {
		return err
	}
	if err := l.keeper.checkAlone(ctx, l.InPlace); err != nil {
		return fault.Both(err, l.enter(context.WithoutCancel(ctx), drafting))
	}
	return nil
}

// resume takes up a run that was cut off, unless what has been written since makes its proofs void.
func (l *lakeRun) resume(ctx context.Context) error {
	err := l.checkStillCopies(ctx)
	if fault.KindOf(err) == fault.Refused {
		return l.rollBack(context.WithoutCancel(ctx), err, true)
	}
	if err == nil {
		err = l.enter(ctx, applying)
	}
	if err != nil {
		return err
	}
	return l.keeper.checkAlone(ctx, l.InPlace)
}

// checkAsPlanned refuses unless each file is the planned one or its rewrite. Only one that is not to be replaced may have grown.
func (l *lakeRun) checkAsPlanned(ctx context.Context, files []standing) error {
	const planAgain = "run dedupe plan again"
	for _, file := range files {
		keeps, err := file.keepsItsRows(ctx)
		switch {
		case err != nil:
			return err
		case !keeps && !losesRows(file):
			return fault.Refusedf("%s since the plan was made, and it held rows that were to stay; %s", describeChange(file.live), planAgain)
		case !losesRows(file):
		case !keeps || (!file.isReplaced() && !file.live.is(file.File)):
			return fault.Refusedf("%s since the plan was made; %s", describeChange(file.live), planAgain)
		case l.journal.Phase == "":
		case file.isReplaced() && !file.held.is(file.File), !file.isReplaced() && !file.held.is(file.rewritten):
			return fault.Refusedf("%s, which the quarantine kept for %s; %s", describeChange(file.held), file.Path, planAgain)
		}
	}
	return nil
}

// draftAll picks the planned rows, fills each slot, and proves the files as they will stand.
func (l *lakeRun) draftAll(ctx context.Context) error {
	set := plannedSet(l.InPlace)
	files, err := l.driver.OpenSet(ctx, l.Origin, l.Rule, set)
	if err != nil {
		return err
	}
	defer files.Close()
	repair, err := bind(ctx, files, l.Plan, dedupe.ActionApply)
	if err != nil {
		return err
	}
	if err := files.Run(ctx, repair.Choose()); err != nil {
		return err
	}
	extents, err := files.Extents(ctx)
	if err != nil {
		return err
	}
	after := slices.Clone(set.Files)
	for number, file := range l.InPlace.Files {
		if file.Removed == 0 {
			continue
		}
		progress.Step(ctx, "Rewrite "+file.Path)
		path, entry, err := l.keeper.draft(ctx, number, file.File, func(out *os.File) error { return files.Rewrite(ctx, extents[number], out) })
		if err != nil {
			return err
		}
		l.journal.Rewrites = append(l.journal.Rewrites, entry)
		after[number].Path, after[number].Label = path, "the rewrite of "+file.Path
	}
	progress.Step(ctx, "Read the new files back")
	table, err := files.RereadAll(ctx, after)
	if fault.KindOf(err) == fault.Input {
		err = fault.Refusedf("a rewritten file would not read back as its original does (%w)", err)
	}
	if err != nil {
		return err
	}
	return files.Run(ctx, repair.ProveCleaned(table))
}

// replaceAll publishes each new file that is still waiting. Like a commit it is not cut short, and if it fails it is rolled back.
func (l *lakeRun) replaceAll(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	files, err := l.survey(ctx)
	if err != nil {
		return err
	}
	resumed := slices.ContainsFunc(files, standing.isReplaced)
	if err := l.replace(ctx, files); err != nil {
		return l.rollBack(ctx, err, resumed)
	}
	return nil
}

// rollBack puts the originals back after a failure, and returns that. resumed says that an earlier run may have replaced some.
func (l *lakeRun) rollBack(ctx context.Context, failure error, resumed bool) error {
	if errors.Is(failure, errCutOff) {
		l.touched = true
		return failure
	}
	back, err := l.restoreAll(ctx)
	if err != nil {
		l.touched = true
		return fault.As(fault.Unfinished, fault.Both(failure, err))
	}
	l.touched = resumed && len(back) > 0
	if l.touched {
		failure = fmt.Errorf("%w. The files that an earlier run had replaced were put back", failure)
	}
	var receipts []dedupe.Receipt
	if last := l.LastChange(); last != nil && last.Action == dedupe.ActionApply {
		receipts = append(receipts, l.undoReceipt(nil)) // An undo was cut off, and this has finished it.
	}
	return fault.Both(failure, l.close(ctx, restored, receipts...))
}

// replace checks the files before and after, as a row may go only while the one that stays in its place is still there.
func (l *lakeRun) replace(ctx context.Context, files []standing) error {
	if err := l.checkAsPlanned(ctx, files); err != nil {
		return err
	}
	if err := checkRewritable(l.lookAgain(ctx), l.Plan); err != nil {
		return err
	}
	for _, file := range filesWhere(files, losesRows) {
		if file.isReplaced() {
			continue
		}
		if err := l.keeper.publish(ctx, file); err != nil {
			return err
		}
	}
	files, err := l.survey(ctx)
	if err != nil {
		return err
	}
	return l.checkAsPlanned(ctx, files)
}
