package duckdb

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Views implements engine.ViewCatalog. It does not look for macros, which takes longer than the rest, as it compares no rows.
func (d Databases) Views(ctx context.Context, origin audit.Origin) (engine.Views, error) {
	session, err := d.Connect(ctx)
	if err != nil {
		return engine.Views{}, err
	}
	defer session.Close()
	db := &database{Session: session}
	db.dialect.catalog, err = session.Attach(ctx, origin.Source, true)
	if err == nil {
		err = db.readTables(ctx)
	}
	if err != nil {
		return engine.Views{}, err
	}
	return db.Views(ctx)
}

// Views uses the scan's session: see IsDatabase.
func (a attached) Views(ctx context.Context, _ audit.Origin) (engine.Views, error) {
	return a.db.Views(ctx)
}

// Views implements engine.ViewLister.
func (db *database) Views(ctx context.Context) (engine.Views, error) {
	views := engine.Views{Database: db.dialect.catalog, Blind: "views that read through a macro or a table function, or from another database"}
	if !slices.ContainsFunc(db.tables, func(listed listedTable) bool { return listed.Type != baseTable }) {
		return views, nil
	}
	rows, err := engine.Select[struct {
		Name   sqlgen.Name
		Parsed string
	}](ctx, db, sqlgen.Render(db.dialect, "views", struct{}{}))
	if err != nil {
		return views, err
	}
	known := map[sqlgen.Name]sqlgen.Name{}
	for _, listed := range db.tables {
		known[folded(listed.name())] = listed.name()
	}
	var unread []string
	for _, row := range rows {
		var parsed struct{ Statements []any }
		if json.Unmarshal([]byte(row.Parsed), &parsed) != nil || len(parsed.Statements) == 0 {
			unread = append(unread, row.Name.String())
			continue
		}
		view := engine.View{Name: row.Name}
		for _, read := range tablesIn(parsed.Statements, nil) {
			if name, found := read.resolve(db.dialect.catalog, row.Name.Schema, known); found {
				view.Reads = append(view.Reads, name)
			}
		}
		views.All = append(views.All, view)
	}
	if len(unread) > 0 {
		views.Unread = []string{fmt.Sprintf("The SQL of %s could not be parsed, so what it reads is not known.", words.List(unread, 5))}
	}
	return views, nil
}

func folded(name sqlgen.Name) sqlgen.Name {
	return sqlgen.Name{Schema: words.LowerASCII(name.Schema), Table: words.LowerASCII(name.Table)}
}

// mention is a table's name as a query has it, in lower case.
type mention struct{ catalog, schema, table string }

// resolve looks where DuckDB would for a view in the schema home.
func (m mention) resolve(catalog, home string, known map[sqlgen.Name]sqlgen.Name) (sqlgen.Name, bool) {
	catalog = words.LowerASCII(catalog)
	var schemas []string
	switch {
	case m.catalog != "" && m.catalog != catalog:
	case m.schema == "":
		schemas = []string{words.LowerASCII(home), "main"}
	case m.schema == catalog && m.catalog == "":
		schemas = []string{m.schema, words.LowerASCII(home), "main"}
	default:
		schemas = []string{m.schema}
	}
	for _, schema := range schemas {
		if name, found := known[sqlgen.Name{Schema: schema, Table: m.table}]; found {
			return name, true
		}
	}
	return sqlgen.Name{}, false
}

// tablesIn finds the tables in a part of a parsed query. hidden are the names that a WITH around it has taken.
func tablesIn(part any, hidden []string) (found []mention) {
	items, _ := part.([]any)
	for _, item := range items {
		found = append(found, tablesIn(item, hidden)...)
	}
	node, _ := part.(map[string]any)
	if node["type"] == "BASE_TABLE" {
		m := mention{lowerText(node["catalog_name"]), lowerText(node["schema_name"]), lowerText(node["table_name"])}
		if m.schema != "" || !slices.Contains(hidden, m.table) {
			found = append(found, m)
		}
	}
	with, _ := node["cte_map"].(map[string]any)
	steps, _ := with["map"].([]any)
	for _, step := range steps {
		// A step's own query still sees the table whose name it takes.
		found = append(found, tablesIn(step, hidden)...)
		named, _ := step.(map[string]any)
		hidden = slices.Concat(hidden, []string{lowerText(named["key"])})
	}
	for member, value := range node {
		if member != "cte_map" {
			found = append(found, tablesIn(value, hidden)...)
		}
	}
	return found
}

func lowerText(value any) string {
	text, _ := value.(string)
	return words.LowerASCII(text)
}
