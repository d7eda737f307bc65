package duckdb

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

var (
	// typeToken is a quoted name, an ENUM's value, or any one character.
	typeToken = regexp.MustCompile(`(?s)"(?:[^"]|"")*"|'(?:[^']|'')*'|.`)
	// namedType is a field's quoted or bare name, and its type.
	namedType = regexp.MustCompile(`(?s)^ ?(?:"((?:[^"]|"")*)"|([^ ]+)) (.+)$`)
)

// Fields reads them from the name of the type, as DuckDB's catalog lists only columns.
func (dialect) Fields(column sqlgen.Column) []sqlgen.Column {
	list, isStruct := strings.CutPrefix(column.Type, "STRUCT(")
	if !isStruct || strings.HasSuffix(list, "]") {
		return nil
	}
	var fields []sqlgen.Column
	for _, declaration := range splitFields(strings.TrimSuffix(list, ")")) {
		parts := namedType.FindStringSubmatch(declaration)
		if parts == nil {
			return nil
		}
		name := strings.ReplaceAll(parts[1], `""`, `"`) + parts[2]
		field := newColumn(column.Name+"."+name, parts[3])
		field.SQL = fmt.Sprintf("struct_extract(%s, %s)", column.SQL, Literal(name))
		fields = append(fields, field)
	}
	return fields
}

// splitFields cuts a list at the commas that are outside quotes and brackets.
func splitFields(list string) []string {
	fields := []string{""}
	depth := 0
	for _, token := range typeToken.FindAllString(list, -1) {
		switch {
		case token == "(":
			depth++
		case token == ")":
			depth--
		case token == "," && depth == 0:
			fields = append(fields, "")
			continue
		}
		fields[len(fields)-1] += token
	}
	return fields
}

// Document also reads a map of text, such as a message's attributes, since JSON loses nothing of one.
func (dialect) Document(column sqlgen.Column) (sqlgen.Document, bool) {
	value := column.SQL
	switch {
	case column.Type == "MAP(VARCHAR, VARCHAR)":
		value = "to_json(" + value + ")"
	case column.Kind != sqlgen.KindText:
		return sqlgen.Document{}, false
	}
	text := "CAST(" + value + " AS VARCHAR)"
	isValid := "json_valid(" + text + ")"
	member := func(names []string) string {
		return fmt.Sprintf("json_extract_string(CASE WHEN %s THEN %s END, %s)", isValid, text, jsonPointer(names))
	}
	return sqlgen.Document{Text: text, IsValid: isValid, Member: member}, true
}

// jsonPointer spells the way to a nested member.
func jsonPointer(names []string) string {
	pointer := ""
	for _, name := range names {
		pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
	}
	return Literal(pointer)
}
