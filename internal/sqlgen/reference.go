package sqlgen

import (
	"fmt"

	"github.com/unreplay/unreplay/dedupe"
)

// Reference is a foreign key to a table.
type Reference struct {
	// Label is what messages call the table that refers, and From reads it.
	Label, From string
	Parts       []ReferencePart
}

// ReferencePart is one column of a foreign key.
type ReferencePart struct {
	// Value reads the column that is referred to from t. Match, written after that value, compares it with the referring row c.
	Value, Match string
}

// Referenced counts, for each of References, the rows to remove that it refers to.
func (s *Source) Referenced(scope Scope, conflicts dedupe.Conflicts) string {
	return Render(s.Dialect, "referenced", selection{Source: s, scope: scope, conflicts: conflicts, Carry: s.referencedValues()})
}

func (t Table) referencedValues() []Term {
	var terms []Term
	for i, reference := range t.References {
		for j, part := range reference.Parts {
			terms = append(terms, Term{fmt.Sprintf("referenced_%d_%d", i, j), part.Value})
		}
	}
	return terms
}
