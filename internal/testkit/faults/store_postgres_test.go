//go:build unix && heavy

package faults

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

// testServer is a server and its proxy. It serves one trial at a time, which may crash it.
type testServer struct {
	server *pgtest.Server
	proxy  *proxy
}

func newTestServer(t *testing.T) *testServer {
	// A crash loses a commit that the program did not itself make synchronous. A vacuum would take locks at moments of its own.
	server := pgtest.Start(t, "synchronous_commit=off", "autovacuum=off", "shared_buffers=16MB")
	return &testServer{server, newProxy(t, fmt.Sprint("127.0.0.1:", server.Port))}
}

// postgresStore is a table in a schema of its own. Only the program goes through the proxy.
type postgresStore struct {
	*testServer
	t               *testing.T
	partitioned     bool
	checker, writer pgtest.Database
}

const postgresTable = "trial.events"

func newPostgres(t *trial, rows []row) store {
	s := &postgresStore{testServer: t.testServer, t: t.T, partitioned: t.random.IntN(2) == 0}
	t.note("partitioned: %t", s.partitioned)
	t.Cleanup(s.proxy.drop)
	s.connect()
	s.checker.Do("DROP SCHEMA IF EXISTS trial CASCADE; CREATE SCHEMA trial")
	s.replace(rows)
	t.postgres = s
	return s
}

func (s *postgresStore) connect() {
	s.checker, s.writer = s.server.Connect(s.t, "postgres"), s.server.Connect(s.t, "postgres")
	s.checker.Do("SET synchronous_commit = on")
	// The writer looks for a deadlock first, and so would be the one to lose it.
	s.writer.Do("SET synchronous_commit = on; SET deadlock_timeout = '10ms'")
}

func (s *postgresStore) crash() {
	s.server.Crash()
	s.server.Restart()
	s.connect()
}

func (s *postgresStore) source(quarantine string) []string {
	address := fmt.Sprintf("postgres://%s@%s/postgres?sslmode=disable", pgtest.User, s.proxy.listener.Addr())
	return []string{address, "--table", postgresTable, "--quarantine-table", quarantine}
}

// createSQL gives a partitioned table a partition a day, so that every row's ctid is some other row's too.
func (s *postgresStore) createSQL() string {
	sql := fmt.Sprintf("DROP TABLE IF EXISTS %[1]s; CREATE TABLE %[1]s (%s)", postgresTable, columns)
	if s.partitioned {
		sql += " PARTITION BY RANGE (event_timestamp)"
		for day := 1; day <= days; day++ {
			sql += fmt.Sprintf("; CREATE TABLE %[1]s_%[2]d PARTITION OF %[1]s FOR VALUES FROM ('2026-09-%02[2]d') TO ('2026-09-%02[3]d')",
				postgresTable, day, day+1)
		}
	}
	return sql
}

func (s *postgresStore) replace(rows []row) {
	s.checker.Do(s.createSQL() + "; " + insertSQL(postgresTable, rows...))
}

func (s *postgresStore) read(quarantine string) (found contents) {
	found.table = s.rowsOf(postgresTable)
	if s.checker.Do("SELECT to_regclass('trial."+quarantine+"')") != "" {
		found.quarantine = s.rowsOf("trial." + quarantine)
	}
	return found
}

func (s *postgresStore) rowsOf(table string) []row {
	rows, err := queryPostgres(s.t.Context(), s.checker, "SELECT "+asText+" FROM "+table)
	if err != nil {
		s.t.Fatal(err)
	}
	return rows
}

func (s *postgresStore) write(w write) ([]row, error) {
	return queryPostgres(s.t.Context(), s.writer, w.sql(postgresTable))
}

func queryPostgres(ctx context.Context, db pgtest.Database, sql string) (rows []row, err error) {
	results, err := db.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, values := range results[len(results)-1].Rows {
		rows = append(rows, row{string(values[0]), string(values[1]), string(values[2]), string(values[3])})
	}
	return rows, nil
}

// blocks waits until some work is done, or until this many sessions are waiting for a lock, and reports the latter.
func (s *postgresStore) blocks(done <-chan struct{}, sessions int) bool {
	for ; !isClosed(done); time.Sleep(2 * time.Millisecond) {
		if s.checker.Do(fmt.Sprint("SELECT count(*) >= ", sessions, " FROM pg_locks WHERE NOT granted")) == "t" {
			return true
		}
	}
	return false
}
