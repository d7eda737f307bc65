//go:build unix && heavy

package faults

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
)

// duckDBStore is a database file. It is open only while it is used, as its lock shuts the program out.
type duckDBStore struct {
	t    *testing.T
	path string
}

func newDuckDB(t *trial, rows []row) store {
	s := duckDBStore{t.T, filepath.Join(t.folder, "warehouse.duckdb")}
	s.replace(rows)
	return s
}

func (s duckDBStore) source(quarantine string) []string {
	return []string{s.path, "--table", "events", "--quarantine-table", quarantine}
}

func createDuckDBSQL(rows []row) string {
	return "CREATE OR REPLACE TABLE events (" + columns + "); " + insertSQL("events", rows...)
}

func (s duckDBStore) replace(rows []row) {
	if _, err := queryDuckDB(s.t.Context(), s.path, "automatic", createDuckDBSQL(rows)+" RETURNING "+asText); err != nil {
		s.t.Fatal(err)
	}
}

// read is read-only, so that it leaves a killed run's log for the program to recover from.
func (s duckDBStore) read(quarantine string) contents {
	found, err := queryDuckDB(s.t.Context(), s.path, "read_only", "SELECT "+asText+" FROM events", "SELECT "+asText+" FROM "+quarantine)
	if err != nil && !strings.Contains(err.Error(), "Table with name "+quarantine+" does not exist") {
		s.t.Fatal(err)
	}
	return contents{found[0], found[1]}
}

// write waits its turn, as DuckDB lets in one process at a time.
func (s duckDBStore) write(w write) ([]row, error) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		returned, err := queryDuckDB(s.t.Context(), s.path, "automatic", w.sql("events"))
		if err == nil || !strings.Contains(err.Error(), "Could not set lock") {
			return returned[0], err
		}
	}
}

// queryDuckDB opens a database, or with no path an empty one, and returns each query's rows.
func queryDuckDB(ctx context.Context, path, mode string, queries ...string) (found [][]row, err error) {
	found = make([][]row, len(queries))
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false&threads=1&access_mode="+mode)
	if err != nil {
		return found, err
	}
	for i := 0; i < len(queries) && err == nil; i++ {
		found[i], err = scanRows(ctx, db, queries[i])
	}
	return found, errors.Join(err, db.Close())
}

func scanRows(ctx context.Context, db *sql.DB, query string) (found []row, err error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.key, &r.at, &r.page, &r.loaded); err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, rows.Err()
}
