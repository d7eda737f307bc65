// Package sqlgen assembles the SQL of audits and repairs from the templates in queries and an engine's dialect.
//
// Every statement stands alone, with its values as literals: a script has to run by hand or as
// one job, and only literals let BigQuery prune partitions.
package sqlgen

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
