package repair

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/safefile"
	"github.com/unreplay/unreplay/internal/words"
)

// PlanFile is a plan and where it is kept.
type PlanFile struct {
	*dedupe.Plan
	Path string
}

// Load reads a plan. One that cannot be read is bad input; one that was edited is refused.
func Load(path string) (PlanFile, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return PlanFile{}, fault.Reading(path, err)
	}
	plan, err := dedupe.Decode(data)
	if err != nil {
		kind := fault.Input
		if errors.Is(err, dedupe.ErrEdited) {
			kind = fault.Refused
		}
		return PlanFile{}, fault.As(kind, fmt.Errorf("cannot use the plan %s: %w; restore the file, or run dedupe plan again", path, err))
	}
	return PlanFile{plan, path}, nil
}

// Save writes the plan, whole or not at all.
func (f PlanFile) Save() error {
	data, err := f.Encode()
	if err != nil {
		return err
	}
	return safefile.Write(f.Path, data)
}

// CheckPlanPath refuses to put a new plan over anything but an old one that is no longer needed.
func CheckPlanPath(path string) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || (err == nil && (info.Size() == 0 || info.IsDir())) {
		return safefile.CheckWritable(path)
	}
	old, err := Load(path)
	if err != nil {
		return fault.Inputf("%s exists and is not a plan that can be read; remove it, or choose another --plan-file", path)
	}
	if n := len(old.Receipts); n > 0 && old.Receipts[n-1].Action == dedupe.ActionApply && old.Table != "" && old.Removal.Rows > 0 {
		return fault.Inputf("%s holds an applied plan, which undo needs; choose another --plan-file, or first give up the undo with: %s",
			path, words.Command("unreplay", "dedupe", "purge", words.PathArgument(path)))
	}
	return safefile.CheckWritable(path)
}

// saveReceipts writes the plan after a change that has already taken effect.
func (f PlanFile) saveReceipts(action dedupe.Action) error {
	if err := f.Save(); err != nil {
		return fault.As(fault.Unfinished, fmt.Errorf("the %s took effect, but its receipt is not in the plan: %w; running the %[1]s again adds it and changes nothing else", action, err))
	}
	return nil
}

func (f PlanFile) outcome(action dedupe.Action, state dedupe.State, message string) dedupe.Outcome {
	return dedupe.Outcome{
		SchemaVersion: 1, PlanID: f.ID, Action: action, State: state, Message: message,
		CleanedFile: f.CleanedFile, Proofs: []dedupe.Proof{},
	}
}
