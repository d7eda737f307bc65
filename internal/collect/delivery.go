package collect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// isSetOnDelivery reports a name that lies inside a delivery column, or a time that the engine fills in on delivery.
func (b *binder) isSetOnDelivery(name string) bool {
	if name == b.rule.TimeColumn && b.table.Column(name).StoredAs != "" {
		return true
	}
	return slices.ContainsFunc(b.rule.DeliveryColumns, func(holder string) bool { return b.table.Holds(holder, name) })
}

// checkDelivery refuses to set aside a column that is part of the event, as a repair would then remove real updates.
func (b *binder) checkDelivery() error {
	table, rule := b.table, b.rule
	for _, name := range rule.DeliveryColumns {
		if slices.ContainsFunc(rule.Key, func(key string) bool { return table.Holds(key, name) }) {
			return fault.Inputf("%q cannot be both part of the key and a delivery column: "+
				"copies share their key, and may differ in delivery columns", name)
		}
	}
	if containsAll(rule.DeliveryColumns, table.Names()) {
		return fault.Inputf("every column of %s is a delivery column, which leaves nothing to compare", table.Label)
	}
	if b.removesNothing {
		return nil
	}
	const advice = "so it cannot be a delivery column: different events would look like copies. " +
		"Name only what the loader adds, which may be a member inside it, as in meta.loaded_at"
	loaders := loader.Recognize(table.Names())
	for _, name := range rule.DeliveryColumns {
		holdsKey := slices.ContainsFunc(rule.Key, func(key string) bool { return table.Holds(name, key) })
		role := loaders.Role(name)
		switch {
		case holdsKey:
			return fault.Inputf("%q holds the key, %s", name, advice)
		case role == loader.Event || (!role.MayDiffer() && b.isOnlyContent(name)):
			return fault.Inputf("%q holds the whole event, %s", name, advice)
		case loaders.IsContent(name):
			return fault.Inputf("%q is written by %s, but records the event's own history, so it cannot be a delivery column: "+
				"versions would look like copies. Leave it out", name, loaders.Writer(name))
		}
	}
	return nil
}

// checkPatterns refuses a pattern such as payload.* where it would refuse the column itself.
func (b *binder) checkPatterns() error {
	asColumns := *b
	asColumns.rule.DeliveryColumns = nil
	for _, pattern := range b.rule.DeliveryColumns {
		holder, coversMembers := strings.CutSuffix(pattern, ".*")
		if coversMembers && !slices.Contains(b.table.Names(), pattern) {
			asColumns.rule.DeliveryColumns = append(asColumns.rule.DeliveryColumns, holder)
		}
	}
	return asColumns.checkDelivery()
}

// isOnlyContent reports a nested column without which rows would have nothing but a key and a time.
func (b *binder) isOnlyContent(name string) bool {
	if !slices.Contains(b.table.Names(), name) {
		return false
	}
	typeName := strings.ToUpper(b.table.Column(name).Type)
	isNested := strings.HasPrefix(typeName, "JSON") || strings.HasPrefix(typeName, "STRUCT")
	notContent := slices.Concat(b.rule.Key, b.rule.DeliveryColumns, []string{b.rule.TimeColumn})
	return isNested && containsAll(notContent, b.table.Names())
}

func containsAll(names, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
}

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
