package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
)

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

// Plan makes a plan, and saves it if the job has a plan file. It is given what to show of it, and fills in the rest of the request.
func (j *Job) Plan(ctx context.Context, request repair.Request) (_ *dedupe.Plan, err error) {
	request.Conflicts = j.Conflicts
	request.Quarantine = j.Quarantine
	request.CleanedFile = j.CleanedFile
	request.InPlace = j.InPlace
	request.QuarantineDir = j.QuarantineDir
	request.QuarantineDays = j.QuarantineDays
	request.Plain = j.PlainTable
	request.Audit, _, err = j.request()
	if err != nil {
		return nil, err
	}
	if err := j.checkPlanOutputs(ctx, request.Audit.Input.CleanedFile); err != nil {
		return nil, err
	}
	subject, err := j.subjectOf(&request.Audit)
	if err != nil {
		return nil, err
	}
	ctx, done := j.Work(ctx)
	defer done()
	plan, err := j.repairer().Plan(ctx, request)
	if err != nil {
		return nil, err
	}
	for i, finding := range plan.Audit.Findings {
		plan.Audit.Findings[i] = planfile.Restate(plan, finding)
	}
	j.finder.Add(ctx, &plan.Audit, *subject)
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	plan.Audit.BytesBilled = j.billed()
	plan.Endpoint = j.SourceEndpoint()
	if j.PlanFile == "" {
		return plan, nil
	}
	return plan, repair.PlanFile{Plan: plan, Path: j.PlanFile}.Save()
}

func (j *Job) checkPlanOutputs(ctx context.Context, suggestedFile string) error {
	_, onFiles := j.driver().(engine.FilesDriver)
	switch {
	case j.Origin.Source == fileset.Stdin:
		return fault.Inputf("a plan is applied later, and standard input cannot be read again; save it to a file and plan for that")
	case !onFiles && (j.InPlace || j.QuarantineDir != ""):
		return fault.Inputf("--in-place and --quarantine-dir are for files; a table is always repaired in place, so leave them out")
	case j.InPlace && j.CleanedFile != "":
		return fault.Inputf("--in-place rewrites the files and --cleaned-file writes a new one; give one of the two")
	case !j.InPlace && j.QuarantineDir != "":
		return fault.Inputf("--quarantine-dir goes with --in-place; add that, or leave it out")
	case onFiles && j.CleanedFile == "" && !j.InPlace:
		return fault.Inputf("give --in-place to rewrite the files that hold copies, or name a new one, as in: --cleaned-file %s", suggestedFile)
	case onFiles && j.Quarantine != "":
		return fault.Inputf("--quarantine-table is for a database; with --in-place, files take --quarantine-dir")
	case !onFiles && j.CleanedFile != "":
		return fault.Inputf("--cleaned-file is for files; a table is repaired in place, with a quarantine")
	case j.CleanedFile != "" && (safefile.Same(j.CleanedFile, j.PlanFile) || safefile.Same(j.CleanedFile, j.Output)):
		return fault.Inputf("%s cannot be the cleaned file as well; choose another name", j.CleanedFile)
	}
	err := j.CheckOutputs(ctx, j.inputs(), Output{"--plan-file", j.PlanFile}, Output{"--output", j.Output}, j.historyOutput())
	if err != nil || j.PlanFile == "" {
		return err
	}
	return repair.CheckPlanPath(j.PlanFile)
}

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
