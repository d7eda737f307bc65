package sqlgen

import (
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
)

// This file is for tables in which a key repeats by design: change streams and revisions.

// IsPlain reports a table that is neither a change stream nor a history of revisions.
func (s *Source) IsPlain() bool { return s.Rule.DiffColumn == "" && s.Rule.RevisionColumn == "" }

// SetAside lists the columns that are not part of the payload.
func SetAside(rule audit.Rule) []string {
	if rule.DiffColumn == "" {
		return rule.DeliveryColumns
	}
	return append(slices.Clone(rule.DeliveryColumns), rule.DiffColumn)
}

// Sign is 1 for a row that a change stream adds and -1 for one that it retracts. It is empty for any other table.
func (s *Source) Sign() string {
	if s.Rule.DiffColumn == "" {
		return ""
	}
	return s.Table.Sign(s.Column(s.Rule.DiffColumn))
}

// Sign reads a column as 1 or -1, and is NULL for any other value.
func (t Table) Sign(column Column) string {
	return fmt.Sprintf("CASE %s WHEN 1 THEN 1 WHEN -1 THEN -1 END", t.Dialect.Number(column))
}

// Revision orders a key's revisions. It is empty if the rule has no revision column.
func (s *Source) Revision() string { return s.ordering(s.Rule.RevisionColumn, s.Rule.RevisionFormat) }

// ReadsEveryKey reports whether finding the days on which keys repeat would save nothing. A stream's lone rows matter too.
func (s *Source) ReadsEveryKey() bool { return s.RowStore || s.Rule.DiffColumn != "" }

// View is a statement that makes a view of the latest revisions, or of a change stream's current state.
func (s *Source) View(name Name) string {
	table := s.Table
	if table.Readable != "" {
		table.From = table.Readable
		table.StagedText = nil
		table.Columns = slices.Clone(table.Columns)
		for i, column := range table.Columns {
			table.Columns[i].SQL = "t." + table.Dialect.Quote(column.Name)
			table.Columns[i].Parsed = ""
		}
	}
	var shown []string
	for _, column := range table.Columns {
		if column.StoredAs == "" && (s.Rule.DiffColumn == "" || !slices.Contains(SetAside(s.Rule), column.Name)) {
			shown = append(shown, table.Dialect.Quote(column.Name))
		}
	}
	reference := table.Dialect.Quote(name.Table)
	if name.Schema != "" {
		reference = table.Dialect.Reference(name)
	}
	return selection{Source: NewSource(table, s.Rule)}.render("view", struct {
		Name  string
		Shown []string
	}{reference, shown})
}
