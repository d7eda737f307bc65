package textfile

import (
	"slices"
	"sync/atomic"
)

// Nulls lists the texts that mean NULL in a key, a time or a number: the usual ones, and those given.
func Nulls(given []string) []string { return append([]string{`\N`, "NULL", "null"}, given...) }

// nullSet is Nulls, made quick to ask of every key and time.
type nullSet struct {
	texts []string
	// starts is set for the first byte of each.
	starts [256]bool
	found  atomic.Bool
}

func newNullSet(given []string) *nullSet {
	set := &nullSet{texts: Nulls(given)}
	for _, text := range set.texts {
		if text != "" {
			set.starts[text[0]] = true
		}
	}
	return set
}

func (s *nullSet) has(text []byte) bool {
	if len(text) == 0 || !s.starts[text[0]] || !slices.Contains(s.texts, string(text)) {
		return false
	}
	s.found.CompareAndSwap(false, true)
	return true
}

// SpellsNull reports whether any key or value that has been read was one of Nulls.
func (t *Table) SpellsNull() bool { return t.nulls.found.Load() }
