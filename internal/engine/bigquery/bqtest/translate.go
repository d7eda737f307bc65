package bqtest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

// functions spells in DuckDB the GoogleSQL functions that differ, by name and number of arguments.
var functions = map[string]string{
	"COLLATE/2":          `(%[1]s COLLATE "binary")`,
	"DATE/1":             "CAST(%s AS DATE)",
	"DATE/2":             "CAST(timezone(%[2]s, %[1]s) AS DATE)",
	"DATE_TRUNC/2":       "date_trunc('%[2]s', %[1]s)",
	"DATETIME_TRUNC/2":   "date_trunc('%[2]s', %[1]s)",
	"DIV/2":              "(CAST(trunc(%s) AS HUGEINT) // %s)",
	"FARM_FINGERPRINT/1": "CAST(CAST(md5_number_lower(%s) AS HUGEINT) - 9223372036854775808 AS BIGINT)",
	"JSON_QUERY/2":       "CAST(json_extract(%s, %s) AS VARCHAR)",
	"JSON_VALUE/2":       "IF(json_type(%[1]s, %[2]s) IN ('OBJECT', 'ARRAY'), NULL, json_extract_string(%[1]s, %[2]s))",
	"MD5/1":              "unhex(md5(%s))",
	"PARSE_JSON/2":       "CASE WHEN json_valid(%[1]s) THEN json(%[1]s) END",
	"PARSE_TIMESTAMP/3":  "timezone(%[3]s, try_strptime(%[2]s, replace(%[1]s, '%%E*S', '%%S')))",
	"REGEXP_CONTAINS/2":  "regexp_matches(%s, %s)",
	"REGEXP_EXTRACT/2":   "NULLIF(regexp_extract(%s, %s, 1), '')",
	"REGEXP_REPLACE/3":   "regexp_replace(%s, %s, %s, 'g')",
	"ST_ASBINARY/1":      "ST_AsWKB(%s)",
	"TIMESTAMP/2":        "timezone(%[2]s, CAST(%[1]s AS TIMESTAMP))",
	"TIMESTAMP_MICROS/1": "make_timestamptz(%s)",
	"TIMESTAMP_TRUNC/2":  "date_trunc('%[2]s', %[1]s)",
	"TIMESTAMP_TRUNC/3":  "date_trunc('%[2]s', timezone(%[3]s, %[1]s))",
	"TO_HEX/1":           "lower(hex(%s))",
	"TO_JSON_STRING/1":   `(COALESCE(CAST(to_json(%s) AS VARCHAR), 'null') COLLATE "binary")`,
	"UNIX_DATE/1":        "(%s - DATE '1970-01-01')",
	"UNIX_MICROS/1":      "epoch_us(%s)",
}

// types spells GoogleSQL's scalar types in DuckDB, where they differ.
var types = map[string]string{
	"STRING": "VARCHAR", "INT64": "BIGINT", "FLOAT64": "DOUBLE", "BYTES": "BLOB", "GEOGRAPHY": "GEOMETRY",
	"NUMERIC": "DECIMAL(38, 9)", "BIGNUMERIC": "DECIMAL(38, 9)", "TIMESTAMP": "TIMESTAMPTZ", "DATETIME": "TIMESTAMP",
}

func duckType(name string) string { return cmp.Or(types[strings.ToUpper(name)], name) }

// translate changes spellings and nothing else, so that the logic that runs is the logic that was sent.
func (e *execution) translate(ns nodes) string {
	var out []string
	for i := 0; i < len(ns); i++ {
		n, next := ns[i], ns.at(i+1)
		spelled := n.text
		switch table, isTable := ns.tableAt(i); {
		case isTable:
			spelled, i = duckdb.Quote(table), i+4
		case n.kind == name && ns.at(i+4).is(catalog):
			spelled = "(" + e.informationSchema(n.text + "." + ns[i+2].text)[ns[i+6].text] + ")"
			i += 6
		case n.kind == name:
			spelled = duckdb.Quote(n.text)
		case n.kind == text:
			spelled = duckdb.Literal(n.text)
		case n.kind == group:
			spelled = "(" + e.translate(n.kids) + ")"
		case n.is("SAFE") && next.is("."):
			spelled, i = "", i+1 // The functions that follow it are translated to forms that give NULL.
		case n.is("@@ROW_COUNT"):
			spelled = fmt.Sprint(e.rowCount)
		case n.is("UNNEST") && ns.at(i+2).is("AS"):
			spelled, i = fmt.Sprintf("UNNEST(%s) AS items(%s)", e.translate(next.kids), ns[i+3].text), i+3
		case n.kind == word && next.kind == text:
			spelled = duckType(n.text)
		case n.kind == word && next.kind == group:
			spelled, i = e.call(strings.ToUpper(n.text), next.kids), i+1
		}
		out = append(out, spelled)
	}
	return strings.Join(out, " ")
}

func (e *execution) call(function string, inside nodes) string {
	arguments := inside.split(",")
	last := len(inside) - 1
	switch function {
	case "CAST", "SAFE_CAST":
		return fmt.Sprintf("%s(%s %s)", strings.Replace(function, "SAFE", "TRY", 1),
			e.translate(inside[:last]), duckType(inside[last].text))
	case "STRUCT":
		members := make([]string, len(arguments))
		for i, member := range arguments {
			members[i] = e.translate(member[len(member)-1:]) + " := " + e.translate(member[:len(member)-2])
		}
		return "struct_pack(" + strings.Join(members, ", ") + ")"
	case "ARRAY": // SELECT value FROM UNNEST(array) AS item, in the array's order.
		from := inside.index("FROM")
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", e.translate(inside[from+2].kids),
			inside[from+4].text, e.translate(inside[1:from]))
	}
	format, differs := functions[fmt.Sprintf("%s/%d", function, len(arguments))]
	if !differs {
		return function + "(" + e.translate(inside) + ")"
	}
	spelled := make([]any, len(arguments))
	for i, argument := range arguments {
		spelled[i] = e.translate(argument)
	}
	return fmt.Sprintf(format, spelled...)
}
