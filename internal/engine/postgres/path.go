package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// catalogColumn is a row of the "columns" template.
type catalogColumn struct {
	Name, Type, Base, Category string
	Generated                  bool
}

// composites holds, by a composite type's name, its fields.
type composites map[string][]catalogColumn

// learn adds the composite types among some columns, and those inside them.
func (c composites) learn(ctx context.Context, reader engine.Reader, columns []catalogColumn) error {
	var d dialect
	for _, column := range columns {
		base := column.Base
		if column.Category != "C" || c[base] != nil {
			continue
		}
		// A cast of the name would need a privilege on the type's schema, which reading the table does not.
		relation := fmt.Sprintf("(SELECT typrelid FROM pg_type WHERE typtype = 'c' AND oid::regtype::text = %s)", d.Literal(base))
		fields, err := engine.Select[catalogColumn](ctx, reader, sqlgen.Render(d, "columns", about{Relation: relation}))
		if err != nil {
			return err
		}
		c[base] = fields
		if err := c.learn(ctx, reader, fields); err != nil {
			return err
		}
	}
	return nil
}

func (d dialect) Fields(column sqlgen.Column) []sqlgen.Column {
	var fields []sqlgen.Column
	for _, row := range d.composites[column.Base] {
		field := newColumn(column.Name+"."+row.Name, row.Type, row.Base, row.Category)
		field.SQL = "(" + column.SQL + ")." + d.Quote(row.Name)
		fields = append(fields, field)
	}
	return fields
}

func (d dialect) Document(column sqlgen.Column) (sqlgen.Document, bool) {
	text := d.Text(column)
	isValid := "TRUE"
	var value string
	switch {
	case column.Base == "jsonb":
		value = column.SQL
	case column.Base == "json":
		value = d.asJSON(text, column.SQL)
	case column.Kind == sqlgen.KindText:
		isValid = d.isJSONObject(text)
		value = fmt.Sprintf("CASE WHEN %s THEN %s END", isValid, d.asJSON(text, text))
	default:
		return sqlgen.Document{}, false
	}
	member := func(names []string) string {
		last := len(names) - 1
		parent := value
		for _, name := range names[:last] {
			parent += " -> " + d.Literal(name)
		}
		return "(" + parent + " ->> " + d.Literal(names[last]) + ")"
	}
	return sqlgen.Document{Text: text, IsValid: isValid, Member: member}, true
}

// asJSON casts valid text. A NUL or half of a surrogate pair, anywhere in it, would make reading a member fail,
// so the backslash of each is doubled. That is slow, so a value with no such escape is cast as it is stored.
func (d dialect) asJSON(text, stored string) string {
	const (
		harmless = `\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..`
		harmful  = `u0000|u[dD][89a-fA-F]`
	)
	pattern := d.Literal(`(` + harmless + `)|(\\)(` + harmful + `)`)
	mended := fmt.Sprintf("regexp_replace(%s, %s, %s, 'g')", text, pattern, d.Literal(`\1\2\2\3`))
	return fmt.Sprintf("(CASE WHEN strpos(%s, %s) > 0 THEN CAST(%s AS json) ELSE CAST(%s AS json) END)", text, d.Literal(`\u`), mended, stored)
}

// isJSONObject stands in for a cast that cannot fail, which PostgreSQL has only from version 16. One regular expression
// for JSON would double in length with each level, so it takes three.
func (d dialect) isJSONObject(text string) string {
	return fmt.Sprintf("(%[1]s ~ %[2]s AND %[1]s ~ %[3]s AND %[1]s !~ %[4]s)",
		text, d.Literal(`^\s*\{`+sqlgen.BalancedJSON()+`\}\s*$`), d.Literal(tokensInOrder()), d.Literal(wrongForItsBracket()))
}

// tokensInOrder matches text in which each token is well formed, and may follow the one before it somewhere in JSON.
func tokensInOrder() string {
	const (
		quoted  = `"(?:[^"\\\x01-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"`
		number  = `-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?`
		name    = quoted + `_:_`
		opening = `(?:\[_|\{_` + name + `)*`
		leaf    = `(?:` + quoted + `|` + number + `|true|false|null|\[_\]|\{_\})_`
		closing = `(?:[]}]_)*`
		item    = opening + leaf + closing
	)
	return strings.ReplaceAll(`^_`+item+`(?:,_(?:`+name+`)?`+item+`)*$`, "_", `[ \t\r\n]*`)
}

// wrongForItsBracket matches text in which an object has a value with no name, an array has a name, or either
// ends with the other's bracket.
func wrongForItsBracket() string {
	const unnamed = `,\s*(?:[^"\s]|` + sqlgen.JSONString + `\s*[^:\s])`
	inObject := `\{` + sqlgen.BalancedJSON() + `(?:\]|` + unnamed + `)`
	inArray := `\[` + sqlgen.BalancedJSON() + `[:}]`
	return `^(?:[^"]|` + sqlgen.JSONString + `)*(?:` + inObject + `|` + inArray + `)`
}
