package dbt

import (
	"cmp"
	"slices"
	"strings"
)

// node is a model, seed, snapshot, source or test. A field whose shape is up to the user is of type any.
type node struct {
	ID            string `json:"unique_id"`
	Kind          string `json:"resource_type"`
	Name          string
	Version       any
	Package       string `json:"package_name"`
	File          string `json:"original_file_path"`
	FQN           []string
	SourceName    string `json:"source_name"`
	Database      string
	Schema        string
	Alias         string
	Identifier    string
	LoadedAtField string `json:"loaded_at_field"`
	Meta          meta
	SourceMeta    meta `json:"source_meta"`
	Config        config
	Constraints   []constraint
	Columns       map[string]struct{ Constraints []constraint }

	Test         test                     `json:"test_metadata"`
	AttachedNode string                   `json:"attached_node"`
	DependsOn    struct{ Nodes []string } `json:"depends_on"`
}

type config struct {
	Enabled       *bool
	Materialized  string
	FullRefresh   any `json:"full_refresh"`
	Meta          meta
	Group         any
	Where         any
	UniqueKey     any `json:"unique_key"`
	LoadedAtField any `json:"loaded_at_field"`
	// SnapshotColumns renames the columns that a snapshot adds.
	SnapshotColumns struct {
		ValidFrom string `json:"dbt_valid_from"`
	} `json:"snapshot_meta_column_names"`
}

type meta struct{ Owner any }

type group struct {
	Name  string
	Owner any
}

type constraint struct {
	Type    string
	Columns []string
}

type test struct {
	Name      string
	Arguments struct {
		Column       any `json:"column_name"`
		Combination  any `json:"combination_of_columns"`
		ColumnList   any `json:"column_list"`
		QuoteColumns any `json:"quote_columns"`
		RowCondition any `json:"row_condition"`
	} `json:"kwargs"`
}

func (n node) isEnabled() bool { return n.Config.Enabled == nil || *n.Config.Enabled }

func (n node) isTable() bool {
	return slices.Contains([]string{"model", "seed", "snapshot", "source"}, n.Kind) && n.Config.Materialized != "ephemeral"
}

// tested returns the id of the node that a test is about. The tests of sources are attached to none.
func (n node) tested() string {
	if n.AttachedNode == "" && len(n.DependsOn.Nodes) == 1 {
		return n.DependsOn.Nodes[0]
	}
	return n.AttachedNode
}

func (n node) place() place {
	return place{unquote(n.Database), unquote(n.Schema), unquote(cmp.Or(n.Identifier, n.Alias, n.Name))}
}

func (n node) fullName() string {
	if n.SourceName == "" {
		return n.Name
	}
	return n.SourceName + "." + n.Name
}

func (n node) loadedAt() string {
	return castColumn(cmp.Or(n.LoadedAtField, text(n.Config.LoadedAtField)))
}

func (n node) owner(groups []group) string {
	var ofGroup string
	for _, g := range groups {
		if g.Name == text(n.Config.Group) {
			ofGroup = ownerName(g.Owner)
		}
	}
	return cmp.Or(ownerName(n.Meta.Owner), ownerName(n.Config.Meta.Owner), ownerName(n.SourceMeta.Owner), ofGroup)
}

// ownerName spells a name, a list of names, or an object with a name or an email.
func ownerName(owner any) string {
	fields, isObject := owner.(map[string]any)
	if isObject {
		return cmp.Or(ownerName(fields["name"]), ownerName(fields["email"]))
	}
	return strings.Join(texts(owner), ", ")
}

// text returns a JSON string without the space around it, and "" for any other value.
func text(value any) string {
	s, _ := value.(string)
	return strings.TrimSpace(s)
}

// texts returns a JSON string, or a list of them. It returns nil for any other value, as part of a key is no key.
func texts(value any) (all []string) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		all = append(all, text(item))
	}
	if slices.Contains(all, "") {
		return nil
	}
	return all
}
