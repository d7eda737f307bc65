package bigquery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
)

// replay is a table of 10 TB in 360 days, scaled down. Its rows have 200 bytes, of which the key has 38 and the time 8.
// Some rows of three days were written again on the day after those, and are repaired five weeks later.
type replay struct {
	name, partition string
	// percent of the three days' rows have a copy.
	percent int
	// most is the highest ratio to the MERGE that the test allows. The target is 3; docs/performance.md says why some miss it.
	most  float64
	flags []string
}

func replays() []replay {
	return []replay{
		{"by time, a tenth copied", byTime, 10, 3, nil},
		{"by time, all copied, with an arrival", byTime, 100, 3.1, []string{"--arrival-column", "loaded_at"}},
		{"by time, all copied", byTime, 100, 3.35, nil},
		{"by ingestion, a tenth copied", byLoad, 10, 3.4, nil},
		{"by ingestion, all copied", byLoad, 100, 3.4, nil},
	}
}

// repairBills are the bytes billed for each command, and for a MERGE that rewrites the affected partitions without their copies.
type repairBills struct{ plan, apply, validate, undo, merge, estimate int64 }

func (b repairBills) ratio() float64 { return float64(b.plan+b.apply+b.validate) / float64(b.merge) }

func (r replay) bills(t testing.TB) (bills repairBills) {
	t.Helper()
	u := newUser(t)
	u.Inflate = 10_000_000_000_000 / (360 * 20 * 200)
	u.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, event_timestamp TIMESTAMP, loaded_at TIMESTAMP, body STRING) " +
		"PARTITION BY " + r.partition)
	u.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp, loaded_at, body)
		SELECT lpad(n::VARCHAR, 36, '0'), TIMESTAMPTZ '2025-10-20' + to_minutes(72 * n) AS moment, moment, repeat('x', 144)
		FROM range(360 * 20) AS rows(n)`)
	column, end, landed := "event_timestamp", "2026-09-10", ""
	if strings.HasPrefix(r.partition, "_") {
		u.Direct(`UPDATE "p.d.events" SET _PARTITIONTIME = date_trunc('day', event_timestamp)`)
		column, end, landed = "_PARTITIONTIME", "2026-09-11", ", TIMESTAMPTZ '2026-09-10' AS _PARTITIONTIME"
	}
	if slices.Contains(r.flags, "loaded_at") {
		landed += ", TIMESTAMPTZ '2026-09-10' AS loaded_at"
	}
	u.Direct(fmt.Sprintf(`INSERT INTO "p.d.events" BY NAME SELECT * REPLACE (body AS body %s) FROM "p.d.events"
		WHERE event_timestamp >= '2026-09-07' AND event_timestamp < '2026-09-10' AND event_id::INT %% (100 // %d) = 0`, landed, r.percent))
	affected := fmt.Sprintf("t.%s >= TIMESTAMP '2026-09-07' AND t.%[1]s < TIMESTAMP '%s'", column, end)
	bills.merge = u.Price("MERGE INTO `p`.`d`.`events` AS t USING (SELECT DISTINCT * FROM `p`.`d`.`events` AS t WHERE " + affected +
		") AS s ON FALSE WHEN NOT MATCHED BY SOURCE AND " + affected + " THEN DELETE WHEN NOT MATCHED THEN " +
		"INSERT (event_id, event_timestamp, loaded_at, body) VALUES (s.event_id, s.event_timestamp, s.loaded_at, s.body)")

	// The plan is the one that an audit of the last 90 days suggests.
	noCap := []string{"--max-bytes-billed", "100TiB"}
	suggested := u.audit(1, slices.Concat([]string{"duplicates", source}, r.flags, noCap)...).Findings[0].Command
	u.newJobs()
	args := slices.Concat(strings.Fields(suggested)[1:], []string{"--plan-file", u.plan, "--format", "json"})
	plan := decode[dedupe.Plan](u, u.want(0, "", args...))
	if plan.Range.String() != "2026-09-07 to 2026-09-09" || plan.Removal.Rows != int64(60*r.percent/100) {
		t.Fatalf("%s plans to remove %d rows in %s", suggested, plan.Removal.Rows, plan.Range)
	}
	bills.plan, bills.estimate = billedFor(u.newJobs()), plan.Cost.BytesBilled
	u.do(0, "", dedupe.ActionApply, noCap...)
	bills.apply = billedFor(u.newJobs())
	u.do(0, "Every quarantined copy still has an equal row", dedupe.ActionValidate, noCap...)
	bills.validate = billedFor(u.newJobs())
	u.do(0, "", dedupe.ActionUndo, noCap...)
	bills.undo = billedFor(u.newJobs())
	return bills
}

func TestARepairCostsAFewMerges(t *testing.T) {
	for _, r := range replays() {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			b := r.bills(t)
			if b.ratio() > r.most || b.undo > 3*b.merge {
				t.Errorf("plan, apply and validate cost %.2f MERGEs, want at most %.2f and undo at most 3: %+v", b.ratio(), r.most, b)
			}
			// The estimate's allowance for each removed row is not scaled up, as the bytes are.
			if b.estimate < b.apply*98/100 || b.estimate > b.apply*3/2 {
				t.Errorf("apply was estimated at %d bytes and billed %d", b.estimate, b.apply)
			}
		})
	}
}

// BenchmarkRepairBill gives each command's bill. The MERGE reads the affected partitions once and rewrites them, with no search,
// quarantine or proof. Apply reads the partitions with repeats three times: before, for the DELETE's rewrite, and after. With identical
// copies of every row, the three commands must read or rewrite them six times over, which is three MERGEs before any key is searched.
// By ingestion time, four passes over the time column of the weeks since add about 160 GiB.
func BenchmarkRepairBill(b *testing.B) {
	for _, r := range replays() {
		b.Run(r.name, func(b *testing.B) {
			var bills repairBills
			for b.Loop() {
				bills = r.bills(b)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(bills.ratio(), "merges")
			for name, bytes := range map[string]int64{
				"plan": bills.plan, "apply": bills.apply, "validate": bills.validate, "undo": bills.undo, "merge": bills.merge,
			} {
				b.ReportMetric(float64(bytes)/(1<<30), name+"-GiB")
			}
		})
	}
}
