package sqlcheck_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/kafka/kafkatest"
	"github.com/unreplay/unreplay/sqlcheck"
)

// Copies that differ in a loader's columns make a scan send each of its queries.
func TestSequences(t *testing.T) {
	topic := kafkatest.StartFake(t).NewTopic(t, "t", 1)
	topic.Write(kafkatest.Records(0, 10, time.Date(2026, 10, 5, 0, 0, 0, 0, time.UTC))...)
	server := bqtest.NewServer(t)
	server.Run("CREATE TABLE `p`.`d`.`events` (happened TIMESTAMP, n NUMERIC, extra JSON, " +
		"kafka STRUCT<topic STRING, `partition` INT64, `offset` INT64>) PARTITION BY DATE(happened)")
	server.Direct(`INSERT INTO "p.d.events" (happened, n, extra, kafka)
		SELECT TIMESTAMP '2026-10-05', n, '{"n":' || n || '}', {'topic': 't', 'partition': 0, 'offset': n} FROM (VALUES (0), (9)) AS numbers(n)`)
	for _, flags := range []string{
		"--sequence-column n",
		"--sequence-column extra.n --time-column happened --all",
		"--sequence-column kafka.offset --sequence-by kafka.partition --time-column happened",
		"--sequence-column kafka.offset --sequence-by kafka.topic,kafka.partition --time-column happened --against " + topic.URL,
	} {
		var output strings.Builder
		args := append(strings.Fields("audit missing bq://p.d.events --now 2026-10-15 --fail-on warning "+flags),
			"--endpoint", server.URL, "--missing-file", filepath.Join(t.TempDir(), "list.csv"))
		if code := cmd.Run(t.Context(), args, nil, &output, &output); code != 1 || !strings.Contains(output.String(), "1 to 8") {
			t.Fatalf("%s: exit code %d:\n%s", flags, code, &output)
		}
	}
	for _, job := range server.Jobs() {
		if err := sqlcheck.Check(job.SQL, job.Tables); err != nil {
			t.Error(err)
		}
	}
}
