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
	"github.com/unreplay/unreplay/internal/words"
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
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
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
}

// OpenTable implements engine.Opener.
func (e Engine) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	return e.openTable(ctx, origin, true)
}

// OpenTableToWrite implements engine.Opener. DuckDB's file lock shuts out every other process until Close.
func (e Engine) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	return e.openTable(ctx, origin, false)
}

func (e Engine) openTable(ctx context.Context, origin audit.Origin, readOnly bool) (engine.Writer, error) {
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
	if db.dialect.catalog, err = session.Attach(ctx, origin.Source, readOnly); err != nil {
		err = fmt.Errorf("cannot open %s: %w", origin.Source, err)
	} else if err = db.findShadows(ctx); err == nil {
		err = db.find(ctx, origin)
	}
	if err == nil && !readOnly {
		// Closing would otherwise rewrite rows that were kept, to pack them closer. The database's own next checkpoint can do that.
		err = session.Exec(ctx, "SET max_vacuum_tasks = 0")
	}
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return db, nil
}

// find matches the user's spelling against the catalog, so that a dot or a quote in a name needs no parsing.
func (db *database) find(ctx context.Context, origin audit.Origin) error {
	rows, err := db.Query(ctx, `SELECT table_schema, table_name, table_type FROM information_schema.tables
		WHERE table_catalog = current_database() ORDER BY table_schema <> 'main', table_schema, table_name`)
	if err != nil {
		return err
	}
	var bare, qualified []sqlgen.Name
	var listed []string
	for _, row := range rows {
		name := sqlgen.Name{Schema: row[0], Table: row[1]}
		if spelledAs(origin.Table, name.Table, name.Schema+".", Quote(name.Schema)+".") {
			qualified = append(qualified, name)
		} else if spelledAs(origin.Table, name.Table, "") {
			bare = append(bare, name)
		}
		if !strings.HasPrefix(name.Table, "unreplay_") {
			listed = append(listed, strings.TrimPrefix(name.String(), "main."))
		}
	}
	names := qualified
	if len(names) == 0 {
		names = bare
	}
	switch {
	case origin.Table == "":
		return fault.Inputf("%s is a database, so name a table with --table. %s", origin.Source, words.Suggest("", listed))
	case len(names) == 0:
		return fault.Inputf("%s has no table %q. %s", origin.Source, origin.Table, words.Suggest(origin.Table, listed))
	case len(names) > 1 && (names[0].Schema != "main" || names[1].Schema == "main"):
		return fault.Inputf("--table %q could be %s or %s; give the schema too, with each name in double quotes", origin.Table, names[0], names[1])
	}
	db.name = names[0]
	if slices.ContainsFunc(rows, func(row engine.Row) bool {
		return slices.Equal(row, engine.Row{db.name.Schema, db.name.Table, "BASE TABLE"})
	}) {
		// A table's blocks are read once. Reusing a few is quicker than filling fresh memory with them all.
		db.scanMemory = min(db.scanMemory, db.threads()*memoryPerThread/2)
	}
	db.table, _, err = db.Lookup(ctx, db.name)
	db.table.Guard = db.guard()
	return err
}

// spelledAs reports whether text is one of the prefixes and then table, bare or quoted.
func spelledAs(text, table string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return words.LowerASCII(text) == words.LowerASCII(prefix+table) || words.LowerASCII(text) == words.LowerASCII(prefix+Quote(table))
	})
}

func (db *database) Pinned() audit.Origin {
	if strings.ContainsAny(db.name.Schema+db.name.Table, `."`) {
		return audit.Origin{Source: db.path, Table: Quote(db.name.Schema) + "." + Quote(db.name.Table)}
	}
	return audit.Origin{Source: db.path, Table: db.name.String()}
}

func (db *database) Table() sqlgen.Table { return db.table }
func (db *database) Name() sqlgen.Name   { return db.name }
func (db *database) Notes() []string     { return nil }

func (db *database) Warnings(context.Context) []string { return nil }

// Await has nothing to wait for, as a script here ends with its process.
func (db *database) Await(context.Context, *dedupe.Job) error { return nil }

func (db *database) Sibling(ctx context.Context, text string) (sqlgen.Name, error) {
	rows, err := db.Query(ctx, "SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database()")
	if err != nil {
		return sqlgen.Name{}, err
	}
	schema, table, qualified := strings.Cut(text, ".")
	if !qualified {
		return sqlgen.Name{Schema: db.name.Schema, Table: text}, nil
	}
	for _, row := range rows {
		if strings.EqualFold(row[0], schema) && table != "" {
			return sqlgen.Name{Schema: row[0], Table: table}, nil
		}
	}
	return sqlgen.Name{}, fault.Inputf("%q is not TABLE or SCHEMA.TABLE with a schema that exists", text)
}

// about is a catalog function's condition for one table. DuckDB ignores the case of ASCII letters in names.
func about(name sqlgen.Name, tableColumn string) string {
	const upper, lower = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz"
	fold := func(text string) string { return fmt.Sprintf("translate(%s, '%s', '%s')", text, upper, lower) }
	return fmt.Sprintf("database_name = current_database() AND %s = %s AND %s = %s",
		fold("schema_name"), fold(Literal(name.Schema)), fold(tableColumn), fold(Literal(name.Table)))
}

func (db *database) Lookup(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error) {
	table := sqlgen.Table{Dialect: db.dialect, Label: strings.TrimPrefix(name.String(), "main."), From: db.dialect.Reference(name), RowID: "t.rowid", RoundsText: true}
	stored, err := db.Query(ctx, "SELECT column_name, is_generated FROM duckdb_columns() WHERE "+about(name, "table_name"))
	if err != nil || len(stored) == 0 {
		return table, false, err
	}
	// A view's columns are whatever its query gives now, which the catalog may not know.
	if table.Columns, err = db.describe(ctx, table.From); err != nil {
		return table, false, err
	}
	for i, column := range table.Columns {
		table.Columns[i].Generated = slices.ContainsFunc(stored, func(row engine.Row) bool { return row[0] == column.Name && row[1] == "true" })
	}
	return table, true, nil
}

func (s *Session) describe(ctx context.Context, from string) ([]sqlgen.Column, error) {
	rows, err := s.Query(ctx, "DESCRIBE SELECT * FROM "+from)
	columns := make([]sqlgen.Column, len(rows))
	for i, row := range rows {
		columns[i] = newColumn(row[0], row[1])
	}
	return columns, err
}

// obstacles lists queries that find what a repair must refuse, each with its reason.
func (db *database) obstacles() []struct{ query, reason string } {
	return []struct{ query, reason string }{
		{"SELECT view_name FROM duckdb_views() WHERE " + about(db.name, "view_name"),
			"%s is a view, which has no rows of its own; repair the table behind it"},
		{"SELECT column_name FROM duckdb_columns() WHERE lower(column_name) = 'rowid' AND " + about(db.name, "table_name"),
			"its column %s hides DuckDB's own row id, so one copy cannot be told from another; rename that column"},
		{"SELECT trigger_name FROM duckdb_triggers() WHERE event_manipulation <> 'UPDATE' AND " + about(db.name, "table_name"),
			"its trigger %s would make changes that no proof sees and no undo reverses; drop the trigger for the repair"},
		{`SELECT column_name FROM duckdb_columns() WHERE regexp_matches(generation_expression, '(?i)\b(now|today|random|\w*uuid\w*|nextval)"?\(|\bcurrent_(date|time)') AND ` + about(db.name, "table_name"),
			"its generated column %s changes from one read to the next, so no checksum of its rows would hold; drop that column"},
		{"SELECT table_name FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY' AND " + about(db.name, "referenced_table"),
			"the table %s has a foreign key to it, and may refer to the copies; remove that reference first"},
	}
}

func (db *database) CheckRepair(ctx context.Context) error {
	for _, obstacle := range db.obstacles() {
		rows, err := db.Query(ctx, obstacle.query)
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			return fault.Refusedf("cannot repair %s: %s", db.table.Label, fmt.Sprintf(obstacle.reason, rows[0][0]))
		}
	}
	return nil
}
