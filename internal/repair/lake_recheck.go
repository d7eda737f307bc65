package repair

import (
	"context"
	"errors"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// A write that spares every planned byte can still make a copy no copy. In a change stream a late retraction does, from any file.
// So does text that is added to a last line with no line end, if that row was to stay.

// checkStillCopies refuses to replace files if that would now take away a row that the rule keeps.
func (l *lakeRun) checkStillCopies(ctx context.Context) error {
	if l.Rule.DiffColumn == "" && !l.mayHaveGrown(ctx) {
		return nil
	}
	files, err := l.survey(ctx)
	if err != nil {
		return err
	}
	needed, err := l.countNeeded(ctx, files)
	if err != nil || needed == 0 {
		return err
	}
	return fault.Refusedf("changes have landed since the plan, and the source now needs %s that it would remove; run dedupe plan again",
		words.Rows(needed))
}

// mayHaveGrown asks about the files that lose no rows.
func (l *lakeRun) mayHaveGrown(ctx context.Context) bool {
	place := l.reach.look(ctx)
	return slices.ContainsFunc(l.InPlace.Files, func(file dedupe.PlannedFile) bool {
		if file.Removed > 0 {
			return false
		}
		info, err := place.Stat(file.Path)
		return (err == nil && info.Size() > file.Size) || place.Err() != nil
	})
}

// countNeededByStream is countNeeded for a change stream, where an event can be in the source and still lack a row.
func (l *lakeRun) countNeededByStream(ctx context.Context, files []standing) (int64, error) {
	if l.Rule.DiffColumn == "" {
		return 0, nil
	}
	return l.countNeeded(ctx, files)
}

// countNeeded is how many more rows the rule keeps of the whole source with the originals than with their rewrites.
// Taking rows away never adds to those kept, so a loss under one key cannot hide behind a gain under another.
func (l *lakeRun) countNeeded(ctx context.Context, files []standing) (int64, error) {
	progress.Step(ctx, "Check that the removed rows are still copies")
	set, err := l.reach.look(ctx).Expand(l.Source)
	if err != nil {
		return 0, err
	}
	byTarget := map[string]standing{}
	for _, file := range filesWhere(files, losesRows) {
		byTarget[fileset.Real(file.Path)] = file
	}
	originals, rewrites := slices.Clone(set.Files), slices.Clone(set.Files)
	for i, listed := range set.Files {
		switch file := byTarget[fileset.Real(listed.Path)]; {
		case file.live.is(file.File) && file.held.is(file.rewritten):
			rewrites[i].Path = file.held.Path
		case file.live.is(file.rewritten) && file.held.is(file.File):
			originals[i].Path = file.held.Path
		}
	}
	before, err := l.countKept(ctx, fileset.Set{Kind: set.Kind, Files: originals})
	if err != nil {
		return 0, err
	}
	after, err := l.countKept(ctx, fileset.Set{Kind: set.Kind, Files: rewrites})
	return max(before-after, 0), err
}

// countKept counts the rows of the plan's range that its rule would leave in some files.
func (l *lakeRun) countKept(ctx context.Context, set fileset.Set) (int64, error) {
	files, err := l.driver.OpenSet(ctx, l.Origin, l.Rule, set)
	if err != nil {
		return 0, err
	}
	defer files.Close()
	source, err := collect.BindPlan(ctx, files, l.Rule, dedupe.ActionValidate)
	if err != nil {
		return 0, err
	}
	counts, err := collect.Count(ctx, files, source, sqlgen.DaysOf(l.Range))
	if errors.Is(err, collect.ErrUnordered) {
		err = fault.As(fault.Refused, err)
	}
	if err != nil {
		return 0, err
	}
	return counts.Totals.Rows - removable(l.Plan, counts.Totals), nil
}
