package sqlgen

import (
	"fmt"
	"strings"
)

// All is true of every row of From that the rule covers.
func (s *Source) All() string {
	if s.Rule.Where == "" || s.Filtered != nil {
		return s.Table.All()
	}
	if s.StagedText != nil {
		return fmt.Sprintf("%s IN (SELECT unreplay_position FROM (SELECT %[1]s AS unreplay_position, %s FROM %s AS t) AS t WHERE %s)",
			s.Position, s.namedCells(), s.From, s.condition())
	}
	return s.Table.All() + " AND " + s.condition()
}

// condition closes its bracket on a new line, as the user's text may end in a comment.
func (s *Source) condition() string { return "(" + s.Rule.Where + "\n)" }

// namedCells gives a text file's packed cells their names again. An empty one is NULL.
func (s *Source) namedCells() string {
	var cells []string
	for _, part := range s.StagedText.Parts {
		text := "NULLIF(" + part.SQL + ", '')"
		if s.ExactNames {
			text = fmt.Sprintf("(TRY_CAST(%s AS JSON) ->> '$')", text)
		}
		cells = append(cells, text+" AS "+s.Dialect.Quote(part.Name))
	}
	return strings.Join(cells, ", ")
}

// NoRows reads no row, and fails if the engine rejects the rule's condition.
func (s *Source) NoRows() string {
	return fmt.Sprintf("SELECT 1 FROM %s AS t WHERE %s LIMIT 0", s.From, s.All())
}
