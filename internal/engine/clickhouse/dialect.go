package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// dialect is ClickHouse's SQL, under the server's default settings.
type dialect struct{}

var (
	nameEscapes = strings.NewReplacer(`\`, `\\`, "`", "\\`", "\n", `\n`, "\r", `\r`, "\x00", `\0`)
	textEscapes = strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", `\0`, "\x1f", `\x1f`)
)

func quote(name string) string       { return "`" + nameEscapes.Replace(name) + "`" }
func literal(text string) string     { return "'" + textEscapes.Replace(text) + "'" }
func literals(texts []string) string { return sqlgen.SpellList(texts, literal) }

func reference(name sqlgen.Name) string { return quote(name.Schema) + "." + quote(name.Table) }

func (dialect) Folder() string                    { return "clickhouse" }
func (dialect) Quote(name string) string          { return quote(name) }
func (dialect) Literal(text string) string        { return literal(text) }
func (dialect) Reference(name sqlgen.Name) string { return reference(name) }
func (dialect) Integer(digits string) string      { return "toInt256(" + literal(digits) + ")" }

func (dialect) Text(column sqlgen.Column) string {
	switch column.Base {
	case "String":
		return column.SQL
	case "JSON":
		return "toJSONString(" + column.SQL + ")"
	case "Variant", "Dynamic":
		return fmt.Sprintf("if(isNull(%s), NULL, toString(%[1]s))", column.SQL)
	}
	return "toString(" + column.SQL + ")"
}

// IsEmpty implements sqlgen.EmptyTeller. The server stores a string's length apart, and then reads only that.
func (d dialect) IsEmpty(column sqlgen.Column) string {
	if column.Base == "UUID" {
		return column.SQL + " IS NULL"
	}
	return "ifNull(empty(" + d.Text(column) + "), TRUE)"
}

// Identity is the values' own bytes. Equality will not do, as it merges 0 with -0 and parts NaN from itself, and nor will
// text, in which two instants of a repeated hour read alike.
func (d dialect) Identity(columns []sqlgen.Column) string {
	if len(columns) == 1 && columns[0].Type == "String" {
		return columns[0].SQL
	}
	return "formatRow('RowBinary', " + sqlgen.SpellList(columns, d.exactly) + ")"
}

// exactly spells JSON with its paths in order, which its bytes are not. The text alone lacks types, and has no NaN.
func (d dialect) exactly(column sqlgen.Column) string {
	if column.Base != "JSON" {
		return column.SQL
	}
	terms := []string{d.Text(column), "JSONAllPathsWithTypes(assumeNotNull(" + column.SQL + "))"}
	return strings.Join(append(terms, sqlgen.SpellEach(namedArguments(column), d.exactly)...), ", ")
}

func (d dialect) Sortable(columns []sqlgen.Column) []string { return sqlgen.SortableByText(d, columns) }

// Narrow spares the commonest keys the making of a row's bytes.
func (d dialect) Narrow(columns []sqlgen.Column) string {
	return "xxh3(" + sqlgen.SpellList(columns, func(column sqlgen.Column) string {
		if column.Kind == sqlgen.KindOther && column.Base != "UUID" || column.Base == "" {
			return d.Identity([]sqlgen.Column{column})
		}
		if strings.Contains(column.Type, "Nullable(") || column.Type == "text" {
			return "ifNull(xxh3(" + column.SQL + "), 0)"
		}
		return column.SQL
	}) + ")"
}

// Hash is widened, as a sum of 64-bit numbers wraps round.
func (dialect) Hash(identities ...string) string {
	return "toInt128(cityHash64(" + strings.Join(identities, ", ") + "))"
}

func (d dialect) Digest(columns []sqlgen.Column) string {
	return "toInt128(sipHash64(" + d.Identity(columns) + "))"
}

func (dialect) MD5(text string) string { return "toInt64(bitShiftRight(halfMD5(" + text + "), 4))" }

// QuickHash implements sqlgen.QuickHasher.
func (dialect) QuickHash(text string) string {
	return "toInt64(bitShiftRight(sipHash64(" + text + "), 4))"
}

func (dialect) WideSum(number string) string { return "SUM(toInt128(" + number + "))" }

// Number tests text first, as the server reads "." as 0.
func (d dialect) Number(column sqlgen.Column) string {
	switch {
	case slices.Contains([]string{"Int128", "UInt128", "Int256", "UInt256"}, column.Base):
		return "toInt256(" + column.SQL + ")"
	case integer.MatchString(column.Base):
		return "toInt128(" + column.SQL + ")"
	case strings.HasPrefix(column.Base, "Decimal"):
		_, arguments := splitCall(plainType(column.Type))
		return fmt.Sprintf("toDecimal256(%s, %s)", column.SQL, arguments[len(arguments)-1])
	}
	decimals := 9
	if column.Fine || column.Kind == sqlgen.KindNumber {
		decimals = 18
	}
	const number = `^[+-]?([0-9]{1,40}([.][0-9]*)?|[.][0-9]+)([eE][+-]?[0-9]{1,3})?$`
	return fmt.Sprintf("if(match(TRIM(%s), '%s'), toDecimal256OrNull(TRIM(%[1]s), %[3]d), NULL)",
		d.Text(column.Ungrouped(d)), number, decimals)
}

func (dialect) Fields(column sqlgen.Column) []sqlgen.Column {
	if column.Base != "Tuple" {
		return nil
	}
	return namedArguments(column)
}

func (d dialect) Document(column sqlgen.Column) (sqlgen.Document, bool) {
	if column.Base != "JSON" && column.Kind != sqlgen.KindText {
		return sqlgen.Document{}, false
	}
	text := d.Text(column)
	whole := "ifNull(" + text + ", '')"
	member := func(names []string) string {
		return fmt.Sprintf("CASE toString(JSONType(%s, %s)) WHEN 'Null' THEN NULL WHEN 'String' THEN JSONExtractString(%[1]s, %[2]s) "+
			"ELSE JSONExtractRaw(%[1]s, %[2]s) END", whole, literals(names))
	}
	return sqlgen.Document{Text: text, IsValid: "isValidJSON(" + whole + ")", Member: member}, true
}

// Assert also counts the check as passed. The steps that change anything look at that count, so that they do nothing
// in a client that carries on after an error.
func (dialect) Assert(condition, message string) string {
	return fmt.Sprintf("INSERT INTO unreplay_passed SELECT throwIf(NOT ifNull(\n%s,\nFALSE), %s)", condition, literal(message))
}
