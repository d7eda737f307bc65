package sqlcheck

import (
	"strings"

	gsql "github.com/goccy/go-googlesql"
)

// path is a table's name: project, dataset and table, or a single part for a temporary table.
type path []string

func (p path) String() string { return "`" + strings.Join(p, "`.`") + "`" }

// key ignores case because the library does, and aborts when a name is added twice.
func (p path) key() string { return strings.ToLower(p.String()) }

func (p path) temporary() bool { return len(p) == 1 }

// catalog holds the tables that exist at one point of a script, by the key of their path.
type catalog map[string]table

// build makes the library's form of the catalog. It is made anew for each statement, because the
// library cannot remove a table.
func (c catalog) build(f *frontEnd) *gsql.MultiCatalog {
	root := must(gsql.NewSimpleCatalog("tables", f.types))
	folders := map[string]*gsql.SimpleCatalog{}
	for _, t := range c {
		folder, last := root, len(t.path)-1
		for i, name := range t.path[:last] {
			key := t.path[:i+1].key()
			if folders[key] == nil {
				folders[key] = must(folder.MakeOwnedSimpleCatalog(name))
			}
			folder = folders[key]
		}
		do(folder.AddTable2(t.path[last], t.columns))
	}
	return must(gsql.NewMultiCatalogCreate("bigquery", []gsql.CatalogNode{root, f.builtins}))
}
