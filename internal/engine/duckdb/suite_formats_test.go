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

func TestHeavyJSONSuite(t *testing.T) { runFileSuite(t, ".jsonl", jsonCodec{}) }

func TestHeavyParquetSuite(t *testing.T) { runFileSuite(t, ".parquet", parquetCodec{}) }

type parquetCodec struct{}

func (parquetCodec) write(t tester, path string, events []event) {
	withDatabase(t, "", func(db *sql.DB) {
		insert(t, db, events)
		_, err := db.Exec("COPY events TO " + duckdb.Literal(path))
		check(t, err)
	})
}

func (parquetCodec) read(t tester, path string) (events []event) {
	withDatabase(t, "", func(db *sql.DB) { events, _ = selectEvents(t, db, duckdb.Literal(path)) })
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
