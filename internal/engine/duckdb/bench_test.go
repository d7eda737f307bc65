//go:build linux

package duckdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// docs/performance.md says how to run these, and holds their results.

const (
	readOnly = "?access_mode=read_only"
	// fiveMillion is the share of the demo that has five million rows.
	fiveMillion = 0.103
	// uniqueQuery is what dbt's unique test runs.
	uniqueQuery = "SELECT count(*) FROM (SELECT event_id FROM %s WHERE event_id IS NOT NULL GROUP BY event_id HAVING count(*) > 1)"
	// bareScan reads every key and time. A plain max of the time would come from the file's statistics.
	bareScan = "SELECT max(strlen(event_id) + epoch_us(event_timestamp) % 2) FROM user_interactions"
)

var handFix = []string{
	`CREATE TABLE clean AS SELECT * EXCLUDE (n) FROM (
		SELECT *, ROW_NUMBER() OVER (PARTITION BY event_id ORDER BY event_timestamp) AS n FROM user_interactions) WHERE n = 1`,
	"SELECT count(*) FROM clean", "TRUNCATE user_interactions", "INSERT INTO user_interactions SELECT * FROM clean", "DROP TABLE clean",
}

func onTable(database string, flags ...string) []string {
	return append([]string{database, "--table", "user_interactions"}, flags...)
}

func withHistory(database string, flags ...string) []string {
	return onTable(database, append(flags, "--history", filepath.Join(filepath.Dir(database), "history.csv"))...)
}

// BenchmarkAudit sets the whole audit beside the unique query, a bare scan, and its own variants.
//
// Most of the audit is the scan of keys, and then comparing the rows of repeated keys by value. An audit of the last day also reads the
// baseline: the keys of 8 days, one of which is the incident's largest, and the times of 98.
func BenchmarkAudit(b *testing.B) {
	r := newRig(b)
	database := r.demo(b, 1)
	rounds(b, func(f runs) {
		unique := rival(b, database+readOnly, fmt.Sprintf(uniqueQuery, "user_interactions"))
		// This run is not timed, as a virtual machine is slow while it hands back the 6 GiB that the query freed.
		_, table := r.audit(b, withHistory(database)...)
		wantNumber(b, unique, table.Totals.DuplicatedKeys)
		scan := rival(b, database+readOnly, bareScan)
		whole, _ := r.audit(b, withHistory(database)...)
		f.add("scan", scan)
		f.add("unique", unique)
		f.add("audit", whole)
		f.ratio("audit/unique", whole, unique)
		f.ratio("audit/scan", whole, scan)
		for name, flags := range map[string][]string{
			"last-day": {"--last", "1d"}, "in-1GiB": {"--memory-limit", "1GiB"}, "in-a-zone": {"--tz", "America/New_York"},
		} {
			variant, _ := r.audit(b, withHistory(database, flags...)...)
			f.add(name, variant)
			f.ratio(name+"/audit", variant, whole)
		}
	})
}

// BenchmarkNight sets a quiet night with a ledger beside the whole audit, on the repaired demo. The same night on
// a table with its last ten days alone shows how much of that time is owed to the table's size.
func BenchmarkNight(b *testing.B) {
	r := newRig(b)
	const yesterday, today = "2026-10-14T06:00:00Z", "2026-10-15T06:00:00Z"
	repaired := r.made(b, fmt.Sprintf("repaired-%g.duckdb", *benchScale), func(path string) {
		plan := filepath.Join(b.TempDir(), "plan.json")
		check(b, os.Rename(copyOf(b, r.demo(b, 1), r.data), path))
		r.ours(b, append([]string{"dedupe", "plan", "--plan-file", plan}, onTable(path)...)...)
		r.ours(b, "dedupe", "apply", plan, "--yes")
	})
	young := r.made(b, fmt.Sprintf("young-%g.duckdb", *benchScale), func(path string) {
		rival(b, path, "ATTACH "+duckdb.Literal(repaired)+" AS repaired (READ_ONLY)",
			"CREATE TABLE user_interactions AS FROM repaired.user_interactions WHERE event_timestamp >= '2026-10-05 00:00:00+00'")
	})
	rounds(b, func(f runs) {
		night := func(database string) (whole, quiet run) {
			ledger := filepath.Join(b.TempDir(), "ledger.json")
			whole, all := r.audit(b, onTable(database, "--ledger", ledger, "--now", yesterday)...)
			quiet, recent := r.audit(b, onTable(database, "--ledger", ledger, "--now", today, "--last", "1d")...)
			if want := all.Days[len(all.Days)-1]; recent.Days[len(recent.Days)-1].Rows+recent.Days[len(recent.Days)-2].Rows < want.Rows {
				b.Fatalf("the night audited %v, and the table ends with %v", recent.Days, want)
			}
			return whole, quiet
		}
		whole, quiet := night(repaired)
		_, onYoung := night(young)
		f.add("audit", whole)
		f.add("night", quiet)
		f.ratio("night/audit", quiet, whole)
		f.ratio("night/night-on-ten-days", quiet, onYoung)
	})
}

// BenchmarkApply sets a repair, with its quarantine and proofs, beside the fix by hand.
// Apply repeats the audit's scan, to prove that no key repeats elsewhere, and that is nearly half of its time.
func BenchmarkApply(b *testing.B) {
	r := newRig(b)
	database := r.demo(b, 1)
	_, table := r.audit(b, onTable(database)...)
	rounds(b, func(f runs) {
		target := copyOf(b, database, b.TempDir())
		byHand := rival(b, target, handFix...)
		check(b, os.Remove(target))
		wantNumber(b, byHand, table.Totals.DistinctKeys)
		apply := r.repair(b, database, table.Totals.DistinctKeys)
		f.add("hand-fix", byHand)
		f.add("apply", apply)
		f.add("in-1GiB", r.repair(b, database, table.Totals.DistinctKeys, "--memory-limit", "1GiB"))
		f.ratio("apply/hand-fix", apply, byHand)
	})
}

// BenchmarkFiles sets the audit of five million rows beside the unique query on the same file.
// Reading a text file and loading the engine each use only one core. JSON is also validated.
func BenchmarkFiles(b *testing.B) {
	r := newRig(b)
	for _, kind := range []string{"csv", "jsonl", "parquet"} {
		b.Run(kind, func(b *testing.B) {
			path := r.made(b, fmt.Sprintf("events-%g.%s", *benchScale, kind), func(path string) {
				rival(b, r.demo(b, fiveMillion)+readOnly, "SET TimeZone = 'UTC'", "COPY user_interactions TO "+duckdb.Literal(path))
			})
			rounds(b, func(f runs) {
				unique := rival(b, "", fmt.Sprintf(uniqueQuery, duckdb.Literal(path)))
				ours, table := r.audit(b, path)
				wantNumber(b, unique, table.Totals.DuplicatedKeys)
				f.add("unique", unique)
				f.add("audit", ours)
				f.ratio("audit/unique", ours, unique)
			})
		})
	}
}

// BenchmarkAwkward sets the audit of five million rows beside the unique query, on sources that are harder than the demo's.
func BenchmarkAwkward(b *testing.B) {
	const (
		everyDay = "WITH originals AS (SELECT DISTINCT * FROM events ORDER BY event_timestamp) " +
			"FROM originals UNION ALL FROM originals WHERE hash(event_id) % 39 = 0"
		zoneless = "SELECT * REPLACE (timezone('America/New_York', event_timestamp) AS event_timestamp) FROM events"
		nested   = "SELECT to_json({event_id: event_id, user_id: user_id, page_url: page_url}) AS data, " +
			"* EXCLUDE (event_id, user_id, page_url) FROM events"
	)
	inNewYork, byPath := []string{"--tz", "America/New_York"}, []string{"--key", "data.event_id"}
	r := newRig(b)
	for _, source := range []struct {
		// name ends as the file's does. query reads the demo's rows as events, and key is the unique query's.
		name, query, key string
		flags            []string
	}{
		{"every-day.duckdb", everyDay, "event_id", nil},
		{"every-day.csv", everyDay, "event_id", nil},
		{"gzip.csv.gz", "FROM events", "event_id", nil},
		{"zoneless.duckdb", zoneless, "event_id", inNewYork},
		{"zoneless.csv", zoneless, "event_id", inNewYork},
		{"key-in-json.duckdb", nested, "data ->> 'event_id'", byPath},
		{"key-in-json.jsonl", nested, "data.event_id", byPath},
	} {
		b.Run(source.name, func(b *testing.B) {
			isTable := filepath.Ext(source.name) == ".duckdb"
			path := r.made(b, fmt.Sprintf("%g-%s", *benchScale, source.name), func(path string) {
				database, save := "", "COPY (%s) TO "+duckdb.Literal(path)
				if isTable {
					database, save = path, "CREATE TABLE user_interactions AS %s"
				}
				rival(b, database, "SET TimeZone = 'UTC'", "ATTACH "+duckdb.Literal(r.demo(b, fiveMillion))+" AS demo (READ_ONLY)",
					"CREATE TEMP VIEW events AS FROM demo.user_interactions", strings.Replace(save, "%s", source.query, 1))
			})
			database, from, args := "", duckdb.Literal(path), append([]string{path}, source.flags...)
			if isTable {
				database, from, args = path+readOnly, "user_interactions", onTable(path, source.flags...)
			}
			rounds(b, func(f runs) {
				unique := rival(b, database, fmt.Sprintf(uniqueQuery, fmt.Sprintf("(SELECT %s AS event_id FROM %s)", source.key, from)))
				ours, table := r.audit(b, args...)
				wantNumber(b, unique, table.Totals.DuplicatedKeys)
				f.add("unique", unique)
				f.add("audit", ours)
				f.ratio("audit/unique", ours, unique)
			})
		})
	}
}

// BenchmarkGrowth reports how many times longer the audit and the repair take on ten times the rows, in several shapes of table.
// Linear growth is 10. The wholly doubled table spills to disk, and has grown by as much as 12.5. Near the limit of 10,000 columns,
// saying in which of them conflicts differ takes longer than all the rest.
func BenchmarkGrowth(b *testing.B) {
	r := newRig(b)
	var more strings.Builder
	for i := range 64 {
		fmt.Fprintf(&more, ", hash(event_id, %d) %% 100000 AS number_%[1]d, 'value ' || hash(event_id, -%[1]d) %% 1000 AS text_%[1]d", i+1)
	}
	for _, shape := range []struct {
		name string
		// share is the larger table's share of the demo, whose rows the query reads as events. No query means the demo itself.
		share float64
		query string
	}{
		{"demo", 1, ""},
		{"clean", fiveMillion, "SELECT DISTINCT * FROM events ORDER BY event_timestamp"},
		{"trickle", fiveMillion, "FROM events UNION ALL FROM events WHERE hash(event_id) % 100 = 0"},
		{"doubled", fiveMillion, "FROM events UNION ALL FROM events"},
		{"hot-key", fiveMillion, "FROM events UNION ALL " +
			"SELECT first.* FROM (FROM events LIMIT 1) AS first, (FROM events WHERE hash(event_id) % 5 = 0)"},
		{"135-columns", fiveMillion / 5, "SELECT *" + more.String() + " FROM events"},
	} {
		b.Run(shape.name, func(b *testing.B) {
			var databases [2]string
			for i, share := range []float64{shape.share / 10, shape.share} {
				databases[i] = r.demo(b, share)
				if shape.query != "" {
					databases[i] = r.made(b, fmt.Sprintf("%s-%.6g.duckdb", shape.name, share**benchScale), func(path string) {
						rival(b, path, "ATTACH "+duckdb.Literal(databases[i])+" AS demo (READ_ONLY)",
							"CREATE TABLE user_interactions AS WITH events AS NOT MATERIALIZED (FROM demo.user_interactions) "+shape.query)
					})
				}
			}
			rounds(b, func(f runs) {
				var audits, applies [2]run
				for i, database := range databases {
					ran, table := r.audit(b, onTable(database)...)
					distinct := rival(b, database+readOnly, "SELECT count(DISTINCT event_id) FROM user_interactions")
					wantNumber(b, distinct, table.Totals.Rows-table.Totals.Copies)
					audits[i] = ran
					if table.Totals.Copies > 0 {
						applies[i] = r.repair(b, database, table.Totals.DistinctKeys)
					}
				}
				f.add("audit", audits[1])
				f.ratio("audit-growth", audits[1], audits[0])
				if applies[0].seconds > 0 {
					f.add("apply", applies[1])
					f.ratio("apply-growth", applies[1], applies[0])
				}
			})
		})
	}
}

// BenchmarkStart sets --help and the audit of a small file beside a DuckDB client that only starts.
func BenchmarkStart(b *testing.B) {
	r := newRig(b)
	path := clitest.Write(b, "small.csv", "event_id,event_timestamp\n"+strings.Repeat("a,2026-09-07 10:00:00\n", 100))
	rounds(b, func(f runs) {
		small, table := r.audit(b, path)
		if table.Totals.Copies != 99 {
			b.Fatalf("got %d copies", table.Totals.Copies)
		}
		f.add("small-file", small)
		f.add("help", r.ours(b, "--help"))
		f.add("select-1", rival(b, "", "SELECT 1"))
	})
}
