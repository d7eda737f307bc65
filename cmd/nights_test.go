package cmd_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// feed is a table that a pipeline writes to night after night. Its SQL suits DuckDB and PostgreSQL.
type feed struct {
	t      *testing.T
	source string
	ledger string
	exec   func(statement string)
	now    time.Time
	nextID int
}

const feedTable = "CREATE TABLE events (event_id BIGINT, event_timestamp TIMESTAMP, amount BIGINT, loaded_at TIMESTAMP)"

// firstNight is a Monday, at the hour of the nightly run.
var firstNight = time.Date(2026, 9, 7, 6, 0, 0, 0, time.UTC)

func execDuckDB(t *testing.T, path, statement string) {
	t.Helper()
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false")
	check(t, err)
	_, err = db.Exec(statement)
	check(t, err)
	check(t, db.Close())
}

// duckFeed has six weeks of rows before the first night.
func duckFeed(t *testing.T) *feed {
	f := &feed{t: t, source: filepath.Join(t.TempDir(), "w.duckdb")}
	f.exec = func(statement string) { execDuckDB(t, f.source, statement) }
	return f.start()
}

func postgresFeed(t *testing.T) *feed {
	db := pgtest.Start(t).NewDatabase(t)
	t.Setenv("PGPASSWORD", pgtest.Password)
	f := &feed{t: t, source: db.URL, exec: func(statement string) { db.Do(statement) }}
	return f.start()
}

func (f *feed) start() *feed {
	f.ledger = filepath.Join(f.t.TempDir(), "ledger.json")
	f.now = firstNight.AddDate(0, 0, -42)
	f.exec(feedTable + ";" + f.flow(42))
	return f
}

func literal(at time.Time) string { return "TIMESTAMP '" + at.Format(time.DateTime) + "'" }

// day is the start of a day before the present one.
func (f *feed) day(ago int) time.Time { return f.now.Truncate(24*time.Hour).AddDate(0, 0, -ago) }

func within(from time.Time, length time.Duration) string {
	return fmt.Sprintf("event_timestamp >= %s AND event_timestamp < %s", literal(from), literal(from.Add(length)))
}

func (f *feed) on(ago int) string { return within(f.day(ago), 24*time.Hour) }

// insert adds new events evenly from a time on, which land as the expression says.
func (f *feed) insert(rows int, from time.Time, seconds int, landed string) string {
	f.nextID += rows
	return fmt.Sprintf(`INSERT INTO events SELECT %d + n, moment, n %% 7, %s FROM (
		SELECT n, %s + n * INTERVAL '%d seconds' AS moment FROM generate_series(0, %d) AS numbers(n)) AS fresh;`,
		f.nextID-rows, landed, literal(from), seconds, rows-1)
}

// flow moves the clock on, with a row every five minutes.
func (f *feed) flow(days int) string {
	from := f.now
	f.now = f.now.AddDate(0, 0, days)
	return f.insert(288*days, from, 300, "moment")
}

// justNow is when the night's accidents land.
func (f *feed) justNow() string { return literal(f.now.Add(-time.Hour)) }

func (f *feed) replay(where string) string {
	return fmt.Sprintf("INSERT INTO events SELECT event_id, event_timestamp, amount, %s FROM events WHERE %s;", f.justNow(), where)
}

func repairByHand(where string) string {
	return fmt.Sprintf(`CREATE TABLE kept AS SELECT event_id, event_timestamp, MIN(amount) AS amount, MIN(loaded_at) AS loaded_at
		FROM events WHERE %s GROUP BY 1, 2; DELETE FROM events WHERE %[1]s; INSERT INTO events SELECT * FROM kept; DROP TABLE kept;`, where)
}

func (f *feed) run(command string, flags ...string) clitest.Result {
	f.t.Helper()
	table := []string{f.source, "--table", "events", "--arrival-column", "loaded_at", "--now", f.now.Format(time.RFC3339), "--quiet"}
	return clitest.Run(f.t, slices.Concat(strings.Fields(command), table, flags)...)
}

func (f *feed) nightly(flags ...string) clitest.Result {
	f.t.Helper()
	return f.run("audit", append([]string{"--changed-since", "36h", "--ledger", f.ledger, "--format", "json"}, flags...)...)
}

// accident returns something that can happen to a table in a night.
func (f *feed) accident(random *rand.Rand) string {
	ago := 1 + random.IntN(40)
	switch random.IntN(14) {
	case 0, 1:
		return f.replay(fmt.Sprintf("%s AND event_id %% %d = 0", f.on(ago), 1+random.IntN(5)))
	case 2:
		return f.insert(1+random.IntN(400), f.day(ago), 61, f.justNow())
	case 3:
		return "DELETE FROM events WHERE " + within(f.day(ago).Add(9*time.Hour), time.Duration(1+random.IntN(14))*time.Hour) + ";"
	case 4:
		return "DELETE FROM events WHERE " + f.on(ago) + ";"
	case 5: // A restore brings copies with their old arrival times.
		return "INSERT INTO events SELECT * FROM events WHERE event_id % 9 = 0 AND " + f.on(ago) + ";"
	case 6:
		return fmt.Sprintf("INSERT INTO events SELECT event_id, event_timestamp, 99, %s FROM events WHERE event_id %% 50 = 0 AND %s;",
			f.justNow(), f.on(ago))
	case 7:
		return repairByHand(within(f.day(ago+15), 30*24*time.Hour))
	case 8:
		return repairByHand("TRUE")
	}
	return ""
}

// verdictOf is what must not depend on how much of the table was read.
func verdictOf(t audit.Table) string {
	var lines []string
	for _, f := range t.Findings {
		lines = append(lines, fmt.Sprint(f.Code, " ", f.Count, f.Days))
	}
	for _, day := range t.Days {
		if day.Copies > 0 {
			lines = append(lines, fmt.Sprint(day.Date, " ", day.Rows, day.Copies, *day.Expected, day.Volume))
		}
	}
	return strings.Join(lines, "\n")
}

func hasCode(findings []audit.Finding, code string) bool {
	return slices.ContainsFunc(findings, func(f audit.Finding) bool { return f.Code == code })
}

// liveThrough holds each night's run with a ledger equal to an audit of the whole table, and its states true to the night before.
func (f *feed) liveThrough(nights int, seed uint64, flags ...string) {
	t, random := f.t, rand.New(rand.NewPCG(seed, 0))
	last := f.run("audit", "--ledger", f.ledger, "--format", "json").Table()
	var read, stored int64
	seen := map[audit.State]bool{}
	for night := range nights {
		f.exec(f.flow(1) + f.accident(random))
		if night%17 == 16 {
			plan := filepath.Join(t.TempDir(), "plan.json")
			f.run("dedupe plan", "--plan-file", plan).Want(0)
			clitest.Run(t, "dedupe", "apply", plan, "--yes").Want(0)
		}
		if random.IntN(7) == 0 {
			continue // The job did not run.
		}
		whole := f.run("audit", "--format", "json")
		got := f.run("audit", append([]string{"--ledger", f.ledger, "--format", "json"}, flags...)...).Want(whole.Code).Table()
		if want := verdictOf(whole.Table()); verdictOf(got) != want {
			t.Fatalf("night %d: with a ledger:\n%s\nwant:\n%s", night, verdictOf(got), want)
		}
		for _, finding := range got.Findings {
			seen[finding.State] = true
			if (finding.State == audit.StateNew) == hasCode(last.Findings, finding.Code) {
				t.Fatalf("night %d: %s is %s", night, finding.Code, finding.State)
			}
		}
		for _, before := range last.Findings {
			seen[audit.StateResolved] = seen[audit.StateResolved] || len(got.Resolved) > 0
			if hasCode(got.Resolved, before.Code) == hasCode(got.Findings, before.Code) {
				t.Fatalf("night %d: %s is both open and resolved, or neither", night, before.Code)
			}
		}
		last = got
		read += got.Totals.Rows
		stored += whole.Table().Totals.Rows
	}
	if len(seen) < 4 || !seen[audit.StateResolved] || 2*read > stored {
		t.Errorf("the nights had only the states %v, or audited %d rows of %d", seen, read, stored)
	}
}

func TestSixtyNightsWithALedgerEqualFullAudits(t *testing.T) {
	t.Parallel()
	duckFeed(t).liveThrough(60, 1, "--changed-since", "36h")
}

func TestNightsOnPostgreSQLEqualFullAudits(t *testing.T) {
	postgresFeed(t).liveThrough(30, 2, "--last", "1d")
}
