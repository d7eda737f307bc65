//go:build unix

package cmd_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func readLines(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

// wantHoles compares the missing rows, their ranges, their days and the findings, as in "2 0:5-6 09-07=2 sequence_gaps".
func wantHoles(t *testing.T, result clitest.Result, want string) {
	t.Helper()
	table := result.Table()
	if table.Missing == nil {
		t.Fatalf("nothing was sought: %s%s", result.Stdout, result.Stderr)
	}
	parts := []string{fmt.Sprint(table.Missing.Rows)}
	for _, r := range table.Missing.Ranges {
		var by []string
		for _, name := range table.Missing.SequenceBy {
			by = append(by, r.By[name])
		}
		parts = append(parts, fmt.Sprintf("%s:%d-%d", strings.Join(by, "/"), r.From, r.To))
	}
	for _, day := range table.Days {
		if day.Missing != nil && *day.Missing > 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", day.Date.String()[5:], *day.Missing))
		}
	}
	for _, finding := range table.Findings {
		parts = append(parts, finding.Code)
	}
	if got := strings.Join(parts, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func findHoles(t *testing.T, source []string, flags ...string) clitest.Result {
	return clitest.Run(t, slices.Concat([]string{"audit", "missing"}, source, flags,
		[]string{"--now", "2026-09-10T12:00:00Z", "--format", "json", "--quiet"})...)
}

// numberedRows has, in turn: a copy and a hole within a day; a hole across midnight; a late row that fills a hole;
// a hole across a whole day; a hole that is on its way, and one next to a wrong time; a hole with no time; and rows with no place.
const numberedRows = `('2', '7', '2026-09-05 10:00:00'), ('2', '7', '2026-09-05 10:00:00'), ('2', '11', '2026-09-05 11:00:00'),
	('10', '0', '2026-09-06 23:00:00'), ('10', '3', '2026-09-07 01:00:00'),
	('3', '1', '2026-09-07 10:00:00'), ('3', '2', '2026-08-01 10:00:00'), ('3', '3', '2026-09-07 10:00:00'),
	('4', '9007199254740992', '2026-09-07 10:00:00'), ('4', '9007199254740994', '2026-09-09 10:00:00'),
	('5', '1', '2026-09-10 10:00:00'), ('5', '9', '2026-09-10 11:50:00'),
	('6', '1', '2026-09-04 10:00:00'), ('6', '3', '2027-01-01 00:00:00'),
	('7', '1', NULL), ('7', '6', NULL),
	('2', NULL, '2026-09-05 10:30:00'), (NULL, '9', '2026-09-05 10:30:00')`

const fillNumbered = ` SELECT CAST(p AS bigint), CAST(n AS bigint), n, CAST(n AS decimal(30, 2)), '{"n": ' || n || '}',
	CAST(moment || '+00' AS timestamptz) FROM (VALUES ` + numberedRows + `) AS v(p, n, moment)`

const numberedColumns = "(p bigint, n bigint, n_text text, n_decimal decimal(30, 2), meta text, event_timestamp timestamptz)"

func numberedDuckDB(t *testing.T, file string) []string {
	path := filepath.Join(t.TempDir(), file)
	fill := "SET TimeZone = 'UTC'; CREATE TABLE events " + numberedColumns + "; INSERT INTO events" + fillNumbered
	if file == "" {
		return []string{newDatabase(t, fill), "--table", "events"}
	}
	newDatabase(t, fill, "COPY events TO '"+path+"'")
	return []string{path}
}

func TestHolesOnEveryEngine(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T) []string{
		"DuckDB": func(t *testing.T) []string { return numberedDuckDB(t, "") },
		"CSV":    func(t *testing.T) []string { return numberedDuckDB(t, "events.csv") },
		"PostgreSQL": func(t *testing.T) []string {
			server := pgtest.Start(t)
			server.Connect(t, "postgres").Do("CREATE TABLE events "+numberedColumns, "INSERT INTO events"+fillNumbered)
			return []string{server.URL("postgres"), "--table", "events"}
		},
		"BigQuery": func(t *testing.T) []string {
			server := bqtest.NewServer(t)
			server.Run("CREATE TABLE `p`.`d`.`events` (p INT64, n INT64, n_text STRING, n_decimal NUMERIC, meta STRING, " +
				"event_timestamp TIMESTAMP) PARTITION BY DATE(event_timestamp) OPTIONS(require_partition_filter = true)")
			server.Direct(`INSERT INTO "p.d.events" (p, n, n_text, n_decimal, meta, event_timestamp)` + fillNumbered)
			return []string{"bq://p.d.events", "--endpoint", server.URL}
		},
	} {
		t.Run(name, func(t *testing.T) { testHoles(t, append(prepare(t), "--sequence-by", "p")) })
	}
}

func testHoles(t *testing.T, source []string) {
	const huge = "4:9007199254740993-9007199254740993"
	list := filepath.Join(t.TempDir(), "list.csv")
	for _, column := range []string{"n", "n_text", "n_decimal", "meta.n"} {
		wantHoles(t, findHoles(t, source, "--all", "--sequence-column", column).Want(0, "2 rows lack", "7 numbers next to rows newer",
			`"time_before": "2026-09-06T23:00:00Z", "time_after": "2026-09-07T01:00:00Z"`),
			"11 2:8-10 "+huge+" 6:2-2 7:2-5 10:1-2 09-05=3 09-07=2 09-09=1 01-01=1 sequence_gaps unnumbered_rows")
	}
	source = append(source, "--sequence-column", "n")
	wantHoles(t, findHoles(t, source, "--from", "2026-09-07", "--to", "2026-09-07", "--missing-file", list),
		"4 "+huge+" 6:2-2 10:1-2 09-07=4 sequence_gaps")
	if got := strings.Join(readLines(t, list), " "); got != "p,n 10,1 10,2 4,9007199254740993 6,2" {
		t.Errorf("the list is %s", got)
	}
	wantHoles(t, findHoles(t, source, "--from", "2026-09-08", "--to", "2026-09-08"), "2 "+huge+" 6:2-2 09-08=2 sequence_gaps no_rows")
	wantHoles(t, findHoles(t, source, "--from", "2026-09-10", "--to", "2026-09-10", "--grace", "5m"),
		"8 5:2-8 6:2-2 09-10=8 sequence_gaps")
}

func TestManyHolesAreCountedAndListed(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	text, want := []string{"p,n"}, map[string]bool{}
	for p := range 3 {
		for n := range 3000 {
			line := fmt.Sprint(p, ",", n)
			times := random.IntN(3)
			if n == 0 || n == 2999 {
				times++
			} else if p == 2 && n >= 2000 && n < 2500 {
				times = 0
			}
			text = append(text, slices.Repeat([]string{line}, times)...)
			if times == 0 {
				want[line] = true
			}
		}
	}
	rows, list := text[1:], filepath.Join(t.TempDir(), "list.csv")
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	missing := findHoles(t, []string{clitest.Write(t, "rows.csv", strings.Join(text, "\n"))},
		"--sequence-column", "n", "--sequence-by", "p", "--missing-file", list).Want(0, "to 2499 in p 2").Table().Missing
	if missing.Rows != int64(len(want)) || len(missing.Ranges) != 1000 {
		t.Errorf("got %d in %d ranges, want %d in the largest 1,000", missing.Rows, len(missing.Ranges), len(want))
	}
	if !slices.Equal(slices.Sorted(slices.Values(readLines(t, list)[1:])), slices.Sorted(maps.Keys(want))) {
		t.Error("the list is not what was left out")
	}
}

func TestSequenceRefusesWhatWouldMislead(t *testing.T) {
	t.Parallel()
	source := []string{clitest.Write(t, "rows.csv", "partition,offset,name,n\n0,1,a,1\n0,3,b,2.5\n1,1,c,3\n1,2,d,x\n")}
	findHoles(t, source, "--sequence-column", "offset").Want(2, "give --sequence-by partition")
	findHoles(t, source, "--sequence-column", "ofset").Want(2, "--sequence-column", "offset")
	findHoles(t, source, "--sequence-column", "name").Want(2, "no row of", "a whole number in name")
	findHoles(t, source, "--sequence-column", "offset", "--sequence-by", "offset").Want(2, "named twice")
	wantHoles(t, findHoles(t, source, "--sequence-column", "n").Want(0, `one holds \"x\"`), "1 :2-2 sequence_gaps unnumbered_rows")
	gaps := findHoles(t, source, "--sequence-column", "offset", "--sequence-by", "partition").Want(0, "transaction markers")
	clitest.Run(t, strings.Fields(gaps.Table().Findings[0].Command)[1:]...).Want(2, "in place of BROKER:9092")
}
