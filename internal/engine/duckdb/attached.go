package duckdb

import (
	"context"
	"errors"
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// tinyRows is the size up to which planning a query, and sharing it among threads, takes longer than running it.
const tinyRows = 2048

// attached opens the tables of a database that stays attached. It holds the whole catalog, as DuckDB would read that for each table.
type attached struct {
	Databases
	db *database
	// scanMemory is the session's own, which each table may lower.
	scanMemory uint64
	columns    map[sqlgen.Name][]storedColumn
	keys       map[sqlgen.Name][]engine.KeyColumn
	isTiny     map[sqlgen.Name]bool
}

// ForScan implements engine.Scanner.
func (d Databases) ForScan(ctx context.Context, origin audit.Origin) (engine.Driver, func(), error) {
	db, err := d.attach(ctx, origin, true)
	if err != nil {
		return nil, nil, err
	}
	const everyTable = "database_name = current_database()"
	columns, columnsErr := db.readColumns(ctx, everyTable+" AND is_generated")
	keys, keysErr := db.readKeys(ctx, everyTable)
	isTiny, sizesErr := db.findTinyTables(ctx, everyTable)
	if err := errors.Join(columnsErr, keysErr, sizesErr); err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	a := attached{Databases: d, db: db, scanMemory: db.scanMemory, columns: map[sqlgen.Name][]storedColumn{}, keys: keys, isTiny: isTiny}
	for _, column := range columns {
		name := sqlgen.Name{Schema: column.Schema, Table: column.Table}
		a.columns[name] = append(a.columns[name], column)
	}
	release := func() { _ = db.Close() } // It was only read.
	return a, release, nil
}

func (db *database) findTinyTables(ctx context.Context, condition string) (map[sqlgen.Name]bool, error) {
	query := fmt.Sprintf("SELECT schema_name, table_name FROM duckdb_tables() WHERE %s AND estimated_size <= %d", condition, tinyRows)
	rows, err := engine.Select[struct{ Schema, Table string }](ctx, db, query)
	isTiny := map[sqlgen.Name]bool{}
	for _, row := range rows {
		isTiny[sqlgen.Name{Schema: row.Schema, Table: row.Table}] = true
	}
	return isTiny, err
}

// Locate has nothing to check, and must not touch the file: see IsDatabase.
func (attached) Locate(origin audit.Origin) (engine.Location, error) {
	return engine.Location{Name: origin.Table}, nil
}

func (a attached) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (_ engine.Reader, err error) {
	a.db.scanMemory = a.scanMemory
	db := *a.db
	if err := db.find(origin); err != nil {
		return nil, err
	}
	threads, optimizes := db.threads(), true
	if a.isTiny[db.name] {
		threads, optimizes = 1, false
	}
	if err := db.Exec(ctx, setThreads(threads), fmt.Sprintf("SET enable_optimizer = %t", optimizes)); err != nil {
		return nil, err
	}
	db.table, err = db.describeTable(ctx, db.name, a.columns[db.name])
	return borrowed{&db, engine.NewKeys(a.keys[db.name])}, err
}

// borrowed is a table whose session outlives it.
type borrowed struct {
	*database
	keys engine.Keys
}

func (b borrowed) Keys(context.Context) (engine.Keys, error) { return b.keys, nil }
func (borrowed) Close() error                                { return nil }
