package collect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/loader"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

// expandPatterns returns the rule's delivery columns with each pattern replaced by the names that it matches,
// and a note for each pattern that matches none.
func expandPatterns(table sqlgen.Table, rule audit.Rule) (names, notes []string) {
	spared := slices.Concat(rule.Key, []string{rule.DiffColumn, rule.RevisionColumn})
	spared = append(spared, loader.Recognize(table.Names()).Content()...)
	timeIsNamed := slices.ContainsFunc(rule.DeliveryColumns, func(name string) bool { return table.Holds(name, rule.TimeColumn) })
	if !timeIsNamed {
		spared = append(spared, rule.TimeColumn)
	}
	for _, name := range rule.DeliveryColumns {
		path, found := table.Find(name)
		if !strings.Contains(name, "*") || (found && !path.InJSON) {
			names = append(names, name)
			continue
		}
		matches := matchingColumns(table, name, spared)
		if len(matches) == 0 {
			notes = append(notes, fmt.Sprintf("The pattern %s in --delivery-columns matches no column that can be set aside.", name))
		}
		names = append(names, matches...)
	}
	return names, notes
}

// matchingColumns lists the columns and fields that a pattern matches, less those that hold a spared name or lie inside one.
func matchingColumns(table sqlgen.Table, pattern string, spared []string) []string {
	isSpared := func(name string) bool {
		return slices.ContainsFunc(spared, func(other string) bool { return table.Holds(name, other) || table.Holds(other, name) })
	}
	names := table.Names()
	if table.StagedText != nil {
		// A text file's payload was packed as it was read, and the rule must not claim to leave out what is in it.
		packed := sqlgen.Table{Columns: table.StagedText.Parts}.Names()
		return matching(pattern, names, func(name string) bool { return isSpared(name) || slices.Contains(packed, name) })
	}
	if dot := strings.LastIndex(pattern, "."); dot > 0 {
		holder, found := table.Find(pattern[:dot])
		if found && pattern[dot:] == ".*" && hasMembers(table, holder.Column) && !isSpared(holder.Name) {
			return append(matching(pattern, names, isSpared), holder.Name)
		}
		for _, field := range table.Dialect.Fields(holder.Column) {
			names = append(names, field.Name)
		}
	}
	return matching(pattern, names, isSpared)
}

func matching(pattern string, names []string, isSpared func(name string) bool) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !words.Fits(pattern, name) || isSpared(name) })
}

func hasMembers(table sqlgen.Table, column sqlgen.Column) bool {
	_, isDocument := table.Dialect.Document(column)
	return isDocument || len(table.Dialect.Fields(column)) > 0
}
