package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// about is what the catalog's templates are given.
type about struct {
	Relation, Log, Schema string
	SchemaPublications    bool
}

// catalog renders a query of the system tables about one table.
func (t *table) catalog(template string, name sqlgen.Name) string {
	var d dialect
	log := sqlgen.Name{Schema: name.Schema, Table: sqlgen.LogTable}
	return sqlgen.Render(d, template, about{
		Relation: d.Literal(d.Reference(name)), Log: d.Literal(d.Reference(log)), Schema: d.Literal(name.Schema),
		SchemaPublications: t.version >= 15,
	})
}

// Lookup implements engine.Database.
func (t *table) Lookup(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error) {
	d := t.dialect
	d.composites = composites{}
	found := sqlgen.Table{Dialect: d, Label: strings.TrimPrefix(name.String(), "public."),
		From: d.Reference(name), RowID: "t.ctid", RowStore: true}
	relations, err := engine.Select[struct{ ID, Kind string }](ctx, t, fmt.Sprintf(
		"SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = %s AND relname = %s",
		d.Literal(name.Schema), d.Literal(name.Table)))
	if err != nil || len(relations) == 0 {
		return found, false, err
	}
	found.ID = relations[0].ID
	found.Partitioned = relations[0].Kind == "p"
	rows, err := engine.Select[catalogColumn](ctx, t, t.catalog("columns", name))
	if err != nil {
		return found, true, err
	}
	for _, row := range rows {
		column := newColumn(row.Name, row.Type, row.Base, row.Category)
		column.Generated = row.Generated
		found.Columns = append(found.Columns, column)
	}
	return found, true, d.composites.learn(ctx, t, rows)
}

// Keys implements engine.KeyCatalog.
func (t *table) Keys(ctx context.Context) (engine.Keys, error) {
	columns, err := engine.Select[engine.KeyColumn](ctx, t, t.catalog("keys", t.name))
	return engine.NewKeys(columns), err
}

// Identity implements engine.Identified.
func (t *table) Identity(ctx context.Context) (string, error) {
	return engine.SelectOne[string](ctx, t, t.catalog("table_identity", t.name))
}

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
