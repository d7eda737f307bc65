package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/parse"
)

// Source is a table under a rule. Its methods are the expressions that the templates use.
type Source struct {
	Table
	// Rule names columns exactly as Table does, and its formats are known.
	Rule audit.Rule
	// Notes say what was assumed in settling them.
	Notes []string
	// Located, if set, has every row of its days in its partitions.
	Located Window

	key, payload, parts, delivery []Column
	clock                         *Clock
}

// NewSource applies a rule, whose formats are known, to a table.
func NewSource(table Table, rule audit.Rule) *Source {
	s := &Source{Table: table, Rule: rule}
	if !s.keyIsPayload() {
		for _, name := range rule.Key {
			s.key = append(s.key, table.Column(name))
		}
	}
	setAside := SetAside(rule)
	var paths []Path // Those set aside that are not the table's own columns.
	for _, name := range setAside {
		if path, ok := table.Find(name); ok && len(path.steps) > 1 {
			paths = append(paths, path)
			s.delivery = append(s.delivery, path.Column)
		}
	}
	for _, column := range table.Columns {
		if slices.Contains(setAside, column.Name) || column.StoredAs != "" {
			s.delivery = append(s.delivery, column)
			continue
		}
		inside := within(column, paths)
		if len(inside) > 0 {
			// A member's text is not all that was stored, and the proofs must cover the whole row.
			s.delivery = append(s.delivery, column)
		}
		// The holder of a key's path stays in the payload, so that two keys that merely read alike never make a copy.
		switch {
		case s.keyIsPayload():
			s.key = append(s.key, table.without(column, inside))
		case !slices.Contains(rule.Key, column.Name):
			s.payload = append(s.payload, table.without(column, inside))
		}
	}
	s.parts = s.payload
	if packed := table.StagedText; packed != nil {
		s.key = packed.Key
		s.payload = []Column{packed.Payload}
		s.parts = packed.Parts
		s.delivery = []Column{packed.Digest}
		if s.keyIsPayload() {
			s.key, s.payload = s.payload, nil
		}
	}
	if rule.TimeColumn != "" {
		s.clock = new(table.Dialect.Clock(table.Column(rule.TimeColumn), rule.TimeFormat, rule.TZ))
	}
	return s
}

// Names lists the table's columns.
func (t Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

// StoredColumns counts the columns, less those that only read another in a second way.
func (t Table) StoredColumns() int {
	count := 0
	for _, column := range t.Columns {
		if !column.Generated {
			count++
		}
	}
	return count
}

// At returns the source read from a plain copy of its table.
func (s *Source) At(from string) *Source {
	table := s.Table
	table.From = from
	table.Partitioning, table.Commits = nil, nil
	table.Columns = slices.Clone(table.Columns)
	for i, column := range table.Columns {
		if column.StoredAs != "" {
			table.Columns[i].SQL = "t." + table.Dialect.Quote(column.StoredAs)
		}
	}
	return NewSource(table, s.Rule)
}

func (s *Source) keyIsPayload() bool { return convention.IsWholeRow(s.Rule.Key) }

// KeyID is the key's identity.
func (s *Source) KeyID() string { return s.identity(s.key) }

// PayloadID is the identity of the payload beyond the key.
func (s *Source) PayloadID() string { return s.identity(s.payload) }

// DeliveryID is the identity of the rest of the row.
func (s *Source) DeliveryID() string { return s.identity(s.delivery) }

// identity stands in a constant for no columns. It is an expression, as GROUP BY takes no bare literal.
func (s *Source) identity(columns []Column) string {
	if len(columns) == 0 {
		return "CONCAT('', '')"
	}
	return s.Dialect.Identity(columns)
}

// KeyHash narrows the search for repeated keys.
func (s *Source) KeyHash() string {
	if s.hasStoredHash() {
		return s.StagedText.KeyHash
	}
	return s.Dialect.Narrow(s.key)
}

// Compared is the From of a query that reads keys or payloads.
func (s *Source) Compared() string {
	if s.StagedText != nil {
		return cmp.Or(s.StagedText.Compared, s.From)
	}
	return s.From
}

func (s *Source) hasStoredHash() bool { return s.StagedText != nil && s.StagedText.KeyHash != "" }

// Hash fingerprints identities.
func (s *Source) Hash(identities ...string) string { return s.Dialect.Hash(identities...) }

// Digest is a row's share of a stored checksum.
func (s *Source) Digest() string {
	if s.StagedText != nil {
		return s.StagedText.Digest.SQL
	}
	return s.Dialect.Digest(s.Columns)
}

// PayloadDigest stands for the key and the payload, and stays the same when a row is copied to another table.
func (s *Source) PayloadDigest() string { return s.Dialect.Digest(slices.Concat(s.key, s.payload)) }

// Keyless is true, and never NULL, where every key part is NULL or empty.
func (s *Source) Keyless() string {
	if len(s.key) == 0 {
		return "FALSE"
	}
	if s.hasStoredHash() {
		return s.StagedText.KeyHash + " = 0"
	}
	if s.keyIsPayload() {
		return ofEach(s.key, s.isEmpty)
	}
	return ofEach(s.key, s.isEmptyKey)
}

// ofEach is true where a condition holds of every column.
func ofEach(columns []Column, condition func(Column) string) string {
	terms := make([]string, len(columns))
	for i, column := range columns {
		terms[i] = condition(column)
	}
	return strings.Join(terms, " AND ")
}

// isEmptyKey is also true of JSON's null and "", and of a struct whose fields are all empty.
func (t Table) isEmptyKey(column Column) string {
	if slices.Contains([]string{"json", "jsonb"}, strings.ToLower(cmp.Or(column.Base, column.Type))) {
		document, _ := t.Dialect.Document(column)
		return fmt.Sprintf(`COALESCE(TRIM(%s, %s), '') IN ('', 'null', '""')`, document.Text, t.Dialect.Literal(" \t\r\n"))
	}
	fields := t.Dialect.Fields(column)
	if len(fields) == 0 {
		return t.isEmpty(column)
	}
	return ofEach(fields, t.isEmptyKey)
}

func (t Table) isEmpty(column Column) string {
	if column.Kind == KindNumber || column.Kind == KindTime {
		return column.SQL + " IS NULL"
	}
	if teller, ok := t.Dialect.(EmptyTeller); ok {
		return teller.IsEmpty(column)
	}
	return fmt.Sprintf("COALESCE(%s, '') = ''", t.Dialect.Text(column))
}

// LabelSeparator stands between the parts of a sampled key.
const LabelSeparator = "\x1f"

func (s *Source) label() string {
	parts := make([]string, len(s.key))
	for i, column := range s.key {
		parts[i] = fmt.Sprintf("COALESCE(%s, '')", s.Dialect.Text(column))
	}
	return "CONCAT(" + strings.Join(parts, ", "+s.Dialect.Literal(LabelSeparator)+", ") + ")"
}

// Day is the row's day, or Undated.
func (s *Source) Day() string {
	if s.clock == nil {
		return fmt.Sprintf("(%d)", Undated)
	}
	return fmt.Sprintf("COALESCE(%s, %d)", s.clock.Day, Undated)
}

// Moment is the row's time.
func (s *Source) Moment() string {
	if s.clock == nil {
		return "0"
	}
	return s.clock.Moment
}

// Micros turns a Moment into microseconds since 1970.
func (s *Source) Micros(moment string) string {
	if s.clock == nil {
		return moment
	}
	return s.clock.Micros(moment)
}

// Hour turns a Moment into the hour of its day, which is 0 for an undated row.
func (s *Source) Hour(moment string) string {
	if s.clock == nil {
		return "0"
	}
	return "COALESCE(" + s.clock.Hour(moment) + ", 0)"
}

// Arrival orders rows by when they landed. It is empty if the rule has no arrival column.
func (s *Source) Arrival() string { return s.ordering(s.Rule.ArrivalColumn, s.Rule.ArrivalFormat) }

// ordering reads a column of numbers or times so that it sorts as they do.
func (s *Source) ordering(name, format string) string {
	switch name {
	case "":
		return ""
	case s.Rule.TimeColumn:
		return s.clock.Order
	}
	column := s.Column(name)
	switch {
	case column.Kind != KindText:
		return column.SQL
	case format == parse.FormatNumber:
		return s.Dialect.Number(column)
	}
	return s.Dialect.Clock(column, format, s.Rule.TZ).Order
}

// arrivalClock is nil unless arrivals are times.
func (s *Source) arrivalClock() *Clock {
	if s.Rule.ArrivalColumn == "" || s.Rule.ArrivalFormat == parse.FormatNumber ||
		(s.Column(s.Rule.ArrivalColumn).Kind == KindNumber && !slices.Contains(parse.EpochFormats(), s.Rule.ArrivalFormat)) {
		return nil
	}
	return new(s.Dialect.Clock(s.Column(s.Rule.ArrivalColumn), s.Rule.ArrivalFormat, s.Rule.TZ))
}

// Weight is how many rows a row stands for.
func (s *Source) Weight() string {
	if s.Rule.CountColumn == "" {
		return "1"
	}
	return wholeNumber(s.Dialect, s.Dialect.Number(s.Column(s.Rule.CountColumn)))
}

// Term is a named expression.
type Term struct{ Name, SQL string }

// Order is what makes one row earlier than another, the weightiest term first.
// Rows that tie on all of them are identical, or are a conflict that nothing orders.
func (s *Source) Order() []Term {
	var terms []Term
	if arrival := s.Arrival(); arrival != "" {
		terms = append(terms, Term{"arrival", arrival})
	}
	if s.clock != nil {
		terms = append(terms, Term{"event_time", s.clock.Order})
	}
	switch {
	case s.Position != "":
		terms = append(terms, Term{"file_position", s.Position})
	case len(s.delivery) > 0:
		for i, term := range s.Dialect.Sortable(s.delivery) {
			terms = append(terms, Term{fmt.Sprintf("delivery_%d", i), term})
		}
	}
	return terms
}

// Parts is the identity of each payload column that can differ within a key.
func (s *Source) Parts() []Term {
	terms := make([]Term, len(s.parts))
	for i, column := range s.parts {
		terms[i] = Term{column.Name, s.identity([]Column{column})}
	}
	return terms
}

// Slices divides the parts of a very wide file among several sources, as the time to plan
// a query grows with the square of its columns. A table is left whole, to be read once.
func (s *Source) Slices() []*Source {
	const width = 250
	if s.StagedText == nil || len(s.parts) <= width {
		return []*Source{s}
	}
	var sources []*Source
	for parts := range slices.Chunk(s.parts, width) {
		slice := *s
		slice.parts = parts
		sources = append(sources, &slice)
	}
	return sources
}

// Likeness is the identity of all that can tell a copy from its original, or put a row in another partition.
func (s *Source) Likeness() string {
	columns := slices.Concat(s.key, s.delivery)
	if s.Rule.TimeColumn != "" {
		columns = append(columns, s.Column(s.Rule.TimeColumn))
	}
	if s.HasPartitions() {
		columns = append(columns, s.Column(s.Partitioning.Column))
	}
	return s.identity(columns)
}
