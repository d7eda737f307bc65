//go:build unix && heavy

package cmd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestHeavyPatternsOnEveryEngine(t *testing.T) {
	wantSunkPatterns(t, true, "csv", "jsonl", "parquet", "duckdb", "postgres", "bigquery")
}

func TestHeavyAPatternKeepsToBigQuerysCap(t *testing.T) {
	t.Parallel()
	server, source := sunkBigQuery(t)
	server.Inflate = 100_000
	args := slices.Concat(source, sunkRule, []string{"--format", "json"})
	whole := clitest.Run(t, append([]string{"audit"}, args...)...).Want(1).Table()
	jobs := server.Jobs()
	i := slices.IndexFunc(jobs, func(job *bqtest.Job) bool { return !job.DryRun && strings.Contains(job.SQL, "same_offsets") })
	price, all := server.Price(jobs[i].SQL), server.Price("SELECT * FROM `p`.`d`.`events`")
	if price > all/3 {
		t.Errorf("7 days of 27 have copies, and their pattern cost %d bytes of the table's %d", price, all)
	}
	tight := fmt.Sprint("--max-bytes-billed=", *whole.BytesBilled-price/2)
	capped := clitest.Run(t, append([]string{"audit", tight}, args...)...).Want(1, "No pattern was sought", "--max-bytes-billed").Table()
	wantPatterns(t, capped, slices.Repeat([]string{"none"}, len(sunkPatterns))...)
	planOf(t, args).Want(0, "No pattern was sought", "to a plan")
}
