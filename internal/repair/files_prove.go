package repair

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// prove picks the planned rows from the source, and proves that path holds the others. If write is set, it writes them there first.
func (f filesRun) prove(ctx context.Context, path string, write bool) (receipt dedupe.Receipt, notes []string, err error) {
	files, err := f.driver.OpenToRepair(ctx, f.Origin, f.Rule)
	if err != nil {
		return receipt, nil, err
	}
	defer files.Close()
	repair, err := f.pickRows(ctx, files)
	if err != nil {
		return receipt, nil, err
	}
	inputs, err := f.reach.describeOpen(ctx, files)
	if err != nil {
		return receipt, nil, err
	}
	if write {
		if err := f.write(ctx, files, path); err != nil {
			return receipt, nil, err
		}
	}
	progress.Step(ctx, "Read the cleaned file back")
	cleaned, notes, err := files.Reread(ctx, path)
	if write && fault.KindOf(err) == fault.Input {
		err = fault.Refusedf("the cleaned file would not read back as its source does (%w)", err)
	}
	if err != nil {
		return receipt, nil, err
	}
	if err := files.Run(ctx, repair.ProveCleaned(cleaned)); err != nil {
		return receipt, nil, err
	}
	rows, err := engine.SelectOne[int64](ctx, files, repair.Source.Count(sqlgen.AllDays()))
	if err != nil {
		return receipt, nil, err
	}
	if !slices.Equal(inputs, f.Inputs) {
		notes = append(notes, "The source has changed since the plan was made, though not in the rows to remove. "+
			"The cleaned file has its other rows as they are now.")
	}
	written, err := describeFile(ctx, path, math.MaxInt64)
	written.Path = f.CleanedFile
	return dedupe.Receipt{
		Action: dedupe.ActionApply, At: now(), By: f.actor, Proofs: sqlgen.Proofs(dedupe.ActionApply, f.Plan),
		RowsBefore: rows, RowsAfter: rows - f.Removal.Rows, Inputs: inputs, Cleaned: &written,
	}, notes, err
}

// pickRows fills sqlgen.RemovalTable, if the files still have the planned rows.
func (f filesRun) pickRows(ctx context.Context, files engine.Files) (sqlgen.Repair, error) {
	if err := files.CheckRepair(ctx); err != nil {
		return sqlgen.Repair{}, err
	}
	repair, err := bind(ctx, files, f.Plan, dedupe.ActionApply)
	if err != nil {
		return repair, err
	}
	return repair, files.Run(ctx, repair.Choose())
}

// write makes the cleaned file, no more readable than any of its sources.
func (f filesRun) write(ctx context.Context, files engine.Files, path string) error {
	progress.Step(ctx, "Write the cleaned file")
	if err := files.WriteSurvivors(ctx, path); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
			return fault.Writing(f.CleanedFile, err)
		}
		return err
	}
	if f.reach.store != nil {
		return os.Chmod(path, 0o600) // Who may read an object says nothing of this machine's users.
	}
	mode := fs.FileMode(0o666)
	for _, file := range append(files.Paths(), path) {
		info, err := os.Stat(file)
		if err != nil {
			return err
		}
		mode &= info.Mode()
	}
	return os.Chmod(path, mode|0o600)
}
