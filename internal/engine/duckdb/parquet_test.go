package duckdb_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Other writers use types that DuckDB does not write. Each file has two values that differ in the last digit.
// They must be told apart, or the audit must say that they may not be and the repair be refused.
func TestParquetTypesFromOtherWriters(t *testing.T) {
	wide := func(last byte) parquet.FixedLenByteArray { return append(bytes.Repeat([]byte{1}, 20), last) }
	nanos := func(w file.ColumnChunkWriter) (int64, error) {
		return w.(*file.Int64ColumnChunkWriter).WriteBatch([]int64{1788775200000000001, 1788775200000000002}, nil, nil)
	}
	for name, column := range map[string]struct {
		logical  schema.LogicalType
		physical parquet.Type
		write    func(file.ColumnChunkWriter) (int64, error)
	}{
		"INT96": {schema.NoLogicalType{}, parquet.Types.Int96, func(w file.ColumnChunkWriter) (int64, error) {
			times := []parquet.Int96{parquet.NewInt96([3]uint32{1, 0, 2461291}), parquet.NewInt96([3]uint32{2, 0, 2461291})}
			return w.(*file.Int96ColumnChunkWriter).WriteBatch(times, nil, nil)
		}},
		"50 digits": {schema.NewDecimalLogicalType(50, 2), parquet.Types.FixedLenByteArray, func(w file.ColumnChunkWriter) (int64, error) {
			return w.(*file.FixedLenByteArrayColumnChunkWriter).WriteBatch([]parquet.FixedLenByteArray{wide(1), wide(2)}, nil, nil)
		}},
		"nanoseconds in UTC": {schema.NewTimestampLogicalType(true, schema.TimeUnitNanos), parquet.Types.Int64, nanos},
		"local nanoseconds":  {schema.NewTimestampLogicalType(false, schema.TimeUnitNanos), parquet.Types.Int64, nanos},
	} {
		t.Run(name, func(t *testing.T) {
			node, err := schema.NewPrimitiveNodeLogical("v", parquet.Repetitions.Required, column.logical, column.physical, 21, -1)
			check(t, err)
			root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, schema.FieldList{node}, -1)
			check(t, err)
			var content bytes.Buffer
			writer := file.NewParquetWriter(&content, root)
			group, err := writer.AppendRowGroupChecked()
			check(t, err)
			chunk, err := group.NextColumn()
			check(t, err)
			_, err = column.write(chunk)
			check(t, err)
			check(t, writer.Close())
			path := filepath.Join(t.TempDir(), "in.parquet")
			check(t, os.WriteFile(path, content.Bytes(), 0o600))

			rule := audit.Rule{Key: []string{"v"}, TZ: "UTC"}
			if column.physical != parquet.Types.FixedLenByteArray {
				rule.TimeColumn = "v"
			}
			files, err := duckdb.Engine{}.OpenFiles(t.Context(), audit.Origin{Source: path}, rule, true)
			check(t, err)
			defer files.Close()
			counts, err := collect.Count(t.Context(), files, sqlgen.NewSource(files.Table(), rule), sqlgen.AllDays())
			check(t, err)
			merged, refused := counts.Totals.Copies > 0, fault.KindOf(files.CheckRepair(t.Context())) == fault.Refused
			if counts.Totals.Rows != 2 || counts.Totals.UndatedRows != 0 || refused != merged || (len(files.Notes()) > 0) != merged {
				t.Errorf("got %+v, refused %v, with the notes %q", counts.Totals, refused, files.Notes())
			}
		})
	}
}
