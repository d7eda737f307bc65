package sqlcheck_test

import (
	"strings"
	"testing"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/sqlcheck"
)

// Copies that differ in a loader's columns make a scan send each of its queries.
func TestScan(t *testing.T) {
	server := bqtest.NewServer(t)
	server.Run("CREATE TABLE `p`.`d`.`orders` (_dlt_id STRING, loaded_at TIMESTAMP, doc STRUCT<ref STRING, placed TIMESTAMP>, extra JSON)")
	server.Direct(`INSERT INTO "p.d.orders" (_dlt_id, loaded_at, doc, extra)
		SELECT md5('' || n), TIMESTAMP '2026-10-05' + n // 3000 * INTERVAL 1 DAY,
		  {ref: 'o' || n % 3000, placed: TIMESTAMP '2026-10-01' + n % 3000 * INTERVAL 1 MINUTE}, '{"a":1}' FROM range(3003) AS numbers(n)`)
	for _, args := range [][]string{
		{"scan", "bq://p.d"},
		{"audit", "bq://p.d.orders", "--key", "doc.ref", "--delivery-columns", "_dlt_id,loaded_at", "--all", "--where", "doc.ref <> ''"},
	} {
		var output strings.Builder
		args = append(args, "--endpoint", server.URL, "--now", "2026-10-15")
		if code := cmd.Run(t.Context(), args, nil, &output, &output); code != 1 || !strings.Contains(output.String(), "3 copies") {
			t.Fatalf("%s: exit code %d:\n%s", args[0], code, &output)
		}
	}
	for _, job := range server.Jobs() {
		if err := sqlcheck.Check(job.SQL, job.Tables); err != nil {
			t.Error(err)
		}
	}
}
