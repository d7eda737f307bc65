package sqlgen

import "strings"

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
