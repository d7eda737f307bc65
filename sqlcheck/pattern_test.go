package sqlcheck_test

import (
	"strings"
	"testing"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/sqlcheck"
)

func TestPatterns(t *testing.T) {
	server := bqtest.NewServer(t)
	server.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, event_timestamp TIMESTAMP, load_id STRING COLLATE 'und:ci', " +
		"loaded_at TIMESTAMP, kafka_topic STRING, kafka_partition INT64, kafka_offset INT64)")
	server.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp, load_id, loaded_at, kafka_topic, kafka_partition, kafka_offset)
		SELECT 'a', TIMESTAMPTZ '2026-09-07', 'l', TIMESTAMPTZ '2026-09-07', 'orders', 0, 1 FROM range(2)`)
	var output strings.Builder
	args := []string{"audit", "bq://p.d.events", "--arrival-column", "loaded_at", "--endpoint", server.URL, "--now", "2026-10-15"}
	if code := cmd.Run(t.Context(), args, nil, &output, &output); code != 1 || !strings.Contains(output.String(), "same offsets") {
		t.Fatalf("exit code %d:\n%s", code, &output)
	}
	for _, job := range server.Jobs() {
		if err := sqlcheck.Check(job.SQL, job.Tables); err != nil {
			t.Error(err)
		}
	}
}
