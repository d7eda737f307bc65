package repair

import (
	"context"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

func (r Repairer) planLake(ctx context.Context, plan *dedupe.Plan, request Request) error {
	if request.Runnable {
		return fault.Inputf("SQL alone cannot rewrite files in place; leave out --format sql, and run dedupe apply on the plan")
	}
	driver, err := driverOf[engine.FilesDriver](r.Drivers, plan.Origin)
	if err != nil {
		return err
	}
	from := reachOf(driver, plan.Source)
	place := from.look(ctx)
	quarantine, err := chooseQuarantine(place, plan, request.QuarantineDir)
	if err != nil {
		return err
	}
	set, err := place.Expand(plan.Source)
	if err != nil {
		return err
	}
	plan.Source, err = fileset.Abs(plan.Source)
	if err != nil {
		return err
	}
	root, _ := place.Root(plan.Source)
	plan.PlanVersion = planfile.InPlaceVersion
	plan.InPlace = &dedupe.InPlace{Root: root, Format: string(set.Kind), QuarantineDir: quarantine, Files: []dedupe.PlannedFile{}}
	all, err := chooseFiles(ctx, driver, plan, request, set)
	if err != nil || plan.Removal.Rows == 0 {
		return err
	}
	if err := narrow(ctx, driver, plan, all); err != nil {
		return err
	}
	if err := checkRewritable(place, plan); err != nil {
		return err
	}
	if err := from.checkProperties(ctx, plan.InPlace); err != nil {
		return err
	}
	plan.Warnings = append(plan.Warnings, lakeWarnings(place, plan.InPlace)...)
	progress.Step(ctx, "Checksum the files")
	digests, err := from.describeAll(ctx, plannedSet(plan.InPlace).Paths())
	for i, file := range digests {
		plan.InPlace.Files[i].File = file
	}
	return err
}

// chooseFiles audits the whole source, and gives the plan its rows and the files that they involve. It returns all the files.
func chooseFiles(ctx context.Context, driver engine.FilesDriver, plan *dedupe.Plan, request Request, set fileset.Set,
) ([]dedupe.PlannedFile, error) {
	files, err := driver.OpenSet(ctx, request.Audit.Input.Origin, request.Audit.Input.Rule, set)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	source, err := chooseRows(ctx, files, plan, request)
	if err != nil {
		return nil, err
	}
	plan.SQL = rebuild(plan, source).Choose().ForReview(scriptHeading(plan),
		"This picks the rows. Apply then writes each file that has any again without them, reads those back and proves them.")
	if plan.Removal.Rows == 0 {
		return nil, nil
	}
	all, involved, err := removalByFile(ctx, files, source, scopeOf(plan, source), plan.Conflicts)
	if err != nil {
		return nil, err
	}
	plan.InPlace.Files = involved
	var rewritten []string
	for _, file := range involved {
		if file.Removed > 0 {
			rewritten = append(rewritten, file.Path)
			plan.Cost.RowsWritten += file.Rows - file.Removed
		}
	}
	return all, files.CheckRewrite(ctx, rewritten)
}

// removalByFile lists every file with the rows that it loses, and then those with a row of a key that loses any.
func removalByFile(ctx context.Context, files engine.Files, source *sqlgen.Source, scope sqlgen.Scope, conflicts dedupe.Conflicts,
) (all, involved []dedupe.PlannedFile, err error) {
	progress.Step(ctx, "Find the files to rewrite")
	extents, err := files.Extents(ctx)
	if err != nil {
		return nil, nil, err
	}
	for i, path := range files.Paths() {
		absolute, err := fileset.Abs(path)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, dedupe.PlannedFile{File: dedupe.File{Path: absolute}, Rows: extents[i].Rows})
	}
	losses, err := engine.Select[struct{ File, Rows int64 }](ctx, files, source.RemovalByFile(scope, conflicts, extents))
	for _, loss := range losses {
		all[loss.File].Removed = loss.Rows
		involved = append(involved, all[loss.File])
	}
	return all, involved, err
}

// narrow lets apply read only the involved files, so that no other can make the plan stale. Their checksum is taken afresh,
// as it covers only the columns that they have. If the rule does not fit them alone, the plan rests on all the files.
func narrow(ctx context.Context, driver engine.FilesDriver, plan *dedupe.Plan, all []dedupe.PlannedFile) error {
	if len(plan.InPlace.Files) == len(all) {
		return nil
	}
	alone, err := removalOfInvolved(ctx, driver, plan)
	switch {
	case err != nil && fault.KindOf(err) == fault.Unfinished:
		return err
	case err != nil || alone.Rows != plan.Removal.Rows:
		plan.InPlace.Files = all
	default:
		plan.Removal.Checksum = alone.Checksum
	}
	return nil
}

func removalOfInvolved(ctx context.Context, driver engine.FilesDriver, plan *dedupe.Plan) (alone dedupe.Removal, err error) {
	files, err := driver.OpenSet(ctx, plan.Origin, plan.Rule, plannedSet(plan.InPlace))
	if err != nil {
		return alone, err
	}
	defer files.Close()
	repair, err := bind(ctx, files, plan, dedupe.ActionApply)
	if err != nil {
		return alone, err
	}
	found, err := selectRemoval(ctx, files, repair.Source, plan, sqlgen.Review{})
	if err != nil {
		return alone, err
	}
	err = found.addTo(&alone)
	return alone, err
}

// plannedSet is the files that a plan rests on.
func plannedSet(lake *dedupe.InPlace) fileset.Set {
	set := fileset.Set{Kind: fileset.Kind(lake.Format)}
	for _, file := range lake.Files {
		set.Files = append(set.Files, fileset.Below(lake.Root, file.Path))
	}
	return set
}
