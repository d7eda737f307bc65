package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// dialect is PostgreSQL's SQL, under the settings of its "settings" template.
type dialect struct {
	// anyZone is set where the session keeps its own time zone.
	anyZone bool
	// composites are the types of the table's columns that have fields.
	composites composites
	// innerXML holds, by a column's SQL, the text of each piece of xml inside it.
	innerXML map[string][]string
}

func (dialect) Folder() string           { return "postgres" }
func (dialect) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal reads the same whatever standard_conforming_strings is. No text can hold a NUL.
func (dialect) Literal(text string) string {
	text = "'" + strings.NewReplacer("'", "''", "\x00", "").Replace(text) + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(text, `\`, `\\`)
	}
	return text
}

func (d dialect) Integer(digits string) string { return "CAST(" + d.Literal(digits) + " AS numeric)" }

func (d dialect) Reference(name sqlgen.Name) string {
	return d.Quote(name.Schema) + "." + d.Quote(name.Table)
}

// Text overrides the column's collation, which a cast alone would keep.
func (dialect) Text(column sqlgen.Column) string {
	return fmt.Sprintf(`(CAST(%s AS text) COLLATE "C")`, column.SQL)
}

// Identity is the text of a row, which comes from each type's own output and tells NULL from every value.
// Equality will not do: some types have none, and others merge aB with Ab, 1.0 with 1.00 or 1 mon with 30 days.
func (d dialect) Identity(columns []sqlgen.Column) string {
	terms := make([]string, len(columns))
	for i, column := range columns {
		// The output of xml drops its declaration.
		terms[i] = column.SQL
		if strings.TrimSuffix(column.Base, "[]") == "xml" {
			terms[i] = fmt.Sprintf("CAST(%s AS text%s)", column.SQL, strings.TrimPrefix(column.Base, "xml"))
		} else if inner := d.innerXML[column.SQL]; len(inner) > 0 {
			terms[i] = "ROW(" + column.SQL + ", " + strings.Join(inner, ", ") + ")"
		}
	}
	return `(CAST(ROW(` + strings.Join(terms, ", ") + `) AS text) COLLATE "C")`
}

// Grouped implements sqlgen.Grouper. An array of the commonest types' texts is several times quicker to make than the text of a row.
func (d dialect) Grouped(columns []sqlgen.Column) string {
	var texts []string
	var others []sqlgen.Column
	for _, column := range columns {
		if column.Kind == sqlgen.KindNumber || column.Kind == sqlgen.KindTime || slices.Contains(plainTextTypes, column.Base) {
			texts = append(texts, d.Text(column))
		} else {
			others = append(others, column)
		}
	}
	if len(others) > 0 {
		texts = append(texts, d.Identity(others))
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return "ARRAY[" + strings.Join(texts, ", ") + "]"
}

// plainTextTypes lose nothing in a cast to text. A character(n) would lose its padding.
var plainTextTypes = []string{"text", "character varying", "uuid"}

func (d dialect) Sortable(columns []sqlgen.Column) []string { return sqlgen.SortableByText(d, columns) }

// Narrow spares the commonest keys the making of a row's text.
func (d dialect) Narrow(columns []sqlgen.Column) string {
	switch column := columns[0]; {
	case len(columns) > 1:
	case column.Base == "uuid":
		return "uuid_hash_extended(" + column.SQL + ", 0)"
	case slices.Contains([]string{"text", "character varying", "integer", "bigint"}, column.Base):
		return d.Hash(d.Text(column))
	}
	return d.Hash(d.Identity(columns))
}

func (dialect) Hash(identities ...string) string {
	return "hashtextextended(" + strings.Join(identities, " || ") + ", 0)"
}

// Digest leaves out the declarations of inner xml, as the checksums that plans hold do.
func (dialect) Digest(columns []sqlgen.Column) string {
	return "CAST(CAST('x' || left(md5(" + dialect{}.Identity(columns) + "), 16) AS bit(64)) AS bigint)"
}

// MD5 leaves the bytes of a database with no encoding as they are, since they need not be UTF-8.
func (dialect) MD5(text string) string {
	const encoding = "(SELECT CAST(CASE WHEN getdatabaseencoding() = 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END AS name))"
	return "CAST(CAST('x' || left(md5(convert_to(" + text + ", " + encoding + ")), 15) AS bit(60)) AS bigint)"
}

// QuickHash implements sqlgen.QuickHasher.
func (d dialect) QuickHash(text string) string { return "(" + d.Hash(text) + " & 1152921504606846975)" }

func (dialect) WideSum(number string) string { return "SUM(" + number + ")" }

// Number goes through text, as a real cast straight to numeric keeps only six digits.
// A cast that fails is an error, so each value is tried first.
func (d dialect) Number(column sqlgen.Column) string {
	if slices.Contains([]string{"smallint", "integer", "bigint"}, column.Base) {
		return "CAST(" + column.SQL + " AS numeric)"
	}
	return fmt.Sprintf("CASE WHEN %s ~ '^ *[+-]?([0-9]{1,60}([.][0-9]{0,250})?|[.][0-9]{1,250})([eE][+-]?[0-9]{1,3})? *$' "+
		"THEN CAST(%[1]s AS numeric) END", d.Text(column.Ungrouped(d)))
}

// Assert fails by a cast that quotes the message. A DO block could not use parallel workers.
func (d dialect) Assert(condition, message string) string {
	return fmt.Sprintf("SELECT CAST(CASE WHEN\n%s\nTHEN '0' ELSE %s END AS integer)", condition, d.Literal(message))
}

// newColumn describes a column of t. Its base is its type under any domains, and its category is that type's in pg_type.
func newColumn(name, declared, base, category string) sqlgen.Column {
	column := sqlgen.Column{Name: name, Type: declared, Base: base, SQL: "t." + dialect{}.Quote(name)}
	switch {
	case category == "S":
		column.Kind = sqlgen.KindText
	case base == "date" || strings.HasPrefix(base, "timestamp with") && category == "D":
		column.Kind = sqlgen.KindTime
	case slices.Contains([]string{"smallint", "integer", "bigint", "numeric", "real", "double precision"}, base):
		column.Kind = sqlgen.KindNumber
	}
	return column
}
