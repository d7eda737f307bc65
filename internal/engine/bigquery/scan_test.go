package bigquery_test

import (
	"fmt"
	"testing"

	"github.com/unreplay/unreplay/audit"
)

// withDatasets has a large table with no copies, and in another dataset a small one with 3 that a loader's id hides.
func withDatasets(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.Run("CREATE TABLE `p`.`d`.`big` (event_id STRING, event_timestamp TIMESTAMP)")
	u.Direct(`INSERT INTO "p.d.big" (event_id, event_timestamp) SELECT 'e' || n, '2026-10-01' FROM range(5000) AS numbers(n)`)
	u.Run("CREATE TABLE `p`.`raw`.`orders` (_airbyte_raw_id STRING, _airbyte_extracted_at TIMESTAMP, " +
		"doc STRUCT<ref STRING, placed TIMESTAMP>)")
	u.Direct(`INSERT INTO "p.raw.orders" (_airbyte_raw_id, _airbyte_extracted_at, doc)
		SELECT md5('' || n), TIMESTAMP '2026-10-05' + n // 40 * INTERVAL 1 DAY,
		  {ref: 'o' || n % 40, placed: TIMESTAMP '2026-10-01' + n % 40 * INTERVAL 1 HOUR} FROM range(43) AS numbers(n)`)
	u.newJobs()
	return u
}

func (u *user) scan(code int, args ...string) []audit.Table {
	u.Helper()
	return decode[audit.Result](u, u.want(code, "", append([]string{"scan", "--format", "json"}, args...)...)).Tables
}

func TestScanOfAProjectAndOfADataset(t *testing.T) {
	u := withDatasets(t)
	tables := u.scan(1, "bq://p")
	if len(tables) != 2 || tables[0].Status != audit.StatusClean || tables[1].Name != "raw.orders" || tables[1].Totals.Copies != 3 {
		t.Fatalf("got %+v", tables)
	}
	if got, want := *tables[0].BytesBilled+*tables[1].BytesBilled, billedFor(u.newJobs()); got != want {
		t.Errorf("the tables say %d bytes, and %d were billed", got, want)
	}
	if tables := u.scan(0, "bq://p.d"); len(tables) != 1 {
		t.Errorf("got %d tables of one dataset", len(tables))
	}
	u.want(2, "there is no dataset p.none", "scan", "bq://p.none")
}

func TestScanKeepsToTheCap(t *testing.T) {
	u := withDatasets(t)
	u.Inflate = 1 << 20
	u.want(0, "raw.orders", "scan", "bq://p", "--dry-run")
	if jobs := u.newJobs(); len(jobs) != 0 {
		t.Fatalf("a dry run ran %s", jobs[0].SQL)
	}
	limit := *u.scan(1, "bq://p.raw")[0].BytesBilled
	u.newJobs()
	tables := u.scan(1, "bq://p", "--max-bytes-billed", fmt.Sprint(limit))
	if billed := billedFor(u.newJobs()); tables[0].Status != audit.StatusUnchecked || tables[1].Totals.Copies != 3 || billed > limit {
		t.Errorf("%d bytes were billed of %d, for %+v", billed, limit, tables)
	}
}

func TestWhere(t *testing.T) {
	u := withDatasets(t)
	if table := u.audit(0, "bq://p.d.big", "--where", "event_id = 'e7'"); table.Totals.Rows != 1 {
		t.Errorf("got %d rows", table.Totals.Rows)
	}
}
