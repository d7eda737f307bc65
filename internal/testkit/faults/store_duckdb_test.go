//go:build unix && heavy

package faults

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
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

func (s duckDBStore) replace(rows []row) {
	create := "CREATE OR REPLACE TABLE events (" + columns + "); " + insertSQL("events", rows...) + " RETURNING " + asText
	if _, err := queryDuckDB(s.t.Context(), s.path, "automatic", create); err != nil {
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

const duckDBSettings = "?autoinstall_known_extensions=false&threads=1"

// inMemory reads and writes every trial's Parquet files, as opening a database costs more than such a query.
var inMemory = sync.OnceValues(func() (*sql.DB, error) { return sql.Open("duckdb", duckDBSettings+"&enable_external_file_cache=false") })

func queryInMemory(ctx context.Context, query string) ([]row, error) {
	db, err := inMemory()
	if err != nil {
		return nil, err
	}
	return scanRows(ctx, db, query)
}

func saveParquet(ctx context.Context, path, options string, rows []row) error {
	_, err := queryInMemory(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE events (%s); %s; COPY events TO '%s' (%s); FROM events LIMIT 0",
		columns, insertSQL("events", rows...), path, options))
	return err
}

// queryDuckDB opens a database file, and returns each query's rows.
func queryDuckDB(ctx context.Context, path, mode string, queries ...string) (found [][]row, err error) {
	found = make([][]row, len(queries))
	db, err := sql.Open("duckdb", path+duckDBSettings+"&access_mode="+mode)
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
