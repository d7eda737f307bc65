//go:build linux

package postgres_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/figures"
)

const (
	benchOriginals = 4_875_000

	benchRows = `CREATE TABLE originals AS SELECT i, md5(i::text)::uuid::text AS event_id, 'user_' || i::bigint * 7919 %% 200000 AS user_id,
		left(md5('s' || i / 9), 16) AS session_id, (ARRAY['view', 'click', 'scroll', 'buy'])[1 + i %% 4] AS event_type,
		timestamptz '2026-06-12Z' + i * (interval '120 days' / %d) AS event_timestamp, 'https://example.com/p/' || i %% 5000 AS page_url,
		CASE WHEN i %% 3 > 0 THEN 'https://example.org/' || i %% 97 END AS referrer_url FROM generate_series(1, %[1]d) AS i`
	benchColumns = "event_id, user_id, session_id, event_type, event_timestamp, page_url, referrer_url"

	groupBy = "SELECT count(*) FROM (SELECT event_id FROM events GROUP BY event_id HAVING count(*) > 1) AS repeated"
	handFix = "BEGIN; CREATE TABLE clean AS SELECT " + benchColumns + ` FROM (
		SELECT *, ROW_NUMBER() OVER (PARTITION BY event_id ORDER BY event_timestamp) AS n FROM events) AS ranked WHERE n = 1;
		TRUNCATE events; INSERT INTO events SELECT * FROM clean; DROP TABLE clean; COMMIT`
)

// BenchmarkFiveMillion runs the real program and the query that it replaces in turn, on a server with the default settings.
func BenchmarkFiveMillion(b *testing.B) {
	program := filepath.Join(b.TempDir(), "unreplay")
	if output, err := exec.Command("go", "build", "-o", program, "../../..").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	run := func(b *testing.B, args ...string) (peakMiB float64) {
		command := exec.Command(program, args...)
		if output, _ := command.Output(); !strings.Contains(string(output), "125,000") {
			b.Fatalf("%v: %s", args[:2], output)
		}
		return float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	b.Setenv("PGPASSWORD", pgtest.Password)
	db := pgtest.Start(b, "fsync=on", "wal_level=replica").NewDatabase(b, fmt.Sprintf(benchRows, benchOriginals))
	for _, layout := range []struct{ name, copied, index string }{
		{"three days", "i BETWEEN 3500001 AND 3625000", "SELECT 1"},
		{"every day", "i % 39 = 0", "SELECT 1"},
		{"three days, time indexed", "i BETWEEN 3500001 AND 3625000", "CREATE INDEX ON events (event_timestamp)"},
	} {
		fresh := func() {
			db.Do("DROP TABLE IF EXISTS events",
				fmt.Sprintf("CREATE TABLE events AS SELECT %s FROM originals UNION ALL SELECT %[1]s FROM originals WHERE %s",
					benchColumns, layout.copied), layout.index, "VACUUM ANALYZE events", "CHECKPOINT")
		}
		b.Run("Audit/"+layout.name, func(b *testing.B) {
			fresh()
			figures.Rounds(b, func(f figures.Figures) {
				unique := figures.Seconds(func() { db.Do(groupBy) })
				audit := figures.Seconds(func() { f.Add("audit-MiB", run(b, "audit", db.URL, "--table", "events")) })
				f.AddPair("audit", audit, "unique", unique)
			})
		})
		b.Run("Apply/"+layout.name, func(b *testing.B) {
			figures.Rounds(b, func(f figures.Figures) {
				plan := filepath.Join(b.TempDir(), "plan.json")
				fresh()
				run(b, "dedupe", "plan", db.URL, "--table", "events", "--plan-file", plan)
				apply := figures.Seconds(func() { f.Add("apply-MiB", run(b, "dedupe", "apply", plan, "--yes")) })
				fresh()
				byHand := figures.Seconds(func() { db.Do(handFix) })
				f.AddPair("apply", apply, "hand-fix", byHand)
			})
		})
	}
}
