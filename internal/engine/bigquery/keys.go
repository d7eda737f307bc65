package bigquery

import (
	"context"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
)

// Keys implements engine.KeyCatalog, from metadata that is free. BigQuery does not enforce a primary key.
func (t *table) Keys(context.Context) (engine.Keys, error) {
	var keys engine.Keys
	if t.hasPrimaryKey() {
		keys.Declared = [][]string{t.resource.TableConstraints.PrimaryKey.Columns}
	}
	for _, field := range fieldsOf(t.resource) {
		if strings.Contains(strings.ToUpper(field.DefaultValueExpression), "GENERATE_UUID") {
			keys.Generated = append(keys.Generated, field.Name)
		}
	}
	return keys, nil
}
