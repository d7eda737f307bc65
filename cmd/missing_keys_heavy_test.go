//go:build unix && heavy

package cmd_test

import (
	"path/filepath"
	"testing"
)

// TestHeavyManyKeysDiffer reaches the finer buckets, the temporary file, and each way of searching the other days.
func TestHeavyManyKeysDiffer(t *testing.T) {
	s := newKeyStores(t)
	const keys = 500_000
	whole := s.make("postgres", timedKeys, numberedKeys(keys, "TRUE"))
	s.wantCounts(s.make("duckdb", timedKeys, numberedKeys(keys, "i % 500 <> 0")), whole, 1000, 0)
	s.wantCounts(s.make("postgres", timedKeys, numberedKeys(keys+10, "i % 500 <> 0")), whole, 1000, 10)

	// Nearly all the keys lie a year from their day.
	moved := s.make("duckdb", timedKeys, "SELECT i, TIMESTAMPTZ '2025-09-01' FROM generate_series(8, 500000) AS numbers(i)")
	s.wantCounts(moved, whole, 7, 0, "--from", "2026-09-01")
	s.wantCounts(moved, whole, 7, 0, "--from", "2026-09-01", "--to", "2026-09-03")

	list := filepath.Join(s.folder, "missing.csv")
	s.wantCounts(whole, s.make("parquet", timedKeys, numberedKeys(2*keys, "i > 500000")), keys, keys, "--missing-file", list)
	if got := listedKeys(t, list); len(got) != keys+1 || got[1] != "1000000" || got[keys] != "999999" {
		t.Errorf("listed %d keys, from %s", len(got)-1, got[1])
	}
}
