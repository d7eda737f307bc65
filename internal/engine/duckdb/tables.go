package duckdb

import (
	"context"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const baseTable = "BASE TABLE"

type listedTable struct{ Schema, Table, Type string }

func (l listedTable) name() sqlgen.Name { return sqlgen.Name{Schema: l.Schema, Table: l.Table} }

// readCatalog reads what holds for every table of the database.
func (db *database) readCatalog(ctx context.Context) error {
	if err := db.findMacros(ctx); err != nil {
		return err
	}
	return db.readTables(ctx)
}

func (db *database) readTables(ctx context.Context) (err error) {
	db.tables, err = engine.Select[listedTable](ctx, db, `SELECT table_schema, table_name, table_type FROM information_schema.tables
		WHERE table_catalog = current_database() ORDER BY table_schema <> 'main', table_schema, table_name`)
	return err
}

type storedColumn struct {
	Schema, Table, Column string
	Generated             bool
}

// readColumns and readKeys read the catalog for the tables that meet a condition.
func (db *database) readColumns(ctx context.Context, condition string) ([]storedColumn, error) {
	return engine.Select[storedColumn](ctx, db,
		"SELECT schema_name, table_name, column_name, is_generated FROM duckdb_columns() WHERE "+condition)
}

func (db *database) readKeys(ctx context.Context, condition string) (map[sqlgen.Name][]engine.KeyColumn, error) {
	rows, err := engine.Select[struct {
		Schema, Table string
		engine.KeyColumn
	}](ctx, db, sqlgen.Render(db.dialect, "keys", condition))
	keys := map[sqlgen.Name][]engine.KeyColumn{}
	for _, row := range rows {
		name := sqlgen.Name{Schema: row.Schema, Table: row.Table}
		keys[name] = append(keys[name], row.KeyColumn)
	}
	return keys, err
}

// userTables spells the tables and views that are not ours.
func userTables(tables []listedTable) (names []string) {
	for _, listed := range tables {
		if !listed.name().IsOurs() {
			names = append(names, strings.TrimPrefix(listed.name().String(), "main."))
		}
	}
	return names
}

// attachToList opens a database to be read, once it is known to be there.
func (d Databases) attachToList(ctx context.Context, origin audit.Origin) (*database, error) {
	if _, err := d.Locate(origin); err != nil {
		return nil, err
	}
	return d.attach(ctx, origin, true)
}

// Tables implements engine.Driver.
func (d Databases) Tables(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	db, err := d.attachToList(ctx, origin)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var tables []engine.Listed
	for _, listed := range db.tables {
		if listed.Type == baseTable {
			origin.Table = spell(listed.name())
			tables = append(tables, engine.Listed{Name: listed.name(), Origin: origin})
		}
	}
	return engine.WithoutOurs(tables, func(log sqlgen.Name) ([]sqlgen.Name, error) {
		return engine.Select[sqlgen.Name](ctx, db, sqlgen.Quarantines(db.dialect, log))
	}), nil
}
