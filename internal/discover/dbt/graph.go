package dbt

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Node is something in a project's graph. A source that names one of the project's own tables is that table's node.
type Node struct {
	// Kind is dbt's resource type, such as model, snapshot, source or exposure.
	Name, Kind, Materialized, Owner string
	// Database, Schema and Table say where it is in the warehouse.
	Database, Schema, Table string
	// Protected is set by full_refresh: false.
	Protected bool
	// Selector picks this model and no other, or is empty if none is sure to.
	Selector string
	// Reads are its parents. Refs are those that dbt knows to build first, which it does not for one that is read as a source.
	Reads, Refs []*Node
}

// consumer is an exposure, or a part of the semantic layer that may stand between one and a model.
type consumer struct {
	ID        string `json:"unique_id"`
	Kind      string `json:"resource_type"`
	Name      string
	Owner     any
	DependsOn struct{ Nodes []string } `json:"depends_on"`
}

// Nodes lists the graph, without tests. m may be nil.
func (m *Manifest) Nodes() []*Node {
	if m == nil {
		return nil
	}
	return m.nodes
}

// DropsViews reports whether the project's adapter, as it replaces a model, drops the views that read it. m may be nil.
func (m *Manifest) DropsViews() bool { return m != nil && m.adapter == "postgres" }

// Locate returns the node of a table or a view, or nil. It matches as Find does, and if the project uses the database, only in that.
func (m *Manifest) Locate(database, schema, table string) *Node {
	if m == nil {
		return nil
	}
	if !m.databases[strings.ToLower(database)] {
		database = ""
	}
	at, found := m.locate(database, schema, table)
	if !found {
		return nil
	}
	return m.nodeAt[at]
}

// link builds the graph.
func (m *Manifest) link(found contents) {
	declared := slices.DeleteFunc(slices.Clone(found.nodes), func(n node) bool {
		return !n.isEnabled() || (!n.isTable() && n.Kind != "model")
	})
	// What dbt builds comes before the sources, which may name it again.
	slices.SortFunc(declared, func(a, b node) int {
		return cmp.Or(cmp.Compare(a.SourceName, b.SourceName), cmp.Compare(a.ID, b.ID))
	})
	uses := countWords(declared)
	byID := map[string]*Node{}
	parents := map[*Node][]string{}
	for _, n := range declared {
		at := n.place()
		if same := m.nodeAt[at]; same != nil && n.Kind == "source" {
			byID[n.ID] = same
			continue
		}
		added := &Node{
			Name: n.versionedName(), Kind: n.Kind, Materialized: n.Config.Materialized, Owner: n.owner(found.groups),
			Database: at.database, Schema: at.schema, Table: at.name,
			Protected: n.Config.FullRefresh != nil && n.Config.FullRefresh != true, Selector: n.selector(uses),
		}
		byID[n.ID], parents[added] = added, n.DependsOn.Nodes
		m.nodes = append(m.nodes, added)
		if n.isTable() {
			m.nodeAt[at] = added
			m.databases[strings.ToLower(added.Database)] = true
		}
	}
	for _, c := range found.consumers {
		added := &Node{Name: c.Name, Kind: c.Kind, Owner: ownerName(c.Owner)}
		byID[c.ID], parents[added] = added, c.DependsOn.Nodes
		m.nodes = append(m.nodes, added)
	}
	for child, ids := range parents {
		for _, id := range ids {
			if byID[id] == nil {
				continue
			}
			child.Reads = append(child.Reads, byID[id])
			if !strings.HasPrefix(id, "source.") {
				child.Refs = append(child.Refs, byID[id])
			}
		}
	}
}

func (n node) versionedName() string {
	if n.Version == nil {
		return n.fullName()
	}
	return fmt.Sprintf("%s.v%v", n.Name, n.Version)
}

// countWords counts, for each word, the nodes that have it as their name, their package, or a folder or a file on the way to them.
func countWords(nodes []node) map[string]int {
	uses := map[string]int{}
	for _, n := range nodes {
		if n.Kind == "source" {
			continue
		}
		words := strings.Split(strings.Join(n.FQN, ".")+"."+n.Name, ".")
		slices.Sort(words)
		for _, word := range slices.Compact(words) {
			uses[word]++
		}
	}
	return uses
}

var (
	plainWord = regexp.MustCompile(`^[\pL\pN_]+$`)
	plainFile = regexp.MustCompile(`^[\pL\pN_.-]+$`)
)

// selector is the name where that is safe. To dbt a name also means the folder or the package of that name, with all that is in it.
func (n node) selector(uses map[string]int) string {
	if plainWord.MatchString(n.Name) && uses[n.Name] == 1 {
		return n.Name
	}
	file := path.Base(strings.ReplaceAll(n.File, `\`, "/"))
	if !plainWord.MatchString(n.Package) || !plainFile.MatchString(file) || n.File == "" {
		return ""
	}
	return "package:" + n.Package + ",file:" + file
}
