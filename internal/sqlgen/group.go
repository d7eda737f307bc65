package sqlgen

// Grouper is a Dialect with a quicker Identity for rows that are only grouped.
type Grouper interface {
	// Grouped is equal for two rows exactly if Identity is. Its order means nothing, and only the engine's own templates may hash it.
	Grouped(columns []Column) string
}

// grouping is a selection whose keys and payloads are as a Grouper gives them.
type grouping struct{ selection }

func (q selection) ForGrouping() grouping { return grouping{q} }

func (g grouping) KeyID() string     { return g.grouped(g.key) }
func (g grouping) PayloadID() string { return g.grouped(g.payload) }

func (g grouping) grouped(columns []Column) string {
	if grouper, ok := g.Dialect.(Grouper); ok && len(columns) > 0 {
		return grouper.Grouped(columns)
	}
	return g.identity(columns)
}
