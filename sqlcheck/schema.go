package sqlcheck

import (
	"errors"
	"fmt"
	"strings"

	gsql "github.com/goccy/go-googlesql"
	bq "google.golang.org/api/bigquery/v2"
)

const partitionTime = "_PARTITIONTIME"

var legacyTypes = map[string]string{"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}

// declare adds a REST resource by way of CREATE TABLE, which leaves the building and checking of
// its types to the analyzer.
func (s *script) declare(t *bq.Table) error {
	if t == nil || t.TableReference == nil || t.Schema == nil {
		return errors.New("a table needs a TableReference and a Schema")
	}
	ref := t.TableReference
	name := path{ref.ProjectId, ref.DatasetId, ref.TableId}
	if _, err := s.next(fmt.Sprintf("CREATE TABLE %s (%s)", name, fieldList(t.Schema.Fields))); err != nil {
		return fmt.Errorf("table %s: %w", name, err)
	}
	if t.TimePartitioning != nil && t.TimePartitioning.Field == "" {
		const pseudo, writable = true, true
		column := must(gsql.NewSimpleColumn(ref.TableId, partitionTime, must(s.types.GetTimestamp()), pseudo, writable))
		do(s.tables[name.key()].columns.AddColumn2(column, false))
	}
	_, err := s.next(fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s.INFORMATION_SCHEMA.COLUMNS
		(table_name STRING, column_name STRING, is_system_defined STRING)`, name[:2]))
	if err != nil {
		return err
	}
	_, err = s.next(fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s.INFORMATION_SCHEMA.PARTITIONS
		(table_name STRING, partition_id STRING, total_rows INT64, last_modified_time TIMESTAMP)`, name[:2]))
	return err
}

func fieldList(fields []*bq.TableFieldSchema) string {
	list := make([]string, len(fields))
	for i, f := range fields {
		list[i] = "`" + f.Name + "` " + typeName(f)
	}
	return strings.Join(list, ", ")
}

func typeName(f *bq.TableFieldSchema) string {
	name := f.Type
	switch {
	case legacyTypes[name] != "":
		name = legacyTypes[name]
	case name == "RECORD" || name == "STRUCT":
		name = "STRUCT<" + fieldList(f.Fields) + ">"
	case f.RangeElementType != nil:
		name = "RANGE<" + f.RangeElementType.Type + ">"
	case f.Collation != "":
		name += fmt.Sprintf(" COLLATE %q", f.Collation)
	}
	if f.Mode == "REPEATED" {
		return "ARRAY<" + name + ">"
	}
	return name
}
