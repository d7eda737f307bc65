package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Repair is an action on a saved or recorded plan, ready to run.
type Repair struct {
	*Job
	action dedupe.Action
	file   repair.PlanFile
}

// Repair loads the plan at path. The spec may override its quarantine and its billing project.
func (r Runner) Repair(ctx context.Context, s spec.Spec, action dedupe.Action, path string) (*Repair, error) {
	file, err := repair.Load(path)
	if err != nil {
		return nil, withoutPlanFile(r.Drivers(s), action, path, err)
	}
	if s.Origin.Table != "" {
		return nil, fault.Inputf("--table goes with a SOURCE and an id, and %s names its own table; leave it out", path)
	}
	if s.Quarantine != "" && (file.OnFiles() || file.InPlace != nil) {
		return nil, fault.Inputf("--quarantine-table is for a database, and %s is a plan for files", path)
	}
	file.Quarantine = cmp.Or(s.Quarantine, file.Quarantine)
	file.BillingProject = cmp.Or(s.Origin.BillingProject, file.BillingProject)
	s.Origin = file.Origin
	j := &Job{Spec: s, runner: r, drivers: r.Drivers(s)}
	if j.driver() == nil {
		return nil, j.unknownSource()
	}
	if err := j.driver().About().Unavailable; err != nil {
		return nil, err
	}
	return &Repair{j, action, file}, j.CheckOutputs(ctx, planPaths(file), Output{"--output", s.Output})
}

// planPaths lists the files that a plan depends on.
func planPaths(file repair.PlanFile) []string {
	return []string{file.Path, file.Source, cmp.Or(file.CleanedFile, file.Source)}
}

// Doubts are what to weigh before an apply that has rows to remove.
func (r *Repair) Doubts() []audit.Finding {
	last := r.file.LastChange()
	if r.action != dedupe.ActionApply || r.file.Removal.Rows == 0 || (last != nil && last.Action == dedupe.ActionApply) {
		return nil
	}
	return planfile.Doubts(r.file.Plan)
}

// Question is what to ask before the action. It is empty if the action can change nothing.
func (r *Repair) Question() string {
	rows := words.Rows(r.file.Removal.Rows)
	if r.file.OnFiles() {
		return map[dedupe.Action]string{
			dedupe.ActionApply: fmt.Sprintf("Write %s, leaving out %s?", r.file.CleanedFile, rows),
			dedupe.ActionUndo:  fmt.Sprintf("Remove %s?", r.file.CleanedFile),
		}[r.action]
	}
	if lake := r.file.InPlace; lake != nil {
		return map[dedupe.Action]string{
			dedupe.ActionApply: fmt.Sprintf("Rewrite %s without %s, keeping the originals in %s?", r.file.Source, rows, lake.QuarantineDir),
			dedupe.ActionUndo:  fmt.Sprintf("Put the original files of %s back?", r.file.Source),
			dedupe.ActionPurge: fmt.Sprintf("Delete the originals in %s for good? There is no undo after that.", lake.QuarantineDir),
		}[r.action]
	}
	table := r.file.Source
	if r.file.Table != "" {
		table = fmt.Sprintf("table %s of %s", r.file.Table, r.file.Source)
	}
	cautions := repair.UndoCautions(r.file.Plan)
	return map[dedupe.Action]string{
		dedupe.ActionApply: fmt.Sprintf("Move %s from %s to a quarantine?", rows, table),
		dedupe.ActionUndo:  strings.Join(append(cautions, fmt.Sprintf("Put %s back into %s?", rows, table)), " "),
		dedupe.ActionPurge: fmt.Sprintf("Drop the quarantine of %s for good? There is no undo after that.", table),
	}[r.action]
}

// Run carries the action out.
func (r *Repair) Run(ctx context.Context) (dedupe.Outcome, error) {
	ctx, done := r.Work(ctx)
	defer done()
	outcome, err := r.repairer().Run(ctx, r.action, r.file)
	outcome.BytesBilled = r.wholeBill()
	if r.action == dedupe.ActionApply && outcome.Changed {
		outcome.Notes = append(outcome.Notes, downstreamNotes(r.file.Audit, r.file.Path)...)
	}
	return outcome, err
}

func (j *Job) repairer() repair.Repairer {
	actor := "an unknown user"
	if current, err := user.Current(); err == nil {
		actor = current.Username
	}
	if host, err := os.Hostname(); err == nil {
		actor += "@" + host
	}
	return repair.Repairer{Drivers: j.drivers, Actor: actor}
}
