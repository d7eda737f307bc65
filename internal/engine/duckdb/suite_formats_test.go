//go:build heavy

package duckdb_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"os"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

// JSON is staged as CSV is, and Parquet is counted as a table is. Those two suites try more random tables.
func TestHeavyJSONSuite(t *testing.T)    { runFileSuite(t, ".jsonl", jsonCodec{}, 6) }
func TestHeavyParquetSuite(t *testing.T) { runFileSuite(t, ".parquet", newParquetCodec(t), 10) }

// parquetCodec keeps one instance, as starting one takes longer than writing a file.
type parquetCodec struct{ db *sql.DB }

func newParquetCodec(t *testing.T) parquetCodec {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&enable_external_file_cache=false")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return parquetCodec{db}
}

func (c parquetCodec) write(t tester, path string, events []event) {
	insert(t, c.db, events)
	_, err := c.db.Exec("COPY events TO " + duckdb.Literal(path) + "; DROP TABLE events")
	check(t, err)
}

func (c parquetCodec) read(t tester, path string) []event {
	events, _ := selectEvents(t, c.db, duckdb.Literal(path))
	return events
}

type jsonCodec struct{}

func (jsonCodec) write(t tester, path string, events []event) {
	var file bytes.Buffer
	for _, e := range events {
		record := map[string]*string{}
		for i, cell := range cells(e) {
			record[enginetest.Columns()[i]] = cell
		}
		check(t, json.NewEncoder(&file).Encode(record))
	}
	check(t, os.WriteFile(path, file.Bytes(), 0o600))
}

func (jsonCodec) read(t tester, path string) (events []event) {
	file, err := os.ReadFile(path)
	check(t, err)
	for line := range bytes.Lines(file) {
		var record map[string]*string
		check(t, json.Unmarshal(line, &record))
		var values []*string
		for _, name := range enginetest.Columns() {
			values = append(values, record[name])
		}
		events = append(events, fromCells(t, values))
	}
	return events
}
