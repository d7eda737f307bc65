package sqlcheck_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/sqlcheck"
)

func TestPaths(t *testing.T) {
	// longestQuery is BigQuery's limit on the text of a query or a script.
	const longestQuery = 1 << 20
	server := bqtest.NewServer(t)
	server.Run("CREATE TABLE `p`.`d`.`events` (body STRING COLLATE 'und:ci', doc JSON, " +
		"msg STRUCT<id STRING, sent TIMESTAMP, try INT64, doc JSON, places ARRAY<GEOGRAPHY>>)")
	server.Direct(`INSERT INTO "p.d.events" (body, doc, msg)
		SELECT j, j, {id: 'a', sent: '2026-09-07', try: 1, doc: j, places: []}
		FROM range(2), (VALUES ('{"id":"a","it''s":1,"m":{"at":"2026-09-07T10:00:00Z"}}')) AS v(j)`)
	run := func(args ...string) {
		t.Helper()
		var output strings.Builder
		args = slices.Concat(args, []string{"--endpoint", server.URL, "--now", "2026-10-15"})
		if code := cmd.Run(t.Context(), args, nil, &output, &output); code > 0 {
			t.Fatalf("%v: exit code %d:\n%s", args, code, &output)
		}
	}
	for _, rule := range [][]string{
		{"--key", "body.id,doc.id", "--time-column", "body.m.at", "--delivery-columns", "body.m,doc.it's"},
		{"--key", "msg.id", "--time-column", "msg.sent", "--arrival-column", "msg.try", "--delivery-columns", "msg.doc.m.at"},
		{"--key", "doc,msg"},
	} {
		plan := filepath.Join(t.TempDir(), "plan.json")
		run(slices.Concat([]string{"dedupe", "plan", "bq://p.d.events", "--plan-file", plan}, rule)...)
		run("dedupe", "apply", plan, "--yes")
		run("dedupe", "undo", plan, "--yes")
	}
	for _, job := range server.Jobs() {
		if len(job.SQL) > longestQuery {
			t.Errorf("a job has %d bytes of SQL", len(job.SQL))
		}
		if err := sqlcheck.Check(job.SQL, job.Tables); err != nil {
			t.Error(err)
		}
	}
}
