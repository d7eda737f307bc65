package duckdb_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// int96File has one column v, of times given as nanoseconds and a Julian day. A repeated one is read as a list.
func int96File(t *testing.T, repetition parquet.Repetition, times [][2]uint32) string {
	t.Helper()
	node, err := schema.NewPrimitiveNode("v", repetition, parquet.Types.Int96, -1, -1)
	check(t, err)
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, schema.FieldList{node}, -1)
	check(t, err)
	var content bytes.Buffer
	writer := file.NewParquetWriter(&content, root)
	group, err := writer.AppendRowGroupChecked()
	check(t, err)
	chunk, err := group.NextColumn()
	check(t, err)
	for _, time := range times {
		value := parquet.NewInt96([3]uint32{time[0], 0, time[1]})
		_, err = chunk.(*file.Int96ColumnChunkWriter).WriteBatch([]parquet.Int96{value}, []int16{1}, []int16{0})
		check(t, err)
	}
	check(t, writer.Close())
	return clitest.Write(t, "in.parquet", content.String())
}

func TestInt96IsRepairedUnlessDigitsWouldBeLost(t *testing.T) {
	const today, lastDay = 2461291, 5373484
	for _, repetition := range []parquet.Repetition{parquet.Repetitions.Optional, parquet.Repetitions.Repeated} {
		for _, test := range []struct {
			times [][2]uint32
			exact bool
		}{
			{[][2]uint32{{1000, today}, {1000, today}, {2000, today}, {0, lastDay}}, true},
			{[][2]uint32{{1, today}, {1, today}, {2, today}, {3, today}}, true},
			{[][2]uint32{{1, today}, {1, today}, {2, today}, {0, lastDay}}, false},
		} {
			plan := filepath.Join(t.TempDir(), "plan.json")
			result := clitest.Run(t, "dedupe", "plan", int96File(t, repetition, test.times), "--key", "v",
				"--cleaned-file", filepath.Join(t.TempDir(), "out.parquet"), "--plan-file", plan)
			if !test.exact {
				result.Want(4, "v cannot be read exactly")
				continue
			}
			result.Want(0)
			clitest.Run(t, "dedupe", "apply", plan, "--yes").Want(0, "Wrote 3 rows")
		}
	}
}
