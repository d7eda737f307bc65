package duckdb

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/parquetfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// This file tells a source's files apart, and writes them again one by one.

// rowBits is how much of a Parquet row's position is its number within its file. The rest is the file's number.
const rowBits = 40

// Extents implements engine.Filed.
func (f *textFiles) Extents(context.Context) ([]sqlgen.Extent, error) {
	var extents []sqlgen.Extent
	for i, found := range f.text.Extents() {
		extent := sqlgen.Extent{File: i, First: found.Offset, Rows: found.Records}
		if f.staged.forRepair {
			extent.First = found.Position
		}
		extents = append(extents, extent)
	}
	return extents, nil
}

// Extents implements engine.Filed.
func (f *parquetFiles) Extents(ctx context.Context) ([]sqlgen.Extent, error) {
	extents := make([]sqlgen.Extent, len(f.set.Files))
	for i := range extents {
		extents[i] = sqlgen.Extent{File: i, First: int64(i) << rowBits}
	}
	query := "SELECT file_index, COUNT(*) FROM " + f.reader(f.set.Paths()...) + " GROUP BY file_index"
	counts, err := engine.Select[struct{ File, Rows int64 }](ctx, f, query)
	for _, count := range counts {
		extents[count.File].Rows = count.Rows
	}
	return extents, err
}

// CheckRewrite has nothing to refuse, as each file keeps its own shape.
func (f *textFiles) CheckRewrite(context.Context, []string) error { return nil }

func (f *parquetFiles) CheckRewrite(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if f.mirror != nil {
			path = f.mirror.Path(path)
		}
		if err := parquetfile.Check(path); err != nil {
			return f.withURLs(err)
		}
	}
	return f.CheckRepair(ctx)
}

// removedFrom lists a file's rows that are in sqlgen.RemovalTable, in order and counting from 0.
func (f *files) removedFrom(ctx context.Context, file sqlgen.Extent) ([]int64, error) {
	return f.listedWithin(ctx, sqlgen.RemovalTable, file)
}

// listedWithin lists, in the same way, a file's rows that are in any table of row ids.
func (s *Session) listedWithin(ctx context.Context, table string, file sqlgen.Extent) (numbers []int64, err error) {
	query := fmt.Sprintf("SELECT row_id - %d FROM %s WHERE row_id >= %[1]d AND row_id < %[3]d ORDER BY row_id",
		file.First, table, file.First+file.Rows)
	rows, err := s.conn.QueryContext(ctx, query)
	if err != nil {
		return nil, explain(ctx, err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		var number int64
		err = rows.Scan(&number)
		numbers = append(numbers, number)
	}
	return numbers, explain(ctx, errors.Join(err, rows.Err()))
}

func (f *textFiles) Rewrite(ctx context.Context, file sqlgen.Extent, out *os.File) error {
	removed, err := f.removedFrom(ctx, file)
	if err != nil {
		return err
	}
	compressed, err := f.set.Files[file.File].CompressAlike(out)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(compressed, 1<<20)
	err = f.text.CopyFile(ctx, file.File, buffered, removed)
	return cmp.Or(err, buffered.Flush(), compressed.Close())
}

func (f *parquetFiles) Rewrite(ctx context.Context, file sqlgen.Extent, out *os.File) error {
	removed, err := f.removedFrom(ctx, file)
	if err != nil {
		return err
	}
	if err := f.fetchAll(ctx); err != nil {
		return err
	}
	return f.withURLs(parquetfile.Copy(ctx, f.set.Files[file.File].Path, out, removed))
}

func (f *textFiles) RereadAll(ctx context.Context, files []fileset.File) (sqlgen.Table, error) {
	files, err := f.localize(ctx, files, false)
	if err != nil {
		return sqlgen.Table{}, err
	}
	f.rereads++
	text, err := f.text.Over(ctx, fileset.Set{Kind: f.set.Kind, Files: files})
	if err != nil {
		return sqlgen.Table{}, err
	}
	name := fmt.Sprintf("unreplay_reread_%d", f.rereads)
	layout := newStaging(text, f.rule, true)
	err = f.load(ctx, name, layout, nil)
	return layout.table(name), err
}

func (f *parquetFiles) RereadAll(ctx context.Context, files []fileset.File) (sqlgen.Table, error) {
	files, err := f.localize(ctx, files, false)
	if err != nil {
		return sqlgen.Table{}, err
	}
	return f.readParquet(ctx, f.label, files)
}
