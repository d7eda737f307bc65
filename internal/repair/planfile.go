package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// MaxSavedSize is the most bytes that a plan or a saved audit may have.
const MaxSavedSize = 64 << 20

// PlanFile is a plan and where it is kept.
type PlanFile struct {
	*dedupe.Plan
	// Path is empty for a plan that was read from the database's record, which is never saved.
	Path string
	// Validate, for such a plan, is the command that validates it.
	Validate []string
}

func (f PlanFile) validateCommand() string {
	if f.Path == "" {
		return words.Command(f.Validate...)
	}
	return planfile.Command(dedupe.ActionValidate, f.Path, f.Endpoint)
}

// Load reads a plan. One that cannot be read is bad input; one that was edited is refused.
func Load(path string) (PlanFile, error) {
	data, err := textfile.ReadSmall(path, MaxSavedSize)
	if err != nil {
		return PlanFile{}, err
	}
	plan, err := planfile.Decode(data)
	if err != nil {
		kind := fault.Input
		if errors.Is(err, planfile.ErrEdited) {
			kind = fault.Refused
		}
		return PlanFile{}, fault.As(kind, fmt.Errorf("cannot use the plan %s: %w; restore the file, or run dedupe plan again", path, err))
	}
	return PlanFile{Plan: plan, Path: path}, nil
}

// loadIfPlan returns false unless path is a regular file that holds a plan.
func loadIfPlan(path string) (PlanFile, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return PlanFile{}, false
	}
	file, err := Load(path)
	return file, err == nil
}

// reloadReceipts takes those of the file, which another run may have added to since it was read.
func (f PlanFile) reloadReceipts() {
	if saved, ok := loadIfPlan(f.Path); ok && saved.ID == f.ID {
		f.Receipts = saved.Receipts
	}
}

// Save writes the plan, whole or not at all.
func (f PlanFile) Save() error {
	if f.Path == "" {
		return nil
	}
	data, err := planfile.Encode(f.Plan)
	if err != nil {
		return err
	}
	return safefile.Write(f.Path, data)
}

// CheckReplaceable refuses to let the file that a flag names be overwritten if it is a plan that undo may need. It asks
// the database too, as a crash or a script run by hand leaves an applied plan with no receipt.
func (r Repairer) CheckReplaceable(ctx context.Context, flag, path string) error {
	old, isPlan := loadIfPlan(path)
	if !isPlan || old.OnFiles() || old.Removal.Rows == 0 {
		return nil
	}
	cannotTell := func(err error) error {
		return fmt.Errorf("cannot tell whether the plan in %s is still needed (%w); %s", path, err, offerName(flag, path))
	}
	needed := len(old.Receipts) > 0 && old.Receipts[len(old.Receipts)-1].Action == dedupe.ActionApply
	if old.InPlace != nil {
		driver, _ := r.Drivers.For(old.Source) // With none, only a disk is looked at.
		from := reachOf(driver, old.Source)
		_, err := from.look(ctx).Stat(keeperOf(from, old.InPlace).journalPath())
		if err != nil && from.store != nil && !errors.Is(err, fs.ErrNotExist) {
			return cannotTell(err)
		}
		needed = err == nil
	} else if db, err := r.openTable(ctx, old.Origin); err == nil {
		defer db.Close()
		log, err := awaitLog(ctx, db, old.Plan)
		if err != nil {
			return err
		}
		needed = log.state() == dedupe.StateApplied && log.ownsQuarantine()
	} else if fault.KindOf(err) != fault.Input || errors.Is(err, errors.ErrUnsupported) {
		return cannotTell(err)
	}
	if needed {
		return fault.Inputf("%s holds an applied plan, which undo may need; %s", path, offerName(flag, path))
	}
	return nil
}

func offerName(flag, taken string) string {
	return "choose another name, as in: " + words.Command(flag, safefile.FreeName(taken))
}

// CheckPlanPath refuses to put a new plan over a file that is not a plan.
func CheckPlanPath(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		if _, err := Load(path); err != nil {
			return fault.Inputf("%s exists and is not a plan that can be read; %s", path, offerName("--plan-file", path))
		}
	}
	return nil
}

// saveReceipts writes the plan after a change that has already taken effect.
func (f PlanFile) saveReceipts(action dedupe.Action) error {
	if err := f.Save(); err != nil {
		return fault.As(fault.Unfinished, fmt.Errorf("the %s took effect, but its receipt is not in the plan: %w; "+
			"running the %[1]s again adds it and changes nothing else", action, err))
	}
	return nil
}

func (f PlanFile) outcome(action dedupe.Action, state dedupe.State, message string) dedupe.Outcome {
	return dedupe.Outcome{
		SchemaVersion: audit.SchemaVersion, PlanID: f.ID, Action: action, State: state, Message: message,
		CleanedFile: f.CleanedFile, Proofs: []dedupe.Proof{},
	}
}
