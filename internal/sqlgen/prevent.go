package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// This file has the statements that keep copies out. People run them, in sessions and on rows that we never see.

// OwnPrefix starts the names that these statements give to values, so no column of the table may have it.
const OwnPrefix = "unreplay_"

// TextGuard is a Dialect in which a session's settings can give two values one text.
type TextGuard interface {
	// GuardText is a condition that is true, or an error in a session where Identity could not tell the columns' values apart.
	// It is empty if there is no such session. Times are compared as themselves too, and need no guard.
	GuardText(columns []Column) string
}

// PlainIdentifier is a Dialect whose Identity is long for the sake of memory, which matters less where whole rows are kept anyway.
type PlainIdentifier interface {
	// PlainIdentity keeps the promise of Identity in fewer words.
	PlainIdentity(columns []Column) string
}

// numbering is what "numbered_rows" is given.
type numbering struct {
	*Source
	// Rows is what follows FROM, and Filter, if set, is a condition that is true of them all.
	Rows, Filter string
	// ViewName is set if they are to be made a view.
	ViewName string
}

// numbering reads rows in any session.
func (s *Source) numbering(rows string) numbering {
	conditions := []string{s.All()}
	if guard, ok := s.Dialect.(TextGuard); ok {
		conditions = append(conditions, guard.GuardText(s.Columns))
	}
	return numbering{Source: s, Rows: rows, Filter: allOf(conditions...)}
}

// allOf is empty if the conditions are all empty or TRUE.
func allOf(conditions ...string) string {
	return strings.Join(slices.DeleteFunc(conditions, func(c string) bool { return c == "" || c == "TRUE" }), " AND ")
}

// KeyID and PayloadID are the source's, as briefly as the dialect can spell them.
func (n numbering) KeyID() string     { return n.plainIdentity(n.key) }
func (n numbering) PayloadID() string { return n.plainIdentity(n.payload) }

func (n numbering) plainIdentity(columns []Column) string {
	if plain, ok := n.Dialect.(PlainIdentifier); ok && len(columns) > 0 {
		return plain.PlainIdentity(columns)
	}
	return n.identity(columns)
}

// Earlier is Order, less the terms that tell no equal rows apart.
func (n numbering) Earlier() []Term {
	timeDecides := n.IsTimedByLoader() && n.Rule.TimeColumn != n.Rule.ArrivalColumn
	var terms []Term
	for _, term := range n.Order() {
		if term.Name != "event_time" || timeDecides {
			terms = append(terms, Term{OwnPrefix + term.Name, term.SQL})
		}
	}
	return terms
}

// Equal lists what equal rows share. The times add nothing to the identities, but an engine skips data by them.
func (n numbering) Equal() string {
	terms := []string{OwnPrefix + "key", OwnPrefix + "payload"}
	for _, column := range n.Columns {
		if column.Kind == KindTime && n.IsCompared(column.Name) {
			terms = append(terms, column.SQL)
		}
	}
	return strings.Join(terms, ", ")
}

// List is the table's own columns.
func (n numbering) List() string {
	stored := slices.DeleteFunc(slices.Clone(n.Columns), func(column Column) bool { return column.StoredAs != "" })
	return SpellList(stored, func(column Column) string { return column.SQL })
}

// IsCompared reports whether some of a column is in the key or the payload, so that a copy has it as its original does.
func (s *Source) IsCompared(name string) bool {
	return slices.ContainsFunc(slices.Concat(s.key, s.payload), func(column Column) bool { return column.Name == name })
}

// DedupedView makes a view of the rows that a default repair would leave.
func (s *Source) DedupedView(name Name) string {
	rows := s.numbering(s.From)
	rows.ViewName = s.Dialect.Reference(name)
	return Render(s.Dialect, "deduped_view", rows)
}

// Copies selects the copies among some rows with the table's columns. It has no semicolon.
func (s *Source) Copies(rows string) string {
	return Render(s.Dialect, "only_copies", s.numbering(rows))
}

// Staging is a table that holds a batch for another.
type Staging struct {
	Table
	// Shared are those of the other table's columns that are read from it. They include all of the key and the stored payload.
	Shared []Column
	// Create asks for it to be made if it is not there.
	Create bool
}

// load is what the "load" hook is given. Its Source has only the shared columns, and its expressions suit either table as t.
type load struct {
	numbering
	Target Table
	// Definitions are the columns of a staging table that is to be made.
	Definitions []string
}

// Load adds the rows of a staging table that are no copies. It is not for a change stream.
func (s *Source) Load(staging Staging) string {
	table, rule := s.Table, s.Rule
	table.Columns = staging.Shared
	for _, name := range []*string{&rule.TimeColumn, &rule.ArrivalColumn} {
		if _, found := table.Find(*name); !found {
			*name = ""
		}
	}
	l := load{numbering: numbering{Source: NewSource(table, rule), Rows: staging.From, Filter: allOf(staging.All())}, Target: s.Table}
	if staging.Create {
		l.Definitions = SpellEach(staging.Shared, func(column Column) string { return s.Dialect.Quote(column.Name) + " " + column.Type })
	}
	return Render(s.Dialect, "load", l)
}

// Inserted lists the columns that are written, each after a prefix.
func (l load) Inserted(prefix string) string {
	written := slices.DeleteFunc(slices.Clone(l.Columns), func(column Column) bool { return column.Generated })
	return SpellList(written, func(column Column) string { return prefix + l.Dialect.Quote(column.Name) })
}

// Hints compare the key's plain columns as an index would. They are true wherever the identities are equal.
func (l load) Hints() []string {
	if !l.Target.RowStore {
		return nil
	}
	var hints []string
	for _, column := range l.Columns {
		hasEquality := column.Kind != KindOther || column.Base == "uuid"
		if !hasEquality || !slices.Contains(l.Rule.Key, column.Name) {
			continue
		}
		staged := "s." + l.Dialect.Quote(column.Name)
		hint := column.SQL + " = " + staged
		if len(l.key) > 1 {
			hint = fmt.Sprintf("(%s OR %s IS NULL AND %s IS NULL)", hint, column.SQL, staged)
		}
		hints = append(hints, hint)
	}
	return hints
}

// Bounded is the column that divides the table, if a copy has it as its original does. Otherwise it is nil.
func (l load) Bounded() *Column {
	if divided := l.Target.Partitioning; divided != nil && l.IsCompared(divided.Column) {
		return new(l.Column(divided.Column))
	}
	return nil
}

// Unaliased returns the source with expressions that name no table, as those of an index must.
func (s *Source) Unaliased(change func(*Column)) *Source {
	table := s.Table
	table.detectedPaths = nil
	table.Columns = slices.Clone(table.Columns)
	for i := range table.Columns {
		table.Columns[i].SQL = s.Dialect.Quote(table.Columns[i].Name)
		if change != nil {
			change(&table.Columns[i])
		}
	}
	return NewSource(table, s.Rule)
}

// Unique lists the columns in which no two keyed rows of a sound table agree: the key, and any revision.
func (s *Source) Unique() []Column {
	if s.Rule.RevisionColumn == "" {
		return slices.Clone(s.key)
	}
	return append(slices.Clone(s.key), s.Column(s.Rule.RevisionColumn))
}

// RepeatedValues counts, over the whole table, the values of some columns that several keyed rows have.
func (s *Source) RepeatedValues(names []string) string {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = s.Column(name)
	}
	return selection{Source: s}.render("repeated_values", struct{ Value string }{s.identity(columns)})
}
