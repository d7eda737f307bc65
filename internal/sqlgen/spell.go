package sqlgen

import (
	"fmt"
	"strings"
)

// Term is a named expression.
type Term struct{ Name, SQL string }

// numbered names some expressions prefix_0, prefix_1 and so on.
func numbered(prefix string, values []string) []Term {
	terms := make([]Term, len(values))
	for i, value := range values {
		terms[i] = Term{fmt.Sprintf("%s_%d", prefix, i), value}
	}
	return terms
}

// SpellEach returns the SQL of each item.
func SpellEach[Item any](items []Item, spell func(Item) string) []string {
	terms := make([]string, len(items))
	for i, item := range items {
		terms[i] = spell(item)
	}
	return terms
}

// SpellList is SpellEach with commas between the terms.
func SpellList[Item any](items []Item, spell func(Item) string) string {
	return strings.Join(SpellEach(items, spell), ", ")
}

// inPieces spells a long text as short literals that are joined again, so that its lines can be broken. It cuts after commas.
func inPieces(d Dialect, text string) string {
	// PostgreSQL's functions take at most 100 arguments.
	const width, mostPieces = 80, 100
	pieces := []string{""}
	for part := range strings.SplitAfterSeq(text, ",") {
		if last := len(pieces) - 1; pieces[last] == "" || len(pieces[last])+len(part) <= width {
			pieces[last] += part
		} else {
			pieces = append(pieces, part)
		}
	}
	if len(pieces) == 1 || len(pieces) > mostPieces {
		return d.Literal(text)
	}
	return "CONCAT(" + SpellList(pieces, d.Literal) + ")"
}
