package prevent

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

func (t Table) merge(ctx context.Context, request Request) (d draft, err error) {
	if db, ok := t.DB.(engine.ViewTeller); ok && db.IsView() {
		return d, fault.Inputf("%s is a view, which cannot be loaded; name the table behind it", t.Source.Label)
	}
	name, err := t.otherName(ctx, "--staging-table", request.Staging, "_staging")
	if err != nil {
		return d, err
	}
	found, exists, err := t.DB.Lookup(ctx, name)
	if err != nil {
		return d, err
	}
	keys, err := engine.KeysOf(ctx, t.DB)
	if err != nil {
		return d, err
	}
	staging := sqlgen.Staging{Table: found}
	if !exists {
		// A name that was given may be misspelt. Making that table would load nothing, and seem to succeed.
		staging.Create = request.Staging == ""
		staging.Table = sqlgen.Table{Label: name.String(), From: t.Source.Dialect.Reference(name)}
		staging.Columns = slices.DeleteFunc(slices.Clone(t.Source.Columns), func(column sqlgen.Column) bool { return column.Generated })
	}
	if !exists && !staging.Create {
		d.warnings = append(d.warnings, "There is no table "+staging.Label+" yet. It needs the columns of "+t.Source.Label+".")
	}
	staging.Shared, err = t.sharedColumns(staging.Table, keys.Generated)
	if err != nil {
		return d, err
	}
	d.warnings = append(d.warnings, t.doubtColumns(staging.Table, keys.Generated)...)
	d.sql = t.Source.Load(staging)
	d.notes = []string{
		"Loads " + staging.Label + " into " + t.Source.Label + ", less the copies, so that a replayed batch adds none.",
		t.definition() + " Each payload of a conflict is loaded. So is every row with no key, each time that this is run, " +
			"as nothing says that it is the same event.",
		"Write each batch to the staging table, run this, and empty the staging table only once this has succeeded. " +
			"Run one load at a time. Print it again when the table gains a column.",
	}
	if _, ok := t.DB.(engine.Indexer); ok {
		d.notes = append(d.notes, "If the key has a unique index, a conflict makes the load fail and nothing is added.")
	}
	return d, nil
}

// sharedColumns picks the table's columns that a load reads from the staging table. The table numbers its rows in selfFilled.
func (t Table) sharedColumns(staging sqlgen.Table, selfFilled []string) ([]sqlgen.Column, error) {
	var shared []sqlgen.Column
	for _, column := range t.Source.Columns {
		path, isStaged := staging.Find(column.Name)
		isStaged = isStaged && path.Name == path.Holder()
		isKey := slices.ContainsFunc(t.Source.Rule.Key, func(name string) bool { return t.Source.Holds(column.Name, name) })
		isCompared := t.Source.IsCompared(column.Name)
		switch {
		case column.Generated && isKey && !path.Generated:
			return nil, fault.Inputf("the key's column %s is generated, so %s must exist and generate it in the same way",
				column.Name, staging.Label)
		case column.StoredAs != "", column.Generated && !isKey, !isCompared && (!isStaged || slices.Contains(selfFilled, column.Name)):
			// The table fills it in.
		case !isStaged:
			return nil, fault.Inputf("%s has no column %s, so its rows cannot be compared with the table's; "+
				"add it, or if it differs between copies, name it in --delivery-columns", staging.Label, column.Name)
		case !t.readsAlike(column, path.Column):
			return nil, fault.Inputf("%s is %s in the table and %s in %s, so a value could change as it is loaded; give both the same type",
				column.Name, column.Type, path.Type, staging.Label)
		default:
			shared = append(shared, column)
		}
	}
	return shared, nil
}

// readsAlike reports whether a value has the same identity in both columns.
func (t Table) readsAlike(a, b sqlgen.Column) bool {
	isPlainText := func(column sqlgen.Column) bool { return column.Kind == sqlgen.KindText && column.Base != "character" }
	return a.Type == b.Type || (!t.Source.ExactTypes && isPlainText(a) && isPlainText(b))
}

func (t Table) doubtColumns(staging sqlgen.Table, selfFilled []string) (warnings []string) {
	var unloaded, numbered []string
	for _, column := range staging.Columns {
		if _, found := t.Source.Find(column.Name); !found && column.StoredAs == "" {
			unloaded = append(unloaded, column.Name)
		}
	}
	for _, name := range selfFilled {
		if t.Source.IsCompared(name) && !slices.Contains(t.Source.Rule.Key, name) {
			numbered = append(numbered, name)
		}
	}
	if len(unloaded) > 0 {
		warnings = append(warnings, "The table lacks "+listAll(unloaded)+", so that is not loaded, and rows that differ only there are copies.")
	}
	if len(numbered) > 0 {
		warnings = append(warnings, "The table gives each row a new "+listAll(numbered)+", and rows that differ there are not copies. "+
			"Unless the batch brings its own values, name that in --delivery-columns.")
	}
	return warnings
}
