package sqlgen

import (
	"cmp"
	"strings"

	"github.com/unreplay/unreplay/internal/parse"
)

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

// baseType is the type under any wrapper, in lower case.
func (c Column) baseType() string { return strings.ToLower(cmp.Or(c.Base, c.Type)) }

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
	// ExactTypes is set where the same text has another Identity in another type of text.
	ExactTypes bool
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
	// Filtered is set where a WHERE would take one of our aliases for the user's column of that name. It gives a From
	// with only the rows that meet a condition.
	Filtered func(from, condition string) string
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

// Names lists the table's columns.
func (t Table) Names() []string {
	return SpellEach(t.Columns, func(column Column) string { return column.Name })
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
