package duckdb

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/textfile"
)

// textFiles are split in Go and staged in a scratch table, where the engine does the counting.
type textFiles struct {
	files
	text   *textfile.Table
	rule   audit.Rule
	staged staging
	// rereads numbers the staged cleaned files.
	rereads int
}

func openText(ctx context.Context, common files, origin audit.Origin, rule audit.Rule, forRepair bool) (engine.Files, error) {
	options := textfile.Options{
		Delimiter: origin.Delimiter, Encoding: origin.Encoding,
		Names: slices.Concat(rule.Key, valueColumns(rule)), Delivery: sqlgen.SetAside(rule), Hasty: !forRepair,
	}
	f := &textFiles{files: common, rule: rule}
	text, err := textfile.NewTable(ctx, f.set, options)
	if err == nil {
		err = f.stage(ctx, text, forRepair)
	}
	if options.Hasty && fault.KindOf(err) == fault.Input {
		options.Hasty = false
		switch careful, carefulErr := textfile.NewTable(ctx, f.set, options); {
		case carefulErr != nil:
			err = carefulErr
		case !careful.IsUTF8():
			text, err = careful, f.stage(ctx, careful, forRepair)
		}
	}
	if err != nil {
		return nil, err
	}
	if f.table = f.staged.table(stagedTable); len(f.table.Columns) == 0 {
		return nil, fault.Inputf("%s is empty: it has no record with a member", f.label)
	}
	f.table.Label, f.table.DecimalComma, f.notes = f.label, text.Delimiter() == ';', append(f.notes, text.Notes()...)
	f.table.Readable = f.readable()
	return f, nil
}

func (f *textFiles) stage(ctx context.Context, text *textfile.Table, forRepair bool) error {
	f.text, f.staged = text, newStaging(text, f.rule, forRepair)
	// A repair's proofs read every row, and so does the audit of a change stream.
	if !forRepair && f.rule.DiffColumn == "" {
		// A file that is still being written can be read only once.
		if err := f.stageLean(ctx); err == nil || ctx.Err() != nil || fault.KindOf(err) == fault.Input || !text.HasGrown() {
			return err
		}
		f.notes = append(f.notes, f.label+" grew while it was being read, and any rows written since are not counted.")
		f.staged = newStaging(text, f.rule, false)
	}
	return f.load(ctx, stagedTable, f.staged, nil)
}

// readable is for SQL that a person runs and can adjust, so it lets DuckDB find the files' shape.
func (f *textFiles) readable() string {
	paths := fileList(f.Paths()...)
	switch {
	case f.label == fileset.StdinName:
		return "'THE_FILE'"
	case f.text.IsJSON():
		return "read_json(" + paths + ", union_by_name = true)"
	}
	return "read_csv(" + paths + ", all_varchar = true, union_by_name = true)"
}

func (f *textFiles) CheckRepair(ctx context.Context) error { return f.text.CheckCopy(ctx) }

func (f *textFiles) WriteSurvivors(ctx context.Context, path string) error {
	removed, err := f.conn.QueryContext(ctx, "SELECT row_id FROM "+sqlgen.RemovalTable+" ORDER BY row_id")
	if err != nil {
		return explain(ctx, err)
	}
	defer removed.Close()
	var next int64
	drop := func(position int64) (bool, error) {
		if next < position && removed.Next() {
			if err := removed.Scan(&next); err != nil {
				return false, err
			}
		}
		return next == position, nil
	}

	file, err := os.Create(path)
	if err != nil {
		return err
	}
	packed, err := fileset.Pack(file, path)
	if err == nil {
		out := bufio.NewWriterSize(packed, 1<<20)
		if err = f.text.Copy(ctx, out, drop); err == nil {
			err = cmp.Or(removed.Err(), out.Flush(), packed.Close())
		}
	}
	return errors.Join(err, file.Close())
}

func (f *textFiles) Reread(ctx context.Context, path string) (sqlgen.Table, []string, error) {
	f.rereads++
	cleaned, err := f.text.Over(ctx, fileset.Set{Kind: f.set.Kind, Files: []fileset.File{{Path: path, Label: "the cleaned file"}}})
	if err != nil {
		return sqlgen.Table{}, nil, err
	}
	name, layout := fmt.Sprintf("unreplay_reread_%d", f.rereads), newStaging(cleaned, f.rule, true)
	err = f.load(ctx, name, layout, nil)
	return layout.table(name), nil, err
}

// ByHand spells out every option of read_csv, as its guesses retype values and drop lines.
func (f *textFiles) ByHand(ctx context.Context, cleanedPath string) (sqlgen.ByHand, error) {
	delimiter, ok := f.text.PlainDelimiter(ctx)
	if !ok || fileset.IsPackedName(cleanedPath) {
		return sqlgen.ByHand{}, fault.Inputf("only Parquet, and uncompressed UTF-8 CSV with nothing but a header and rows, can be cleaned by SQL alone, as DuckDB would misread the rest; save a plan and run dedupe apply")
	}
	var columns []sqlgen.Column
	var types []string
	for _, name := range f.text.Columns {
		columns, types = append(columns, newColumn(name, "VARCHAR")), append(types, Literal(name)+": 'VARCHAR'")
	}
	position := unusedName("unreplay_position", columns)
	table := positioned(f.table.Label, "unreplay_source", columns, position)
	format := "header = true, delim = " + Literal(delimiter)
	return sqlgen.ByHand{
		Load: fmt.Sprintf("SELECT *, row_number() OVER () AS %s FROM read_csv(%s,\n  auto_detect = false, hive_partitioning = false, %s, quote = '\"', escape = '\"', comment = '', skip = 0,\n  columns = {%s})",
			position, fileList(f.Paths()...), format, strings.Join(types, ", ")),
		Table: table,
		Save:  saveStatement(table, "unreplay_cleaned", cleanedPath, "FORMAT csv, HEADER, DELIMITER "+Literal(delimiter)),
	}, nil
}
