package clickhouse

import (
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

var (
	// quoted is a text or a name in its quotes, and typeToken that or any one character.
	quoted    = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|` + "`(?:[^`\\\\]|\\\\.)*`")
	typeToken = regexp.MustCompile("(?s)" + quoted.String() + "|.")
)

// splitCall reads a type or a table's engine, such as Map(String, Array(UInt8)), as its name and its arguments.
func splitCall(text string) (name string, arguments []string) {
	name, rest, hasArguments := strings.Cut(text, "(")
	if !hasArguments {
		return name, nil
	}
	depth, argument := 0, ""
	for _, token := range typeToken.FindAllString(rest, -1) {
		switch {
		case depth == 0 && token == ")":
			return name, append(arguments, strings.TrimSpace(argument))
		case depth == 0 && token == ",":
			arguments, argument = append(arguments, strings.TrimSpace(argument)), ""
			continue
		case token == "(":
			depth++
		case token == ")":
			depth--
		}
		argument += token
	}
	return name, arguments
}

var (
	namedType = regexp.MustCompile("(?s)^(`(?:[^`\\\\]|\\\\.)*`|[\\w.]+) +(\\w.*)$")
	escape    = regexp.MustCompile(`(?s)\\(.)`)
	integer   = regexp.MustCompile(`^U?Int\d+$`)
)

// unquote reads a name or a text as the server spells it.
func unquote(text string) string {
	if len(text) < 2 || (text[0] != '`' && text[0] != '\'') {
		return text
	}
	return escape.ReplaceAllString(text[1:len(text)-1], "$1")
}

// namedArguments are the fields of a Tuple, or the typed paths of JSON.
func namedArguments(holder sqlgen.Column) (fields []sqlgen.Column) {
	_, arguments := splitCall(plainType(holder.Type))
	for _, argument := range arguments {
		if match := namedType.FindStringSubmatch(argument); match != nil && match[1] != "SKIP" {
			name := unquote(match[1])
			declared := match[2]
			if strings.HasPrefix(holder.Type, "Nullable(") && !strings.HasPrefix(declared, "Nullable(") {
				declared = "Nullable(" + declared + ")" // It is NULL where its holder is.
			}
			field := newColumn(holder.Name+"."+name, declared)
			field.SQL = "getSubcolumn(" + holder.SQL + ", " + literal(name) + ")"
			fields = append(fields, field)
		}
	}
	return fields
}

// plainType takes off the wrappers that change no value.
func plainType(declared string) string {
	switch name, arguments := splitCall(declared); name {
	case "Nullable", "LowCardinality", "SimpleAggregateFunction":
		return plainType(arguments[len(arguments)-1])
	}
	return declared
}

// newColumn describes a column of t. Its Base is the name of its plain type, with no arguments.
func newColumn(name, declared string) sqlgen.Column {
	base, _ := splitCall(plainType(declared))
	column := sqlgen.Column{Name: name, Type: declared, Base: base, SQL: "t." + quote(name)}
	switch {
	case base == "String", base == "FixedString", strings.HasPrefix(base, "Enum"):
		column.Kind = sqlgen.KindText
	case strings.HasPrefix(base, "Date"):
		column.Kind = sqlgen.KindTime
	case integer.MatchString(base), strings.Contains(base, "Float"), strings.HasPrefix(base, "Decimal"):
		column.Kind = sqlgen.KindNumber
	}
	return column
}

var unsteadyType = regexp.MustCompile(`\bAggregateFunction\(|[( ]JSON[(),]`)

// isUnsteady reports a type in which equal values can have different bytes: an aggregate's state, or JSON inside another type.
func isUnsteady(column sqlgen.Column) bool {
	return unsteadyType.MatchString(quoted.ReplaceAllString(plainType(column.Type), ""))
}
