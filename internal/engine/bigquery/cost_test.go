package bigquery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
)

func billedFor(jobs []*bqtest.Job) (total int64) {
	for _, job := range jobs {
		total += job.Billed
	}
	return total
}

func TestTheCapIsForTheWholeRun(t *testing.T) {
	u := withEverything(t, "by its time")
	u.Inflate = 1 << 20
	table := u.audit(1, source, "--max-bytes-billed", "50GiB")
	all, left := u.Jobs(), int64(50<<30)
	for i, job := range all {
		if job.DryRun {
			continue
		}
		if !all[i-1].DryRun || all[i-1].SQL != job.SQL || job.MaxBytesBilled != left {
			t.Errorf("job %d was not dry-run first, or has a cap of %d and not %d", i, job.MaxBytesBilled, left)
		}
		left -= job.Billed
	}
	// The catalog, the survey, the comparison, the baseline, and two to explain the conflicts.
	jobs := u.newJobs()
	if *table.BytesBilled != billedFor(jobs) || len(jobs) != 6 {
		t.Fatalf("the result says %d bytes; %d jobs were billed %d, the last for %.300s",
			*table.BytesBilled, len(jobs), billedFor(jobs), jobs[len(jobs)-1].SQL)
	}

	u.want(3, "Nothing has been billed. Raise --max-bytes-billed", "audit", source, "--max-bytes-billed", fmt.Sprint(jobs[0].Billed-1))
	if len(u.newJobs()) != 0 {
		t.Error("a job ran over the cap")
	}
	failed := u.audit(3, source, "--max-bytes-billed", fmt.Sprint(jobs[0].Billed+jobs[1].Billed-1))
	if failed.Status != audit.StatusFailed || *failed.BytesBilled != jobs[0].Billed || !strings.Contains(failed.Error, "estimated at") {
		t.Errorf("over the cap at the second job: got %s after %d bytes: %s", failed.Status, *failed.BytesBilled, failed.Error)
	}
}

func TestDryRunsBillNothing(t *testing.T) {
	u := planned(t, "by ingestion day")
	u.newJobs()
	u.want(0, "nothing was run or billed", "audit", source, "--dry-run", "--time-column", "iso_text")
	u.want(0, "ROW_NUMBER", "dedupe", "plan", source, "--dry-run")
	u.want(0, "BEGIN TRANSACTION", "dedupe", "apply", u.plan, "--dry-run")
	u.Inflate = 1 << 30
	u.want(0, "GiB (about USD", "audit", source, "--dry-run")
	u.want(0, "OVER --max-bytes-billed", "audit", source, "--dry-run")
	if jobs := u.newJobs(); len(jobs) != 0 {
		t.Errorf("a dry run ran %s", jobs[0].SQL)
	}
}

func TestARepairIsPricedBeforeItStarts(t *testing.T) {
	u := withEverything(t, "by an integer range")
	u.Inflate = 1 << 18
	plan := decode[dedupe.Plan](u, u.want(0, "", "dedupe", "plan", source, "--plan-file", u.plan, "--format", "json"))
	u.do(3, "Nothing was changed", dedupe.ActionApply, "--max-bytes-billed", fmt.Sprint(plan.Cost.BytesBilled-1))
	if u.scripts() != 0 {
		t.Error("the script was sent over the cap")
	}
	u.newJobs()
	outcome := decode[dedupe.Outcome](u,
		u.do(0, "", dedupe.ActionApply, "--max-bytes-billed", fmt.Sprint(plan.Cost.BytesBilled), "--format", "json"))
	if billed := billedFor(u.newJobs()); *outcome.BytesBilled != billed || billed < plan.Cost.BytesBilled/3 {
		t.Errorf("estimated %d, reported %d, billed %d", plan.Cost.BytesBilled, *outcome.BytesBilled, billed)
	}
}

func TestChangedSinceFindsAReplayOntoOldDays(t *testing.T) {
	for layout := range bqtest.Layouts() {
		t.Run(layout, func(t *testing.T) {
			u := withEverything(t, layout)
			// An older day has a copy too, in partitions that have not been written for months.
			moved := map[bool]string{true: ", TIMESTAMPTZ '2026-03-01' AS _PARTITIONTIME"}[strings.Contains(layout, "ingestion")]
			u.Direct(`UPDATE "p.d.events" SET _written = '2026-10-15 01:00:00+00'`)
			u.Direct(`INSERT INTO "p.d.events" BY NAME
				SELECT 'old' AS event_id, TIMESTAMPTZ '2026-03-01' AS event_timestamp, DATE '2026-03-01' AS on_date,
				TIMESTAMP '2026-03-01' AS local_time, 7 AS tenant, TIMESTAMPTZ '2026-03-01' AS _written` + moved + ` FROM range(2)`)
			want := []string{"2026-09-07", "2026-10-14", "2026-10-15"}
			if layout == "unpartitioned" {
				want = append([]string{"2026-03-01"}, want...)
			}
			table := u.audit(1, source, "--changed-since", "24h")
			var got []string
			for _, day := range table.Days {
				got = append(got, day.Date.String())
			}
			if !slices.Equal(got, want) || table.Totals.Copies != int64(len(want)-2) {
				t.Errorf("audited %v and found %d copies, want %v", got, table.Totals.Copies, want)
			}
		})
	}
}
