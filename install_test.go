//go:build unix && install

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/google/googletest"
)

// TestWithoutCgo runs the program that .ci/install built without cgo. Plain unreplay is the full one.
func TestWithoutCgo(t *testing.T) {
	if os.Getenv("NOCGO") == "" {
		t.Fatal("set NOCGO to the absolute path of a program built with CGO_ENABLED=0")
	}
	const lacking = "this build has no DuckDB"

	t.Run("version", func(t *testing.T) {
		newWorkspace(t).shell(`"$NOCGO" --version`, 0, "Engines: BigQuery, PostgreSQL, ClickHouse\nLacks:   Iceberg, DuckDB")
	})

	t.Run("what it lacks", func(t *testing.T) {
		w := newWorkspace(t)
		w.doubled()
		w.query("COPY t TO '" + filepath.Join(w.folder, "t.csv") + "'")
		w.shell("unreplay dedupe plan t.csv --cleaned-file out.csv --plan-file file.json", 0, "")
		for _, args := range []string{
			"demo", "audit t.csv --save saved.json", "audit w.duckdb --table t --format json --output out.json",
			"dedupe plan t.csv", "dedupe plan w.duckdb --table t",
			"dedupe apply plan.json --yes", "dedupe validate plan.json", "dedupe undo plan.json --yes", "dedupe purge plan.json --yes",
			"dedupe apply file.json", "dedupe validate file.json",
			// It cannot ask the database whether undo needs this plan, so it must not overwrite it.
			"report file.json --output plan.json",
		} {
			w.shell(`"$NOCGO" `+args, 2, lacking)
		}
		w.wantFiles(w.folder, "file.json", "plan.json", "t.csv", "w.duckdb")
		w.wantFiles(w.temporary)
		w.shell(`"$NOCGO" report plan.json`, 0, "50,000")
	})

	repairs := func(w workspace, source, flags string) {
		w.Helper()
		for _, step := range []struct {
			args string
			code int
			text string
		}{
			{"audit " + source, 1, "1 copy"},
			{"dedupe plan --plan-file plan.json " + source, 0, "Remove 1 copy"},
			{"dedupe apply plan.json --yes", 0, "Removed 1 row"},
			{"audit duplicates --format json " + source, 0, `"copies": 0`},
			{"dedupe undo plan.json --yes", 0, ""},
			{"audit " + source, 1, "1 copy"},
		} {
			w.shell(`"$NOCGO" `+step.args+" --now 2026-10-15T06:00:00Z "+flags, step.code, step.text)
		}
	}

	t.Run("PostgreSQL", func(t *testing.T) {
		db := pgtest.Start(t).NewDatabase(t, "CREATE TABLE events AS SELECT unnest('{a,b,a}'::text[]) AS event_id")
		t.Setenv("PGPASSWORD", pgtest.Password)
		repairs(newWorkspace(t), "'"+db.URL+"' --table events", "")
	})

	t.Run("BigQuery", func(t *testing.T) {
		server := bqtest.NewServer(t)
		server.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, event_timestamp TIMESTAMP) PARTITION BY DATE(event_timestamp)")
		server.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp) SELECT unnest(['a', 'b', 'a']), '2026-09-07 10:00:00+00'`)
		repairs(newWorkspace(t), "bq://p.d.events", "--endpoint "+server.URL)
	})

	t.Run("pipeline and alerts", func(t *testing.T) {
		server := googletest.Reference(t, 1_247_893)
		server.ServeAlertPolicies()
		flags := " --now 2026-10-15T06:00:00Z --endpoint " + server.URL +
			" --project " + googletest.Project + " --subscription " + googletest.Subscription + " --job " + googletest.Job
		w := newWorkspace(t)
		w.shell(`"$NOCGO" audit pipeline --format json`+flags, 0, "no_backlog_alert")
		w.shell(`"$NOCGO" alerts --replay --format json`+flags, 0, `"fired_at": "2026-09-07`)
	})
}
