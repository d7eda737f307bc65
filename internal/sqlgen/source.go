package sqlgen

import (
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
)

// Source is a table under a rule. Its methods are the expressions that the templates use.
type Source struct {
	Table
	// Rule names columns exactly as Table does, and its formats are known.
	Rule audit.Rule
	// Notes say what was assumed in settling them.
	Notes []string
	// Located, if set, has every row of its days in its partitions.
	Located Window

	key, payload, parts, delivery []Column
	clock                         *Clock
}

// NewSource applies a rule, whose formats are known, to a table.
func NewSource(table Table, rule audit.Rule) *Source {
	s := &Source{Table: table, Rule: rule}
	if rule.Where != "" && table.Filtered != nil {
		s.From = table.Filtered(table.From, s.condition())
	}
	if !s.keyIsPayload() {
		for _, name := range rule.Key {
			s.key = append(s.key, table.Column(name))
		}
	}
	setAside := SetAside(rule)
	var paths []Path // Those set aside that are not the table's own columns.
	for _, name := range setAside {
		if path, ok := table.Find(name); ok && len(path.steps) > 1 {
			paths = append(paths, path)
			s.delivery = append(s.delivery, path.Column)
		}
	}
	for _, column := range table.Columns {
		if slices.Contains(setAside, column.Name) || column.StoredAs != "" {
			s.delivery = append(s.delivery, column)
			continue
		}
		inside := within(column, paths)
		if len(inside) > 0 {
			// A member's text is not all that was stored, and the proofs must cover the whole row.
			s.delivery = append(s.delivery, column)
		}
		// The holder of a key's path stays in the payload, so that two keys that merely read alike never make a copy.
		switch {
		case s.keyIsPayload():
			s.key = append(s.key, table.without(column, inside))
		case !slices.Contains(rule.Key, column.Name):
			s.payload = append(s.payload, table.without(column, inside))
		}
	}
	s.parts = s.payload
	if packed := table.StagedText; packed != nil {
		s.key = packed.Key
		s.payload = []Column{packed.Payload}
		s.parts = packed.Parts
		s.delivery = []Column{packed.Digest}
		if s.keyIsPayload() {
			s.key, s.payload = s.payload, nil
		}
	}
	if rule.TimeColumn != "" {
		s.clock = new(table.Dialect.Clock(table.Column(rule.TimeColumn), rule.TimeFormat, rule.TZ))
	}
	return s
}

// At returns the source read from a plain copy of its table.
func (s *Source) At(from string) *Source {
	table := s.Table
	table.From = from
	table.Partitioning, table.Commits = nil, nil
	table.Columns = slices.Clone(table.Columns)
	for i, column := range table.Columns {
		if column.StoredAs != "" {
			table.Columns[i].SQL = "t." + table.Dialect.Quote(column.StoredAs)
		}
	}
	return NewSource(table, s.Rule)
}

func (s *Source) keyIsPayload() bool { return convention.IsWholeRow(s.Rule.Key) }

// Slices divides the parts of a very wide file among several sources, as the time to plan
// a query grows with the square of its columns. A table is left whole, to be read once.
func (s *Source) Slices() []*Source {
	const width = 250
	if s.StagedText == nil || len(s.parts) <= width {
		return []*Source{s}
	}
	var sources []*Source
	for parts := range slices.Chunk(s.parts, width) {
		slice := *s
		slice.parts = parts
		sources = append(sources, &slice)
	}
	return sources
}

// Weight is how many rows a row stands for.
func (s *Source) Weight() string {
	if s.Rule.CountColumn == "" {
		return "1"
	}
	return wholeNumber(s.Dialect, s.Dialect.Number(s.Column(s.Rule.CountColumn)))
}
