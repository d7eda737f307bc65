package duckdb

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// NamesTable implements engine.DatabaseDriver.
func (Databases) NamesTable(origin audit.Origin) bool { return origin.Table != "" }

// OriginOf implements engine.DatabaseDriver.
func (Databases) OriginOf(other audit.Origin, table sqlgen.Name) audit.Origin {
	return audit.Origin{Source: other.Source, Table: spell(table)}
}

// Logs implements engine.DatabaseDriver.
func (d Databases) Logs(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	db, err := d.attachToList(ctx, origin)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var logs []engine.Listed
	for _, listed := range db.tables {
		if listed.Table == sqlgen.LogTable {
			logs = append(logs, engine.Listed{Name: listed.name(), Origin: d.OriginOf(origin, listed.name())})
		}
	}
	return logs, nil
}

// SizeOf gives no bytes, as DuckDB's tables share their blocks.
func (db *database) SizeOf(ctx context.Context, name sqlgen.Name) (engine.Size, bool, error) {
	table, exists, err := db.Lookup(ctx, name)
	if err != nil || !exists {
		return engine.Size{}, false, err
	}
	rows, err := engine.SelectOne[int64](ctx, db, "SELECT COUNT(*) FROM "+table.From)
	return engine.Size{Rows: rows}, true, err
}
