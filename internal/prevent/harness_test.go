//go:build unix

package prevent_test

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// store is a database with a table called events, and a person who runs on it what the program prints.
type store struct {
	*testing.T
	source []string
	// types spells the tests' $TYPES, and table a table's name for query.
	types *strings.Replacer
	table func(name string) string
	// try runs the engine's own SQL. query runs the tests' plain SQL, and gives its first value.
	try    func(sql string) error
	query  func(sql string) string
	create func(name, columns string)
}

func bare(name string) string { return name }

func onDuckDB(t *testing.T) *store {
	path := filepath.Join(t.TempDir(), "w.duckdb")
	s := &store{T: t, source: []string{path, "--table", "events"}, table: bare,
		types: strings.NewReplacer("$TEXT", "VARCHAR", "$FOLDED", "VARCHAR COLLATE NOCASE", "$TIME", "TIMESTAMPTZ", "$INT", "BIGINT")}
	session, err := duckdb.Engine{}.Connect(t.Context())
	s.must(err, "")
	t.Cleanup(func() { _ = session.Close() })
	// The file is let go after each use, so that the program can open it.
	within := func(use func() error) error {
		if _, err := session.Attach(t.Context(), path, false); err != nil {
			return err
		}
		return errors.Join(use(), session.Exec(t.Context(), "USE memory", "DETACH w"))
	}
	s.try = func(sql string) error {
		return within(func() error { return session.Exec(t.Context(), sql) })
	}
	s.query = func(sql string) (first string) {
		s.must(within(func() error {
			rows, err := session.Query(t.Context(), sql)
			if len(rows) > 0 {
				first = rows[0][0]
			}
			return err
		}), sql)
		return first
	}
	s.create = func(name, columns string) { s.run("CREATE TABLE " + name + " (" + s.types.Replace(columns) + ")") }
	return s
}

func onPostgres(t *testing.T, server *pgtest.Server) *store {
	db := server.NewDatabase(t, "CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
	s := &store{T: t, source: []string{db.URL, "--table", "events"}, table: bare,
		types: strings.NewReplacer("$TEXT", "text", "$FOLDED", "text COLLATE folded", "$TIME", "timestamptz", "$INT", "bigint")}
	s.try = func(sql string) error {
		psql := exec.CommandContext(t.Context(), server.Program("psql"), "-X", "-v", "ON_ERROR_STOP=1", "-f", "-", db.URL)
		psql.Stdin = strings.NewReader(sql)
		if output, err := psql.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}
	s.query = func(sql string) string { return db.Do(sql) }
	s.create = func(name, columns string) { db.Do("CREATE TABLE " + name + " (" + s.types.Replace(columns) + ")") }
	return s
}

func startPostgres(t *testing.T) *pgtest.Server {
	t.Setenv("PGPASSWORD", pgtest.Password)
	return pgtest.Start(t)
}

// onBigQuery is the stand-in. The table events demands a filter on its partitions.
func onBigQuery(t *testing.T) (*store, *bqtest.Server) {
	server := bqtest.NewServer(t)
	s := &store{T: t, source: []string{"bq://p.d.events", "--endpoint", server.URL, "--now", "2026-10-15"},
		table: func(name string) string { return `"p.d.` + name + `"` }, try: server.Try, query: server.Direct,
		types: strings.NewReplacer("$TEXT", "STRING", "$FOLDED", "STRING COLLATE 'und:ci'", "$TIME", "TIMESTAMP", "$INT", "INT64")}
	s.create = func(name, columns string) {
		layout := ""
		if name == "events" {
			layout = " PARTITION BY DATE(event_timestamp) OPTIONS(require_partition_filter = true)"
		}
		server.Run("CREATE TABLE `p`.`d`.`" + name + "` (" + s.types.Replace(columns) + ")" + layout)
	}
	return s, server
}

type cases map[string]func(s *store)

// everywhere runs the first cases on each engine, and the second on those that have unique indexes.
func everywhere(t *testing.T, all, withIndexes cases) {
	each := func(t *testing.T, open func(*testing.T) *store, sets ...cases) {
		for _, set := range sets {
			for name, test := range set {
				t.Run(name, func(t *testing.T) { test(open(t)) })
			}
		}
	}
	t.Run("DuckDB", func(t *testing.T) { each(t, onDuckDB, all, withIndexes) })
	t.Run("BigQuery", func(t *testing.T) {
		each(t, func(t *testing.T) *store { s, _ := onBigQuery(t); return s }, all)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		server := startPostgres(t)
		each(t, func(t *testing.T) *store { return onPostgres(t, server) }, all, withIndexes)
	})
}

func (s *store) must(err error, sql string) {
	s.Helper()
	if err != nil {
		s.Fatalf("%v in:\n%s", err, sql)
	}
}

func (s *store) run(sql string) { s.Helper(); s.must(s.try(sql), sql) }

func (s *store) unreplay(verb string, flags ...string) clitest.Result {
	return clitest.Run(s, slices.Concat(strings.Fields(verb), s.source, flags, []string{"--quiet"})...)
}

func (s *store) print(kind string, flags ...string) string {
	s.Helper()
	return s.unreplay("prevent", append([]string{"--as", kind}, flags...)...).Want(0).Stdout
}

func (s *store) repair(flags ...string) {
	s.Helper()
	plan := filepath.Join(s.TempDir(), "plan.json")
	apply := []string{"dedupe", "apply", plan, "--yes"}
	if at := slices.Index(s.source, "--endpoint"); at >= 0 {
		apply = append(apply, s.source[at:]...)
		flags = append(flags, "--all")
	}
	s.unreplay("dedupe plan", append(flags, "--plan-file", plan)...).Want(0)
	clitest.Run(s, apply...).Want(0)
}

// shape is a table's columns, as they are declared.
type shape string

var columnType = regexp.MustCompile(` \$[A-Z]+`)

func (c shape) names() string { return columnType.ReplaceAllString(string(c), "") }

func (s *store) insertion(table string, columns shape, values string) string {
	return "INSERT INTO " + s.table(table) + " (" + columns.names() + ") VALUES " + values
}

func (s *store) insert(table string, columns shape, values string) {
	s.Helper()
	s.query(s.insertion(table, columns, values))
}

// rows spells every row exactly, in a fixed order.
func (s *store) rows(table string, columns shape) string {
	s.Helper()
	all := s.query("SELECT COALESCE(string_agg(CAST(ROW(" + columns.names() + ") AS text), '|'), '') FROM " + s.table(table))
	return strings.Join(slices.Sorted(strings.SplitSeq(all, "|")), "\n")
}

func (s *store) wantCount(table string, want int) {
	s.Helper()
	if got := s.query("SELECT CAST(COUNT(*) AS text) FROM " + s.table(table)); got != fmt.Sprint(want) {
		s.Errorf("%s has %s rows, want %d", table, got, want)
	}
}

// wantDBTFailures runs a test's SQL inside other SQL, as dbt does.
func (s *store) wantDBTFailures(sql string, want int) {
	s.Helper()
	name := "failures"
	if s.table(name) != name {
		name = "`p`.`d`.`failures`"
	}
	rendered := regexp.MustCompile(`\{\{ '([^']*)' \}\}`).ReplaceAllString(sql, "$1")
	s.run("CREATE OR REPLACE VIEW " + name + " AS SELECT * FROM (\n" + strings.TrimSpace(rendered) + "\n) AS dbt_internal_test")
	s.wantCount("failures", want)
}
