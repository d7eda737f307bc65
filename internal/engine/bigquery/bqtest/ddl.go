package bqtest

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

// Each table has hidden columns for what BigQuery knows of a row, and never shows in SELECT *.
const (
	loadTime = "_PARTITIONTIME"
	buffered = "_buffered"
	written  = "_written"
)

// parseTable reads what follows the name in CREATE TABLE: columns, PARTITION BY and OPTIONS.
// It returns the table's metadata, and its columns for DuckDB.
func parseTable(ns nodes) (*bq.Table, string) {
	fields, columns, _ := parseFields(ns[0].kids)
	table := &bq.Table{Type: "TABLE", Schema: &bq.TableSchema{Fields: fields}}
	if at := ns.index("PARTITION"); at >= 0 {
		parsePartitioning(table, ns[at+2], ns.at(at+3).kids.split(","))
	}
	setOptions(table, ns)
	columns += fmt.Sprintf(", %s BOOLEAN DEFAULT false, %s TIMESTAMPTZ DEFAULT now()", buffered, written)
	if p := table.TimePartitioning; p != nil && p.Field == "" {
		columns += fmt.Sprintf(", %s TIMESTAMPTZ DEFAULT date_trunc('%s', now()) CHECK (%[1]s = date_trunc('%[2]s', "+
			"%[1]s) AND (%[1]s IS NULL) = %[3]s)", loadTime, p.Type, buffered)
	}
	return table, columns
}

// setOptions reads the OPTIONS of a CREATE TABLE or an ALTER TABLE.
func setOptions(table *bq.Table, ns nodes) {
	for _, option := range ns.between("OPTIONS").at(0).kids.split(",") {
		switch {
		case option[0].is("REQUIRE_PARTITION_FILTER"):
			table.RequirePartitionFilter = true
		case option[0].is("KMS_KEY_NAME"):
			table.EncryptionConfiguration = &bq.EncryptionConfiguration{KmsKeyName: option[2].text}
		case option[0].is("EXPIRATION_TIMESTAMP"): // Only as some days from now.
			days, _ := strconv.Atoi(option[3].kids.between("INTERVAL")[0].text)
			table.ExpirationTime = time.Now().AddDate(0, 0, days).UnixMilli()
		}
	}
	pairsOf := func(option string) map[string]string {
		pairs := map[string]string{}
		for _, n := range ns.between("OPTIONS").at(0).kids.between(option, "]") {
			if n.kind == group {
				pairs[n.kids[0].text] = n.kids[2].text
			}
		}
		return pairs
	}
	if !ns.startsWith("ALTER") {
		table.Labels, table.ResourceTags = pairsOf("LABELS"), pairsOf("TAGS")
	}
}

func parsePartitioning(table *bq.Table, head node, arguments []nodes) {
	switch {
	case head.is("RANGE_BUCKET"):
		var bounds []int64
		for _, bound := range arguments[1][1].kids.split(",") {
			n, _ := strconv.ParseInt(bound[0].text, 10, 64)
			bounds = append(bounds, n)
		}
		table.RangePartitioning = &bq.RangePartitioning{Field: arguments[0][0].text,
			Range: &bq.RangePartitioningRange{Start: bounds[0], End: bounds[1], Interval: bounds[2]}}
		return
	case len(arguments) == 0:
		table.TimePartitioning = &bq.TimePartitioning{Field: head.text, Type: "DAY"}
	case len(arguments) == 1:
		table.TimePartitioning = &bq.TimePartitioning{Field: arguments[0][0].text, Type: "DAY"}
	default:
		table.TimePartitioning = &bq.TimePartitioning{Field: arguments[0][0].text, Type: arguments[1][0].text}
	}
	if strings.HasPrefix(table.TimePartitioning.Field, "_PARTITION") {
		table.TimePartitioning.Field = ""
	}
}

// parseFields reads names and types up to the end or a closing >.
func parseFields(ns nodes) (fields []*bq.TableFieldSchema, columns string, rest nodes) {
	var spelled []string
	for len(ns) > 0 && !ns[0].is(">") {
		field, typeName, after := parseType(ns[1:])
		field.Name = ns[0].text
		ns = after
		if ns.startsWith("COLLATE") {
			field.Collation = ns[1].text
			typeName += " COLLATE NOCASE"
			ns = ns[2:]
		}
		if ns.startsWith("NOT NULL") {
			field.Mode, typeName, ns = "REQUIRED", typeName+" NOT NULL", ns[2:]
		}
		if ns.startsWith(",") {
			ns = ns[1:]
		}
		fields = append(fields, field)
		spelled = append(spelled, duckdb.Quote(field.Name)+" "+typeName)
	}
	return fields, strings.Join(spelled, ", "), ns
}

func parseType(ns nodes) (field *bq.TableFieldSchema, typeName string, rest nodes) {
	switch head := strings.ToUpper(ns[0].text); head {
	case "ARRAY":
		field, typeName, rest = parseType(ns[2:])
		field.Mode = "REPEATED"
		return field, typeName + "[]", rest[1:]
	case "STRUCT":
		fields, columns, rest := parseFields(ns[2:])
		return &bq.TableFieldSchema{Type: "RECORD", Fields: fields}, "STRUCT(" + columns + ")", rest[1:]
	case "RANGE":
		bound := duckType(ns[2].text)
		return &bq.TableFieldSchema{Type: head, RangeElementType: &bq.TableFieldSchemaRangeElementType{Type: ns[2].text}},
			fmt.Sprintf("STRUCT(lower %s, upper %[1]s)", bound), ns[4:]
	default:
		oldName := map[string]string{"INT64": "INTEGER", "FLOAT64": "FLOAT", "BOOL": "BOOLEAN"}[head]
		return &bq.TableFieldSchema{Type: cmp.Or(oldName, head)}, duckType(head), ns[1:]
	}
}

// partitionColumn is empty for a table that is not partitioned.
func partitionColumn(table *bq.Table) string {
	switch {
	case table.TimePartitioning != nil:
		return cmp.Or(table.TimePartitioning.Field, loadTime)
	case table.RangePartitioning != nil:
		return table.RangePartitioning.Field
	}
	return ""
}

// partitionID is a DuckDB expression for a row's partition_id.
func partitionID(table *bq.Table) string {
	column := duckdb.Quote(partitionColumn(table))
	var id string
	switch {
	case table.TimePartitioning != nil:
		id = fmt.Sprintf("strftime(%s, '%s')", column,
			map[string]string{"HOUR": "%Y%m%d%H", "DAY": "%Y%m%d", "MONTH": "%Y%m", "YEAR": "%Y"}[table.TimePartitioning.Type])
	case table.RangePartitioning != nil:
		r := table.RangePartitioning.Range
		id = fmt.Sprintf("IF(%s >= %d AND %[1]s < %[3]d, CAST(%[1]s - (%[1]s - %[2]d) %% %[4]d AS VARCHAR), '__UNPARTITIONED__')",
			column, r.Start, r.End, r.Interval)
	default:
		return "CAST(NULL AS VARCHAR)"
	}
	return fmt.Sprintf("CASE WHEN %s THEN '__UNPARTITIONED__' WHEN %s IS NULL THEN '__NULL__' ELSE %s END", buffered, column, id)
}
