package postgres

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"
)

// dialectWithXML finds the xml inside composites, arrays and domains, whose own text drops its declaration.
func (t *table) dialectWithXML(ctx context.Context) (dialect, error) {
	d := t.table.Dialect.(dialect) // It knows the table's composites.
	d.innerXML = map[string][]string{}
	rows, err := engine.Select[struct{ Column, Text string }](ctx, t, t.catalog("inner_xml", t.name))
	for _, row := range rows {
		column := t.table.Column(row.Column).SQL
		d.innerXML[column] = append(d.innerXML[column], row.Text)
	}
	return d, err
}
