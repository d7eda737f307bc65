package duckdb

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Keys implements engine.KeyCatalog.
func (db *database) Keys(ctx context.Context) (engine.Keys, error) {
	return engine.SelectKeys(ctx, db, sqlgen.Render(db.dialect, "keys", about(db.name, "table_name")))
}
