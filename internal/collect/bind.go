// Package collect runs the audit's queries on an engine, and gathers their counts for the audit package.
package collect

import (
	"cmp"
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

// Needs says what a run cannot do without.
type Needs struct {
	// OptionalKey and OptionalTime let the rule's key or time column be absent from the table.
	OptionalKey, OptionalTime bool
	// Days is set if rows must be placed on days, so that a time column with no readable time is an error.
	Days bool
	// Settled is set for a plan's rule, whose time format stands whatever the column now holds.
	Settled bool
	// Lenient is set where no row will be removed, so that a lost delivery column or an unreadable arrival can pass.
	Lenient bool
	// ArrivalTimes is set if it is worth a query to learn whether an arrival column of numbers holds times.
	ArrivalTimes bool
	// Unread is set where no query may run. A format that would be detected is then taken to be the commonest.
	Unread bool
}

// Bind checks a rule against a table, spells its columns as the table does, and settles their formats.
func Bind(ctx context.Context, reader engine.Reader, rule audit.Rule, needs Needs) (*sqlgen.Source, error) {
	table := reader.Table()
	rule, err := resolve(table, rule, needs)
	if err != nil {
		return nil, err
	}
	if needs.Unread {
		rule.TimeFormat, rule.ArrivalFormat = cmp.Or(rule.TimeFormat, sqlgen.FormatISO), cmp.Or(rule.ArrivalFormat, sqlgen.FormatISO)
		rule.RevisionFormat = cmp.Or(rule.RevisionFormat, sqlgen.FormatNumber)
		return sqlgen.NewSource(table, rule), nil
	}
	return settle(ctx, reader, rule, needs)
}

func resolve(table sqlgen.Table, rule audit.Rule, needs Needs) (audit.Rule, error) {
	names := table.Names()
	var problem error
	find := func(flag, name string, optional bool) string {
		i := words.Match(name, names)
		if table.ExactNames {
			i = slices.Index(names, name)
		}
		if i >= 0 && name != "" {
			return names[i]
		}
		if name != "" && !optional && problem == nil {
			problem = fault.Inputf("%s has no column %q; name another with %s. %s", table.Label, name, flag, words.Suggest(name, names))
		}
		return ""
	}
	findAll := func(flag string, wanted []string, optional bool) []string {
		found := []string{}
		for _, name := range wanted {
			if name = find(flag, name, optional); name != "" && !slices.Contains(found, name) {
				found = append(found, name)
			}
		}
		return found
	}
	if !convention.IsWholeRow(rule.Key) {
		rule.Key = findAll("--key", rule.Key, needs.OptionalKey)
	}
	rule.TimeColumn = find("--time-column", rule.TimeColumn, needs.OptionalTime)
	rule.ArrivalColumn = find("--arrival-column", rule.ArrivalColumn, needs.Lenient && rule.DiffColumn == "")
	rule.CountColumn = find("--count-column", rule.CountColumn, false)
	rule.DiffColumn = find("--diff-column", rule.DiffColumn, false)
	rule.RevisionColumn = find("--revision-column", rule.RevisionColumn, false)
	rule.ByColumn = find("--by", rule.ByColumn, false)
	rule.MeasureColumns = slices.Clip(append([]string(nil), findAll("--measure", rule.MeasureColumns, false)...))
	rule.DeliveryColumns = findAll("--delivery-columns", rule.DeliveryColumns, needs.Lenient)
	if problem != nil {
		return rule, problem
	}
	if rule.TimeColumn != "" && table.Column(rule.TimeColumn).StoredAs != "" && !slices.Contains(rule.DeliveryColumns, rule.TimeColumn) {
		rule.DeliveryColumns = append(rule.DeliveryColumns, rule.TimeColumn)
	}
	for _, name := range rule.Key {
		if slices.Contains(rule.DeliveryColumns, name) {
			return rule, fault.Inputf("%q cannot be both part of the key and a delivery column: copies share their key, and may differ in delivery columns", name)
		}
	}
	if len(rule.DeliveryColumns) == len(names) {
		return rule, fault.Inputf("every column of %s is a delivery column, which leaves nothing to compare", table.Label)
	}
	if !slices.Contains(rule.DeliveryColumns, rule.TimeColumn) {
		rule.LookbackDays = 0
	}
	return rule, checkKind(rule)
}
