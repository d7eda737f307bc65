package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// List lists the repairs that the job's database has recorded, each with the commands that are open to it.
func (j *Job) List(ctx context.Context) (repair.Listing, error) {
	if err := j.checkRecords(ctx); err != nil {
		return repair.Listing{}, err
	}
	ctx, done := j.Work(ctx)
	defer done()
	listing, err := j.repairer().List(ctx, j.Origin)
	if errors.Is(err, engine.ErrUnknownSource) {
		return listing, j.unknownSource()
	}
	for _, listed := range listing.Repairs {
		for i, next := range listed.Next {
			args := j.recordArgs(next.Action, listed.Origin, listed.PlanID)
			listed.Next[i] = repair.Next{Action: next.Action, Command: words.Command(args...), Args: args}
		}
	}
	listing.BytesBilled = j.billed()
	return listing, err
}

// RecordedRepair finds the repair with an id in the job's database.
func (j *Job) RecordedRepair(ctx context.Context, action dedupe.Action, id string) (*Repair, error) {
	if !planfile.IsID(id) {
		return nil, fault.Inputf("give one PLAN file, or a SOURCE and then a plan's id, which is 12 of the characters 0-9 and a-f; " +
			"unreplay dedupe list SOURCE shows the ids")
	}
	if err := j.checkRecords(ctx); err != nil {
		return nil, err
	}
	ctx, done := j.Work(ctx)
	defer done()
	file, err := j.repairer().Find(ctx, j.Origin, id)
	switch {
	case errors.Is(err, engine.ErrUnknownSource):
		return nil, j.unknownSource()
	case errors.Is(err, repair.ErrNotRecorded):
		source, flags := j.recordSource(j.Origin)
		list := append([]string{"unreplay", "dedupe", "list", words.PathArgument(source)}, flags...)
		return nil, fault.Inputf("no repair with the id %s is recorded there, and a plan is recorded only once it has been applied; "+
			"to see those that are, run: %s", id, words.Command(list...))
	case err != nil:
		return nil, repair.Unchanged{Err: err}
	}
	file.Validate = j.recordArgs(dedupe.ActionValidate, file.Origin, id)
	j.Origin = file.Origin
	return &Repair{j, action, file}, nil
}

// checkRecords refuses a source that cannot hold a log of repairs.
func (j *Job) checkRecords(ctx context.Context) error {
	driver, isDatabase := j.driver().(engine.DatabaseDriver)
	// More than one table is located as its logs are listed.
	if !isDatabase || driver.NamesTable(j.Origin) {
		if _, err := j.locate(); err != nil {
			return err
		}
	}
	if !isDatabase {
		return fault.Inputf("%s is not a database; the repair of files is recorded only in its plan file", j.Origin.Source)
	}
	if err := j.checkSettingsSuit(); err != nil {
		return err
	}
	return j.CheckOutputs(ctx, j.inputs(), Output{"--output", j.Output})
}

func (j *Job) recordArgs(action dedupe.Action, origin audit.Origin, id string) []string {
	source, flags := j.recordSource(origin)
	return planfile.RecordArgs(action, source, id, flags...)
}

// recordSource is how a suggested command reaches an origin. An @NAME stays one, as it may bring a password.
func (j *Job) recordSource(origin audit.Origin) (source string, flags flagList) {
	source = origin.Source
	flags.add("--table", origin.Table)
	if j.Name != "" {
		source = "@" + j.Name
		flags.add("--config", j.Config)
	}
	flags.add("--billing-project", origin.BillingProject)
	return source, append(flags, j.runFlags(false)...)
}

// withoutPlanFile adds to the failure to load a plan how to do without the file.
func withoutPlanFile(drivers engine.Drivers, action dedupe.Action, path string, err error) error {
	driver, _ := drivers.For(path)
	_, isDatabase := driver.(engine.DatabaseDriver)
	switch {
	case action == dedupe.ActionApply:
		return err
	case isDatabase || strings.HasPrefix(path, "@"):
		return fault.Inputf("%s needs a plan's id after the SOURCE; unreplay dedupe list SOURCE shows the ids", action)
	}
	return fmt.Errorf("%w (a table's repair can do without the file: unreplay dedupe list SOURCE shows how)", err)
}
