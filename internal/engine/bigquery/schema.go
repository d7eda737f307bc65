package bigquery

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

const (
	// loadTime is the pseudo-column of a table that is partitioned by ingestion time. No real column
	// may have that name, so a quarantine keeps it as storedLoadTime.
	loadTime       = "_PARTITIONTIME"
	storedLoadTime = "unreplay_partition_time"

	ownerLabel = "unreplay_plan"
)

func fieldsOf(metadata *bq.Table) []*bq.TableFieldSchema {
	if metadata.Schema == nil {
		return nil
	}
	return metadata.Schema.Fields
}

func describe(name TableName, metadata *bq.Table) sqlgen.Table {
	d := dialect{project: name.Project, fields: map[string]*bq.TableFieldSchema{}}
	d.remember("", fieldsOf(metadata))
	table := sqlgen.Table{Dialect: d, Label: name.String(),
		From: d.Reference(sqlgen.Name{Schema: name.Dataset, Table: name.Table}), Owner: metadata.Labels[ownerLabel]}
	table.Protection = protectionOf(metadata)
	for _, field := range fieldsOf(metadata) {
		column := newColumn(field.Name, typeOf(field))
		if field.Name == storedLoadTime && table.Owner != "" {
			column.Name, column.StoredAs = loadTime, storedLoadTime
		}
		table.Columns = append(table.Columns, column)
	}
	byTime := metadata.TimePartitioning
	byRange := metadata.RangePartitioning
	switch {
	case byTime != nil && byTime.Field == "":
		column := newColumn(loadTime, "TIMESTAMP")
		column.SQL, column.StoredAs = "t."+loadTime, storedLoadTime
		table.Columns = append(table.Columns, column)
		table.Partitioning = timePartitioning(column, byTime.Type)
	case byTime != nil:
		table.Partitioning = timePartitioning(columnNamed(table, byTime.Field), byTime.Type)
	case byRange != nil && byRange.Range != nil && byRange.Range.Interval > 0:
		table.Partitioning = rangePartitioning(columnNamed(table, byRange.Field), byRange.Range)
	}
	required := metadata.RequirePartitionFilter || (byTime != nil && byTime.RequirePartitionFilter)
	if required && table.Partitioning != nil {
		table.Partitioning.Always = table.Partitioning.Filter(sqlgen.AllDays())
	}
	return table
}

// keyOf names the customer-managed key of a table, without the version that it happens to have.
func keyOf(metadata *bq.Table) string {
	if metadata.EncryptionConfiguration == nil {
		return ""
	}
	key, _, _ := strings.Cut(metadata.EncryptionConfiguration.KmsKeyName, "/cryptoKeyVersions/")
	return key
}

// protectionOf spells a table's key and its tags, which access may depend on, as options of CREATE TABLE.
func protectionOf(metadata *bq.Table) string {
	var options []string
	if key := keyOf(metadata); key != "" {
		options = append(options, "kms_key_name = "+literal(key))
	}
	if tags := metadata.ResourceTags; len(tags) > 0 {
		pair := func(key string) string { return "(" + literal(key) + ", " + literal(tags[key]) + ")" }
		options = append(options, "tags = ["+sqlgen.SpellList(slices.Sorted(maps.Keys(tags)), pair)+"]")
	}
	return strings.Join(options, ", ")
}

// columnNamed ignores letter case, as BigQuery does.
func columnNamed(table sqlgen.Table, name string) sqlgen.Column {
	for _, column := range table.Columns {
		if strings.EqualFold(column.Name, name) {
			return column
		}
	}
	return newColumn(name, "TIMESTAMP")
}

func newColumn(name, typeName string) sqlgen.Column {
	column := sqlgen.Column{Name: name, Type: typeName, SQL: "t." + quote(name)}
	switch typeName {
	case "STRING":
		column.Kind = sqlgen.KindText
	case "INT64", "FLOAT64", "NUMERIC", "BIGNUMERIC":
		column.Kind = sqlgen.KindNumber
	case "TIMESTAMP", "DATETIME", "DATE":
		column.Kind = sqlgen.KindTime
	}
	return column
}

// typeOf spells a field's type for CREATE TABLE, with no constraint or collation. The API uses older names.
func typeOf(field *bq.TableFieldSchema) string {
	name := cmp.Or(map[string]string{"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}[field.Type], field.Type)
	switch {
	case len(field.Fields) > 0:
		members := sqlgen.SpellList(field.Fields, func(member *bq.TableFieldSchema) string { return quote(member.Name) + " " + typeOf(member) })
		name = "STRUCT<" + members + ">"
	case field.RangeElementType != nil:
		name = "RANGE<" + field.RangeElementType.Type + ">"
	}
	if field.Mode == "REPEATED" {
		return "ARRAY<" + name + ">"
	}
	return name
}
