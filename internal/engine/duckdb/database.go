package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// IsDatabase reports whether path is a DuckDB database, by its first bytes.
// Closing any handle on a file drops the process's locks on it, so call this only before it is attached.
func IsDatabase(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [12]byte
	_, err = io.ReadFull(file, start[:])
	return err == nil && string(start[8:]) == "DUCK"
}

// Attach makes the database at path the session's default, creating it unless readOnly, and
// returns its name there. Attaching spares the path from being parsed as a connection string.
func (s *Session) Attach(ctx context.Context, path string, readOnly bool) (string, error) {
	path = absolute(path)
	// The name that DuckDB itself would give, which views in the database may rely on.
	catalog, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if slices.Contains([]string{"", "main", "temp", "system", "memory"}, strings.ToLower(catalog)) {
		catalog += "_db"
	}
	options := "TYPE duckdb"
	if readOnly {
		options += ", READ_ONLY"
	}
	return catalog, s.Exec(ctx, fmt.Sprintf("ATTACH %s AS %s (%s)", Literal(path), Quote(catalog), options), "USE "+Quote(catalog)+".main")
}

type database struct {
	*Session
	dialect dialect
	path    string
	name    sqlgen.Name
	table   sqlgen.Table
	// tables is the catalog's list, views included.
	tables []listedTable
}

// OpenTable implements engine.DatabaseDriver.
func (e Databases) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	return e.openTable(ctx, origin, true)
}

// OpenTableToWrite implements engine.DatabaseDriver. DuckDB's file lock shuts out every other process until Close.
func (e Databases) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	return e.openTable(ctx, origin, false)
}

func (e Engine) attach(ctx context.Context, origin audit.Origin, readOnly bool) (*database, error) {
	if !IsDatabase(origin.Source) {
		if _, err := os.ReadDir(origin.Source); os.IsNotExist(err) || os.IsPermission(err) {
			return nil, fault.Reading(origin.Source, err)
		}
		return nil, fault.Inputf("%s is not a DuckDB database, or cannot be read", origin.Source)
	}
	session, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	db := &database{Session: session, path: absolute(origin.Source)}
	db.dialect.catalog, err = session.Attach(ctx, origin.Source, readOnly)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", origin.Source, err), session.Close())
	}
	if err := db.readCatalog(ctx); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return db, nil
}

func (e Engine) openTable(ctx context.Context, origin audit.Origin, readOnly bool) (engine.Writer, error) {
	db, err := e.attach(ctx, origin, readOnly)
	if err != nil {
		return nil, err
	}
	err = db.find(origin)
	if err == nil {
		db.table, _, err = db.Lookup(ctx, db.name)
		db.table.Guard = db.guard()
	}
	if err == nil && !readOnly {
		// Closing would otherwise rewrite rows that were kept, to pack them closer. The database's own next checkpoint can do that.
		err = db.Exec(ctx, "SET max_vacuum_tasks = 0")
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// find matches the user's spelling against the catalog, so that a dot or a quote in a name needs no parsing.
func (db *database) find(origin audit.Origin) error {
	tables := db.tables
	var names, bare []sqlgen.Name
	for _, listed := range tables {
		name := sqlgen.Name{Schema: listed.Schema, Table: listed.Table}
		if spelledAs(origin.Table, name.Table, name.Schema+".", Quote(name.Schema)+".") {
			names = append(names, name)
		} else if spelledAs(origin.Table, name.Table, "") {
			bare = append(bare, name)
		}
	}
	if len(names) == 0 {
		names = bare
	}
	switch {
	case origin.Table == "":
		return fault.Inputf("%s is a database, so name a table with --table. %s", origin.Source, words.Suggest("", userTables(tables)))
	case len(names) == 0:
		return fault.Inputf("%s has no table %q. %s", origin.Source, origin.Table, words.Suggest(origin.Table, userTables(tables)))
	case len(names) > 1 && (names[0].Schema != "main" || names[1].Schema == "main"):
		return fault.Inputf("--table %q could be %s or %s; give the schema too, with each name in double quotes",
			origin.Table, names[0], names[1])
	}
	db.name = names[0]
	if slices.Contains(tables, listedTable{db.name.Schema, db.name.Table, baseTable}) {
		// A table's blocks are read once. Reusing a few is quicker than filling fresh memory with them all.
		db.scanMemory = min(db.scanMemory, db.threads()*memoryPerThread/2)
	}
	return nil
}

// spelledAs reports whether text is one of the prefixes and then table, bare or quoted.
func spelledAs(text, table string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return words.LowerASCII(text) == words.LowerASCII(prefix+table) || words.LowerASCII(text) == words.LowerASCII(prefix+Quote(table))
	})
}

func (db *database) Pinned() audit.Origin {
	return audit.Origin{Source: db.path, Table: spell(db.name)}
}

// spell writes a name so that find takes it for no other.
func spell(name sqlgen.Name) string {
	if strings.ContainsAny(name.Schema+name.Table, `."`) {
		return Quote(name.Schema) + "." + Quote(name.Table)
	}
	return name.String()
}

func (db *database) Table() sqlgen.Table { return db.table }
func (db *database) Name() sqlgen.Name   { return db.name }
func (db *database) Notes() []string     { return nil }

func (db *database) Warnings(context.Context) []string { return nil }

// Keys implements engine.KeyCatalog.
func (db *database) Keys(ctx context.Context) (engine.Keys, error) {
	keys, err := db.readKeys(ctx, isTable(db.name, "table_name"))
	return engine.NewKeys(keys[db.name]), err
}

// Await has nothing to wait for, as a script here ends with its process.
func (db *database) Await(context.Context, *dedupe.Job) error { return nil }

func (db *database) Sibling(ctx context.Context, text string) (sqlgen.Name, error) {
	schemas, err := engine.Select[string](ctx, db, "SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database()")
	if err != nil {
		return sqlgen.Name{}, err
	}
	schema, table, qualified := strings.Cut(text, ".")
	if !qualified {
		return sqlgen.Name{Schema: db.name.Schema, Table: text}, nil
	}
	for _, known := range schemas {
		if strings.EqualFold(known, schema) && table != "" {
			return sqlgen.Name{Schema: known, Table: table}, nil
		}
	}
	return sqlgen.Name{}, fault.Inputf("%q is not TABLE or SCHEMA.TABLE with a schema that exists", text)
}

// isTable is a catalog function's condition for one table. DuckDB ignores the case of ASCII letters in names.
func isTable(name sqlgen.Name, tableColumn string) string {
	const upper, lower = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz"
	fold := func(text string) string { return fmt.Sprintf("translate(%s, '%s', '%s')", text, upper, lower) }
	return fmt.Sprintf("database_name = current_database() AND %s = %s AND %s = %s",
		fold("schema_name"), fold(Literal(name.Schema)), fold(tableColumn), fold(Literal(name.Table)))
}

func (db *database) Lookup(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error) {
	stored, err := db.readColumns(ctx, isTable(name, "table_name"))
	if err != nil || len(stored) == 0 {
		return db.newTable(name), false, err
	}
	table, err := db.describeTable(ctx, name, stored)
	return table, err == nil, err
}

func (db *database) newTable(name sqlgen.Name) sqlgen.Table {
	label := strings.TrimPrefix(name.String(), "main.")
	return sqlgen.Table{Dialect: db.dialect, Label: label, From: db.dialect.Reference(name), RowID: "t.rowid", RoundsText: true}
}

func (db *database) describeTable(ctx context.Context, name sqlgen.Name, stored []storedColumn) (table sqlgen.Table, err error) {
	table = db.newTable(name)
	// A view's columns are whatever its query gives now, which the catalog may not know.
	table.Columns, err = db.describe(ctx, table.From)
	for i, column := range table.Columns {
		table.Columns[i].Generated = slices.ContainsFunc(stored, func(c storedColumn) bool { return c.Generated && c.Column == column.Name })
	}
	return table, err
}

func (s *Session) describe(ctx context.Context, from string) ([]sqlgen.Column, error) {
	rows, err := engine.Select[struct{ Name, Type, _, _, _, _ string }](ctx, s, "DESCRIBE SELECT * FROM "+from)
	columns := make([]sqlgen.Column, len(rows))
	for i, row := range rows {
		columns[i] = newColumn(row.Name, row.Type)
	}
	return columns, err
}

// obstacles lists queries that find what a repair must refuse, each with its reason.
func (db *database) obstacles() []struct{ query, reason string } {
	return []struct{ query, reason string }{
		{"SELECT view_name FROM duckdb_views() WHERE " + isTable(db.name, "view_name"),
			"%s is a view, which has no rows of its own; repair the table behind it"},
		{"SELECT column_name FROM duckdb_columns() WHERE lower(column_name) = 'rowid' AND " + isTable(db.name, "table_name"),
			"its column %s hides DuckDB's own row id, so one copy cannot be told from another; rename that column"},
		{"SELECT trigger_name FROM duckdb_triggers() WHERE event_manipulation <> 'UPDATE' AND " + isTable(db.name, "table_name"),
			"its trigger %s would make changes that no proof sees and no undo reverses; drop the trigger for the repair"},
		{`SELECT column_name FROM duckdb_columns() WHERE regexp_matches(generation_expression, ` +
			`'(?i)\b(now|today|random|\w*uuid\w*|nextval)"?\(|\bcurrent_(date|time)') AND ` + isTable(db.name, "table_name"),
			"its generated column %s changes from one read to the next, so no checksum of its rows would hold; drop that column"},
		{"SELECT table_name FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY' AND " + isTable(db.name, "referenced_table"),
			"the table %s has a foreign key to it, and may refer to the copies; remove that reference first"},
	}
}

// guard is a condition that the table has the columns that it has now, and nothing that a repair must refuse.
func (db *database) guard() string {
	columns := sqlgen.SpellList(db.table.Columns, func(column sqlgen.Column) string {
		return fmt.Sprintf("[%s, %s]", Literal(column.Name), Literal(column.Type))
	})
	guard := fmt.Sprintf("(SELECT list([column_name, column_type]) FROM (DESCRIBE SELECT * FROM %s)) = [%s]", db.table.From, columns)
	for _, obstacle := range db.obstacles() {
		guard += "\nAND NOT EXISTS (" + obstacle.query + ")"
	}
	return guard
}

func (db *database) CheckRepair(ctx context.Context) error {
	for _, obstacle := range db.obstacles() {
		names, err := engine.Select[string](ctx, db, obstacle.query)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			return fault.Refusedf("cannot repair %s: %s", db.table.Label, fmt.Sprintf(obstacle.reason, names[0]))
		}
	}
	return nil
}
