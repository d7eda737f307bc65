package postgres

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"
)

// Identity implements engine.Identified.
func (t *table) Identity(ctx context.Context) (string, error) {
	return engine.SelectOne[string](ctx, t, t.catalog("table_identity", t.name))
}
