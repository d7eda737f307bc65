package postgres

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"
)

// Keys implements engine.KeyCatalog.
func (t *table) Keys(ctx context.Context) (engine.Keys, error) {
	rows, err := t.Query(ctx, t.catalog("keys", t.name))
	return engine.ReadKeys(rows), err
}
