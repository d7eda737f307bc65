package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// shop has 40 orders a day. Every tenth goes from paid to hold and back, and each has up to four lines. The sixth day came again.
var shop = []string{macros,
	`CREATE TEMP VIEW steps AS SELECT n, step, 'O' || n AS order_id, ['new', 'paid', 'hold', 'paid', 'sent'][1 + step] AS status,
		TIMESTAMP '2026-08-01' + to_seconds(2160 * n) AS created_at, created_at + to_seconds(100 * step) AS changed_at,
		changed_at + INTERVAL 20 SECOND + again * INTERVAL 2 DAY AS loaded_at, again
	FROM range(480) AS a(n), range(5) AS b(step), range(2) AS c(again) WHERE again = 0 OR n // 40 = 5 ORDER BY again, n, step`,
	`CREATE TEMP VIEW straight AS FROM steps WHERE step NOT IN (2, 3)`,
	`CREATE TEMP VIEW history AS FROM steps WHERE n % 10 = 0 OR step NOT IN (2, 3)`,
	`CREATE TEMP VIEW lines AS SELECT order_id, step + 1 AS line, 'S' || dice(n, 's' || step, 4) AS sku, created_at,
		created_at + INTERVAL 1 MINUTE + again * INTERVAL 2 DAY AS loaded_at, again FROM steps WHERE step <= dice(n, 'lines', 4)`,
}

func TestScanDoubtsAKeyThatCanReturn(t *testing.T) {
	t.Parallel()
	const byDay = "SELECT order_id, status, changed_at::DATE AS changed_on"
	tables := map[string]struct{ query, want string }{
		"by_day":       {byDay + ", loaded_at FROM history WHERE again = 0", "low possible_copies"},
		"bare":         {byDay + " FROM history WHERE again = 0", "low possible_copies"},
		"and_a_replay": {byDay + ", loaded_at FROM history", "low possible_copies"},
		"in_one_outage": {byDay + ", loaded_at FROM steps WHERE again = 0 AND (n // 40 = 5 OR step NOT IN (2, 3))",
			"low possible_copies"},
		"by_creation": {"SELECT order_id, status, created_at, loaded_at FROM history WHERE again = 0", "low possible_copies"},
		"three_apart": {`SELECT row_number() OVER (ORDER BY n, step) AS id, order_id,
			['paid', 'hold', 'check', 'paid', 'sent'][1 + step] AS status, changed_at::DATE AS changed_on
			FROM steps WHERE again = 0 AND (n % 10 = 0 OR step IN (0, 4))`, "low possible_copies"},
		"no_return_yet":   {byDay + ", loaded_at FROM straight WHERE again = 0", "low"},
		"only_a_replay":   {byDay + ", loaded_at FROM straight", "high copies"},
		"with_a_time":     {"SELECT order_id, status, changed_at, loaded_at FROM history", "high copies by order_id+changed_at"},
		"numbered_lines":  {"SELECT * EXCLUDE again FROM lines", "high copies by order_id+line"},
		"lines_once_each": {"SELECT * EXCLUDE again FROM lines WHERE again = 0", "high by order_id+line"},
	}
	statements := slices.Clone(shop)
	for name, table := range tables {
		statements = append(statements, "CREATE TABLE "+name+" AS "+table.query)
	}
	scanned := scan(t, newDatabase(t, statements...), "--samples", "1").Tables
	if len(scanned) != len(tables) {
		t.Fatalf("got %d tables", len(scanned))
	}
	for _, table := range scanned {
		want, got := tables[strings.TrimPrefix(table.Name, "main.")].want, string(table.Inferred.Confidence)
		for _, f := range table.Findings {
			if f.Code != "stale" {
				got += " " + f.Code
			}
		}
		if strings.Contains(want, " by ") {
			got += " by " + strings.Join(table.Key, "+")
		}
		if got != want || slices.ContainsFunc(table.Samples, func(s audit.Sample) bool { return len(s.Key) != len(table.Key) }) {
			t.Errorf("%s: got %s by %v, with %v, want %s: %v", table.Name, got, table.Key, table.Samples, want, table.Inferred)
		}
	}
}

func TestAPlanRepeatsTheAuditsDoubt(t *testing.T) {
	t.Parallel()
	source := newDatabase(t, append(slices.Clone(shop), "CREATE TABLE basket AS SELECT * EXCLUDE (line, again) FROM lines",
		"CREATE TABLE numbered AS SELECT * EXCLUDE again FROM lines")...)
	file := filepath.Join(t.TempDir(), "plan.json")
	plan := func(table, key string, flags ...string) clitest.Result {
		return clitest.Run(t, append([]string{"dedupe", "plan", source, "--table", table, "--key", key, "--time-column", "created_at",
			"--arrival-column", "loaded_at", "--plan-file", file}, flags...)...)
	}
	const doubt = "Do not repair it yet"
	plan("numbered", "order_id,line").Want(0, "To apply the plan").Without("WARNING")
	for _, format := range []string{"sql", "json"} {
		if stderr := plan("basket", "order_id", "--format", format).Want(0).Stderr; !strings.Contains(stderr, "share this key") {
			t.Errorf("--format %s warns: %s", format, stderr)
		}
	}
	plan("basket", "order_id", "--format", "markdown").Want(0, "It may remove real rows")
	plan("basket", "order_id").Want(0, doubt, "Settle the warning first").Without("To apply the plan")
	clitest.Run(t, "report", file, "--format", "table").Want(0, doubt)
	clitest.Run(t, "dedupe", "apply", file).Want(2, doubt, "needs --yes")
	clitest.Run(t, "dedupe", "apply", file, "--yes").Want(0, doubt)
	clitest.Run(t, "dedupe", "undo", file, "--yes").Want(0).Without(doubt)
}

func TestAPlanSpeaksOfItself(t *testing.T) {
	t.Parallel()
	source := clitest.Write(t, "events.csv", "event_id,event_timestamp,page\n1,2026-09-07 10:00,/a\n1,2026-09-07 11:00,/b\n2,2026-09-08,/a\n")
	folder := t.TempDir()
	plan := func(flags ...string) clitest.Result {
		return clitest.Run(t, append([]string{"dedupe", "plan", source, "--cleaned-file", filepath.Join(folder, "clean.csv"),
			"--plan-file", filepath.Join(folder, "plan.json"), "--conflicts", "keep-last"}, flags...)...)
	}
	for _, format := range []string{"table", "markdown", "json"} {
		plan("--format", format).Want(0, "This plan keeps one payload of each").Without("default repair", "planned days")
	}
	plan("--to", "2026-09-07").Want(0, "leaving 1 of 2 rows on the planned days", "and all rows on other days, go to")
}

func TestPreventNeedsAnID(t *testing.T) {
	t.Parallel()
	source := newDatabase(t, "CREATE TABLE lines (order_id text, line int, sku text, created_at timestamp)",
		"CREATE TABLE sales (day date, country text, total int)", "CREATE TABLE totals (day date, country text, PRIMARY KEY (day, country))")
	const refusal = "add --confidence high"
	for flags, isRefused := range map[string]bool{
		"lines created_at --as index":                    true,
		"lines created_at,line --as index":               true,
		"lines created_at,line --as merge":               false,
		"lines order_id,line --as index":                 false,
		"lines sku --as index":                           false,
		"sales day,country --as merge":                   true,
		"sales day,country --as view":                    false,
		"sales day,country --as index --confidence high": false,
		"totals day,country --as merge":                  false,
	} {
		words := strings.Fields(flags)
		result := clitest.Run(t, append([]string{"prevent", source, "--table", words[0], "--key", words[1]}, words[2:]...)...)
		if isRefused && result.Want(2, refusal).Stdout != "" {
			t.Errorf("%s printed %s", flags, result.Stdout)
		} else if !isRefused {
			result.Want(0)
		}
	}
	overview := []string{"prevent", source, "--table", "sales", "--key", "day,country"}
	clitest.Run(t, overview...).Want(0, refusal).Without("--as index", "--as merge")
	clitest.Run(t, append(overview, "--confidence", "high")...).Want(0, "--confidence high --as index")
}

func TestAnUndecodableParquetFileIsNamed(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	var writes []string
	for i := range 3 {
		writes = append(writes, fmt.Sprintf("COPY (SELECT md5(n::VARCHAR) AS event_id FROM range(500) AS a(n)) TO '%s/%d.parquet'", folder, i))
	}
	newDatabase(t, writes...)
	damaged := filepath.Join(folder, "1.parquet")
	data, err := os.ReadFile(damaged)
	check(t, err)
	copy(data[4:], strings.Repeat("\xff", 60)) // The first page starts here, and the footer stays whole.
	check(t, os.WriteFile(damaged, data, 0o600))
	clitest.Run(t, "audit", folder).Want(2, "1.parquet cannot be read as Parquet").Without("0.parquet", "2.parquet")
}
