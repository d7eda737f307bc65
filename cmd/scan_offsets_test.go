//go:build unix

package cmd_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// withOffsets is a table of 600 events, less 20 that follow each other.
func withOffsets(name, columns string) string {
	return "CREATE TABLE " + name + ` AS SELECT 'e' || n AS event_id, TIMESTAMP '2026-09-01' + n * INTERVAL 10 MINUTE AS event_timestamp, ` +
		columns + " FROM range(600) AS numbers(n) WHERE n NOT BETWEEN 100 AND 119"
}

func TestScanFindsHolesAndNoLookAlikes(t *testing.T) {
	t.Parallel()
	database := newDatabase(t,
		withOffsets("bare", `n % 2 AS "partition", n // 2 AS "offset"`),
		withOffsets("topics", `'t' || n % 2 AS kafka_topic, 0 AS kafka_partition, n // 2 AS kafka_offset`),
		withOffsets("nested", `{'topic': 't', 'partition': n % 2, 'offset': n // 2} AS kafkaData`),
		withOffsets("zones", `n % 2 AS "partition", n % 5 * 2 AS "offset"`),
		withOffsets("pages", `n % 2 AS "partition", n * 50 AS "offset"`),
		withOffsets("unpaired", `n % 2 AS "partition", n AS utc_offset`))
	config := filepath.Join(t.TempDir(), "unreplay.yaml")
	scanned := clitest.Run(t, "scan", database, "--write-config", config, "--format", "json").Want(0, "kafka://BROKER:9092/t")
	for _, result := range []clitest.Result{scanned, clitest.Run(t, "audit", "--config", config, "--format", "json").Want(0)} {
		got := map[string]string{}
		for _, table := range clitest.Decode[audit.Result](result).Tables {
			if m := table.Missing; m != nil || hasCode(table.Findings, "sequence_gaps") {
				got[table.Name] = fmt.Sprint(m.Rows, m.SequenceBy, hasCode(table.Findings, "sequence_gaps"))
			}
		}
		want := "map[main.bare:20 [partition] true main.nested:20 [kafkaData.topic kafkaData.partition] true " +
			"main.topics:20 [kafka_topic kafka_partition] true]"
		if fmt.Sprint(got) != want {
			t.Errorf("got  %v\nwant %s", got, want)
		}
	}
}

func TestScanRemembersHolesUntilTheyAreFilled(t *testing.T) {
	t.Parallel()
	database := newDatabase(t, withOffsets("events", `{'partition': 0, 'offset': n} AS kafka`))
	ledger := filepath.Join(t.TempDir(), "ledger.json")
	run := func(flags ...string) clitest.Result {
		args := []string{"scan", database, "--ledger", ledger, "--now", "2026-09-05T04:00:00Z", "--format", "json"}
		return clitest.Run(t, append(args, flags...)...)
	}
	run().Want(0, `"state": "new"`, "100 to 119")
	run("--last", "1d").Want(0, `"state": "open"`, "100 to 119")
	execDuckDB(t, database, `INSERT INTO events SELECT 'e' || n, TIMESTAMP '2026-09-01' + n * INTERVAL 10 MINUTE, {'partition': 0, 'offset': n}
		FROM range(100, 120) AS numbers(n)`)
	if table := run("--last", "1d").Want(0).Table(); len(table.Findings) > 0 || !hasCode(table.Resolved, "sequence_gaps") {
		t.Errorf("got %v, and resolved %v", table.Findings, table.Resolved)
	}
}

func TestOffsetsOnBigQueryCostLittle(t *testing.T) {
	t.Parallel()
	server := bqtest.NewServer(t)
	server.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, event_timestamp TIMESTAMP, kafka_partition INT64, kafka_offset INT64) " +
		"PARTITION BY DATE(event_timestamp)")
	server.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp, kafka_partition, kafka_offset)
		SELECT 'e' || n, TIMESTAMPTZ '2026-08-01 00:00:00+00' + n * INTERVAL 1 HOUR, n % 2, n // 2 FROM range(970) AS numbers(n)`)
	flags := []string{"--endpoint", server.URL, "--last", "3d"}
	source := append([]string{"bq://p.d.events", "--sequence-column", "kafka_offset", "--sequence-by", "kafka_partition"}, flags...)
	findHoles(t, source, "--dry-run").Want(0, "Count the numbers of the range", "Count the holes")
	before := len(server.Jobs())
	wantHoles(t, findHoles(t, source), "0")
	billed := 0
	for _, job := range server.Jobs()[before:] {
		if !job.DryRun {
			billed++
		}
	}
	if billed != 1 {
		t.Errorf("a table with no hole took %d statements, want 1", billed)
	}

	// The hole starts long before the day that is read beyond the range.
	server.Direct(`DELETE FROM "p.d.events" WHERE kafka_partition = 1 AND kafka_offset BETWEEN 100 AND 469`)
	scanDataset := func(more ...string) clitest.Result {
		return clitest.Run(t, slices.Concat([]string{"scan", "bq://p.d", "--now", "2026-09-10T12:00:00Z", "--format", "json"}, flags, more)...)
	}
	scanDataset("--dry-run").Want(0, "d.events: Count the holes")
	whole := scanDataset()
	wantHoles(t, whole, "370 1:100-469 09-09=370 sequence_gaps")
	capped := scanDataset("--max-bytes-billed", fmt.Sprint(*whole.Table().BytesBilled-1)).Want(0, "holes in kafka_offset does not fit").Table()
	if capped.Totals.Rows != whole.Table().Totals.Rows || capped.Missing != nil {
		t.Errorf("under the cap it has %+v and %+v", capped.Totals, capped.Missing)
	}
}
