package repair

import (
	"context"
	"os"
	"path/filepath"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

func (r Repairer) planFiles(ctx context.Context, plan *dedupe.Plan, request Request) error {
	driver, _ := r.Drivers.For(plan.Source) // Opening the files reports that there is none.
	from := reachOf(driver, plan.Source)
	if err := checkCleanedPath(from.look(ctx), plan.Source, request.CleanedFile); err != nil {
		return err
	}
	if safefile.Exists(request.CleanedFile) {
		return fault.Refusedf("%s already exists and is never overwritten; remove it, or choose another --cleaned-file", request.CleanedFile)
	}
	files, err := r.openFiles(ctx, plan.Origin, request.Audit.Input.Rule)
	if err != nil {
		return err
	}
	defer files.Close()
	if err := files.CheckRepair(ctx); err != nil {
		return err
	}
	source, err := chooseRows(ctx, files, plan, request)
	if err != nil {
		return err
	}
	plan.Source, err = fileset.Abs(plan.Source)
	if err != nil {
		return err
	}
	plan.CleanedFile, err = filepath.Abs(request.CleanedFile)
	if err != nil {
		return err
	}
	plan.Inputs, err = from.describeOpen(ctx, files)
	if err != nil {
		return err
	}
	rows, err := engine.SelectOne[int64](ctx, files, source.Count(sqlgen.AllDays()))
	if err != nil {
		return err
	}
	plan.Cost.RowsWritten = rows - plan.Removal.Rows
	repair := rebuild(plan, source)
	if !request.Runnable {
		plan.SQL = repair.Choose().ForReview(scriptHeading(plan),
			"This picks the rows. Apply then writes the others to the cleaned file, reads that back and proves it.")
		return nil
	}
	byHand, err := files.ByHand(ctx, plan.CleanedFile)
	if err != nil {
		return err
	}
	plan.SQL = repair.CleanByHand(byHand).ForReview(scriptHeading(plan), "If any check fails, nothing is written.",
		"Unlike dedupe apply, it reads and writes by DuckDB's rules, which may change quoting, "+
			"spaces beside quotes and line ends, and it overwrites the cleaned file.")
	return nil
}

func checkCleanedPath(place fileset.Place, source, cleaned string) error {
	if fileset.IsURL(cleaned) {
		return fault.Inputf("--cleaned-file names a file on this machine; upload it afterwards, or use --in-place")
	}
	set, err := place.Expand(source)
	switch {
	case err != nil:
		return err
	case fileset.Covers(source, cleaned):
		return fault.Refusedf("the cleaned file %s is the source or would become part of it; choose a --cleaned-file outside %s", cleaned, source)
	case !set.Kind.Suits(cleaned) || cleaned == fileset.Stdin:
		return fault.Inputf("the cleaned file is %s like its source, so end --cleaned-file in %s", set.Kind, fileset.Ext(set.Files[0].Path))
	}
	if _, err := os.Stat(filepath.Dir(cleaned)); err != nil {
		return fault.Writing(cleaned, err)
	}
	return nil
}
