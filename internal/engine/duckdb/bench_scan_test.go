//go:build linux

package duckdb_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/warehouse"
)

// generated returns a database of the tables.
func (r rig) generated(b *testing.B, name string, tables []warehouse.Table) string {
	return r.made(b, name, func(path string) {
		statements, err := warehouse.WriteFolder(b.TempDir(), "duckdb", tables)
		check(b, err)
		rival(b, path, statements...)
	})
}

func (r rig) scan(b *testing.B, database string, tables []warehouse.Table, flags ...string) run {
	ran := r.ours(b, append([]string{"scan", database, "--format", "json"}, flags...)...)
	var result audit.Result
	check(b, json.Unmarshal([]byte(ran.output), &result))
	var score warehouse.Score
	score.Add(tables, result)
	b.Logf("%.1500s", score)
	return ran
}

// BenchmarkScan stands a scan beside the audits of the configuration that it writes.
// A scan takes about three audits a table, as it tries keys and finds the loader's columns. Keys inside JSON cost the most.
func BenchmarkScan(b *testing.B) {
	r := newRig(b)
	b.Run("FiveMillionRows", func(b *testing.B) {
		tables := warehouse.Generate(500, 30, int(180_000**benchScale))
		database := r.generated(b, "thirty.duckdb", tables)
		rounds(b, func(f runs) {
			config := filepath.Join(b.TempDir(), "unreplay.yaml")
			scanned := r.scan(b, database, tables, "--write-config", config)
			audited := r.ours(b, "audit", "duplicates", "--config", config, "--format", "json")
			f.add("scan", scanned)
			f.add("audits", audited)
			f.ratio("scan/audits", scanned, audited)
		})
	})
	b.Run("ThousandTables", func(b *testing.B) {
		tables := warehouse.Generate(501, 1000, 200)
		database := r.generated(b, "thousand.duckdb", tables)
		rounds(b, func(f runs) { f.add("scan", r.scan(b, database, tables)) })
	})
}
