package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// dialect is DuckDB's SQL.
type dialect struct {
	// catalog is the attached database's name.
	catalog string
}

// Quote spells an identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal spells a string. A NUL would end the statement, so it is spelled out.
func Literal(text string) string {
	literal := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(literal, "\x00", "' || chr(0) || '") + ")"
	}
	return literal
}

func (dialect) Folder() string               { return "duckdb" }
func (dialect) Quote(name string) string     { return Quote(name) }
func (dialect) Literal(text string) string   { return Literal(text) }
func (dialect) Integer(digits string) string { return "CAST(" + Literal(digits) + " AS HUGEINT)" }

// Reference leaves the catalog out, so that a script also runs on a copy of the file,
// unless the schema has the catalog's name and would be ambiguous.
func (d dialect) Reference(name sqlgen.Name) string {
	reference := Quote(name.Schema) + "." + Quote(name.Table)
	if strings.EqualFold(name.Schema, d.catalog) || slices.Contains([]string{"memory", "temp", "system"}, strings.ToLower(name.Schema)) {
		return Quote(d.catalog) + "." + reference
	}
	return reference
}

// Text overrides the column's collation, which a cast alone would keep.
func (dialect) Text(column sqlgen.Column) string {
	return fmt.Sprintf(`(CAST(%s AS VARCHAR) COLLATE "binary")`, column.SQL)
}

// Identity is a sort key: a BLOB that frames each value, NULL included, and compares as the values do.
func (dialect) Identity(columns []sqlgen.Column) string {
	var terms []string
	for _, column := range columns {
		switch {
		case column.Kind == sqlgen.KindText:
			// As bytes, so that no collation merges aB with Ab.
			terms = append(terms, fmt.Sprintf("encode(CAST(%s AS VARCHAR))", column.SQL))
		case hasOneSpelling(column):
			terms = append(terms, column.SQL)
		default:
			// The value alone merges 0 with -0 and 1 month with 30 days. The text alone merges a UNION's 1 with '1'.
			terms = append(terms, column.SQL, fmt.Sprintf("encode(CAST(%s AS VARCHAR))", column.SQL))
		}
	}
	const order = ", 'ASC NULLS LAST'"
	return "create_sort_key(" + strings.Join(terms, order+", ") + order + ")"
}

func (d dialect) Sortable(columns []sqlgen.Column) []string { return []string{d.Identity(columns)} }

// hasOneSpelling reports the types whose equal values always have equal text.
func hasOneSpelling(column sqlgen.Column) bool {
	switch column.Type {
	case "FLOAT", "DOUBLE":
		return false
	case "BOOLEAN", "BLOB", "UUID":
		return true
	}
	return column.Kind == sqlgen.KindNumber || column.Kind == sqlgen.KindTime
}

func (dialect) Narrow(columns []sqlgen.Column) string { return "hash(" + columnList(columns) + ")" }

func (dialect) Hash(identities ...string) string {
	return "hash(" + strings.Join(identities, ", ") + ")"
}

// Digest frames each value itself, by its length, because hash() and the text of a row both change between DuckDB versions.
func (d dialect) Digest(columns []sqlgen.Column) string {
	terms := make([]string, len(columns))
	for i, column := range columns {
		terms[i] = fmt.Sprintf("strlen(%s), ':', %[1]s", d.Text(column))
	}
	return "md5_number_lower(concat(" + strings.Join(terms, ", ") + "))"
}

// Number keeps 9 decimals, 18 of a fine column, or all those of a finer DECIMAL.
func (d dialect) Number(column sqlgen.Column) string {
	var width, scale int
	if _, err := fmt.Sscanf(column.Type, "DECIMAL(%d,%d)", &width, &scale); err == nil && scale > 9 && column.Kind == sqlgen.KindNumber {
		return column.SQL
	}
	if scale = 9; column.Fine {
		scale = 18
	}
	return fmt.Sprintf("TRY_CAST(%s AS DECIMAL(38, %d))", column.Ungrouped(d).SQL, scale)
}

func (dialect) Assert(condition, message string) string {
	return fmt.Sprintf("SELECT CASE WHEN\n%s\nTHEN 'ok' ELSE error(%s) END", condition, Literal(message))
}

// newColumn describes a column of t from DuckDB's name for its type.
func newColumn(name, typeName string) sqlgen.Column {
	column := sqlgen.Column{Name: name, Type: typeName, SQL: "t." + Quote(name)}
	base, _, _ := strings.Cut(typeName, "(")
	switch {
	case strings.HasSuffix(typeName, "]"): // A list or an array of anything.
	case base == "VARCHAR" || base == "JSON" || strings.HasPrefix(base, "VARCHAR COLLATE"):
		column.Kind = sqlgen.KindText
	case base == "DATE" || strings.HasPrefix(base, "TIMESTAMP"):
		column.Kind = sqlgen.KindTime
	case slices.Contains([]string{"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "DECIMAL", "FLOAT", "DOUBLE"}, strings.TrimPrefix(base, "U")):
		column.Kind = sqlgen.KindNumber
	}
	return column
}
