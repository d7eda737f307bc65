package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file has the expressions by which rows are compared.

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
	return strings.Join(SpellEach(columns, condition), " AND ")
}

// isEmptyKey is also true of JSON's null and "", and of a struct whose fields are all empty.
func (t Table) isEmptyKey(column Column) string {
	if slices.Contains([]string{"json", "jsonb"}, column.baseType()) {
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
	parts := SpellEach(s.key, func(column Column) string { return "COALESCE(" + s.Dialect.Text(column) + ", '')" })
	return "CONCAT(" + strings.Join(parts, ", "+s.Dialect.Literal(LabelSeparator)+", ") + ")"
}

// Parts is the identity of each payload column that can differ within a key.
func (s *Source) Parts() []Term {
	terms := make([]Term, len(s.parts))
	for i, column := range s.parts {
		terms[i] = Term{column.Name, s.identity([]Column{column})}
	}
	return terms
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
