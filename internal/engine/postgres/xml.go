package postgres

import "context"

// dialectWithXML finds the xml inside composites, arrays and domains, whose own text drops its declaration.
func (t *table) dialectWithXML(ctx context.Context) (dialect, error) {
	d := t.dialect
	d.innerXML = map[string][]string{}
	rows, err := t.Query(ctx, t.catalog("inner_xml", t.name))
	for _, row := range rows {
		column := t.table.Column(row[0]).SQL
		d.innerXML[column] = append(d.innerXML[column], row[1])
	}
	return d, err
}
