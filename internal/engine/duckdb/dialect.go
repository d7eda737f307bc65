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

// IsEmpty implements sqlgen.EmptyTeller.
func (d dialect) IsEmpty(column sqlgen.Column) string {
	if column.Type == "UUID" {
		return column.SQL + " IS NULL"
	}
	return "(strlen(" + d.Text(column) + ") > 0) IS NOT TRUE"
}

// Identity is a sort key, in which the values of a long row stand as their SHA-256.
// DuckDB groups and sorts 2,048 keys at a time, and cannot spill those.
func (d dialect) Identity(columns []sqlgen.Column) string {
	var lengths, shortened []string
	for _, column := range columns {
		terms := exactTerms(column)
		if !canBeLong(column) {
			shortened = append(shortened, terms...)
			continue
		}
		bytes := terms[len(terms)-1]
		lengths = append(lengths, "octet_length("+bytes+")")
		if len(terms) > 1 {
			bytes = sortKey(terms)
		}
		shortened = append(shortened, "sha256("+bytes+")")
	}
	exact := d.Sortable(columns)[0]
	if len(lengths) == 0 {
		return exact
	}
	// One term more keeps this key from equalling that of a short row which holds such hashes.
	shortened = append(shortened, "TRUE")
	longest := max(longRow/len(lengths), longValue)
	return fmt.Sprintf("CASE WHEN greatest(%s) > %d THEN %s ELSE %s END",
		strings.Join(lengths, ", "), longest, sortKey(shortened), exact)
}

// Grouped implements sqlgen.Grouper. It leaves text and simple values out of the sort key, which takes as long to make as to group by.
func (d dialect) Grouped(columns []sqlgen.Column) string {
	if len(columns)*longValue > longRow {
		return d.Identity(columns)
	}
	var terms []string
	var others []sqlgen.Column
	for _, column := range columns {
		switch {
		case column.Kind == sqlgen.KindText:
			// No text has the byte FF, so a long text's hash cannot equal a short text.
			terms = append(terms, fmt.Sprintf("CASE WHEN octet_length(%s) > %d THEN unhex('FF' || sha256(%[1]s)) ELSE %[1]s END",
				exactTerms(column)[0], longRow/len(columns)))
		case hasOneSpelling(column) && !canBeLong(column) && !isStoredInHalves(column):
			terms = append(terms, column.SQL)
		default:
			others = append(others, column)
		}
	}
	if len(others) > 0 {
		terms = append(terms, d.Identity(others))
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return "row(" + strings.Join(terms, ", ") + ")"
}

// A row is long if a value has more than its share of longRow bytes, and more than longValue.
const longRow, longValue = 16 << 10, 256

func canBeLong(column sqlgen.Column) bool {
	isNested := column.Kind == sqlgen.KindOther && strings.ContainsAny(column.Type, "([") && !strings.HasPrefix(column.Type, "ENUM")
	return isNested || column.Kind == sqlgen.KindText || column.Type == "BLOB"
}

// isStoredInHalves reports the types of 128 bits. The hash of such a value ignores the order of its halves, so 0 and -1 share one.
func isStoredInHalves(column sqlgen.Column) bool {
	whole, scale, _ := decimalDigits(column.Type)
	return whole+scale > 18 || slices.Contains([]string{"HUGEINT", "UHUGEINT", "UUID"}, column.Type)
}

func (dialect) Sortable(columns []sqlgen.Column) []string {
	var terms []string
	for _, column := range columns {
		terms = append(terms, exactTerms(column)...)
	}
	return []string{sortKey(terms)}
}

// exactTerms are equal for two values only if those have the same value and the same text.
func exactTerms(column sqlgen.Column) []string {
	// As bytes, so that no collation merges aB with Ab.
	text := fmt.Sprintf("encode(CAST(%s AS VARCHAR))", column.SQL)
	switch {
	case column.Kind == sqlgen.KindText:
		return []string{text}
	case hasOneSpelling(column):
		return []string{column.SQL}
	}
	// The value alone merges 0 with -0 and 1 month with 30 days. The text alone merges a UNION's 1 with '1'.
	return []string{column.SQL, text}
}

// sortKey is a BLOB that delimits each value, NULL included, and compares as the values do.
func sortKey(terms []string) string {
	const order = ", 'ASC NULLS LAST'"
	return "create_sort_key(" + strings.Join(terms, order+", ") + order + ")"
}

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

// Digest delimits each value itself, by its length, because hash() and the text of a row both change between DuckDB versions.
func (d dialect) Digest(columns []sqlgen.Column) string {
	if d.catalog == "" { // Only a database has a quarantine.
		return digestOf(columns, d.Text)
	}
	return digestOf(columns, func(column sqlgen.Column) string { return spellNaN(column, "nan") })
}

func digestOf(columns []sqlgen.Column, text func(sqlgen.Column) string) string {
	terms := sqlgen.SpellList(columns, func(column sqlgen.Column) string { return fmt.Sprintf("strlen(%s), ':', %[1]s", text(column)) })
	// This is md5_number_lower, which goes through a text of bits and takes twice as long.
	return "CAST(md5_number(concat(" + terms + ")) >> 64 AS UBIGINT)"
}

func (dialect) MD5(text string) string {
	return "CAST('0x' || substr(md5(" + text + "), 1, 15) AS BIGINT)"
}

func (dialect) WideSum(number string) string { return "SUM(" + number + ")" }

// Number keeps 9 decimals, 18 of a fine column, or all those of a finer DECIMAL.
func (d dialect) Number(column sqlgen.Column) string {
	_, scale, isDecimal := decimalDigits(column.Type)
	if isDecimal && scale > 9 && column.Kind == sqlgen.KindNumber {
		return column.SQL
	}
	scale = 9
	if column.Fine {
		scale = 18
	}
	return fmt.Sprintf("TRY_CAST(%s AS DECIMAL(38, %d))", column.Ungrouped(d).SQL, scale)
}

func (dialect) Assert(condition, message string) string {
	return fmt.Sprintf("SELECT CASE WHEN\n%s\nTHEN 'ok' ELSE error(%s) END", condition, Literal(message))
}

var signedNumberTypes = []string{"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "DECIMAL", "FLOAT", "DOUBLE"}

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
	case slices.Contains(signedNumberTypes, strings.TrimPrefix(base, "U")):
		column.Kind = sqlgen.KindNumber
	}
	return column
}
