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
func (db *database) readCatalog(ctx context.Context) (err error) {
	if err := db.findMacros(ctx); err != nil {
		return err
	}
	db.tables, err = engine.Select[listedTable](ctx, db, `SELECT table_schema, table_name, table_type FROM information_schema.tables
		WHERE table_catalog = current_database() ORDER BY table_schema <> 'main', table_schema, table_name`)
	return err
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

// Tables implements engine.Driver.
func (d Databases) Tables(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	if _, err := d.Locate(origin); err != nil {
		return nil, err
	}
	db, err := d.attach(ctx, origin, true)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var tables []engine.Listed
	for _, listed := range db.tables {
		if listed.Type == baseTable && !listed.name().IsOurs() {
			origin.Table = spell(listed.name())
			tables = append(tables, engine.Listed{Name: listed.name(), Origin: origin})
		}
	}
	return tables, nil
}

// Reuse implements engine.Reusable.
func (d Databases) Reuse(ctx context.Context, origin audit.Origin) (engine.Driver, func(), error) {
	db, err := d.attach(ctx, origin, true)
	if err != nil {
		return nil, nil, err
	}
	release := func() { _ = db.Close() } // It was only read.
	return attached{d, db, db.scanMemory}, release, nil
}

// attached opens the tables of a database that stays attached.
type attached struct {
	Databases
	db *database
	// scanMemory is the session's own, which each table may lower.
	scanMemory uint64
}

// Locate has nothing to check, and must not touch the file: see IsDatabase.
func (attached) Locate(origin audit.Origin) (engine.Location, error) {
	return engine.Location{Name: origin.Table}, nil
}

func (a attached) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	a.db.scanMemory = a.scanMemory
	table := *a.db
	return borrowed{&table}, table.find(ctx, origin)
}

// borrowed is a table whose session outlives it.
type borrowed struct{ *database }

func (borrowed) Close() error { return nil }
