package postgres

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"
)

// Keys implements engine.KeyCatalog.
func (t *table) Keys(ctx context.Context) (engine.Keys, error) {
	columns, err := engine.Select[engine.KeyColumn](ctx, t, t.catalog("keys", t.name))
	return engine.NewKeys(columns), err
}
