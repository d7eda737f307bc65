package iceberg_test

import (
	"database/sql"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// lake is one table, db.events, whose rows are written as "a 1 eu": a key, a day of September and a region.
type lake struct {
	icebergtest.Table
	t       *testing.T
	catalog *icebergtest.Catalog
	plan    string
}

var eventFields = []string{"1 event_id string", "2 event_timestamp timestamptz", "3 region string"}

const (
	eventIDs = "{event_id: 1, event_timestamp: 2, region: 3}"
	byRegion = `"partition-spec": {"fields": [{"source-id": 3, "field-id": 1000, "name": "region", "transform": "identity"}]}`
)

// newLake takes more members of the request that creates the table.
func newLake(t *testing.T, members ...string) lake {
	return lakeOf(t, append(members, `"schema": `+schemaOf(0, eventFields...))...)
}

func lakeOf(t *testing.T, members ...string) lake {
	catalog := icebergtest.Start(t)
	return lake{catalog.Create("{"+strings.Join(members, ", ")+"}", "db", "events"), t, catalog, filepath.Join(t.TempDir(), "plan.json")}
}

func formatVersion(n int) string { return fmt.Sprintf(`"properties": {"format-version": "%d"}`, n) }

func timeBounds(id int, from string) func(*format.DataFileBuilder) {
	var first, last sql.NullInt64
	var rows, nulls int64
	query := "SELECT min(epoch_us(event_timestamp)), max(epoch_us(event_timestamp)), count(*), count(*) - count(event_timestamp) FROM " + from
	check(plain().QueryRow(query).Scan(&first, &last, &rows, &nulls))
	bound := func(micros int64) map[int][]byte {
		return map[int][]byte{id: binary.LittleEndian.AppendUint64(nil, uint64(micros))}
	}
	return func(file *format.DataFileBuilder) {
		file.ValueCounts(map[int]int64{id: rows}).NullValueCounts(map[int]int64{id: nulls})
		if first.Valid {
			file.LowerBoundValues(bound(first.Int64)).UpperBoundValues(bound(last.Int64))
		}
	}
}

// file has the partition of its first row's region. A key of - is NULL.
func (l lake) file(rows ...string) icebergtest.File {
	var values []string
	for _, row := range rows {
		cells := strings.Fields(row)
		values = append(values, fmt.Sprintf("(NULLIF('%s', '-'), TIMESTAMPTZ '2026-09-%s 10:00:00+00', '%s')", cells[0], cells[1], cells[2]))
	}
	from := "(VALUES " + strings.Join(values, ", ") + ") AS v(event_id, event_timestamp, region)"
	file := dataFile(l.Table, "FROM "+from, eventIDs)
	file.Partition, file.Describe = map[int]any{1000: strings.Fields(rows[0])[2]}, timeBounds(2, from)
	return file
}

func (l lake) add(files ...icebergtest.File) int64 { return l.Commit(icebergtest.Change{Files: files}) }

func (l lake) positionDeletes(of icebergtest.File, position int) icebergtest.File {
	file := dataFile(l.Table, fmt.Sprintf("SELECT 'file://%s' AS file_path, %d::BIGINT AS pos", of.Path, position),
		"{file_path: 2147483546, pos: 2147483545}")
	file.Content, file.Partition = format.EntryContentPosDeletes, of.Partition
	return file
}

func (l lake) keyDeletes(key, region string) icebergtest.File {
	file := dataFile(l.Table, fmt.Sprintf("SELECT NULLIF('%s', '-') AS event_id", key), "{event_id: 1}")
	file.Content, file.Partition = format.EntryContentEqDeletes, map[int]any{1000: region}
	file.Describe = func(file *format.DataFileBuilder) { file.EqualityFieldIDs([]int{1}) }
	return file
}

func (l lake) run(command string, flags ...string) clitest.Result {
	l.t.Helper()
	return clitest.Run(l.t, slices.Concat(strings.Fields(command), []string{l.catalog.Source(), "--table", "db.events"}, flags)...)
}

func (l lake) audit(flags ...string) audit.Table {
	l.t.Helper()
	return l.run("audit", append(flags, "--format", "json", "--fail-on", "never")...).Want(0).Table()
}

func (l lake) makePlan(flags ...string) clitest.Result {
	return l.run("dedupe plan", append(flags, "--plan-file", l.plan, "--quarantine-table", "removed")...)
}

func (l lake) do(action string) clitest.Result {
	if action == "validate" {
		return clitest.Run(l.t, "dedupe", action, l.plan)
	}
	return clitest.Run(l.t, "dedupe", action, l.plan, "--yes")
}

// wantValues compares the values of an expression over the live rows, in order.
func (l lake) wantValues(expression string, want ...string) {
	l.t.Helper()
	reader, err := duckdb.Iceberg{}.Open(l.t.Context(), audit.Origin{Source: l.catalog.Source(), Table: "db.events"}, audit.Rule{})
	if err != nil {
		l.t.Fatal(err)
	}
	defer reader.Close()
	got, err := engine.Select[string](l.t.Context(), reader, "SELECT "+expression+" FROM "+reader.Table().From+" AS t ORDER BY 1")
	if err != nil || !slices.Equal(got, want) {
		l.t.Fatalf("got %q and error %v, want %q", got, err, want)
	}
}

func (l lake) wantRows(want ...string) {
	l.t.Helper()
	l.wantValues("concat_ws(' ', coalesce(event_id, '-'), day(event_timestamp), region)", want...)
}

// ownFiles lists the files that repairs have left in the table's folder.
func (l lake) ownFiles() []string {
	var all []string
	for _, pattern := range []string{"data/unreplay-*", "metadata/*-m*.avro", "metadata/snap-*"} {
		found, err := fs.Glob(os.DirFS(l.Folder()), pattern)
		check(err)
		all = append(all, found...)
	}
	return all
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
