package clickhouse_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/testkit/figures"
	"github.com/unreplay/unreplay/internal/ui/words"
)

var benchSize = flag.Int("bench-rows", 10_000_000, "how many rows the benchmark's table has")

const (
	benchRows = `SELECT toString(reinterpretAsUUID(sipHash128(number))) AS event_id,
		concat('user_', toString(number * 7919 %% 200000)) AS user_id,
		lower(hex(cityHash64(intDiv(number, 9)))) AS session_id, ['view', 'click', 'scroll', 'buy'][1 + number %% 4] AS event_type,
		toDateTime('2026-06-12', 'UTC') + intDiv(number * 120 * 86400, %d) AS event_timestamp,
		concat('https://example.com/p/', toString(number %% 5000)) AS page_url FROM numbers(%[1]d)`
	uniqueQuery = "SELECT count(*) FROM (SELECT event_id FROM bench.events WHERE event_id IS NOT NULL GROUP BY event_id HAVING count(*) > 1)"
)

// BenchmarkTenMillion runs the real program and the statements that it replaces in turn. Three days of 120 were written twice.
func BenchmarkTenMillion(b *testing.B) {
	server := start(b)
	program := filepath.Join(b.TempDir(), "unreplay")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "../../..").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	copies := *benchSize / 40
	rows := fmt.Sprintf(benchRows, *benchSize-copies)
	server.Do("CREATE DATABASE bench")
	server.Do("CREATE TABLE bench.loaded ENGINE = MergeTree PARTITION BY toYYYYMM(event_timestamp) ORDER BY (event_type, event_timestamp)"+
		chtest.Repairable+" AS "+rows, "INSERT INTO bench.loaded "+rows+fmt.Sprintf(" WHERE intDiv(number, %d) = 28", copies))
	server.Do("OPTIMIZE TABLE bench.loaded FINAL")
	fresh := func() {
		server.Do("DROP TABLE IF EXISTS bench.events SYNC", "CREATE TABLE bench.events CLONE AS bench.loaded")
	}
	run := func(args ...string) {
		if output, _ := exec.Command(program, args...).CombinedOutput(); !strings.Contains(string(output), words.Number(int64(copies))) {
			b.Fatalf("%v: %s", args[:2], output)
		}
	}
	url := server.URL(chtest.Owner, "bench")
	b.Run("Audit", func(b *testing.B) {
		fresh()
		figures.Rounds(b, func(f figures.Figures) {
			unique := figures.Seconds(func() { server.Do(uniqueQuery) })
			audit := figures.Seconds(func() { run("audit", url, "--table", "events") })
			f.AddPair("audit", audit, "unique", unique)
		})
	})
	b.Run("Apply", func(b *testing.B) {
		figures.Rounds(b, func(f figures.Figures) {
			plan := filepath.Join(b.TempDir(), "plan.json")
			fresh()
			run("dedupe", "plan", url, "--table", "events", "--plan-file", plan)
			apply := figures.Seconds(func() { run("dedupe", "apply", plan, "--yes") })
			fresh()
			optimize := figures.Seconds(func() { server.Do("OPTIMIZE TABLE bench.events FINAL DEDUPLICATE") })
			f.AddPair("apply", apply, "optimize", optimize)
		})
	})
}
