package collect

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// fileShare is a row of Source.CopiesByFile.
type fileShare struct {
	File, OriginalFile int
	Copies, Originals  int64
}

// findFilesWithCopies says where the copies lie, in a source of several files.
func (a *auditor) findFilesWithCopies(ctx context.Context) error {
	files, ok := a.reader.(engine.Filed)
	if !ok || a.Input.Totals.Copies == 0 || len(files.Paths()) < 2 {
		return nil
	}
	progress.Step(ctx, "Find the files that hold the copies")
	extents, err := files.Extents(ctx)
	if err != nil {
		return err
	}
	shares, err := engine.Select[fileShare](ctx, a.reader, a.source.CopiesByFile(a.source.Scope(a.days).Within(a.repeats), extents))
	if err != nil {
		return err
	}
	paths := files.Paths()
	found := make([]audit.FileCopies, len(paths))
	for _, share := range shares {
		found[share.File].Copies += share.Copies
	}
	for _, share := range shares {
		rows, otherRows := extents[share.File].Rows, extents[share.OriginalFile].Rows
		if share.Copies == rows && rows == otherRows && share.Originals == otherRows-found[share.OriginalFile].Copies {
			found[share.File].Repeats = paths[share.OriginalFile]
		}
	}
	for i, file := range found {
		if file.Copies > 0 {
			file.Path, file.Rows = paths[i], extents[i].Rows
			a.Input.Files = append(a.Input.Files, file)
		}
	}
	return nil
}
