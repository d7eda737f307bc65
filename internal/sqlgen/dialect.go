// Package sqlgen assembles the SQL of audits and repairs from the templates in queries and an engine's dialect.
//
// Every statement stands alone, with its values as literals: a script has to run by hand or as
// one job, and only literals let BigQuery prune partitions.
package sqlgen

import "github.com/unreplay/unreplay/audit"

// Dialect spells the expressions that differ between engines.
type Dialect interface {
	// Folder names the engine's folder in queries.
	Folder() string
	// Quote spells an identifier, and Literal a string.
	Quote(name string) string
	Literal(text string) string
	// Integer spells a whole number of any size, given in decimal.
	Integer(digits string) string
	// Reference spells a table's name.
	Reference(name Name) string

	// Text is the column's value as text, compared bytewise. NULL stays NULL.
	Text(column Column) string
	// Identity is one value, never NULL, that is equal for two rows exactly if each of the columns
	// has the same value and the same text. It sorts by the columns' values, NULL last.
	Identity(columns []Column) string
	// Narrow is a cheap 64-bit hash that is equal wherever Identity is.
	Narrow(columns []Column) string
	// Hash turns identities into a 64-bit number that can be summed without overflow.
	// It may change with the engine's version, so it is never stored.
	Hash(identities ...string) string
	// Digest is like Hash, but stable across versions and settings, so that a plan can store its sum.
	Digest(columns []Column) string
	// Number reads a column as an exact number: NULL where it cannot be read.
	Number(column Column) string
	// Clock reads a column as a time, with days cut in zone. The format is empty for a column of a time type.
	Clock(column Column, format, zone string) Clock

	// Assert is a statement that fails with message, and dooms the transaction, unless condition is true.
	Assert(condition, message string) string
}

// Clock is a time column as an engine reads it. Each expression is NULL for an undated row.
type Clock struct {
	// Moment is the time, and Order the same at its stored precision.
	Moment, Order string
	// Day counts days from 1970-01-01. It lies between FirstDay and LastDay.
	Day string
	// Micros turns a Moment into microseconds since 1970-01-01 UTC.
	Micros func(moment string) string
	// Around, if set, gives a condition on the stored column that lets the engine skip data.
	// It must hold for every row of the days, and may hold for others.
	Around func(from, to audit.Date) string
}

// The named ways of reading text or a number as a time. Any other format is a strptime pattern.
const (
	FormatISO          = "iso"
	FormatMonthFirst   = "month-first"
	FormatDayFirst     = "day-first"
	FormatEpochSeconds = "epoch-s"
	FormatEpochMillis  = "epoch-ms"
	FormatEpochMicros  = "epoch-us"
	FormatEpochNanos   = "epoch-ns"
	// FormatNumber is for an arrival column that holds a sequence number.
	FormatNumber = "number"
)

// EpochFormats are the formats that read a number, the coarsest first.
func EpochFormats() []string {
	return []string{FormatEpochSeconds, FormatEpochMillis, FormatEpochMicros, FormatEpochNanos}
}

// Name is a table's name within its database.
type Name struct{ Schema, Table string }

func (n Name) String() string { return n.Schema + "." + n.Table }

// Kind is the little that the common SQL needs to know of a type.
type Kind int

// The kinds of column.
const (
	KindOther Kind = iota
	KindText
	KindNumber
	KindTime
)

// Column is a column of a table that is read as t.
type Column struct {
	Name string
	// Type is the engine's name for the type.
	Type string
	Kind Kind
	// SQL reads the column from t.
	SQL string
	// Generated columns are computed, and cannot be inserted into.
	Generated bool
}

// Table is rows that an engine can read.
type Table struct {
	Dialect Dialect
	// Label is what messages call it.
	Label string
	// From is what follows FROM.
	From    string
	Columns []Column
	// ExactNames is set where names that differ only in letter case are unrelated.
	ExactNames bool
	// Position orders the rows of files. It is empty for a table, whose rows have no order.
	Position string
	// RowID picks out one row for as long as a transaction lasts. It is empty if nothing does.
	RowID string
	// Packed is set where rows are not stored column by column.
	Packed *Packed
}

// Packed says how to compare rows whose payload is stored as one value.
// Of Table.Columns, only those that the rule reads as a time or a number then need any SQL.
type Packed struct {
	// Key and Payload are compared whole. Parts are the payload's columns, to say which differ.
	Key     []Column
	Payload Column
	Parts   []Column
	// Digest stands for the whole record, as Dialect.Digest does. Only a repair needs it.
	Digest Column
}
