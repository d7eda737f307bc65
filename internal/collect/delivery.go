package collect

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/loader"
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
		holdsKey := slices.ContainsFunc(rule.Key, func(key string) bool {
			return table.Holds(name, key) || (table.StagedText != nil && strings.HasPrefix(key, name+"."))
		})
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
