package bigquery_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
)

// These tests are of what lies outside the part of a table that a repair chooses to read.

// withLoads has, by ingestion time, a key with a copy and a key with none on 2026-09-07, and a row in October.
func withLoads(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, event_timestamp TIMESTAMP, page STRING) PARTITION BY _PARTITIONDATE")
	u.land("('a', '2026-09-07', '/', '2026-09-07'), ('a', '2026-09-07', '/', '2026-09-10'), " +
		"('b', '2026-09-07', '/', '2026-09-07'), ('z', '2026-10-01', '/', '2026-10-01')")
	return u
}

func (u *user) land(rows string) {
	u.Helper()
	u.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp, page, _PARTITIONTIME) VALUES ` + rows)
}

func (u *user) planDay(flags ...string) {
	u.Helper()
	u.want(0, "Remove", slices.Concat([]string{"dedupe", "plan", source, "--from", "2026-09-07", "--to", "2026-09-07",
		"--plan-file", u.plan, "--quarantine-table", "q"}, flags)...)
}

func TestRowsThatLandWhereThePlanSawNone(t *testing.T) {
	u := withLoads(t)
	u.planDay()
	u.land("('b', '2026-09-07', '/', '2026-09-20')")
	u.do(4, "no longer the planned ones", dedupe.ActionApply)
	u.wantRows(events, "5")

	u.Direct(`UPDATE "p.d.events" SET event_id = 'late' WHERE _PARTITIONTIME = '2026-09-20'`)
	u.do(0, "Removed 1 row", dedupe.ActionApply)
	u.land("('b', '2026-09-07', '/', '2026-09-25')")
	u.do(1, "has 1 copy again", dedupe.ActionValidate)
}

func TestAKeyThatHasMovedIsNotTakenForDeleted(t *testing.T) {
	u := withLoads(t)
	u.Direct(`UPDATE "p.d.events" SET page = '/new' WHERE _PARTITIONTIME = '2026-09-10'`)
	u.planDay("--conflicts", "keep-last")
	u.do(0, "", dedupe.ActionApply)
	u.Direct(`UPDATE "p.d.events" SET event_timestamp = '2026-01-01' WHERE event_id = 'a'`)
	if said := u.do(0, "The repair holds", dedupe.ActionValidate); strings.Contains(said, "undo will refuse") {
		t.Error(said)
	}
	u.do(0, "Put 1 row back", dedupe.ActionUndo)
}

func TestUndoFindsARowThatStayedInTheBuffer(t *testing.T) {
	u := withLoads(t)
	u.Direct(`UPDATE "p.d.events" SET page = '/new', event_timestamp = '2026-09-07 12:00:00', _buffered = true, _PARTITIONTIME = NULL
		WHERE _PARTITIONTIME = '2026-09-10'`)
	u.planDay("--conflicts", "keep-last")
	u.do(0, "", dedupe.ActionApply)
	u.Direct(`UPDATE "p.d.events" SET _buffered = false, _PARTITIONTIME = '2026-09-15' WHERE _buffered`)
	u.do(0, "Put 1 row back", dedupe.ActionUndo)
	if u.scripts() != 2 {
		t.Errorf("%d scripts ran, want no second search of the whole table", u.scripts())
	}
}

// The DELETE cannot tell a conflict from a copy with the same key and time, so it takes both.
func TestAConflictThatTheDeleteTakesIsWrittenBack(t *testing.T) {
	u := withLoads(t)
	u.land("('a', '2026-09-07', NULL, '2026-09-10')")
	u.planDay()
	// A row like it that lands meanwhile is outside the transaction, and stays too.
	u.at("DELETE", func(context.Context) error {
		u.land("('a', '2026-09-07', '/meanwhile', '2026-09-10')")
		return nil
	})
	u.do(0, "Removed 1 row", dedupe.ActionApply)
	got := u.Direct(`SELECT string_agg(COALESCE(page, 'NULL') || ' ' || day(_PARTITIONTIME), ', ' ORDER BY page)
		FROM "p.d.events" WHERE event_id = 'a'`)
	if got != "/ 7, /meanwhile 10, NULL 10" {
		t.Errorf("the key has the rows %s", got)
	}
}

func TestTheSuggestedPlanFindsEveryCopy(t *testing.T) {
	for name, test := range map[string]struct{ rows, has, removes string }{
		"on one day":   {"('c', '2026-09-07', '/', '2026-09-07')", "--from 2026-09-07 --to 2026-09-07", "1 copy"},
		"landed early": {"('a', '2026-09-07', '/', '2026-08-01')", "--from 2026-08-08 --to 2026-09-07", "2 copies"},
		"undated":      {"('u', NULL, '/', '2026-09-07'), ('u', NULL, '/', '2026-09-08')", "--all", "2 copies"},
	} {
		u := withLoads(t)
		u.land(test.rows)
		finding := u.audit(1, source, "--all").Findings[0]
		command := finding.Command
		if !strings.Contains(command, test.has) || !strings.Contains(finding.Message, test.removes) {
			t.Errorf("%s: the audit says %q, and to run %s", name, finding.Message, command)
		}
		u.want(0, "Remove "+test.removes, append(strings.Fields(command)[1:], "--plan-file", u.plan)...)
	}
}

func TestATimesFormatComesFromAFreeSample(t *testing.T) {
	u := newUser(t)
	u.Run("CREATE TABLE `p`.`d`.`events` (event_id INT64, event_timestamp STRING) PARTITION BY _PARTITIONDATE")
	u.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp, _PARTITIONTIME)
		SELECT n, epoch_ms(day), day FROM (SELECT n, TIMESTAMPTZ '2026-01-01' + to_days(n // 4) AS day FROM range(1000) AS rows(n))`)
	mostRowsRead := func() (most int64) {
		if table := u.audit(0, "duplicates", source, "--from", "2026-09-01"); table.TimeFormat != "epoch-ms" || table.Totals.Rows != 28 {
			t.Errorf("got the format %s and %d rows", table.TimeFormat, table.Totals.Rows)
		}
		for _, job := range u.newJobs() {
			for _, scan := range job.Scans {
				most = max(most, scan.Rows)
			}
		}
		return most
	}
	if rows := mostRowsRead(); rows > 100 {
		t.Errorf("%d rows were read", rows)
	}
	// The oldest rows are in another format, so only the whole column can say which is the commonest.
	u.Direct(`UPDATE "p.d.events" SET event_timestamp = '2026-01-01' WHERE event_id < 150`)
	if rows := mostRowsRead(); rows != 1000 {
		t.Errorf("%d rows were read", rows)
	}
}

// A retraction between two additions makes the second no copy, and where this one belongs is not known.
func TestApplyReadsAChangeStreamsArrivalsAgain(t *testing.T) {
	u := newUser(t)
	u.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, diff INT64, seq STRING)")
	u.Direct(`INSERT INTO "p.d.events" (event_id, diff, seq) VALUES ('a', 1, '1'), ('a', 1, '3')`)
	u.want(0, "Remove 1 copy", "dedupe", "plan", source, "--diff-column", "diff", "--arrival-column", "seq", "--plan-file", u.plan)
	u.Direct(`INSERT INTO "p.d.events" (event_id, diff, seq) VALUES ('a', -1, '#2')`)
	u.do(4, "cannot be read as an arrival", dedupe.ActionApply)
	u.wantRows(events, "3")
}

// followPlan audits the table, and wants the plan that is suggested to remove so many copies.
func (u *user) followPlan(removes string, flags ...string) (command string) {
	u.Helper()
	finding := u.audit(1, append([]string{"duplicates", source}, flags...)...).Findings[0]
	if !strings.Contains(finding.Message, removes) {
		u.Errorf("the audit says %q", finding.Message)
	}
	u.want(0, "Remove "+removes, append(strings.Fields(finding.Command)[1:], "--plan-file", u.plan)...)
	return finding.Command
}

func TestTheSuggestedPlanKeepsOriginalsOnOtherDays(t *testing.T) {
	u := withLoads(t)
	u.land("('b', '2026-09-09', '/', '2026-09-09')")
	u.Direct(`DELETE FROM "p.d.events" WHERE event_id = 'a'`)
	u.followPlan("1 copy", "--all", "--delivery-columns", "event_timestamp", "--lookback", "0d")
}

func TestTheSuggestedPlanReachesRowsThatAreDatedAhead(t *testing.T) {
	u := withLoads(t)
	u.Direct(`DELETE FROM "p.d.events"`)
	u.land("('f', '2026-11-20', '/', '2026-10-14'), ('f', '2026-11-20', '/', '2026-10-14')")
	u.followPlan("1 copy", "--changed-since", "2026-10-14", "--from", "2026-11-01", "--to", "2026-11-30")
}

func TestTheSuggestedRangeIsOneThatAPlanTakes(t *testing.T) {
	u := withLoads(t)
	u.land("('y', '1900-01-01', '/', '2026-09-07'), ('y', '1900-01-01', '/', '2026-09-07')")
	u.followPlan("2 copies", "--all")
}

// Nothing says where the middle row of three lies, if one of them is in no partition yet.
func TestACopyInTheBufferOpensNoOlderPartition(t *testing.T) {
	u := withLoads(t)
	u.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp, page, _PARTITIONTIME)
		SELECT 'old' || n, '2026-01-01', '/', '2026-01-01' FROM range(100) AS rows(n)`)
	u.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp, page, _PARTITIONTIME, _buffered)
		VALUES ('a', '2026-09-07', '/new', NULL, true)`)
	if command := u.followPlan("1 copy", "--all"); !strings.Contains(command, "--all") {
		t.Errorf("the audit suggests %s", command)
	}
	u.newJobs()
	u.planDay()
	u.do(0, "Removed 1 row", dedupe.ActionApply)
	u.do(0, "The repair holds", dedupe.ActionValidate)
	u.do(0, "Put 1 row back", dedupe.ActionUndo)
	for _, job := range u.newJobs() {
		for _, scan := range job.Scans {
			if scan.Rows > 100 {
				t.Fatalf("%d rows were read by %.300s", scan.Rows, job.SQL)
			}
		}
	}
}

// Others can read a job's text, and a sample is sent as part of that.
func TestGuardedValuesAreNotSampled(t *testing.T) {
	for _, guard := range []func(*user){
		func(u *user) { u.AddRowAccessPolicy(events) },
		func(u *user) {
			u.Table(events).Schema.Fields[1].PolicyTags = &bq.TableFieldSchemaPolicyTags{Names: []string{"private"}}
		},
	} {
		u := newUser(t)
		u.Run("CREATE TABLE `p`.`d`.`events` (event_id INT64, born STRING)")
		u.Direct(`INSERT INTO "p.d.events" (event_id, born) SELECT n, '1984-03-17' FROM range(600) AS rows(n)`)
		guard(u)
		u.audit(0, "duplicates", source, "--all", "--time-column", "born")
		if slices.ContainsFunc(u.Jobs(), func(job *bqtest.Job) bool { return strings.Contains(job.SQL, "1984-03-17") }) {
			t.Error("a job's text has the column's values")
		}
	}
}
