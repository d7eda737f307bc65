package duckdb

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// A payload is packed while it is read, so the patterns among the delivery columns must become names before that.

func isPattern(name string) bool { return strings.Contains(name, "*") }

// readText returns the files as a table, and the rule with the names that its patterns stand for.
func (f *textFiles) readText(ctx context.Context, options textfile.Options, rule audit.Rule) (*textfile.Table, audit.Rule, error) {
	options.Delivery = sqlgen.SetAside(rule)
	if slices.ContainsFunc(rule.DeliveryColumns, isPattern) {
		survey := options
		survey.Patterns = slices.DeleteFunc(slices.Clone(rule.DeliveryColumns), func(name string) bool { return !isPattern(name) })
		text, err := textfile.NewTable(ctx, f.set, survey)
		if err != nil {
			return nil, rule, err
		}
		if err := text.FindColumns(ctx, min(runtime.GOMAXPROCS(0), mostBatches)); err != nil {
			return nil, rule, err
		}
		rule.DeliveryColumns = deliveryNames(text, rule)
		options.Delivery = sqlgen.SetAside(rule)
	}
	text, err := textfile.NewTable(ctx, f.set, options)
	return text, rule, err
}

// deliveryNames replaces each pattern among a rule's delivery columns with the columns that it takes in.
func deliveryNames(text *textfile.Table, rule audit.Rule) []string {
	var names []string
	content := loader.Recognize(text.Columns).Content()
	for _, wanted := range rule.DeliveryColumns {
		if !isPattern(wanted) || text.Column(wanted) >= 0 {
			names = append(names, wanted)
			continue
		}
		for column, name := range text.Columns {
			if words.Fits(wanted, name) && !isSpared(text, rule, column) && !slices.Contains(content, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isSpared reports a column that no pattern takes in.
func isSpared(text *textfile.Table, rule audit.Rule, column int) bool {
	spared := slices.Concat(rule.Key, []string{rule.TimeColumn, rule.DiffColumn, rule.RevisionColumn})
	return slices.ContainsFunc(spared, func(name string) bool {
		other := text.Column(name)
		return name != "" && other >= 0 && (other == column || strings.HasPrefix(text.Columns[other], text.Columns[column]+"."))
	})
}
