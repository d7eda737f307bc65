package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/safefile"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

// Files are never changed, so they are their own quarantine: apply writes a cleaned file, and undo removes it.

// filesRun is one action on files.
type filesRun struct {
	PlanFile
	opener engine.Opener
	actor  string
}

func (r Repairer) runOnFiles(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	run := filesRun{file, r.Opener, r.Actor}
	unlock, err := run.takeTurn(ctx)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	defer unlock()
	if err := run.finishUndo(ctx, action != dedupe.ActionValidate); err != nil {
		return dedupe.Outcome{}, err
	}
	found, err := run.inspect(ctx)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	switch action {
	case dedupe.ActionApply:
		return run.apply(ctx, found)
	case dedupe.ActionUndo:
		return run.undo(ctx, found)
	case dedupe.ActionValidate:
		return run.validate(ctx, found)
	default:
		return file.outcome(action, found.state, "Files have no quarantine, as the source is never changed, so there is nothing to purge."), nil
	}
}

// standing is where a plan stands, by what is at the cleaned file's path.
type standing struct {
	state dedupe.State
	// receipt is set if the state is applied. If unrecorded, the plan lacks it.
	receipt    *dedupe.Receipt
	unrecorded bool
	// grown means that the file has been appended to, and foreign why it is not the plan's.
	grown   bool
	foreign error
}

// inspect goes by the receipt's digest or, as a crash can leave the file without a receipt, by proving the file afresh.
func (f filesRun) inspect(ctx context.Context) (standing, error) {
	last := f.LastChange()
	found := standing{state: dedupe.StateNotApplied}
	if last != nil && last.Action == dedupe.ActionUndo {
		found.state = dedupe.StateUndone
	}
	if !safefile.Exists(f.CleanedFile) {
		return found, nil
	}
	if last != nil && last.Cleaned != nil {
		recorded := *last.Cleaned
		recorded.Path = f.CleanedFile
		begins, grown, err := stillBegins(ctx, recorded)
		if !begins {
			found.foreign = fault.Refusedf("%s is no longer the file that this plan wrote", f.CleanedFile)
			return found, err
		}
		return standing{state: dedupe.StateApplied, receipt: last, grown: grown}, err
	}
	receipt, _, err := f.prove(ctx, f.CleanedFile, nil)
	if err != nil && fault.KindOf(err) != fault.Unfinished {
		found.foreign, err = fault.Refusedf("%s exists, but is not what this plan writes (%w)", f.CleanedFile, err), nil
	} else if err == nil {
		found = standing{state: dedupe.StateApplied, receipt: &receipt, unrecorded: true}
	}
	return found, err
}

// prove picks the planned rows from the source, calls write if it is given, and proves that path holds the others.
func (f filesRun) prove(ctx context.Context, path string, write func(engine.Files) error) (receipt dedupe.Receipt, notes []string, err error) {
	files, err := f.opener.OpenFiles(ctx, f.Origin, f.Rule, true)
	if err != nil {
		return receipt, nil, err
	}
	defer files.Close()
	if err := files.CheckRepair(ctx); err != nil {
		return receipt, nil, err
	}
	repair, err := bind(ctx, files, f.Plan, dedupe.ActionApply)
	if err == nil {
		err = files.Run(ctx, repair.Choose())
	}
	if err == nil {
		receipt.Inputs, err = describeFiles(ctx, files.Paths())
	}
	if err == nil && write != nil {
		err = write(files)
	}
	if err != nil {
		return receipt, nil, err
	}

	progress.Step(ctx, "Read the cleaned file back")
	cleaned, notes, err := files.Reread(ctx, path)
	if write != nil && fault.KindOf(err) == fault.Input {
		err = fault.Refusedf("the cleaned file would not read back as its source does (%w)", err)
	}
	if err == nil {
		err = files.Run(ctx, repair.ProveCleaned(cleaned))
	}
	if err == nil {
		receipt.RowsBefore, err = countRows(ctx, files, repair.Source)
	}
	if err != nil {
		return receipt, nil, err
	}
	written, err := describeFile(ctx, path, -1)
	written.Path = f.CleanedFile
	receipt.Action, receipt.At, receipt.By, receipt.Cleaned = dedupe.ActionApply, now(), f.actor, &written
	receipt.RowsAfter, receipt.Proofs = receipt.RowsBefore-f.Removal.Rows, sqlgen.Proofs(dedupe.ActionApply, f.Plan)
	if !slices.Equal(receipt.Inputs, f.Inputs) {
		notes = append(notes, "The source has changed since the plan was made, though not in the rows to remove. The cleaned file has its other rows as they are now.")
	}
	return receipt, notes, err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func (f filesRun) record(receipt dedupe.Receipt) error {
	f.Receipts = append(f.Receipts, receipt)
	return f.saveReceipts(receipt.Action)
}

func (f filesRun) apply(ctx context.Context, found standing) (dedupe.Outcome, error) {
	outcome := f.outcome(dedupe.ActionApply, dedupe.StateApplied, fmt.Sprintf("The plan was already applied: %s is its cleaned file. Nothing was changed.", f.CleanedFile))
	switch {
	case found.foreign != nil:
		return outcome, fmt.Errorf("%w; move it away, or plan again with another --cleaned-file", found.foreign)
	case found.unrecorded:
		return outcome, f.record(*found.receipt)
	case found.state == dedupe.StateApplied:
		return outcome, nil
	}
	if err := checkCleanedPath(f.Source, f.CleanedFile); err != nil {
		return outcome, err
	}
	draft, err := safefile.NewDraft(f.CleanedFile)
	if err != nil {
		return outcome, err
	}
	defer draft.Discard()
	receipt, notes, err := f.prove(ctx, draft.Path, func(files engine.Files) error { return f.write(ctx, files, draft.Path) })
	if err != nil {
		return outcome, err
	}
	if err := draft.Create(); errors.Is(err, fs.ErrExist) {
		return outcome, fault.Refusedf("%s appeared while it was being written; dedupe validate shows whether another apply wrote it", f.CleanedFile)
	} else if err != nil {
		return outcome, err
	}
	outcome.Changed, outcome.Proofs, outcome.Notes = true, receipt.Proofs, slices.Concat(notes, leftAlone(f.Plan, f.Audit.Totals))
	outcome.Message = fmt.Sprintf("Wrote %s to %s, leaving out %s. The source is unchanged.", words.Rows(receipt.RowsAfter), f.CleanedFile, words.Number(f.Removal.Rows))
	return outcome, f.record(receipt)
}

// write makes the cleaned file, no more readable than any of its sources.
func (f filesRun) write(ctx context.Context, files engine.Files, path string) error {
	progress.Step(ctx, "Write the cleaned file")
	if err := files.WriteSurvivors(ctx, path); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
			return fault.Writing(f.CleanedFile, err)
		}
		return err
	}
	mode := fs.FileMode(0o666)
	for _, file := range append(files.Paths(), path) {
		info, err := os.Stat(file)
		if err != nil {
			return err
		}
		mode &= info.Mode()
	}
	return os.Chmod(path, mode|0o600)
}

func (f filesRun) undo(ctx context.Context, found standing) (dedupe.Outcome, error) {
	outcome := f.outcome(dedupe.ActionUndo, found.state, fmt.Sprintf("There is no %s, so there is nothing to undo. Nothing was changed.", f.CleanedFile))
	const byHand = "The source was never changed, so to undo, just stop using the cleaned file"
	switch {
	case found.foreign != nil || found.grown:
		return outcome, fault.Refusedf("%s has been written to since the repair, and removing it would lose that. %s", f.CleanedFile, byHand)
	case found.state == dedupe.StateUndone:
		outcome.Message = fmt.Sprintf("The plan was already undone, %s. Nothing was changed.", when(*f.LastChange()))
		return outcome, nil
	case found.state != dedupe.StateApplied:
		return outcome, nil
	}
	if err := f.checkSource(ctx, found.receipt.Inputs, f.CleanedFile); err != nil {
		return outcome, err
	}
	if err := os.Rename(f.CleanedFile, f.undoMark()); err != nil {
		return outcome, fault.Writing(f.CleanedFile, err)
	}
	outcome.State, outcome.Changed = dedupe.StateUndone, true
	outcome.Message = fmt.Sprintf("Removed %s. The source still has every row.", f.CleanedFile)
	outcome.Proofs = []dedupe.Proof{sourceIntact}
	var receipts []dedupe.Receipt
	if found.unrecorded {
		receipts = append(receipts, *found.receipt)
	} else {
		outcome.Proofs = append(outcome.Proofs, cleanedUnchanged)
	}
	f.Receipts = append(slices.Concat(f.Receipts, receipts), dedupe.Receipt{
		Action: dedupe.ActionUndo, At: now(), By: f.actor, Proofs: outcome.Proofs,
		RowsBefore: found.receipt.RowsAfter, RowsAfter: found.receipt.RowsBefore,
	})
	return outcome, f.recordUndo()
}

var cleanedUnchanged = dedupe.Proof{Name: "cleaned_unchanged", Claim: "the cleaned file is byte for byte the one that was proved", Passed: true}

func (f filesRun) validate(ctx context.Context, found standing) (dedupe.Outcome, error) {
	outcome := f.outcome(dedupe.ActionValidate, found.state, fmt.Sprintf("The repair holds: no copy is left in %s.", f.CleanedFile))
	if !f.Range.IsWhole() {
		outcome.Message = fmt.Sprintf("The repair holds: no copy is left in the rows of %s in %s.", f.Range, f.CleanedFile)
	}
	last := f.LastChange()
	switch {
	case found.unrecorded:
		outcome.Proofs, outcome.Notes = found.receipt.Proofs, leftAlone(f.Plan, f.Audit.Totals)
	case found.state == dedupe.StateApplied && !found.grown:
		outcome.Proofs, outcome.Notes = []dedupe.Proof{cleanedUnchanged}, leftAlone(f.Plan, f.Audit.Totals)
	case found.grown:
		outcome.Notes = []string{"The cleaned file has been added to since the repair."}
		return outcome, f.recountCleaned(ctx, &outcome)
	case found.foreign != nil:
		outcome.State, outcome.Message = dedupe.StateNotApplied, found.foreign.Error()+"."
	case found.state == dedupe.StateUndone:
		outcome.Message = fmt.Sprintf("The plan was undone %s.", when(*last))
	case last != nil:
		outcome.Message = fmt.Sprintf("The plan was applied %s, but %s is no longer there.", when(*last), f.CleanedFile)
	default:
		outcome.Message = fmt.Sprintf("The plan has not been applied: there is no %s.", f.CleanedFile)
	}
	return outcome, nil
}

func (f filesRun) recountCleaned(ctx context.Context, outcome *dedupe.Outcome) error {
	origin := f.Origin
	origin.Source = f.CleanedFile
	cleaned, err := f.opener.OpenFiles(ctx, origin, f.Rule, false)
	if err != nil {
		return err
	}
	defer cleaned.Close()
	_, err = recount(ctx, cleaned, f.Plan, outcome)
	return err
}
