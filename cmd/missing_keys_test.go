//go:build unix

package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

const timedKeys = "event_id bigint, event_timestamp timestamptz"

// numberedKeys has a key a minute from the first of September, for the numbers that meet a condition.
func numberedKeys(count int, condition string) string {
	return fmt.Sprintf("SELECT i, TIMESTAMPTZ '2026-09-01 00:00:00+00' + (i %% 14400) * INTERVAL '1 minute' "+
		"FROM generate_series(1, %d) AS numbers(i) WHERE %s", count, condition)
}

func wantSaid(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestOneKeyInManyTypes(t *testing.T) {
	s := newKeyStores(t)
	const lower, upper = "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'"
	for _, test := range []struct {
		// Each side is an engine, a type and its keys.
		ours, theirs [3]string
		// doubt is empty if the two have the same keys.
		doubt string
	}{
		{[3]string{"postgres", "uuid", lower}, [3]string{"csv", "text", upper}, ""},
		{[3]string{"bigquery", "text", strings.ReplaceAll(upper, "-", "")}, [3]string{"duckdb", "uuid", lower}, ""},
		{[3]string{"postgres", "float8", "1e15), (-7), (0.25"}, [3]string{"duckdb", "numeric(20, 2)", "1e15), (-7), (0.25"}, ""},
		{[3]string{"jsonl", "text", "'7'), ('100'"}, [3]string{"jsonl", "bigint", "7), (100"}, ""},
		{[3]string{"parquet", "bigint", "9007199254740993"}, [3]string{"postgres", "text", "'9007199254740993.0'"}, ""},
		{[3]string{"postgres", "timestamptz", "'2026-09-07 10:00:00.5+00'"}, [3]string{"csv", "text", "'2026-09-07T12:00:00.500+02:00'"}, ""},
		{[3]string{"bigquery", "timestamptz", "'2026-09-07 10:00:00+00'"}, [3]string{"duckdb", "timestamp", "'2026-09-07 10:00:00'"}, ""},
		{[3]string{"duckdb", "bigint", "7"}, [3]string{"csv", "text", "'007'"}, `shape "009" in`},
		{[3]string{"postgres", "text", lower}, [3]string{"postgres", "text", upper}, `"A9AAAA99-9A9A-`},
		{[3]string{"csv", "text", "'ab-1'"}, [3]string{"duckdb", "text", "'ab1 '"}, `shape "aa9 " in`},
		{[3]string{"csv", "text", "'7'"}, [3]string{"csv", "text", "'7.0'"}, `shape "9.9" in`},
		{[3]string{"csv", "text", "'2026-09-07 10:00:00'"}, [3]string{"csv", "text", "'2026-09-07T10:00:00Z'"}, `99A99:99:99A" in`},
	} {
		ours := s.make(test.ours[0], "event_id "+test.ours[1], "VALUES ("+test.ours[2]+")")
		theirs := s.make(test.theirs[0], "event_id "+test.theirs[1], "VALUES ("+test.theirs[2]+")")
		if test.doubt != "" {
			wantSaid(t, s.wantCounts(ours, theirs, 1, 1), "It differs only in spelling", test.doubt, "Do not load")
		} else if findings := s.wantCounts(ours, theirs, 0, 0); findings != "" {
			t.Errorf("%v: %s", test, findings)
		}
	}
	// Neither the parts' boundary nor NULL is lost in joining them.
	ours := s.make("postgres", "a text, b text", "VALUES ('x|,y', 'z'), ('n', NULL)")
	theirs := s.make("duckdb", "a text, b text", "VALUES ('x', 'y|,z'), ('n', NULL), ('n', '')")
	s.wantCounts(ours, theirs, 2, 1, "--key", "a,b")
	ours = s.make("postgres", "data jsonb", `VALUES ('{"order": {"id": 1}}'), ('{"order": {"id": "3"}}')`)
	theirs = keyStore{source: clitest.Write(t, "raw.jsonl", `{"o": {"id": 1}}`+"\n"+`{"o": {"id": 2}}`+"\n"+`{"o": {"id": 3}}`+"\n")}
	s.wantCounts(ours, theirs, 1, 0, "--key", "data.order.id", "--against-key", "o.id")
}

func TestMissingKeysSayWhatWasNotCompared(t *testing.T) {
	s := newKeyStores(t)
	whole := s.make("csv", timedKeys, numberedKeys(5000, "TRUE"))
	empty := s.make("duckdb", timedKeys, numberedKeys(1, "FALSE"))
	wantSaid(t, s.wantCounts(whole, empty, 0, 5000), "no_rows: There are no rows in t2, so nothing could be found missing")
	wantSaid(t, s.wantCounts(empty, whole, 5000, 0), "first check that it is the right table")
	wantSaid(t, s.wantCounts(s.make("csv", timedKeys, numberedKeys(5010, "i > 5000")), whole, 5000, 10), "no key in common")

	yesterday := s.make("csv", timedKeys, numberedKeys(2879, "TRUE"))
	wantSaid(t, s.wantCounts(yesterday, whole, 2121, 0), "They all are later than the last row of t4.csv, at 2026-09-02 23:59")
	s.wantCounts(yesterday, whole, 0, 0, "--to", "2026-09-02")
	s.wantCounts(yesterday, whole, 21, 0, "--where", "CAST(event_id AS INTEGER) BETWEEN 2000 AND 2900")

	holed := s.make("duckdb", timedKeys, "VALUES (1, '2026-09-01'), (NULL, '2026-09-01'), (9999, NULL)")
	wantSaid(t, s.wantCounts(whole, holed, 0, 1438, "--to", "2026-09-01"),
		"keyless_rows: 1 row has no event_id in t5", "undated_rows: 1 row has an empty or unreadable event_timestamp in t5")
	s.wantCounts(whole, holed, 1, 4999)
	s.compare(whole, s.make("duckdb", timedKeys, "VALUES (NULL, '2026-09-01')")).Want(1, "is empty in all")

	timeless := s.make("csv", "event_id bigint", "VALUES (1), (7000)")
	s.wantCounts(whole, timeless, 1, 4999)
	s.compare(whole, timeless, "--last", "30d").Want(2, "name another with --against-time-column")
	// Today's date may stand for a minute ago.
	dated := s.make("duckdb", "event_id bigint, event_timestamp date", "VALUES (7000, '2026-09-20'), (7001, '2026-09-19')")
	s.wantCounts(whole, dated, 1, 5000)
	s.wantCounts(whole, dated, 2, 5000, "--grace", "0s")
}

func TestTheOtherSource(t *testing.T) {
	s := newKeyStores(t)
	t.Chdir(s.folder)
	ours := s.make("duckdb", timedKeys, numberedKeys(100, "i <> 50"))
	theirs := s.make("csv", "id bigint, made timestamptz", numberedKeys(100, "TRUE"))
	named := []string{"--against-key", "id", "--against-time-column", "made"}

	down := keyStore{fmt.Sprintf("postgres://me:%s@127.0.0.1:%d/shop", pgtest.Password, testenv.FreePort(t)), "t"}
	s.compare(ours, down, "--format", "json", "--missing-file", "never.csv").Want(3, "cannot connect").Without(pgtest.Password, "missing_rows")
	s.compare(ours, keyStore{source: "mysql://me:" + pgtest.Password + "@127.0.0.1/shop"}).Want(2, "not supported").Without(pgtest.Password)
	check(t, os.WriteFile("unknown.yaml", []byte("version: 1\ntables:\n  - {name: lake, source: w.duckdb, table: t1, "+
		"against: 'mysql://me:"+pgtest.Password+"@127.0.0.1/shop'}\n"), 0o600))
	clitest.Run(t, "audit", "--config", "unknown.yaml", "--format", "json").Want(3, "missing_failed").Without(pgtest.Password)
	if _, err := os.Stat("never.csv"); err == nil {
		t.Error("a comparison that failed wrote a list")
	}
	s.compare(ours, ours).Want(2, "names the table itself")
	s.compare(ours, theirs).Want(2, `has no column "event_id"; name another with --against-key`)
	s.compare(ours, theirs, "--against-key", "id,made").Want(2, "a column for each")
	s.compare(ours, theirs, "--key", "*").Want(2, "whole rows")
	for _, flag := range []string{"--missing-file", "--output", "--save"} {
		s.compare(ours, theirs, append(named, flag, theirs.source)...).Want(2, "would overwrite")
	}

	// The next step lists the key, and then checks again.
	step := s.compare(ours, theirs, append(named, "--format", "json")...).Want(1).Table().Findings[0].Command
	clitest.Run(t, strings.Fields(step)[1:]...).Want(1, "The keys are in missing-keys.csv")
	if got := listedKeys(t, "missing-keys.csv"); !slices.Equal(got, []string{"event_id", "50"}) {
		t.Errorf("listed %v", got)
	}

	config := filepath.Join("settings", "unreplay.yaml")
	check(t, os.Mkdir("settings", 0o750))
	check(t, os.WriteFile(config, []byte(`version: 1
tables:
  - {name: lake, source: ../w.duckdb, table: t1, against: "@raw"}
  - {name: raw, source: ../t2.csv, key: [id], time_column: made, against: "@lake"}
`), 0o600))
	tables := clitest.Run(t, "audit", "missing", "--config", config, "--format", "json").Want(1, `"extra_rows": 1`)
	clitest.Run(t, strings.Fields(tables.Table().Findings[0].Command)[1:]...).Want(1, "1 key is missing, of the 100 that raw has")
	clitest.Run(t, "audit", "missing", "@lake", "--config", config, "--missing-file", "t2.csv").Want(2, "would overwrite")
}

func TestTheOtherSourceIsBilled(t *testing.T) {
	s := newKeyStores(t)
	file := s.make("csv", timedKeys, numberedKeys(100, "TRUE"))
	first := s.make("bigquery", timedKeys, numberedKeys(100, "TRUE"))
	second := s.make("bigquery", timedKeys, numberedKeys(100, "TRUE"))
	const least = 10 << 20
	estimate := clitest.Decode[run.Estimate](s.compare(file, first, "--dry-run", "--format", "json").Want(0))
	if estimate.Bytes != least || estimate.MostBytes <= least {
		t.Errorf("got an estimate of %d to %d", estimate.Bytes, estimate.MostBytes)
	}
	for ours, want := range map[keyStore]int64{file: least, second: 2 * least} {
		if got := s.compare(ours, first, "--format", "json").Want(0).Table().BytesBilled; got == nil || *got != want {
			t.Errorf("%v: billed %v, want %d", ours, got, want)
		}
	}
	s.compare(file, first, "--max-bytes-billed", "5MiB").Want(3, "would pass the cap")
	s.compare(second, first, "--max-bytes-billed", "15MiB").Want(3, "would pass the cap")
}

func TestATableIsItselfUnderAnyAddress(t *testing.T) {
	s := newKeyStores(t)
	ours, other := s.make("postgres", timedKeys, numberedKeys(10, "TRUE")), s.make("postgres", timedKeys, numberedKeys(10, "TRUE"))
	renamed := strings.Replace(ours.source, "127.0.0.1", "localhost", 1)
	s.compare(ours, keyStore{renamed, ours.table}).Want(2, "names the table itself")
	s.compare(ours, keyStore{renamed, other.table}).Want(0)
	if renamed == ours.source {
		t.Errorf("%s has no other name", renamed)
	}

	file := s.make("duckdb", timedKeys, numberedKeys(10, "TRUE"))
	link := filepath.Join(s.folder, "link.duckdb")
	check(t, os.Link(file.source, link))
	s.compare(file, keyStore{link, file.table}).Want(2, "names the table itself")
}
