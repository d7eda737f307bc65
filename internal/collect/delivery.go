package collect

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/loader"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// checkDelivery refuses to set aside a column that is part of the event, as a repair would then remove real updates.
func checkDelivery(table sqlgen.Table, rule audit.Rule) error {
	const instead = "Name only what the loader adds, which may be a member inside it, as in meta.loaded_at"
	loaders := loader.Recognize(table.Names())
	for _, name := range rule.DeliveryColumns {
		holdsKey := slices.ContainsFunc(rule.Key, func(key string) bool {
			return table.Holds(name, key)
		})
		switch {
		case holdsKey:
			return fault.Inputf("%q holds the key, so it cannot be a delivery column: different events would look like copies. %s", name, instead)
		case loaders.Role(name) == loader.Event || isOnlyContent(table, rule, loaders, name):
			return fault.Inputf("%q holds the whole event, so it cannot be a delivery column: different events would look like copies. %s", name, instead)
		case loaders.IsContent(name):
			return fault.Inputf("%q is written by %s, but records the event's own history, so it cannot be a delivery column: "+
				"versions would look like copies. Leave it out", name, loaders.Writer(name))
		}
	}
	return nil
}

// checkPatterns refuses a pattern such as payload.* where it would refuse the column itself.
func checkPatterns(table sqlgen.Table, rule audit.Rule) error {
	var holders []string
	for _, pattern := range rule.DeliveryColumns {
		if holder, ok := strings.CutSuffix(pattern, ".*"); ok && !slices.Contains(table.Names(), pattern) {
			holders = append(holders, holder)
		}
	}
	rule.DeliveryColumns = holders
	return checkDelivery(table, rule)
}

// isOnlyContent reports a nested column, unknown as a loader's, without which rows would have nothing but a key and a time.
func isOnlyContent(table sqlgen.Table, rule audit.Rule, loaders loader.Table, name string) bool {
	if !slices.Contains(table.Names(), name) || loaders.Role(name).MayDiffer() {
		return false
	}
	typeName := strings.ToUpper(table.Column(name).Type)
	isNested := strings.HasPrefix(typeName, "JSON") || strings.HasPrefix(typeName, "STRUCT")
	accounted := slices.Concat(rule.Key, rule.DeliveryColumns, []string{rule.TimeColumn})
	return isNested && !slices.ContainsFunc(table.Names(), func(other string) bool { return !slices.Contains(accounted, other) })
}
