//go:build unix

package cmd_test

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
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

// keyStores makes tables on each engine, from SQL that both DuckDB and PostgreSQL take.
type keyStores struct {
	*testing.T
	folder   string
	session  *duckdb.Session
	postgres *pgtest.Database
	bigQuery *bqtest.Server
	made     int
}

// keyStore is a source, and its table if it is a database.
type keyStore struct{ source, table string }

const keysNow = "2026-09-20T12:00:00Z"

func newKeyStores(t *testing.T) *keyStores {
	session, err := duckdb.Engine{}.Connect(t.Context())
	check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	bigQuery := bqtest.NewServer(t)
	bigQuery.PageSize = 50
	return &keyStores{T: t, folder: t.TempDir(), session: session, bigQuery: bigQuery}
}

var bigQueryTypes = strings.NewReplacer(" text", " STRING", " uuid", " STRING", " bigint", " INT64", " float8", " FLOAT64",
	" numeric(20, 2)", " NUMERIC", " timestamptz", " TIMESTAMP", " timestamp", " DATETIME", " date", " DATE")

var columnType = regexp.MustCompile(`\b [a-z0-9]+(\(.*?\))?`)

// make stores the rows of a query or a VALUES list. The engine may also be a file's extension. All DuckDB's tables are in one file.
func (s *keyStores) make(engine, columns, rows string) keyStore {
	s.Helper()
	s.made++
	name := fmt.Sprint("t", s.made)
	create, insert := "CREATE TABLE "+name+" ("+columns+")", "INSERT INTO "+name+" "+rows
	switch engine {
	case "postgres":
		if s.postgres == nil {
			s.postgres = new(pgtest.Start(s.T).NewDatabase(s.T, "SET TimeZone = 'UTC'"))
		}
		s.postgres.Do(create, insert)
		return keyStore{s.postgres.URL, name}
	case "bigquery":
		layout := ""
		if strings.Contains(columns, "event_timestamp timestamptz") {
			layout = " PARTITION BY DATE(event_timestamp) OPTIONS(require_partition_filter = true)"
		}
		s.bigQuery.Run("CREATE TABLE `p`.`d`.`" + name + "` (" + bigQueryTypes.Replace(columns) + ")" + layout)
		s.bigQuery.Direct(`INSERT INTO "p.d.` + name + `" (` + columnType.ReplaceAllString(columns, "") + ") " + rows)
		return keyStore{source: "bq://p.d." + name}
	case "duckdb":
		path := filepath.Join(s.folder, "w.duckdb")
		_, err := s.session.Attach(s.Context(), path, false)
		check(s.T, cmp.Or(err, s.session.Exec(s.Context(), create, insert, "USE memory", "DETACH w")))
		return keyStore{path, name}
	}
	path := filepath.Join(s.folder, name+"."+engine)
	check(s.T, s.session.Exec(s.Context(), create, insert, "COPY "+name+" TO "+duckdb.Literal(path)))
	return keyStore{source: path}
}

func (s *keyStores) compare(ours, theirs keyStore, flags ...string) clitest.Result {
	args := []string{"audit", "missing", ours.source, "--against", theirs.source, "--now", keysNow, "--quiet", "--endpoint", s.bigQuery.URL}
	if ours.table != "" {
		args = append(args, "--table", ours.table)
	}
	if theirs.table != "" {
		args = append(args, "--against-table", theirs.table)
	}
	return clitest.Run(s.T, append(args, flags...)...)
}

// wantCounts compares two stores, and returns the findings' messages.
func (s *keyStores) wantCounts(ours, theirs keyStore, lacking, extra int64, flags ...string) string {
	s.Helper()
	result := s.compare(ours, theirs, append(flags, "--format", "json")...).Want(int(min(lacking, 1))).Without(pgtest.Password)
	if got := result.Table().Missing; got.Rows != lacking || got.ExtraRows != extra {
		s.Fatalf("%v against %v %v: got %d missing and %d extra, want %d and %d in:\n%s",
			ours, theirs, flags, got.Rows, got.ExtraRows, lacking, extra, result.Stdout)
	}
	var messages string
	for _, finding := range result.Table().Findings {
		messages += finding.Code + ": " + finding.Message + " " + finding.NextStep + "\n"
	}
	return messages
}

// listedKeys returns the header and then the keys of a --missing-file in order, with a slash between their parts.
func listedKeys(t *testing.T, path string) []string {
	text, err := os.ReadFile(path)
	check(t, err)
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	check(t, err)
	var keys []string
	for _, record := range records {
		keys = append(keys, strings.Join(record, "/"))
	}
	slices.Sort(keys[1:])
	return keys
}
