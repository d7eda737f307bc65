package iceberg_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	format "github.com/apache/iceberg-go"
)

func TestUndoPartitionsEveryType(t *testing.T) {
	columns := []struct{ kind, value string }{
		{"uuid", "UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7'"}, {"time", "TIME '22:31:08'"}, {"binary", `'\x00\xFF'::BLOB`},
		{"double", "'NaN'::DOUBLE"}, {"float", "0.1::FLOAT"}, {"boolean", "FALSE"}, {"decimal(20, 2)", "-0.05::DECIMAL(20, 2)"},
		{"timestamp", "TIMESTAMP '1969-12-31 23:59:59.999999'"}, {"string", "''"}, {"date", "NULL::DATE"},
	}
	fields, values, ids := []string{"1 event_id string"}, "'a' AS event_id", "event_id: 1"
	var partitions []string
	for i, column := range columns {
		fields = append(fields, fmt.Sprintf("%d v%d %s", i+2, i, column.kind))
		values, ids = fmt.Sprintf("%s, %s AS v%d", values, column.value, i), fmt.Sprintf("%s, v%d: %d", ids, i, i+2)
		partitions = append(partitions,
			fmt.Sprintf(`{"source-id": %d, "field-id": %d, "name": "%d.é", "transform": "identity"}`, i+2, 1000+i, i))
	}
	l := lakeOf(t, `"schema": `+schemaOf(0, fields...))
	l.add(dataFile(l.Table, "SELECT "+values+" FROM range(2)", "{"+ids+"}"))
	l.Update(`{"action": "add-spec", "spec": {"spec-id": 1, "fields": [`+strings.Join(partitions, ", ")+`]}}`,
		`{"action": "set-default-spec", "spec-id": -1}`)
	l.makePlan().Want(0)
	for _, action := range []string{"apply", "undo", "apply", "undo"} {
		l.do(action).Want(0)
	}
	entries, _ := l.Entries("main")
	got := entries[0].DataFile().Partition()
	same(t, "the restored partition", []any{got[1000], got[1002], got[1003], got[1004], got[1005], got[1006], got[1008], got[1009]},
		"[f79c3e09-677c-4bbd-a479-3f349cb785e7 [0 255] NaN 0.1 false -0.05  <nil>]")

	// No file has this spec yet, but an undo would need it.
	l = replayedLake(t)
	l.Update(`{"action": "add-spec", "spec": {"spec-id": 1,
		"fields": [{"source-id": 9, "field-id": 1000, "name": "gone", "transform": "void"}]}}`, `{"action": "set-default-spec", "spec-id": -1}`)
	l.do("apply").Want(4, "has been dropped")
}

func TestColumnsWithTheReadersOwnNames(t *testing.T) {
	l := lakeOf(t, `"schema": `+schemaOf(0, "1 event_id string", "2 file_index int", "3 file_row_number long"))
	for range 2 {
		l.add(dataFile(l.Table, "SELECT unnest(['a', 'b']) AS event_id, 0 AS file_index, 0::BIGINT AS file_row_number",
			"{event_id: 1, file_index: 2, file_row_number: 3}"))
	}
	l.makePlan().Want(0)
	l.do("apply").Want(0)
	l.wantValues("event_id", "a", "b")
}

func TestNoSQLWhereSparkCouldLoseARow(t *testing.T) {
	const keyed = `{"type": "map", "key-id": 3, "key": "binary", "value-id": 4, "value-required": false, "value": "string"}`
	for field, reason := range map[string]string{
		"2 at timestamp_ns": "cannot compare", "2 tags " + keyed: "cannot compare", "2 diff double": "change stream", "2 n int": "change stream",
	} {
		l := lakeOf(t, formatVersion(3), `"schema": `+schemaOf(0, "1 event_id string", field))
		l.add(dataFile(l.Table, "SELECT 'a' AS event_id", "{event_id: 1}"))
		l.makePlan().Want(4, reason).Without("MERGE INTO")
	}
}

func TestUnsignedColumnGetsNoSignedBounds(t *testing.T) {
	l := lakeOf(t, `"schema": `+schemaOf(0, "1 event_id string", "2 n long"))
	file := dataFile(l.Table, "SELECT 'a' AS event_id, 3000000000::UINTEGER AS n FROM range(2)", "{event_id: 1, n: 2}")
	bound := map[int][]byte{2: binary.LittleEndian.AppendUint64(nil, 3000000000)}
	file.Describe = func(file *format.DataFileBuilder) {
		file.ValueCounts(map[int]int64{2: 2}).LowerBoundValues(bound).UpperBoundValues(bound)
	}
	l.add(file)
	l.makePlan().Want(0)
	l.do("apply").Want(0)
	entries, _ := l.Entries("main")
	written := entries[0].DataFile()
	same(t, "the new file's counts and bounds", []any{written.ValueCounts(), written.UpperBoundValues()}, "[map[2:1] map[]]")
}

func TestEmptyTextIsAPartitionsBound(t *testing.T) {
	for _, version := range []int{1, 2} {
		l := newLake(t, byRegion, formatVersion(version))
		file := dataFile(l.Table, "SELECT 'a' AS event_id, '' AS region FROM range(2)", "{event_id: 1, region: 3}")
		file.Partition = map[int]any{1000: ""}
		l.add(file, l.file("b 1 eu"))
		l.makePlan().Want(0)
		for _, action := range []string{"apply", "undo"} {
			l.do(action).Want(0)
			for _, manifest := range l.Manifests() {
				same(t, "the least region after the "+action, manifest.Partitions()[0].LowerBound, &[]byte{})
			}
		}
	}
}
