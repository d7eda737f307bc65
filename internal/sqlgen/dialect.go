// Package sqlgen assembles the SQL of audits and repairs from the templates in queries and an engine's dialect.
//
// Every statement stands alone, with its values as literals: a script has to run by hand or as
// one job, and only literals let BigQuery prune partitions.
package sqlgen

import (
	"github.com/unreplay/unreplay/internal/parse"
)

// Dialect spells the expressions that differ between engines.
type Dialect interface {
	// Folder names the engine's folder in queries. It is empty if the engine only audits, and replaces no hook.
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
	// has the same value and the same text.
	Identity(columns []Column) string
	// Sortable is terms that order rows by the columns' values, and tie only where Identity is equal.
	Sortable(columns []Column) []string
	// Narrow is a cheap 64-bit hash that is equal wherever Identity is.
	Narrow(columns []Column) string
	// Hash turns identities into a 64-bit number that can be summed without overflow.
	// It may change with the engine's version, so it is never stored.
	Hash(identities ...string) string
	// Digest is like Hash, but stable across versions and settings, so that a plan can store its sum.
	Digest(columns []Column) string
	// MD5 is the first 15 hex digits of the MD5 of a text's UTF-8, as a whole number. It is the same on every engine.
	MD5(text string) string
	// WideSum adds up whole numbers of 60 bits exactly, however many there are.
	WideSum(number string) string
	// Number reads a column as an exact number, in its NumberFormat: NULL where it cannot be read.
	Number(column Column) string
	// Clock reads a column as a time, with days cut in zone. The format is empty for a column of a time type.
	Clock(column Column, format, zone string) Clock

	// Fields lists the fields of a struct, each named by its path. It is empty for any other column.
	Fields(column Column) []Column
	// Document reads a column as JSON, or returns false if its type cannot hold any.
	Document(column Column) (Document, bool)

	// Assert is a statement that fails with message, and dooms the transaction, unless condition is true.
	Assert(condition, message string) string
}

// EmptyTeller is a Dialect that can tell an empty value without reading its text.
type EmptyTeller interface {
	// IsEmpty is true, and never NULL, where the column's Text is NULL or empty.
	IsEmpty(column Column) string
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
	// Type is the engine's name for the type. Base, where the engine needs it, is what that comes down to.
	Type, Base string
	Kind       Kind
	// SQL reads the column from t.
	SQL string
	// Parsed, if set, is the column as FormatISO reads it in the rule's zone, in microseconds since 1970.
	// It is 0 where the text must still be read.
	Parsed string
	// NumberFormat is set once it is known that the column's text has thousands separators or a decimal comma.
	NumberFormat parse.NumberFormat
	// Fine is set once it is known that its text has more than 9 decimals.
	Fine bool
	// Generated columns are computed, and cannot be inserted into.
	Generated bool
	// StoredAs is set on a pseudo-column that the engine fills in on delivery. It is never part of
	// the payload, and a quarantine keeps it under this name.
	StoredAs string
}

// Table is rows that an engine can read.
type Table struct {
	Dialect Dialect
	// Label is what messages call it.
	Label string
	// From is what follows FROM.
	From string
	// Columns are the table's own, and never paths into them.
	Columns []Column
	// detectedPaths are the paths whose way of writing numbers has been detected, the latest first.
	detectedPaths []Column
	// ListedRows is how many rows the catalog says that it has, or 0. It may only choose between two ways to the same answer.
	ListedRows int64
	// RoundsText is set where Number reads text to a fixed number of decimals: 9, or 18 in a Fine column.
	RoundsText bool
	// Readable, for files, is a From that a person could run, with the same columns.
	Readable string
	// ExactNames is set where names that differ only in letter case are unrelated.
	ExactNames bool
	// DecimalComma is set where 1,234 more likely has decimals than thousands, as in a file of semicolons.
	DecimalComma bool
	// Position orders the rows of files. It is empty for a table, whose rows have no order.
	Position string
	// RowID picks out one row for as long as a transaction lasts. It is empty if nothing does.
	RowID string
	// RowStore is set where a scan costs the same whichever columns it reads. Finding the days on which keys repeat would
	// then save nothing, and a repair works on copies of those keys' rows instead. Partitioned is set if it has partitions.
	RowStore, Partitioned bool
	// Stepwise is set where there are no transactions.
	Stepwise *Stepwise
	// Unmerged is set where From shows the rows as the engine's merges will leave them. It names the table as it is stored.
	Unmerged string
	// ID, where the engine has one, tells the table from any other that has had its name.
	ID string
	// Guard, if set, is a condition that the table is still as it was found, and may be repaired.
	Guard string
	// References are the foreign keys to the table, on an engine that can repair it in spite of them.
	References []Reference
	// StagedText is set where rows are not stored column by column.
	StagedText *StagedText
	// Partitioning is set where the SQL must help the engine to skip partitions.
	Partitioning *Partitioning
	// Commits is set where rows lie in files that each came with a commit.
	Commits *Commits
	// Owner is the id of the plan that a quarantine was made for, where the engine can mark that.
	Owner string
	// Protection, if set, spells the settings that guard the table's rows, and that its quarantine must have too.
	Protection string
	// OnClassify, if set, is told of each query that Source.Classify spells, so that another can share its bill.
	OnClassify func(source *Source, scope Scope, sql string)
}

// Partitioning says how a table is divided. Partitions are numbered in the way of days, so that Days can
// hold a set of them, and the partition of NULL is Undated.
type Partitioning struct {
	// Column names the column that divides the table.
	Column string
	// Number is a row's partition, or a run of small ones. Filter is true of the rows of such a set,
	// and perhaps of others, in a form that the engine prunes by.
	Number string
	Filter func(partitions Days) string
	// Always, if set, is true of every row. It is for a table that demands a filter on Column.
	Always string
	// ID tells each partition from every other, and Limit is how many one repair may change.
	ID    string
	Limit int
	// ByLoadTime is set if rows are divided by when they landed. A row with a NULL ID then has no partition yet.
	ByLoadTime bool
	// OnTime is set if the numbers are days, which are UTC's if Zoned. WithinDay is set if no partition is longer than one.
	OnTime, Zoned, WithinDay bool
}

// StagedText says how to compare rows whose payload is stored as one value.
// Of Table.Columns, only those that the rule reads as a time or a number then need any SQL.
type StagedText struct {
	// Key and Payload are compared whole. Parts are the payload's columns, to say which differ.
	Key     []Column
	Payload Column
	Parts   []Column
	// Traces are the columns that may say which record or load brought a row. Only Compared is sure to have them.
	Traces []Column
	// Digest stands for the whole record, as Dialect.Digest does. Only a repair needs it.
	Digest Column
	// KeyHash, if set, is a stored hash of the key, and 0 for a row with none.
	KeyHash string
	// Compared, if set, is a From with at least the rows whose KeyHash repeats. Only it has their keys and payloads: see engine.Sparse.
	Compared string
}

// SortableByText is Dialect.Sortable for an engine that orders all but numbers and times by their text. Their identity breaks ties.
func SortableByText(dialect Dialect, columns []Column) []string {
	var terms []string
	for _, column := range columns {
		if column.Kind == KindNumber || column.Kind == KindTime {
			terms = append(terms, column.SQL)
		} else {
			terms = append(terms, dialect.Text(column))
		}
	}
	return append(terms, dialect.Identity(columns))
}
