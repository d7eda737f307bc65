package bigquery

import (
	"fmt"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// dialect is GoogleSQL, for the tables of one project.
type dialect struct {
	project string
	// fields holds the table's fields by name or path, for what is nested in them.
	fields map[string]*bq.TableFieldSchema
}

func escaped(text string, quote rune) string {
	var out strings.Builder
	out.WriteRune(quote)
	for _, r := range text {
		switch {
		case r == quote || r == '\\':
			out.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7F:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String() + string(quote)
}

func quote(name string) string   { return escaped(name, '`') }
func literal(text string) string { return escaped(text, '\'') }

func (dialect) Folder() string               { return "bigquery" }
func (dialect) Quote(name string) string     { return quote(name) }
func (dialect) Literal(text string) string   { return literal(text) }
func (dialect) Integer(digits string) string { return "CAST(" + literal(digits) + " AS BIGNUMERIC)" }

func (d dialect) Reference(name sqlgen.Name) string {
	return quote(d.project) + "." + quote(name.Schema) + "." + quote(name.Table)
}

// Text drops a column's collation, under which aB would equal Ab.
func (d dialect) Text(column sqlgen.Column) string {
	switch {
	case column.Kind == sqlgen.KindText:
		return fmt.Sprintf("COLLATE(%s, '')", column.SQL)
	case column.Type == "BYTES":
		return "TO_BASE64(" + column.SQL + ")"
	case column.Kind == sqlgen.KindOther:
		return fmt.Sprintf("IF(%s IS NULL, NULL, TO_JSON_STRING(%s))", column.SQL, d.encodable(column))
	}
	return "CAST(" + column.SQL + " AS STRING)"
}

// Identity is a string, as only strings can be grouped, compared and partitioned by whatever the
// columns hold. Its members are numbered, so that it does not depend on the columns' names.
func (d dialect) Identity(columns []sqlgen.Column) string {
	return "TO_JSON_STRING(" + numberedStruct(sqlgen.SpellEach(columns, d.encodable)) + ")"
}

func numberedStruct(members []string) string {
	for i := range members {
		members[i] += fmt.Sprintf(" AS c%d", i)
	}
	return "STRUCT(" + strings.Join(members, ", ") + ")"
}

func (d dialect) encodable(column sqlgen.Column) string {
	// What is left of a record or of JSON without its delivery members is text under the same name.
	if field, ok := d.fields[column.Name]; ok && column.Kind != sqlgen.KindText {
		return encodable(column.SQL, field, field.Mode == "REPEATED", 0)
	}
	return column.SQL
}

// encodable mends the two types that TO_JSON_STRING loses, at any depth: it writes JSON null as it
// does SQL NULL, and has no documented form for GEOGRAPHY.
func encodable(value string, field *bq.TableFieldSchema, repeated bool, depth int) string {
	isLost := func(f *bq.TableFieldSchema) bool { return f.Type == "JSON" || f.Type == "GEOGRAPHY" }
	switch {
	case !isLost(field) && findField(field.Fields, isLost) == "":
		return value
	case repeated:
		item := fmt.Sprintf("unreplay_item_%d", depth)
		return fmt.Sprintf("ARRAY(SELECT %s FROM UNNEST(%s) AS %s WITH OFFSET AS %[3]s_at ORDER BY %[3]s_at)",
			encodable(item, field, false, depth+1), value, item)
	case field.Type == "JSON":
		return fmt.Sprintf("IF(%s IS NULL, NULL, TO_JSON_STRING(%[1]s))", value)
	case field.Type == "GEOGRAPHY":
		return "ST_ASBINARY(" + value + ")"
	}
	members := sqlgen.SpellEach(field.Fields, func(member *bq.TableFieldSchema) string {
		return encodable(value+"."+quote(member.Name), member, member.Mode == "REPEATED", depth)
	})
	return fmt.Sprintf("IF(%s IS NULL, NULL, %s)", value, numberedStruct(members))
}

// findField returns the dotted name of the first field that is as wanted, or "".
func findField(fields []*bq.TableFieldSchema, wanted func(*bq.TableFieldSchema) bool) string {
	for _, field := range fields {
		if wanted(field) {
			return field.Name
		}
		if nested := findField(field.Fields, wanted); nested != "" {
			return field.Name + "." + nested
		}
	}
	return ""
}

// Sortable puts the load time first, as it says which row came first.
func (d dialect) Sortable(columns []sqlgen.Column) []string {
	var terms []string
	for _, column := range columns {
		switch {
		case column.StoredAs != "":
			terms = slices.Insert(terms, 0, column.SQL)
		case column.Kind == sqlgen.KindText:
			terms = append(terms, d.Text(column))
		case column.Kind != sqlgen.KindOther:
			terms = append(terms, column.SQL)
		}
	}
	return append(terms, d.Identity(columns))
}

func (d dialect) Narrow(columns []sqlgen.Column) string {
	return "FARM_FINGERPRINT(" + d.Identity(columns) + ")"
}

// Hash widens the fingerprint, as a SUM of INT64 would overflow.
func (dialect) Hash(identities ...string) string {
	return "CAST(FARM_FINGERPRINT(CONCAT(" + strings.Join(identities, ", ") + ")) AS BIGNUMERIC)"
}

// Digest can be the same as Hash, since FARM_FINGERPRINT is promised never to change.
func (d dialect) Digest(columns []sqlgen.Column) string { return d.Hash(d.Identity(columns)) }

func (dialect) MD5(text string) string {
	return "CAST(CONCAT('0x', SUBSTR(TO_HEX(MD5(" + text + ")), 1, 15)) AS INT64)"
}

func (dialect) WideSum(number string) string { return "SUM(CAST(" + number + " AS BIGNUMERIC))" }

func (d dialect) Number(column sqlgen.Column) string {
	return "SAFE_CAST(" + column.Ungrouped(d).SQL + " AS BIGNUMERIC)"
}

func (dialect) Assert(condition, message string) string {
	return fmt.Sprintf("ASSERT (\n%s\n) AS %s", condition, literal(message))
}
