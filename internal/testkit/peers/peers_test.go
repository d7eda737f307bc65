//go:build linux

// Package peers_test compares unreplay with dbt and Soda Core on one generated PostgreSQL warehouse.
package peers_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

var (
	seed = flag.Uint64("seed", 7100, "the warehouse's seed; the scan was not tuned on the default")
	rows = flag.Int("rows", 20_000, "about how many rows a large table has")
	keep = flag.String("keep", "", "a new folder in which to keep each tool's set-up and results")
)

// BenchmarkPeers runs each tool in turn, on a server with the default settings but no autovacuum. Memory is the client's alone.
// With -v it lists every miss and false alarm.
func BenchmarkPeers(b *testing.B) {
	if os.Getenv("UNREPLAY_PEERS") == "" {
		b.Skip("run .ci/peers FOLDER, and set UNREPLAY_PEERS to that folder")
	}
	peers, err := filepath.Abs(os.Getenv("UNREPLAY_PEERS"))
	if err != nil {
		b.Fatal(err)
	}
	ours := filepath.Join(b.TempDir(), "unreplay")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", ours, "../../..").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	server := pgtest.Start(b, "autovacuum=off", "timezone=UTC")
	db := server.NewDatabase(b)
	tables := load(b, db, *seed, *rows)
	faults := map[fault]int{}
	for _, t := range tables {
		faults[t.fault]++
	}
	b.Logf("%s rows, in these tables: %v", db.Do("SELECT sum(reltuples::bigint) FROM pg_class WHERE relkind = 'r' AND oid > 16383"), faults)

	for _, tool := range []struct {
		name, program string
		run           func(*workplace, string, []table) verdicts
	}{
		{"scan", ours, runScan},
		{"audit", ours, runAudit},
		{"dbt", filepath.Join(peers, "dbt", "bin", "dbt"), runDbt},
		{"soda", filepath.Join(peers, "soda", "bin", "python"), runSoda},
	} {
		b.Run(tool.name, func(b *testing.B) {
			sums := map[string]float64{}
			for b.Loop() {
				w := &workplace{B: b, folder: filepath.Join(cmp.Or(*keep, b.TempDir()), tool.name), port: server.Port, db: db}
				w.must(os.MkdirAll(w.folder, 0o755))
				for name, count := range score(b, tables, tool.run(w, tool.program, tables)) {
					sums[name] += float64(count)
				}
				sums["set-up-lines"] += float64(w.lines)
				sums["s"] += w.elapsed.Seconds()
				sums["peak-MiB"] += float64(w.peakKiB) / 1024
			}
			for name, sum := range sums {
				b.ReportMetric(sum/float64(b.N), name)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// score counts tables. A fault is found by an error or a warning that names it, and any alarm on a healthy table is false.
func score(b *testing.B, tables []table, v verdicts) map[string]int {
	counts := map[string]int{
		"found-copies": 0, "found-conflicts": 0, "found-stale": 0, "found-jump": 0,
		"missed": 0, "only-warned": 0, "false-errors": 0, "false-warnings": 0, "unchecked": 0,
	}
	for _, t := range tables {
		alarms := v.alarms[t.Name]
		count := func(name string) {
			counts[name]++
			b.Logf("%s: %s (%s, made from %s) %s", name, t.Name, t.fault, t.Kind, describe(alarms))
		}
		right := slices.DeleteFunc(slices.Clone(alarms), func(a alarm) bool { return !slices.Contains(a.names, t.fault) })
		switch {
		case t.fault == healthy && hasError(alarms):
			count("false-errors")
		case t.fault == healthy && len(alarms) > 0:
			count("false-warnings")
		case t.fault != healthy && len(right) == 0:
			count("missed")
		case t.fault != healthy:
			counts["found-"+string(t.fault)]++
			if !hasError(right) {
				count("only-warned")
			}
		}
		if !v.checked[t.Name] {
			count("unchecked")
		}
		if got, isCounted := v.copies[t.Name]; isCounted && v.checked[t.Name] && got != t.Copies {
			count("miscounted")
		}
	}
	return counts
}

func hasError(alarms []alarm) bool {
	return slices.ContainsFunc(alarms, func(a alarm) bool { return !a.isWarning })
}

func describe(alarms []alarm) (text string) {
	for _, a := range alarms {
		text += fmt.Sprintf("[%s]", a.text)
	}
	return text
}
