package run

import (
	"context"
	"errors"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/repair/planfile"
)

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
