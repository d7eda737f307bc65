// Package dbt reads what a dbt project's manifest.json says about its tables: their keys, load times, owners and readers.
package dbt

import (
	"cmp"
	"slices"
	"strings"
)

// Manifest holds the tables of a dbt project.
type Manifest struct {
	tables map[place]Table
	// places lists the tables under their names in lower case.
	places map[string][]place

	adapter string
	nodes   []*Node
	nodeAt  map[place]*Node
	// databases are in lower case.
	databases map[string]bool
}

// Table is what dbt knows of a table or a view. Names are spelled as in the project, and the table may lack the columns.
type Table struct {
	// Name is dbt's name: "orders", or "app.events" for a source.
	Name  string
	Owner string
	// LoadedAt is the column that says when a row was loaded, or "".
	LoadedAt string
	// Keys has the likeliest first, and no repeats.
	Keys []Key
}

// Key is a set of columns that the project takes to be unique.
type Key struct {
	Columns []string
	// Where is the project's own SQL for the rows among which the key is unique, or "" for all rows.
	Where string
	// Evidence is one sentence.
	Evidence string
}

// place is where a table is in the warehouse.
type place struct{ database, schema, name string }

// Find returns a table by its name in the warehouse, in any letter case. An empty schema stands for any.
// If several tables fit, and the exact spelling does not single one out, it finds none. m may be nil.
func (m *Manifest) Find(schema, table string) (Table, bool) {
	if m == nil {
		return Table{}, false
	}
	at, found := m.locate("", schema, table)
	if !found {
		return Table{}, false
	}
	return m.tables[at], true
}

// locate takes an empty database for any.
func (m *Manifest) locate(database, schema, table string) (place, bool) {
	found := slices.Clone(m.places[strings.ToLower(table)])
	if database != "" {
		found = slices.DeleteFunc(found, func(p place) bool { return !strings.EqualFold(p.database, database) })
	}
	if schema != "" {
		found = slices.DeleteFunc(found, func(p place) bool { return !strings.EqualFold(p.schema, schema) })
	}
	if len(found) > 1 && !slices.ContainsFunc(found, func(p place) bool { return p.schema != found[0].schema }) {
		found = slices.DeleteFunc(found, func(p place) bool { return p.name != table })
	}
	if len(found) != 1 {
		return place{}, false
	}
	return found[0], true
}

func newManifest(found contents) *Manifest {
	// One table may be declared several times, as when a model is also a source.
	declared := map[place][]node{}
	tests := map[string][]node{}
	for _, n := range found.nodes {
		switch {
		case !n.isEnabled():
		case n.isTable():
			declared[n.place()] = append(declared[n.place()], n)
		case n.Kind == "test":
			tests[n.tested()] = append(tests[n.tested()], n)
		}
	}

	m := &Manifest{tables: map[place]Table{}, places: map[string][]place{}, nodeAt: map[place]*Node{}, databases: map[string]bool{}}
	m.adapter = found.metadata.Adapter
	m.link(found)
	for at, nodes := range declared {
		var table Table
		var claims []claim
		for _, n := range nodes {
			table.Name = cmp.Or(table.Name, n.fullName())
			table.Owner = cmp.Or(table.Owner, n.owner(found.groups))
			table.LoadedAt = cmp.Or(table.LoadedAt, n.loadedAt())
			claims = append(claims, claimsOf(n, tests[n.ID])...)
		}
		table.Keys = likeliestFirst(claims)
		m.tables[at] = table
		name := strings.ToLower(at.name)
		m.places[name] = append(m.places[name], at)
	}
	return m
}
