package postgres

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// references lists the foreign keys to the table and its partitions.
func (t *table) references(ctx context.Context) ([]sqlgen.Reference, error) {
	rows, err := engine.Select[struct{ ID, Label, From, Value, Match string }](ctx, t, t.catalog("references", t.name))
	if err != nil {
		return nil, err
	}
	var references []sqlgen.Reference
	for i, row := range rows {
		if i == 0 || row.ID != rows[i-1].ID {
			references = append(references, sqlgen.Reference{Label: row.Label, From: row.From})
		}
		last := &references[len(references)-1]
		last.Parts = append(last.Parts, sqlgen.ReferencePart{Value: row.Value, Match: row.Match})
	}
	return references, nil
}
