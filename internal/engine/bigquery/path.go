package bigquery

import (
	"fmt"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// fieldsIn returns the fields of a record. A repeated one has none that a path could name.
func fieldsIn(field *bq.TableFieldSchema) []*bq.TableFieldSchema {
	if field == nil || field.Mode == "REPEATED" {
		return nil
	}
	return field.Fields
}

// remember keeps fields under their paths. No name in BigQuery has a dot.
func (d dialect) remember(prefix string, fields []*bq.TableFieldSchema) {
	for _, field := range fields {
		d.fields[prefix+field.Name] = field
		d.remember(prefix+field.Name+".", fieldsIn(field))
	}
}

func (d dialect) Fields(column sqlgen.Column) []sqlgen.Column {
	var columns []sqlgen.Column
	for _, field := range fieldsIn(d.fields[column.Name]) {
		inner := newColumn(column.Name+"."+field.Name, typeOf(field))
		inner.SQL = column.SQL + "." + quote(field.Name)
		columns = append(columns, inner)
	}
	return columns
}

// Document parses text only to learn that it is JSON, as JSON_VALUE would read a member of text that was cut short.
func (d dialect) Document(column sqlgen.Column) (sqlgen.Document, bool) {
	text := d.Text(column)
	var isValid string
	switch {
	case column.Type == "JSON":
		text = fmt.Sprintf("IF(%s IS NULL, NULL, TO_JSON_STRING(%[1]s))", column.SQL)
		isValid = column.SQL + " IS NOT NULL"
	case column.Kind == sqlgen.KindText:
		isValid = fmt.Sprintf("SAFE.PARSE_JSON(%s, wide_number_mode => 'round') IS NOT NULL", text)
	default:
		return sqlgen.Document{}, false
	}
	member := func(names []string) string {
		path := "$"
		for _, name := range names {
			path += `."` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
		}
		// JSON_VALUE gives only scalars, and JSON_QUERY an object or an array.
		return fmt.Sprintf("IF(%s, COALESCE(JSON_VALUE(%s, %s), NULLIF(JSON_QUERY(%[2]s, %[3]s), 'null')), NULL)",
			isValid, text, literal(path))
	}
	return sqlgen.Document{Text: text, IsValid: isValid, Member: member}, true
}
