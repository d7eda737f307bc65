//go:build unix

package cmd_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// BenchmarkHoles sets the search for holes beside the search for copies, on a million rows.
// The offsets have no hole, one, or one after each row.
func BenchmarkHoles(b *testing.B) {
	const table = `CREATE TABLE events AS SELECT md5(CAST(n AS text)) AS event_id,
		TIMESTAMP '2026-09-01' + n * INTERVAL '1 second' AS event_timestamp,
		n % 8 AS p, (n - n % 8) / 8 AS whole FROM generate_series(0, 999999) AS numbers(n);
		CREATE TABLE offsets AS SELECT event_id, event_timestamp, p, CAST(whole AS bigint) AS no_hole,
		CAST(whole + CASE WHEN whole > 99 AND p = 2 THEN 60 ELSE 0 END AS bigint) AS one_hole, CAST(2 * whole AS bigint) AS all_holes FROM events`
	server := pgtest.Start(b)
	server.Connect(b, "postgres").Do(append(strings.Split(table, ";"), "VACUUM ANALYZE offsets")...)
	for engine, source := range map[string]string{"DuckDB": newDatabase(b, table), "PostgreSQL": server.URL("postgres")} {
		holes := func(column string, flags ...string) []string {
			return slices.Concat([]string{"missing", "--sequence-by", "p", "--sequence-column", column}, flags)
		}
		for _, run := range []struct {
			name, want string
			args       []string
		}{
			{"copies", "1,000,000", []string{"duplicates"}},
			{"no hole", "no hole", holes("no_hole")},
			{"one hole", "skips 60 numbers", holes("one_hole")},
			{"all holes", "skips 999,992 numbers", holes("all_holes")},
			{"all holes listed", "skips 999,992 numbers", holes("all_holes", "--missing-file", filepath.Join(b.TempDir(), "list.csv"))},
		} {
			b.Run(fmt.Sprint(engine, "/", run.name), func(b *testing.B) {
				for b.Loop() {
					clitest.Run(b, slices.Concat([]string{"audit"}, run.args, []string{source, "--table", "offsets", "--quiet"})...).Want(0, run.want)
				}
			})
		}
	}
}
