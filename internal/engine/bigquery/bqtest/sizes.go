package bqtest

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

// This file knows how many bytes a column is billed for.

var fixedSizes = map[string]int{
	"BOOLEAN": 1, "INTEGER": 8, "FLOAT": 8, "DATE": 8, "DATETIME": 8, "TIME": 8, "TIMESTAMP": 8,
	"NUMERIC": 16, "INTERVAL": 16, "RANGE": 16, "BIGNUMERIC": 32,
}

// sizeOf is a DuckDB expression for a value's logical bytes. JSON and GEOGRAPHY are taken for their text.
func sizeOf(value string, field *bq.TableFieldSchema, repeated bool) string {
	size := fmt.Sprintf("2 + strlen(CAST(%s AS VARCHAR))", value)
	switch {
	case repeated:
		item := fmt.Sprintf("item_%d", len(value))
		size = fmt.Sprintf("COALESCE(list_sum(list_transform(%s, lambda %s: %s)), 0)", value, item, sizeOf(item, field, false))
	case len(field.Fields) > 0:
		size = "0"
		for _, member := range field.Fields {
			size += " + " + sizeOf(value+"."+duckdb.Quote(member.Name), member, member.Mode == "REPEATED")
		}
	case field.Type == "BYTES":
		size = fmt.Sprintf("2 + octet_length(%s)", value)
	case fixedSizes[field.Type] > 0:
		size = fmt.Sprint(fixedSizes[field.Type])
	}
	return fmt.Sprintf("IF(%s IS NULL, 0, %s)", value, size)
}

// describeTemporary notes the columns of a new temporary table, which is billed like any other each time it is read.
func (e *execution) describeTemporary(ctx context.Context, tableName string) error {
	fields, err := e.fieldsOf(ctx, "SELECT * FROM "+duckdb.Quote(tableName))
	e.temporary[tableName] = &bq.Table{Schema: &bq.TableSchema{Fields: fields}}
	return err
}

// fieldsOf describes a query's columns, as far as their sizes go.
func (e *execution) fieldsOf(ctx context.Context, query string) (fields []*bq.TableFieldSchema, err error) {
	rows, err := e.conn.QueryContext(ctx, "SELECT column_name, column_type FROM (DESCRIBE "+query+")")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		field := &bq.TableFieldSchema{}
		if err := rows.Scan(&field.Name, &field.Type); err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	for _, field := range fields {
		value := duckdb.Quote(field.Name)
		if strings.HasSuffix(field.Type, "[]") {
			field.Mode, value = "REPEATED", value+"[1]"
		}
		head := field.Type[:strings.IndexAny(field.Type+" ", " ([")]
		field.Type = cmp.Or(map[string]string{
			"BIGINT": "INTEGER", "HUGEINT": "INTEGER", "DOUBLE": "FLOAT", "DECIMAL": "BIGNUMERIC", "BLOB": "BYTES",
		}[head], head)
		if head == "STRUCT" {
			if field.Fields, err = e.fieldsOf(ctx, fmt.Sprintf("SELECT unnest(%s) FROM (%s)", value, query)); err != nil {
				return nil, err
			}
		}
	}
	return fields, rows.Err()
}
