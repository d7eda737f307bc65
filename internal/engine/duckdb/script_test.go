package duckdb_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// missing fails in the way that leaves a transaction open.
const missing = "SELECT * FROM no_such_table"

// shell runs each statement and ignores its error, as DuckDB's shell does. It returns what query then finds, or "".
func shell(t *testing.T, path string, statements []string, query string) string {
	t.Helper()
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false&threads=1")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	for _, statement := range slices.Concat(statements, []string{"ROLLBACK"}) {
		_, _ = db.ExecContext(t.Context(), statement)
	}
	var found string
	_ = db.QueryRowContext(t.Context(), query).Scan(&found)
	return found
}

func printedScript(t *testing.T, args ...string) []string {
	t.Helper()
	script := clitest.Run(t, append([]string{"dedupe", "plan", "--format", "sql"}, args...)...).Want(0).Stdout
	return strings.Split(strings.TrimSuffix(script, ";\n"), ";\n")
}

// failing returns the script with one statement made to fail.
func failing(script []string, at int) []string {
	return slices.Replace(slices.Clone(script), at, at+1, missing)
}

const (
	createTwice = "CREATE TABLE events AS FROM (VALUES ('a', '/a'), ('a', '/a'), ('b', '/b')) AS v(event_id, page)"
	addColumn   = "ALTER TABLE events ADD more BIGINT; UPDATE events SET more = rowid"
	countEvents = "SELECT count(*) FROM events"
)

func scriptedTable(t *testing.T) (path, plan string, script []string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "w.duckdb")
	plan = path + ".json"
	shell(t, path, []string{createTwice}, countEvents)
	return path, plan, printedScript(t, path, "--table", "events", "--quarantine-table", "q", "--plan-file", plan)
}

func TestScriptOfATableInAShell(t *testing.T) {
	_, _, script := scriptedTable(t)
	const whole = `SELECT (SELECT count(*) FROM events) || ' ' || CASE WHEN EXISTS (FROM duckdb_tables() WHERE table_name = 'q')
		THEN (SELECT string_agg(estimated_size) FROM duckdb_tables() WHERE table_name IN ('q', 'unreplay_log')) ELSE 'rows' END`
	const untouched, repaired = "3 rows", "2 1,2" // The log has the apply and the plan's record.
	run := func(before string, script []string, query string) string {
		return shell(t, "", append([]string{createTwice, before}, script...), query)
	}
	if got := run("SELECT 1", script, whole); got != repaired {
		t.Fatalf("the script leaves %q", got)
	}
	for at, statement := range script {
		got := run("SELECT 1", failing(script, at), whole)
		if got != untouched && (got != repaired || strings.Contains(statement, "unreplay check")) {
			t.Errorf("it leaves %q after a failure of %s", got, statement)
		}
	}
	for _, change := range []string{addColumn, "CREATE TABLE q AS FROM events LIMIT 1", "CREATE TABLE unreplay_log (n INTEGER)"} {
		if got := run(change, script, countEvents); got != "3" {
			t.Errorf("it leaves %s rows after %s", got, change)
		}
	}
}

func TestScriptWithNamesThatLookLikeSQL(t *testing.T) {
	const name = "it's \"a\",  b\n-- FROM ( $$ \\"
	table, column := duckdb.Quote(name), duckdb.Quote(name+strings.Repeat(" AND x,", 20))
	path := filepath.Join(t.TempDir(), "w.duckdb")
	shell(t, path, []string{createTwice, "ALTER TABLE events RENAME page TO " + column, "ALTER TABLE events RENAME TO " + table}, "SELECT 1")
	script := printedScript(t, path, "--table", name)
	if got := shell(t, path, script, "SELECT count(*) FROM "+table); got != "2" {
		t.Errorf("it leaves %q rows", got)
	}
}

func TestScriptOfFilesInAShell(t *testing.T) {
	source := clitest.Write(t, "events.csv", "event_id,page\na,/a\na,/a\nb,/b\n")
	cleaned := filepath.Join(t.TempDir(), "cleaned.csv")
	script := printedScript(t, source, "--cleaned-file", cleaned)
	run := func(script []string) string {
		shell(t, "", script, "SELECT 1")
		written, _ := os.ReadFile(cleaned)
		_ = os.Remove(cleaned)
		return string(written)
	}
	const right = "event_id,page\na,/a\nb,/b\n"
	if got := run(script); got != right {
		t.Fatalf("the script writes %q", got)
	}
	for at, statement := range script {
		got := run(failing(script, at))
		if got != "" && (got != right || strings.Contains(statement, "unreplay check")) {
			t.Errorf("it writes %q after a failure of %s", got, statement)
		}
	}
	if err := os.WriteFile(source, []byte("event_id,page\na,/a\nb,/b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := run(script); got != "" {
		t.Errorf("a stale script writes %q", got)
	}
}

func TestScriptOfFilesRefusesANewColumn(t *testing.T) {
	source := filepath.Join(t.TempDir(), "events.parquet")
	cleaned := filepath.Join(t.TempDir(), "cleaned.parquet")
	save := "COPY events TO " + duckdb.Literal(source)
	countCleaned := "SELECT count(*) FROM " + duckdb.Literal(cleaned)
	shell(t, "", []string{createTwice, save}, countEvents)
	script := printedScript(t, source, "--cleaned-file", cleaned)
	if got := shell(t, "", append([]string{createTwice, addColumn, save}, script...), countCleaned); got != "" {
		t.Errorf("it writes %s rows", got)
	}
	if got := shell(t, "", append([]string{createTwice, save}, script...), countCleaned); got != "2" {
		t.Errorf("with the planned columns, it writes %q rows", got)
	}
}

func TestValidateAfterAScriptWithNoGuard(t *testing.T) {
	verdicts := map[string]string{addColumn: "does not hold", "ALTER TABLE events ADD more BIGINT": "The repair holds"}
	for change, says := range verdicts {
		path, plan, script := scriptedTable(t)
		guard := slices.IndexFunc(script, func(statement string) bool { return strings.Contains(statement, "table_unchanged") })
		script[guard] = "SET VARIABLE unreplay_passed_0 = txid_current()"
		shell(t, path, append([]string{change}, script...), countEvents)
		code := 0
		if change == addColumn {
			code = 1
		}
		clitest.Run(t, "dedupe", "validate", plan).Want(code, says)
	}
}
