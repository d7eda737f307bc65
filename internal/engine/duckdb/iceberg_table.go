package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// icebergTable is one snapshot, as a view of its files. Its log and quarantines are scratch tables beside that, so the SQL is a database's.
type icebergTable struct {
	*Session
	driver   Iceberg
	origin   audit.Origin
	contents *iceberg.Contents
	mirror   *iceberg.Mirror

	name  sqlgen.Name
	table sqlgen.Table
	// hidden names the view's columns that are not the table's.
	hidden struct{ row, file, commit string }
	// rows is nil until the view is first needed. Each of its files has its place in the contents' Data as its number.
	rows *liveRows
	// scratchTables counts the lists of deleted rows.
	scratchTables int
	// pruned has the files that each condition of filesOn lets through.
	pruned map[string][]*iceberg.File
	// quarantines are those that have been loaded, by their From.
	quarantines map[string]loadedQuarantine
	hasLog      bool
}

var inMemory = dialect{catalog: "memory"}

func (t *icebergTable) describeTable(ctx context.Context) (err error) {
	t.name = nameIn(t.contents.Name)
	label := t.contents.Name.String()
	if !t.contents.HasCatalog() {
		label = folderOfTable(t.origin.Source)
		t.name = sqlgen.Name{Schema: "main", Table: label}
	}
	t.table = sqlgen.Table{Dialect: inMemory, Label: label, From: inMemory.Reference(t.name), ID: t.contents.UUID, Guard: "TRUE",
		RoundsText: true}
	if t.table.Columns, err = t.columnsOf(ctx, t.contents.Schema()); err != nil {
		return err
	}
	t.hidden.row = unusedName("unreplay_row", t.table.Columns)
	t.hidden.file = unusedName("unreplay_file", t.table.Columns)
	t.hidden.commit = unusedName("unreplay_commit", t.table.Columns)
	t.table.RowID = "t." + t.hidden.row
	t.table.Commits = &sqlgen.Commits{File: "t." + t.hidden.file, Order: "t." + t.hidden.commit, FilesOn: t.filesOn,
		LandedSince: t.landedSince}
	t.pruned, t.quarantines = map[string][]*iceberg.File{}, map[string]loadedQuarantine{}
	return t.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS memory."+Quote(t.name.Schema))
}

func (t *icebergTable) columnsOf(ctx context.Context, schema *format.Schema) ([]sqlgen.Column, error) {
	empty, err := nullFields(schema.Fields())
	if err != nil {
		return nil, fault.Inputf("%s cannot be read: %w", t.table.Label, err)
	}
	return t.describe(ctx, "(SELECT "+empty+")")
}

// showRows makes the view, which takes the footers of all its files.
func (t *icebergTable) showRows(ctx context.Context) error {
	if t.rows != nil {
		return nil
	}
	progress.Step(ctx, "Read the footers and the deletes of "+t.table.Label)
	rows, err := t.readLive(ctx, t.contents, t.contents.Schema(), numberInOrder(t.contents.Data))
	if err != nil {
		return err
	}
	t.rows = rows
	return t.showAsTable(ctx, rows)
}

func (t *icebergTable) showAsTable(ctx context.Context, rows *liveRows) error {
	return t.Exec(ctx, "CREATE OR REPLACE VIEW "+t.table.From+" AS SELECT * FROM "+rows.from)
}

func (t *icebergTable) Table() sqlgen.Table { return t.table }
func (t *icebergTable) Name() sqlgen.Name   { return t.name }

func (t *icebergTable) Close() error {
	t.contents.Storage.Close()
	return t.Session.Close()
}

func (t *icebergTable) Pinned() audit.Origin {
	if t.contents.HasCatalog() {
		return audit.Origin{Source: t.origin.Source, Table: t.contents.Name.String()}
	}
	return audit.Origin{Source: t.origin.Source}
}

func (t *icebergTable) Notes() (notes []string) {
	if !t.contents.HasCatalog() {
		notes = append(notes, fmt.Sprintf("This is the table as that metadata file has it, at %s UTC. Its catalog may have a newer one.",
			words.Minute(time.UnixMilli(t.contents.LastUpdated).UTC())))
	}
	if twice := t.contents.RegisteredTwice(); len(twice) > 0 {
		notes = append(notes, fmt.Sprintf("%s registered more than once, so that readers see each of the rows again: %s.",
			words.Count(len(twice), "data file is", "data files are"), words.List(twice, 1)))
	}
	return notes
}

// Keys implements engine.KeyCatalog.
func (t *icebergTable) Keys(context.Context) (keys engine.Keys, err error) {
	if names := t.contents.Identifier(); len(names) > 0 {
		keys.Declared = [][]string{names}
	}
	return keys, nil
}

// WrittenSince implements engine.PartTracker.
func (t *icebergTable) WrittenSince(since time.Time) (string, bool) {
	return t.landedSince(since), true
}

// CommittedFiles implements engine.Versioned.
func (t *icebergTable) CommittedFiles() []engine.CommittedFile {
	files := make([]engine.CommittedFile, len(t.contents.Data))
	for number, file := range t.contents.Data {
		files[number] = engine.CommittedFile{Path: file.FilePath(), Commit: t.contents.CommitOf(file)}
	}
	return files
}

func (t *icebergTable) landedSince(since time.Time) string {
	return t.inFiles(t.contents.LandedSince(since))
}

// filesOn goes by the bounds in the manifests. A day in any zone lies within a day of UTC's.
func (t *icebergTable) filesOn(column string, days sqlgen.Days) string {
	fields := t.contents.Schema().Fields()
	place := slices.IndexFunc(fields, func(field format.NestedField) bool { return field.Name == column })
	if place < 0 {
		return "TRUE"
	}
	// A time at the very ends of the calendar is not taken for one.
	const firstUsual, lastUsual = int64(sqlgen.FirstDay) + 7, int64(sqlgen.LastDay) - 7
	return t.inFiles(func(file *iceberg.File) bool {
		held := file.DaysOf(fields[place])
		if days.Contains(sqlgen.Undated) && (held.MayBeNull || held.First < firstUsual || held.Last > lastUsual) {
			return true
		}
		return slices.ContainsFunc(days.Dated(), func(span sqlgen.Span) bool {
			return int64(span.From)-1 <= held.Last && int64(span.To)+1 >= held.First
		})
	})
}

// inFiles is true of the rows of some files, and of any that a repair adds. DuckDB does not open the others.
func (t *icebergTable) inFiles(wanted func(*iceberg.File) bool) string {
	var runs []sqlgen.Span
	for number, file := range t.contents.Data {
		if wanted(file) {
			runs = append(runs, sqlgen.Span{From: audit.Date(number), To: audit.Date(number)})
		}
	}
	if len(runs) == len(t.contents.Data) {
		return "TRUE"
	}
	// Closing a gap only reads more.
	const mostRuns = 64
	terms := []string{fmt.Sprintf("t.%s >= %d", t.hidden.file, len(t.contents.Data))}
	var files []*iceberg.File
	for _, run := range sqlgen.NewDays(runs...).Coarsen(mostRuns) {
		terms = append(terms, fmt.Sprintf("t.%s BETWEEN %d AND %d", t.hidden.file, int(run.From), int(run.To)))
		files = append(files, t.contents.Data[run.From:run.To+1]...)
	}
	condition := "(" + strings.Join(terms, " OR ") + ")"
	t.pruned[condition] = files
	return condition
}
