package duckdb_test

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// arrowFile has what DuckDB's writer would lose: field ids, required columns, milliseconds, INT96, metadata and a codec for each column.
// Event n has n%4 tags, so that rows and values do not line up.
func arrowFile(l *lake, groups ...[]int) string {
	repetitions, types := parquet.Repetitions, parquet.Types
	root := schema.MustGroup(schema.NewGroupNode("spark_schema", repetitions.Required, schema.FieldList{
		schema.NewInt64Node("event_id", repetitions.Required, 11),
		schema.MustPrimitive(schema.NewPrimitiveNodeLogical("event_timestamp", repetitions.Required,
			schema.NewTimestampLogicalType(true, schema.TimeUnitMillis), types.Int64, 0, 12)),
		schema.NewInt96Node("legacy", repetitions.Required, 13),
		schema.NewByteArrayNode("tags", repetitions.Repeated, 14),
	}, -1))
	notes := metadata.NewKeyValueMetadata()
	l.must(notes.Append("owner", "payments"))
	var out bytes.Buffer
	writer := file.NewParquetWriter(&out, root, file.WithWriteMetadata(notes), file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCompressionFor("tags", compress.Codecs.Gzip),
		parquet.WithPageIndexEnabled(true), parquet.WithDataPageSize(1000))))
	for _, events := range groups {
		var ids, times []int64
		var legacy []parquet.Int96
		var tags []parquet.ByteArray
		var defined, repeated []int16
		for _, n := range events {
			ids, times = append(ids, int64(n)), append(times, 1788739200000+int64(n))
			legacy = append(legacy, parquet.NewInt96([3]uint32{uint32(n), 0, 2461291}))
			if n%4 == 0 {
				defined, repeated = append(defined, 0), append(repeated, 0)
			}
			for i := range n % 4 {
				tags = append(tags, fmt.Append(nil, "tag", n+i))
				defined, repeated = append(defined, 1), append(repeated, int16(min(i, 1)))
			}
		}
		group, err := writer.AppendRowGroupChecked()
		l.must(err)
		next := func() file.ColumnChunkWriter {
			column, err := group.NextColumn()
			l.must(err)
			return column
		}
		written := func(_ int64, err error) { l.must(err) }
		written(next().(*file.Int64ColumnChunkWriter).WriteBatch(ids, nil, nil))
		written(next().(*file.Int64ColumnChunkWriter).WriteBatch(times, nil, nil))
		written(next().(*file.Int96ColumnChunkWriter).WriteBatch(legacy, nil, nil))
		written(next().(*file.ByteArrayColumnChunkWriter).WriteBatch(tags, defined, repeated))
	}
	l.must(writer.Close())
	return out.String()
}

func numbers(from, to int) (list []int) {
	for n := from; n < to; n++ {
		list = append(list, n)
	}
	return list
}

// footerOf returns what a rewrite must keep of a file's footer, and the rows of each row group.
func (l *lake) footerOf(content string) (kept []any, rows []int64) {
	reader, err := file.NewParquetReader(bytes.NewReader([]byte(content)))
	l.must(err)
	footer := reader.MetaData().FileMetaData
	kept = []any{footer.Schema, footer.KeyValueMetadata}
	for i, group := range footer.RowGroups {
		rows = append(rows, group.NumRows)
		for _, column := range group.Columns[:len(group.Columns)*max(0, 1-i)] {
			kept = append(kept, column.MetaData.Codec, column.IsSetOffsetIndexOffset())
		}
	}
	return kept, rows
}

func TestLakeOfParquetKeepsItsForm(t *testing.T) {
	l := newLake(t, nil)
	first := arrowFile(l, numbers(0, 100))
	mixed := slices.Concat(numbers(100, 3000), numbers(50, 150), numbers(3000, 6000))
	before := tree{
		"day=1/a.parquet": first, "day=1/b.parquet": first, "day=2/a.parquet": first,
		"day=1/c.parquet": arrowFile(l, mixed, numbers(0, 9), numbers(5999, 6002)),
	}
	for name, content := range before {
		l.write(name, content)
	}
	clitest.Run(t, "audit", l.root).Want(1, "The copies are in 2 files. The whole of")
	l.write("_metadata", "a summary")
	l.plan().Want(4, "_metadata records")
	l.must(os.Remove(l.path("_metadata")))
	l.plan().Want(0, "Remove 210 copies")
	l.do(apply).Want(0)
	after := l.files()
	for name, wantRows := range map[string][]int64{"day=1/b.parquet": nil, "day=1/c.parquet": {5900, 2}} {
		want, _ := l.footerOf(before[name])
		got, rows := l.footerOf(after[name])
		if wantRows == nil {
			want = want[:2] // With no row group, it has no codec.
		}
		if !reflect.DeepEqual(got, want) || !slices.Equal(rows, wantRows) {
			t.Errorf("%s has %v in row groups of %v, want %v in %v", name, got, rows, want, wantRows)
		}
	}
	if after["day=1/a.parquet"] != first || after["day=2/a.parquet"] != first {
		t.Error("a file with no copies was changed")
	}
	l.do(validate).Want(0)
	l.do(undo).Want(0)
	l.wantFiles(before)
}
