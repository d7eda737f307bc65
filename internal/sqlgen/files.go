package sqlgen

import (
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
)

// Extent is where one file's rows lie among those of a source.
type Extent struct {
	// File is its number, from 0. Its rows' positions are at least First, and less than the next file's.
	File        int
	First, Rows int64
}

// CopiesByFile counts each file's copies, by the file that holds their originals.
func (s *Source) CopiesByFile(scope Scope, files []Extent) string {
	return s.byFile("copies_by_file", scope, dedupe.KeepAll, files)
}

// RemovalByFile counts the rows that each file loses. It also lists the files with the rows that stay in their place.
func (s *Source) RemovalByFile(scope Scope, conflicts dedupe.Conflicts, files []Extent) string {
	return s.byFile("removal_by_file", scope, conflicts, files)
}

func (s *Source) byFile(name string, scope Scope, conflicts dedupe.Conflicts, files []Extent) string {
	// A file with no rows may start where the next one does.
	files = slices.DeleteFunc(slices.Clone(files), func(file Extent) bool { return file.Rows == 0 })
	extents := SpellList(files, func(file Extent) string { return fmt.Sprintf("(%d, %d)", file.File, file.First) })
	rows := selection{Source: s, scope: scope, conflicts: conflicts, Carry: []Term{{"place", s.Position}}}
	return rows.render(name, struct{ Extents string }{extents})
}

// OnlyFrom counts the events that are in a file or in those after it, and in none before it.
func (s *Source) OnlyFrom(file Extent, conflicts dedupe.Conflicts) string {
	rows := selection{Source: s, scope: only(AllDays()), conflicts: conflicts}
	return rows.render("only_in_last_files", struct{ First int64 }{file.First})
}
