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
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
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
		Delimiter: origin.Delimiter, Encoding: origin.Encoding, Quote: origin.Quote, Escape: origin.Escape,
		NoHeader: origin.NoHeader, HasHeader: origin.HasHeader, Records: origin.Records, Nulls: rule.Nulls,
		Names: slices.Concat(rule.Key, valueColumns(rule)), AssumeUTF8: true,
	}
	f := &textFiles{files: common}
	err := f.read(ctx, options, rule, forRepair)
	if fault.KindOf(err) == fault.Input {
		options.AssumeUTF8 = false
		err = f.read(ctx, options, rule, forRepair)
	}
	if err != nil {
		return nil, err
	}
	if err := f.text.CheckLayout(ctx); err != nil {
		return nil, err
	}
	f.table = f.staged.table(stagedTable)
	if len(f.table.Columns) == 0 {
		return nil, fault.Inputf("%s is empty: it has no record with a member", f.label)
	}
	f.notes = append(f.notes, f.text.Notes()...)
	f.table.Label = f.label
	f.table.DecimalComma = f.text.Delimiter() == ';'
	f.table.Readable = f.readable(origin)
	return f, nil
}

// read stages the files. f.rule then has names in place of the rule's patterns.
func (f *textFiles) read(ctx context.Context, options textfile.Options, rule audit.Rule, forRepair bool) error {
	// A time inside a delivery column is one too, and must be left out of the payload as it is read.
	holdsTime := func(name string) bool { return strings.HasPrefix(rule.TimeColumn, name+".") }
	if slices.ContainsFunc(rule.DeliveryColumns, holdsTime) && !slices.Contains(rule.DeliveryColumns, rule.TimeColumn) {
		rule.DeliveryColumns = slices.Concat(rule.DeliveryColumns, []string{rule.TimeColumn})
	}
	text, named, err := f.readText(ctx, options, rule)
	if err != nil {
		return err
	}
	f.rule = named
	err = f.stage(ctx, text, forRepair)
	if fault.KindOf(err) == fault.Input && forRepair && text.HasGrown() {
		return f.beingWritten() // Its last record may be only half there.
	}
	// A member that was written after the patterns were matched is in the payloads, though a pattern takes it in.
	if err == nil && !slices.Equal(deliveryNames(text, rule), deliveryNames(text, named)) {
		return f.beingWritten()
	}
	return err
}

func (f *textFiles) beingWritten() error {
	return fmt.Errorf("%s is being written to, so nothing was changed; try again when its writer has finished", f.label)
}

func (f *textFiles) stage(ctx context.Context, text *textfile.Table, forRepair bool) error {
	f.text = text
	f.staged = newStaging(text, f.rule, forRepair)
	if f.staged.times > 0 {
		var err error
		f.staged.zone, err = f.readOffsets(ctx, f.rule.TZ)
		if err != nil {
			return err
		}
	}
	// A repair's proofs read every row, and so do a condition and the audit of a change stream.
	if !forRepair && f.rule.DiffColumn == "" && f.rule.Where == "" {
		err := f.stageInTwoPasses(ctx)
		if err == nil || ctx.Err() != nil || fault.KindOf(err) == fault.Input || !text.HasGrown() {
			return err
		}
		// A file that is still being written can be read only once.
		f.notes = append(f.notes, f.label+" grew while it was being read, and any rows written since are not counted.")
		f.staged.hashesOnly, f.staged.dropsTime = false, false
	}
	return f.load(ctx, stagedTable, f.staged, nil)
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
	compressed, err := fileset.Compress(file, path)
	if err == nil {
		out := bufio.NewWriterSize(compressed, 1<<20)
		err = f.text.Copy(ctx, out, drop)
		if err == nil {
			err = cmp.Or(removed.Err(), out.Flush(), compressed.Close())
		}
	}
	err = errors.Join(err, file.Close())
	// The files are read a second time here, so what was copied is not what was staged if they have changed since.
	if ctx.Err() == nil && f.text.CheckUnchanged() != nil {
		return f.beingWritten()
	}
	return err
}

func (f *textFiles) Reread(ctx context.Context, path string) (sqlgen.Table, []string, error) {
	table, err := f.RereadAll(ctx, []fileset.File{{Path: path, Label: "the cleaned file"}})
	return table, nil, err
}
