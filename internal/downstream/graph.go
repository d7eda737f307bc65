package downstream

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/discover/dbt"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// vertex is one thing, as the catalog knows it, or dbt, or both.
type vertex struct {
	view           *engine.View
	node           *dbt.Node
	reads, readers []*vertex
	// restore is nil until the view's Restore has been asked.
	restore *string
	// inCycle is nil until readsItself has been asked.
	inCycle *bool
}

// isDBTs reports that dbt makes it, rather than only reading it.
func (v *vertex) isDBTs() bool { return v.node != nil && v.node.Kind != "source" }

func (v *vertex) name() string {
	if v.isDBTs() || v.view == nil {
		return v.node.Name
	}
	return v.view.String()
}

func (v *vertex) isModel(materializations ...string) bool {
	return v.node != nil && v.node.Kind == "model" && slices.Contains(materializations, v.node.Materialized)
}

// readsItself reports a cycle, which dbt allows where a model is read as a source.
func (v *vertex) readsItself() bool {
	if v.inCycle == nil {
		v.inCycle = new(slices.Contains(readersOf(v), v))
	}
	return *v.inCycle
}

// readersOf lists, once each, all that reads some vertices, directly or through others.
func readersOf(vertices ...*vertex) (reached []*vertex) {
	seen := map[*vertex]bool{}
	for pending := slices.Clone(vertices); len(pending) > 0; pending = pending[1:] {
		for _, reader := range pending[0].readers {
			if !seen[reader] {
				seen[reader] = true
				reached = append(reached, reader)
				pending = append(pending, reader)
			}
		}
	}
	return reached
}

// graph joins a catalog and a manifest.
type graph struct {
	views     engine.Views
	manifest  *dbt.Manifest
	inCatalog map[sqlgen.Name]bool
	byName    map[sqlgen.Name]*vertex
	byNode    map[*dbt.Node]*vertex
	children  map[sqlgen.Name][]sqlgen.Name
	// dropsUnseen is set if a rebuild drops views, and they could not be listed.
	dropsUnseen bool
}

func newGraph(views engine.Views, manifest *dbt.Manifest) *graph {
	g := &graph{views: views, manifest: manifest, byName: map[sqlgen.Name]*vertex{}, byNode: map[*dbt.Node]*vertex{}}
	g.inCatalog = map[sqlgen.Name]bool{}
	for _, view := range views.All {
		for _, name := range slices.Concat(view.Reads, []sqlgen.Name{view.Name}) {
			g.inCatalog[name] = true
		}
	}
	for i, view := range views.All {
		reader := g.named(view.Name)
		reader.view = &views.All[i]
		for _, name := range view.Reads {
			link(g.named(name), reader)
		}
	}
	for _, node := range manifest.Nodes() {
		for _, parent := range node.Reads {
			link(g.ofNode(parent), g.ofNode(node))
		}
	}
	g.children = map[sqlgen.Name][]sqlgen.Name{}
	for child, parents := range views.Parents {
		for _, parent := range parents {
			g.children[parent] = append(g.children[parent], child)
		}
	}
	return g
}

func link(read, reader *vertex) {
	if !slices.Contains(reader.reads, read) {
		reader.reads = append(reader.reads, read)
		read.readers = append(read.readers, reader)
	}
}

// locate matches in any letter case, unless the catalog has another table that is spelled just as dbt's is.
func (g *graph) locate(name sqlgen.Name) *dbt.Node {
	node := g.manifest.Locate(g.views.Database, name.Schema, name.Table)
	if node == nil {
		return nil
	}
	if exact := (sqlgen.Name{Schema: node.Schema, Table: node.Table}); exact != name && g.inCatalog[exact] {
		return nil
	}
	return node
}

func (g *graph) named(name sqlgen.Name) *vertex {
	if g.byName[name] == nil {
		g.byName[name] = &vertex{}
		if node := g.locate(name); node != nil {
			g.byName[name] = g.ofNode(node)
		}
	}
	return g.byName[name]
}

func (g *graph) ofNode(node *dbt.Node) *vertex {
	if g.byNode[node] == nil {
		g.byNode[node] = &vertex{node: node}
	}
	return g.byNode[node]
}

// roots are a table and those that share its rows: its partitions, and the tables of which it is one.
func (g *graph) roots(table sqlgen.Name) (roots []*vertex) {
	for _, relatives := range []map[sqlgen.Name][]sqlgen.Name{g.views.Parents, g.children} {
		seen := map[sqlgen.Name]bool{}
		for pending := []sqlgen.Name{table}; len(pending) > 0; pending = pending[1:] {
			if !seen[pending[0]] {
				seen[pending[0]] = true
				roots = append(roots, g.named(pending[0]))
				pending = append(pending, relatives[pending[0]]...)
			}
		}
	}
	return roots
}

// inOrder lists all that reads the roots, each after what it reads, and otherwise by name. A cycle is cut where it is met.
func inOrder(roots []*vertex) (ordered []*vertex) {
	reached := slices.DeleteFunc(readersOf(roots...), func(v *vertex) bool { return slices.Contains(roots, v) })
	isWaiting := map[*vertex]bool{}
	for _, v := range reached {
		isWaiting[v] = true
	}
	var place func(v *vertex)
	place = func(v *vertex) {
		if !isWaiting[v] {
			return
		}
		isWaiting[v] = false
		for _, read := range byName(slices.DeleteFunc(slices.Clone(v.reads), func(read *vertex) bool { return !isWaiting[read] })) {
			place(read)
		}
		ordered = append(ordered, v)
	}
	for _, v := range byName(reached) {
		place(v)
	}
	return ordered
}

func byName(vertices []*vertex) []*vertex {
	slices.SortStableFunc(vertices, func(a, b *vertex) int { return strings.Compare(a.name(), b.name()) })
	return vertices
}
