package duckdb

import (
	"context"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// PlainIdentity implements sqlgen.PlainIdentifier.
func (d dialect) PlainIdentity(columns []sqlgen.Column) string { return d.Sortable(columns)[0] }

// IsView implements engine.ViewTeller.
func (db *database) IsView() bool {
	return !slices.Contains(db.tables, listedTable{db.name.Schema, db.name.Table, baseTable})
}

// UniqueIndex implements engine.Indexer.
func (db *database) UniqueIndex(_ context.Context, source *sqlgen.Source, name string) (engine.Index, error) {
	if db.IsView() {
		return engine.Index{}, fault.Inputf("%s is a view, which cannot have an index; name the table behind it", db.table.Label)
	}
	source = source.Unaliased(nil)
	columns := source.Unique()
	for _, column := range columns {
		if reason := whyNoIndex(source, column); reason != "" {
			return engine.Index{}, fault.Inputf("%s is %s; use --as merge", column.Name, reason)
		}
	}
	result := engine.Index{
		Columns: sqlgen.Table{Columns: columns}.Names(),
		Notes: []string{"DuckDB lets one process write at a time, so stop the loader while this is built. " +
			"The index must fit in memory, and it stands in the way of most changes to the columns."},
	}
	index := struct{ Index, Table, Value, Keyless string }{Index: Quote(name), Table: db.table.From}
	if first := columns[0]; len(columns) == 1 && slices.Contains(source.Names(), first.Name) && hasOneSpelling(first) && first.Type != "BLOB" {
		index.Value = first.SQL
	} else {
		index.Value, index.Keyless = db.dialect.PlainIdentity(columns), source.Keyless()
		result.Warnings = []string{"Do not use ON CONFLICT or INSERT OR IGNORE with this index. DuckDB then compares the columns " +
			"in its own way, and can also drop a row whose key is empty, or differs only in case. Load with --as merge."}
	}
	result.SQL = sqlgen.Render(db.dialect, "unique_index", index)
	return result, nil
}

// whyNoIndex says what a column is, if that keeps it out of an index.
func whyNoIndex(source *sqlgen.Source, column sqlgen.Column) string {
	path, _ := source.Find(column.Name)
	switch {
	case path.InJSON:
		return "inside JSON, which DuckDB cannot index"
	case source.Column(path.Holder()).Generated:
		return "generated, which DuckDB cannot index"
	// The text of a nested value, which tells it from others, can depend on the session's zone.
	case column.Kind == sqlgen.KindOther && !hasOneSpelling(column) && !strings.HasPrefix(column.Type, "ENUM"):
		return column.Type + ", which an index cannot compare exactly"
	}
	return ""
}
