package postgres

import (
	"context"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// references lists the foreign keys to the table and its partitions.
func (t *table) references(ctx context.Context) ([]sqlgen.Reference, error) {
	rows, err := t.Query(ctx, t.catalog("references", t.name))
	if err != nil {
		return nil, err
	}
	var references []sqlgen.Reference
	for i, row := range rows {
		if i == 0 || row[0] != rows[i-1][0] {
			references = append(references, sqlgen.Reference{Label: row[1], From: row[2]})
		}
		last := &references[len(references)-1]
		last.Parts = append(last.Parts, sqlgen.ReferencePart{Value: row[3], Match: row[4]})
	}
	return references, nil
}
