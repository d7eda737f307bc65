package duckdb

import (
	"context"
	"errors"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// files is what text and Parquet sources share.
type files struct {
	*Session
	// set has local paths, and shown has each file's own, which may be a URL.
	set   fileset.Set
	shown []string
	// label is what messages call the source.
	label string
	table sqlgen.Table
	notes []string
}

func (f *files) Table() sqlgen.Table { return f.table }
func (f *files) Notes() []string     { return f.notes }
func (f *files) Paths() []string     { return f.shown }

// Unread lists the files in the source that may hold rows and were not read.
func (f *files) Unread() []string { return f.set.Unread }

// Open implements engine.Driver.
func (d Files) Open(ctx context.Context, origin audit.Origin, rule audit.Rule) (engine.Reader, error) {
	return d.OpenFiles(ctx, origin, rule, false)
}

// OpenToRepair implements engine.FilesDriver.
func (d Files) OpenToRepair(ctx context.Context, origin audit.Origin, rule audit.Rule) (engine.Files, error) {
	return d.OpenFiles(ctx, origin, rule, true)
}

// OpenSet implements engine.FilesDriver.
func (d Files) OpenSet(ctx context.Context, origin audit.Origin, rule audit.Rule, set fileset.Set) (engine.Files, error) {
	return d.openSet(ctx, origin, rule, true, set)
}

// OpenFiles opens files for an audit or a repair.
func (e Engine) OpenFiles(ctx context.Context, origin audit.Origin, rule audit.Rule, forRepair bool) (engine.Files, error) {
	return e.openSet(ctx, origin, rule, forRepair, fileset.Set{})
}

// openSet lists the origin's files itself if the set has none.
func (e Engine) openSet(ctx context.Context, origin audit.Origin, rule audit.Rule, forRepair bool, set fileset.Set,
) (_ engine.Files, err error) {
	session, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, session.Close())
		}
	}()
	f := files{Session: session, label: origin.Source, set: set}
	if origin.Source == fileset.Stdin && e.Stdin != nil {
		f.label = fileset.StdinName
		progress.Step(ctx, "Wait for the end of "+f.label)
		f.set, err = fileset.Spool(ctx, e.Stdin, f.scratch)
	} else if len(set.Files) == 0 {
		f.set, err = e.placeOf(ctx, origin.Source).Expand(origin.Source)
	}
	if err == nil && e.isStored(origin.Source) {
		err = session.startMirror(ctx, e.Objects)
	}
	if err != nil {
		return nil, err
	}
	f.shown = f.set.Paths()
	f.set.Files, err = session.localize(ctx, f.set.Files, f.set.Kind == fileset.Parquet)
	if err != nil {
		return nil, err
	}
	progress.Step(ctx, "Read "+f.label)
	if f.set.Kind == fileset.Parquet {
		return openParquet(ctx, f)
	}
	return openText(ctx, f, origin, rule, forRepair)
}

// fileList spells paths for DuckDB's readers, which take each as a pattern or a URL unless it is escaped and absolute.
func fileList(paths ...string) string {
	escape := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")
	return "[" + sqlgen.SpellList(paths, func(path string) string { return Literal(escape.Replace(absolute(path))) }) + "]"
}

func absolute(path string) string {
	if full, err := fileset.Abs(path); err == nil {
		return full
	}
	return path
}

// unusedName returns name, lengthened until none of the columns has it.
func unusedName(name string, columns []sqlgen.Column) string {
	for _, column := range columns {
		if strings.EqualFold(column.Name, name) {
			return unusedName(name+"_", columns)
		}
	}
	return name
}

// positioned returns a table of the columns whose rows are ordered and identified by one more.
func positioned(label, from string, columns []sqlgen.Column, position string) sqlgen.Table {
	position = "t." + Quote(position)
	return sqlgen.Table{Dialect: dialect{}, Label: label, From: from, Columns: columns, Position: position, RowID: position, RoundsText: true}
}

func columnList(columns []sqlgen.Column) string {
	return sqlgen.SpellList(columns, func(column sqlgen.Column) string { return column.SQL })
}
