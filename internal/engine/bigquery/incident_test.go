package bigquery_test

import (
	"flag"
	"fmt"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/ui/words"
)

var scale = flag.String("scale", "0.002", "the size of the reference incident")

// The incident must give the same figures as on DuckDB. At full size (-timeout 1h -args -scale 1) this takes about 13 minutes and
// 14 GB on two cores.
func TestReferenceIncident(t *testing.T) {
	folder := t.TempDir()
	history := filepath.Join(folder, "history.csv")
	demo := newUser(t)
	onDuckDB := decode[audit.Result](demo, demo.want(0, "", "demo", folder, "--scale", *scale, "--format", "json")).Tables[0]
	rows, copies := onDuckDB.Totals.Rows, onDuckDB.Totals.Copies

	// Each copy lands as the backlog drains, so by ingestion time it lies days after its original.
	const landed = ", date_trunc('day', IF(is_copy, TIMESTAMPTZ '2026-09-10', event_timestamp)) AS _PARTITIONTIME"
	for name, layout := range map[string]struct{ partition, extra, fingerprint string }{
		"by column":         {"DATE(event_timestamp)", "", "event_timestamp"},
		"by ingestion time": {"_PARTITIONDATE", landed, "_PARTITIONTIME"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, user_id STRING, " +
				"session_id STRING, event_type STRING, event_timestamp TIMESTAMP, " +
				"page_url STRING, referrer_url STRING) PARTITION BY " + layout.partition + " OPTIONS(require_partition_filter = true)")
			u.Direct("ATTACH " + duckdb.Literal(filepath.Join(folder, "warehouse.duckdb")) + " AS demo (READ_ONLY)")
			// The demo writes its copies straight after the last original of 09-09.
			u.Direct(fmt.Sprintf(`INSERT INTO "p.d.events" BY NAME SELECT * EXCLUDE (is_copy) %s FROM (
				SELECT *, rowid >= (SELECT count(*) - %d FROM demo.user_interactions WHERE event_timestamp < '2026-09-10')
					AND event_timestamp < '2026-09-10' AS is_copy
				FROM demo.user_interactions)`, layout.extra, copies))
			u.Direct("DETACH demo")
			fingerprint := `SELECT sum(hash(event_id, page_url, ` + layout.fingerprint + `))::VARCHAR FROM "p.d.events"`
			before := u.Direct(fingerprint)

			got := u.audit(1, source, "--all", "--history", history)
			if got.Totals != onDuckDB.Totals || !reflect.DeepEqual(got.Days, onDuckDB.Days) ||
				!reflect.DeepEqual(got.Incidents, onDuckDB.Incidents) {
				t.Fatalf("got %+v and %+v,\nwant %+v and %+v, and the same days",
					got.Totals, got.Incidents, onDuckDB.Totals, onDuckDB.Incidents)
			}
			u.wantPayloadsReadIn(3 * copies)

			u.want(0, "change history", "dedupe", "plan", source, "--history", history, "--plan-file", u.plan, "--quarantine-table", "q")
			u.newJobs()
			u.do(0, "", dedupe.ActionApply)
			u.wantPayloadsReadIn(3 * copies)
			u.wantRows(events, fmt.Sprint(rows-copies))
			u.wantRows("p.d.q", fmt.Sprint(copies))
			if moved := u.Direct(`SELECT count(*) FROM "p.d.events" WHERE ` +
				layout.fingerprint + `::DATE <> event_timestamp::DATE`); moved != "0" {
				t.Errorf("%s survivors are not in their own day's partition", moved)
			}
			u.do(0, "The repair holds", dedupe.ActionValidate)
			u.want(0, "Stall (strong match)", "report", u.plan)

			// A clean table is read once, in its key and time columns alone, baseline and all.
			u.newJobs()
			u.audit(0, source, "--from", "2026-09-07", "--to", "2026-09-09")
			jobs := u.newJobs()
			for _, scan := range jobs[0].Scans {
				if len(jobs) != 1 || len(scan.Columns) > 2 || (len(scan.Columns) > 1 && scan.Rows >= rows-copies) {
					t.Errorf("one of %d jobs read %v of %d rows", len(jobs), scan.Columns, scan.Rows)
				}
			}

			u.do(0, "", dedupe.ActionUndo)
			if after := u.Direct(fingerprint); after != before {
				t.Errorf("after undo the rows or their partitions differ")
			}
			u.do(1, "was undone", dedupe.ActionValidate)
			for _, job := range u.Jobs() {
				if job.Labels["tool"] != "unreplay" || strings.Contains(job.SQL, "TRUNCATE") || strings.Contains(job.SQL, "OR REPLACE") {
					t.Errorf("a job has the labels %v and the text %s", job.Labels, job.SQL)
				}
			}
		})
	}
}

// The table and its evidence come through the real clients, from one endpoint, given only the names.
func TestReferenceIncidentWithLiveHistory(t *testing.T) {
	folder, u := t.TempDir(), newUser(t)
	copies := decode[audit.Result](u, u.want(0, "", "demo", folder, "--scale", *scale, "--format", "json")).Tables[0].Totals.Copies
	const table = googletest.Project + ".events.user_interactions"
	u.Run("CREATE TABLE `" + googletest.Project +
		"`.`events`.`user_interactions` (event_id STRING, event_timestamp TIMESTAMP) PARTITION BY DATE(event_timestamp)")
	u.Direct("ATTACH " + duckdb.Literal(filepath.Join(folder, "warehouse.duckdb")) + " AS demo (READ_ONLY)")
	u.Direct(`INSERT INTO "` + table + `" BY NAME SELECT event_id, event_timestamp FROM demo.user_interactions`)
	cloud := googletest.Reference(t, copies)
	address, _ := url.Parse(u.URL)
	cloud.Mux.Handle("/bigquery/", httputil.NewSingleHostReverseProxy(address))

	clitest.Run(t, "audit", "bq://"+table, "--subscription", googletest.Subscription,
		"--job", googletest.Job, "--region", googletest.Region,
		"--endpoint", cloud.URL, "--now", "2026-10-15T06:00:00Z").Want(1,
		"Stall (strong match). There were no workers from 2026-09-07 03:14 to 2026-09-09 21:15 UTC (66 h 1 min)",
		"The backlog peaked at "+words.Number(copies), "Look for the second write", "begins to expire on 2026-10-19")
}

// wantPayloadsReadIn wants the latest jobs to have read payloads, and in no more rows than limit.
func (u *user) wantPayloadsReadIn(limit int64) {
	u.Helper()
	var most int64
	for _, job := range u.newJobs() {
		for _, scan := range job.Scans {
			if scan.Table == events && slices.Contains(scan.Columns, "page_url") {
				most = max(most, scan.Rows)
			}
		}
	}
	if most == 0 || most > limit {
		u.Errorf("payloads were read in %d rows, want at most %d", most, limit)
	}
}
