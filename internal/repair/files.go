package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Here the source is not changed, so it is its own quarantine: apply writes a cleaned file, and undo removes it.

// filesRun is one action on files.
type filesRun struct {
	PlanFile
	driver engine.FilesDriver
	actor  string
	reach  reach
}

func (r Repairer) runOnFiles(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	driver, err := driverOf[engine.FilesDriver](r.Drivers, file.Origin)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	// Files have no log, so only one run at a time may work in a folder, and it reads the receipts that the last one left.
	progress.Step(ctx, "Wait for any other repair in the folder")
	unlock, err := safefile.LockFolder(ctx, filepath.Dir(file.CleanedFile))
	if err != nil {
		return dedupe.Outcome{}, err
	}
	defer unlock()
	file.reloadReceipts()
	run := filesRun{file, driver, r.Actor, reachOf(driver, file.Source)}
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

// cleanedStatus is the state of a plan, going by what is at the cleaned file's path.
type cleanedStatus struct {
	state dedupe.State
	// receipt is set if the state is applied. If unrecorded, the plan lacks it.
	receipt    *dedupe.Receipt
	unrecorded bool
	// grown means that the file has been appended to, and notOurs says why it is not the plan's.
	grown   bool
	notOurs error
}

// inspect goes by the receipt's digest or, as a crash can leave the file without a receipt, by proving the file afresh.
func (f filesRun) inspect(ctx context.Context) (cleanedStatus, error) {
	last := f.LastChange()
	found := cleanedStatus{state: dedupe.StateNotApplied}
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
			found.notOurs = fault.Refusedf("%s is no longer the file that this plan wrote", f.CleanedFile)
			return found, err
		}
		return cleanedStatus{state: dedupe.StateApplied, receipt: last, grown: grown}, err
	}
	receipt, _, err := f.prove(ctx, f.CleanedFile, false)
	if err == nil {
		return cleanedStatus{state: dedupe.StateApplied, receipt: &receipt, unrecorded: true}, nil
	}
	if fault.KindOf(err) == fault.Unfinished {
		return found, err
	}
	found.notOurs = fault.Refusedf("%s exists, but is not what this plan writes (%w)", f.CleanedFile, err)
	return found, nil
}

func (f filesRun) record(receipt dedupe.Receipt) error {
	f.Receipts = append(f.Receipts, receipt)
	return f.saveReceipts(receipt.Action)
}

func (f filesRun) apply(ctx context.Context, found cleanedStatus) (dedupe.Outcome, error) {
	outcome := f.outcome(dedupe.ActionApply, dedupe.StateApplied,
		fmt.Sprintf("The plan was already applied: %s is its cleaned file. Nothing was changed.", f.CleanedFile))
	switch {
	case found.notOurs != nil:
		return outcome, fmt.Errorf("%w; move it away, or plan again with another --cleaned-file", found.notOurs)
	case found.unrecorded:
		return outcome, f.record(*found.receipt)
	case found.state == dedupe.StateApplied:
		return outcome, nil
	}
	if err := checkCleanedPath(f.reach.look(ctx), f.Source, f.CleanedFile); err != nil {
		return outcome, err
	}
	draft, err := safefile.NewDraft(f.CleanedFile)
	if err != nil {
		return outcome, err
	}
	defer draft.Discard()
	receipt, notes, err := f.prove(ctx, draft.Path, true)
	if err != nil {
		return outcome, err
	}
	err = draft.Create()
	if errors.Is(err, fs.ErrExist) {
		return outcome, fault.Refusedf("%s appeared while it was being written; "+
			"dedupe validate shows whether another apply wrote it", f.CleanedFile)
	}
	if err != nil {
		return outcome, err
	}
	outcome.Changed = true
	outcome.Proofs = receipt.Proofs
	outcome.Notes = slices.Concat(notes, leftAlone(f.Plan, f.Audit.Totals))
	outcome.Message = fmt.Sprintf("Wrote %s to %s, leaving out %s. The source is unchanged.",
		words.Rows(receipt.RowsAfter), f.CleanedFile, words.Number(f.Removal.Rows))
	return outcome, f.record(receipt)
}

var cleanedUnchanged = dedupe.Proof{
	Name: "cleaned_unchanged", Claim: "the cleaned file is byte for byte the one that was proved", Passed: true,
}

func (f filesRun) validate(ctx context.Context, found cleanedStatus) (dedupe.Outcome, error) {
	outcome := f.outcome(dedupe.ActionValidate, found.state, "The repair holds: no copy is left in "+f.CleanedFile+".")
	if !f.Range.IsWhole() {
		outcome.Message = fmt.Sprintf("The repair holds: no copy is left in the rows of %s in %s.", f.Range, f.CleanedFile)
	}
	last := f.LastChange()
	switch {
	case found.unrecorded:
		outcome.Proofs = found.receipt.Proofs
		outcome.Notes = leftAlone(f.Plan, f.Audit.Totals)
	case found.state == dedupe.StateApplied && !found.grown:
		outcome.Proofs = []dedupe.Proof{cleanedUnchanged}
		outcome.Notes = leftAlone(f.Plan, f.Audit.Totals)
	case found.grown:
		outcome.Notes = []string{"The cleaned file has been added to since the repair."}
		return outcome, f.recountCleaned(ctx, &outcome)
	case found.notOurs != nil:
		outcome.State = dedupe.StateNotApplied
		outcome.Message = found.notOurs.Error() + "."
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
	cleaned, err := f.driver.Open(ctx, origin, f.Rule)
	if err != nil {
		return err
	}
	defer cleaned.Close()
	_, err = recount(ctx, cleaned, f.Plan, outcome)
	return err
}
