//go:build unix

package cmd_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

const (
	goldenFolder = "../testdata/golden"

	goldenColumns = "(event_id text, event_timestamp timestamptz, amount bigint, loaded_at timestamptz)"
	// goldenRows has a copy, a conflict and a single row.
	goldenRows = `(event_id, event_timestamp, amount, loaded_at) VALUES
		('a', '2026-09-07 10:00:00+00', 1, '2026-09-07 10:01:00+00'),
		('a', '2026-09-07 10:00:00+00', 1, '2026-09-08 09:00:00+00'),
		('b', '2026-09-08 10:00:00+00', 2, '2026-09-08 10:01:00+00'),
		('b', '2026-09-08 10:00:00+00', 3, '2026-09-08 10:02:00+00'),
		('c', '2026-09-09 10:00:00+00', 4, '2026-09-09 10:01:00+00')`
)

// goldenEngine is a source that holds goldenRows.
type goldenEngine struct {
	// source goes to audit and plan, planFlags to plan, and runFlags to every command.
	source, planFlags, runFlags string
	// sent returns what a server was sent since the last call. It is nil for DuckDB.
	sent func() []string
}

func TestGoldenSQL(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T) goldenEngine{
		"duckdb": func(t *testing.T) goldenEngine { return goldenDuckDB(t, "warehouse.duckdb --table events", "") },
		"csv":    func(t *testing.T) goldenEngine { return goldenDuckDB(t, "events.csv", "--cleaned-file cleaned.csv") },
		"parquet": func(t *testing.T) goldenEngine {
			return goldenDuckDB(t, "events.parquet", "--cleaned-file cleaned.parquet")
		},
		"postgres": goldenPostgres,
		"bigquery": goldenBigQuery,
	} {
		t.Run(name, func(t *testing.T) {
			golden, err := filepath.Abs(goldenFolder)
			check(t, err)
			folder := t.TempDir()
			t.Chdir(folder)
			check(t, os.WriteFile("other.csv", []byte("event_id,event_timestamp,amount\nlost,2026-09-07T10:00:00Z,1\n"), 0o600))
			sent := prepare(t).transcript(t)
			var plan struct{ SQL string }
			saved, err := os.ReadFile("plan.json")
			check(t, err)
			check(t, json.Unmarshal(saved, &plan))
			for file, got := range map[string]string{name + ".sql": sent, "plans/" + name + ".sql": masked(t, plan.SQL)} {
				path, got := filepath.Join(golden, file), strings.ReplaceAll(got, folder, "FOLDER")
				if *update {
					check(t, os.WriteFile(path, []byte(got), 0o644))
				}
				want, err := os.ReadFile(path)
				check(t, err)
				wantSameLines(t, got, string(want))
			}
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantSameLines(t *testing.T, got, want string) {
	t.Helper()
	wanted := strings.Split(want+"(the end)", "\n")
	for i, line := range strings.Split(got+"(the end)", "\n") {
		if line != wanted[i] {
			t.Fatalf("line %d is:\n%s\nwant:\n%s\nIf that is meant, use -update and read the diff.", i+1, line, wanted[i])
		}
	}
}

// transcript runs the life of a repair, and returns its SQL. A long statement is written out only the first time.
func (e goldenEngine) transcript(t *testing.T) string {
	var text strings.Builder
	firstSent := map[string]string{}
	for _, step := range []struct{ name, command string }{
		{"audit", "audit " + e.source},
		{"ranged audit", "audit " + e.source + " --from 2026-09-07 --to 2026-09-08 --arrival-column loaded_at --measure amount"},
		{"missing", "audit missing " + e.source + " --from 2026-09-07 --to 2026-09-07 --key event_id,amount --against other.csv"},
		{"holes", "audit missing " + e.source + " --from 2026-09-07 --sequence-column amount --where event_id<>'b' --missing-file holes.csv"},
		{"plan", "dedupe plan " + e.source + " --arrival-column loaded_at --plan-file plan.json " + e.planFlags},
		{"apply", "dedupe apply plan.json --yes"},
		{"validate", "dedupe validate plan.json"},
		{"undo", "dedupe undo plan.json --yes"},
		{"purge", "dedupe purge plan.json --yes"},
	} {
		if step.name == "missing" && e.sent == nil {
			continue // Both sides would be DuckDB's, and their statements in no fixed order.
		}
		args := strings.Fields(step.command + " --quiet --now 2026-09-12T06:00:00Z " + e.runFlags)
		statements, err := cmd.RunWatched(t.Context(), args)
		check(t, err)
		if e.sent != nil {
			statements = e.sent()
		}
		fmt.Fprintf(&text, "-- ======== %s ========\n\n", step.name)
		for _, statement := range statements {
			statement = masked(t, strings.TrimSpace(statement))
			if first, repeated := firstSent[statement]; repeated && strings.Contains(statement, "\n") {
				start, _, _ := strings.Cut(statement, "\n")
				statement = fmt.Sprintf("-- As in %s: %.80s", first, start)
			} else {
				firstSent[statement] = step.name
			}
			text.WriteString(statement + "\n\n")
		}
	}
	return text.String()
}

var (
	goldenPlanID = regexp.MustCompile(`"id": "([0-9a-f]{12})"`)
	goldenActor  = regexp.MustCompile(`'[^'\s]+@[^'\s]+'`)
	// goldenRecord is the members of a plan's record that follow from its id or its table's oid.
	goldenRecord  = regexp.MustCompile(`"(seal|table_id)":"[^"]*"`)
	goldenStaging = regexp.MustCompile(`\.unreplay-\w+`)
	// goldenSignature is PostgreSQL's oid of the table, with a digest of its definition.
	goldenSignature = regexp.MustCompile(`'\d{5,} [^']*'`)
)

// masked replaces what differs from run to run.
func masked(t *testing.T, statement string) string {
	t.Helper()
	plan, _ := os.ReadFile("plan.json") // There is none before the plan is made.
	if id := goldenPlanID.FindSubmatch(plan); id != nil {
		statement = strings.ReplaceAll(statement, string(id[1]), "PLAN_ID")
	}
	statement = goldenActor.ReplaceAllString(statement, "'ACTOR'")
	statement = goldenRecord.ReplaceAllString(statement, `"$1":"…"`)
	statement = goldenStaging.ReplaceAllString(statement, "STAGING")
	return goldenSignature.ReplaceAllString(statement, "'SIGNATURE'")
}

func goldenDuckDB(t *testing.T, source, planFlags string) goldenEngine {
	t.Helper()
	db, err := sql.Open("duckdb", "warehouse.duckdb?autoinstall_known_extensions=false")
	check(t, err)
	defer db.Close()
	_, err = db.Exec("SET TimeZone = 'UTC'; CREATE TABLE events " + goldenColumns + "; INSERT INTO events " + goldenRows +
		"; COPY events TO 'events.csv'; COPY events TO 'events.parquet'")
	check(t, err)
	return goldenEngine{source: source, planFlags: planFlags}
}

// loggedStatement is an entry of PostgreSQL's log, in which each further line starts with a tab.
var loggedStatement = regexp.MustCompile(`(?m)^unreplay LOG:  (?:statement|execute [^:]*): (.*(?:\n\t.*)*)`)

func goldenPostgres(t *testing.T) goldenEngine {
	t.Helper()
	t.Setenv("PGAPPNAME", "")
	server := pgtest.Start(t, "log_statement=all", "log_line_prefix=%a ")
	db := server.NewDatabase(t, "CREATE TABLE events "+goldenColumns, "INSERT INTO events "+goldenRows)
	t.Setenv("PGPASSWORD", pgtest.Password)
	seen := 0
	return goldenEngine{source: db.URL + " --table events", sent: func() (statements []string) {
		log, err := os.ReadFile(filepath.Join(server.Folder, "log"))
		check(t, err)
		for _, entry := range loggedStatement.FindAllStringSubmatch(string(log[seen:]), -1) {
			statements = append(statements, strings.ReplaceAll(entry[1], "\n\t", "\n"))
		}
		seen = len(log)
		return statements
	}}
}

func goldenBigQuery(t *testing.T) goldenEngine {
	t.Helper()
	server := bqtest.NewServer(t)
	server.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, event_timestamp TIMESTAMP, amount INT64, loaded_at TIMESTAMP) " +
		"PARTITION BY DATE(event_timestamp)")
	server.Direct(`INSERT INTO "p.d.events" ` + goldenRows)
	seen := 0
	return goldenEngine{source: "bq://p.d.events", runFlags: "--endpoint " + server.URL, sent: func() (statements []string) {
		jobs := slices.DeleteFunc(server.Jobs(), func(job *bqtest.Job) bool { return job.DryRun })
		for _, job := range jobs[seen:] {
			statements = append(statements, job.SQL)
		}
		seen = len(jobs)
		return statements
	}}
}
