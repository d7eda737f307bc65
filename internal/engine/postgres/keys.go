package postgres

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"
)

// Keys implements engine.KeyCatalog.
func (t *table) Keys(ctx context.Context) (engine.Keys, error) {
	return engine.SelectKeys(ctx, t, t.catalog("keys", t.name))
}
