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
	var notes []string
	if !needs.Settled {
		if err := checkPatterns(table, rule); err != nil {
			return nil, err
		}
		rule.DeliveryColumns, notes = expandPatterns(table, rule)
	}
	rule, err := resolve(table, rule, needs)
	if err != nil {
		return nil, err
	}
	if !needs.Lenient {
		if err := checkDelivery(table, rule); err != nil {
			return nil, err
		}
	}
	if needs.Unread {
		rule.TimeFormat, rule.ArrivalFormat = cmp.Or(rule.TimeFormat, sqlgen.FormatISO), cmp.Or(rule.ArrivalFormat, sqlgen.FormatISO)
		rule.RevisionFormat = cmp.Or(rule.RevisionFormat, sqlgen.FormatNumber)
		return sqlgen.NewSource(table, rule), nil
	}
	if !needs.Settled {
		if err := checkMembers(ctx, reader, rule); err != nil {
			return nil, err
		}
	}
	source, err := settle(ctx, reader, rule, needs)
	if err != nil {
		return nil, err
	}
	source.Notes = append(notes, source.Notes...)
	return source, nil
}

func resolve(table sqlgen.Table, rule audit.Rule, needs Needs) (audit.Rule, error) {
	var problem error
	find := func(flag, name string, optional bool) string {
		path, found := table.Find(name)
		if found && name != "" {
			return path.Name
		}
		if name != "" && !optional && problem == nil {
			problem = fault.Inputf("%s has no column %q; name another with %s. %s",
				table.Label, name, flag, suggestName(table, name))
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
	// The rest of the program asks only whether these are listed.
	for _, name := range []string{rule.TimeColumn, rule.RevisionColumn} {
		if name != "" && isDelivered(table, rule, name) && !slices.Contains(rule.DeliveryColumns, name) {
			rule.DeliveryColumns = append(rule.DeliveryColumns, name)
		}
	}
	if err := checkSetAside(table, rule); err != nil {
		return rule, err
	}
	if !slices.Contains(rule.DeliveryColumns, rule.TimeColumn) {
		rule.LookbackDays = 0
	}
	return rule, checkKind(rule)
}

// isDelivered reports a name that lies inside a delivery column, or a time that the engine fills in on delivery.
func isDelivered(table sqlgen.Table, rule audit.Rule, name string) bool {
	if name == rule.TimeColumn && table.Column(name).StoredAs != "" {
		return true
	}
	return slices.ContainsFunc(rule.DeliveryColumns, func(holder string) bool { return table.Holds(holder, name) })
}

// checkSetAside refuses what cannot be left out of the payload.
func checkSetAside(table sqlgen.Table, rule audit.Rule) error {
	for _, name := range rule.DeliveryColumns {
		if slices.ContainsFunc(rule.Key, func(key string) bool { return table.Holds(key, name) }) {
			return fault.Inputf("%q cannot be both part of the key and a delivery column: "+
				"copies share their key, and may differ in delivery columns", name)
		}
	}
	isCompared := func(name string) bool { return !slices.Contains(rule.DeliveryColumns, name) }
	if !slices.ContainsFunc(table.Names(), isCompared) {
		return fault.Inputf("every column of %s is a delivery column, which leaves nothing to compare", table.Label)
	}
	// A retraction whose sign could not be cut out of its JSON would not match the row that it retracts.
	if diff, _ := table.Find(rule.DiffColumn); diff.InJSON {
		return fault.Inputf("the --diff-column %q is inside JSON; name a column or a struct's field", diff.Name)
	}
	return nil
}
