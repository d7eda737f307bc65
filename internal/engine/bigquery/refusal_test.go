package bigquery_test

import (
	"context"
	"strings"
	"testing"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
)

// Each is refused by plan, and by apply if it came after the plan. An audit still runs.
func TestRefusals(t *testing.T) {
	nested := func(u *user) *bq.TableFieldSchema {
		fields := u.Table(events).Schema.Fields
		return fields[len(fields)-1].Fields[0]
	}
	for reason, test := range map[string]struct {
		change func(*user)
		note   string
	}{
		"it is a view":            {func(u *user) { u.Table(events).Type = "VIEW" }, ""},
		"it is an external table": {func(u *user) { u.Table(events).Type = "EXTERNAL" }, ""},
		"it is a snapshot":        {func(u *user) { u.Table(events).Type = "SNAPSHOT" }, ""},
		"row access policies":     {func(u *user) { u.AddRowAccessPolicy(events) }, "only the rows that you may see"},
		"nested.n has a policy tag": {func(u *user) { nested(u).PolicyTags = &bq.TableFieldSchemaPolicyTags{Names: []string{"pii"}} },
			"may look like copies"},
		"or a data policy":     {func(u *user) { nested(u).DataPolicies = []*bq.DataPolicyOption{{Name: "mask"}} }, "may look like copies"},
		"generates its column": {func(u *user) { u.Table(events).Schema.Fields[4].GeneratedColumn = &bq.GeneratedColumn{} }, ""},
		"change data capture": {func(u *user) {
			u.Table(events).MaxStaleness, u.Table(events).TableConstraints = "0-0 0 0:10:0",
				&bq.TableConstraints{PrimaryKey: &bq.TableConstraintsPrimaryKey{}}
		}, ""},
	} {
		t.Run(reason, func(t *testing.T) {
			u := planned(t, "unpartitioned")
			test.change(u)
			u.do(4, reason, dedupe.ActionApply)
			u.want(4, reason, "dedupe", "plan", source, "--plan-file", u.plan)
			if strings.Contains(reason, "polic") {
				u.do(4, "leave those in place", dedupe.ActionApply)
			}
			u.want(1, test.note, "audit", source)
			if u.scripts() != 0 {
				t.Error("a script was sent")
			}
		})
	}
}

func TestAWildcardIsOnlyRead(t *testing.T) {
	u := newUser(t)
	u.Everything("p", "d", "events_*", "")
	u.want(1, "1 copy", "audit", "bq://p.d.events_*")
	u.want(4, "plan each of its tables by name", "dedupe", "plan", "bq://p.d.events_*", "--plan-file", u.plan)
}

func TestATableThatHadUpsertsIsRefused(t *testing.T) {
	u := planned(t, "by its time")
	u.at("DELETE", func(context.Context) error {
		return bqtest.Error{Status: 400, Reason: "invalidQuery", Message: "DML is not supported on tables that had UPSERT streams"}
	})
	u.do(4, "mend the rows at their source", dedupe.ActionApply)
}

func TestStreamingBufferOfAColumnPartitionedTable(t *testing.T) {
	u := withEverything(t, "by its time")
	u.Direct(`UPDATE "p.d.events" SET _buffered = true`)
	u.want(0, "being streamed into", "dedupe", "plan", source, "--plan-file", u.plan, "--quarantine-table", "q")
	u.do(4, "streaming buffer", dedupe.ActionApply)
	u.wantRows(events, "23")
	u.wantRows("p.d.q", "0")
	u.do(1, "has not been applied", dedupe.ActionValidate)
	u.do(0, "Dropped the quarantine", dedupe.ActionPurge)

	// A live table always has a buffer. Only the rows to remove must have left it.
	u.Direct(`UPDATE "p.d.events" SET _buffered = false WHERE event_id COLLATE "binary" = 'copy'`)
	u.do(0, "", dedupe.ActionApply)
	u.wantRows(events, "22")
}

func TestBufferedRowsOfAnIngestionTimeTable(t *testing.T) {
	u := withEverything(t, "by ingestion day")
	u.Direct(`INSERT INTO "p.d.events" BY NAME SELECT * REPLACE (true AS _buffered, NULL AS _PARTITIONTIME) FROM "p.d.events"
		WHERE event_id = 'flag'`)
	if table := u.audit(1, source, "--from", "2026-09-07"); table.Totals.Copies != 3 {
		t.Errorf("got %d copies, want the two buffered ones too", table.Totals.Copies)
	}
	u.want(4, "streaming buffer still holds 2 rows", "dedupe", "plan", source, "--plan-file", u.plan)
}

func TestTooManyPartitions(t *testing.T) {
	u := newUser(t)
	u.Run("CREATE TABLE `p`.`d`.`events` (event_id INT64, " +
		"event_timestamp TIMESTAMP) PARTITION BY TIMESTAMP_TRUNC(event_timestamp, HOUR)")
	u.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp) SELECT n, TIMESTAMPTZ '2026-01-01' + to_hours(n)
		FROM range(4001) AS hours(n), range(2)`)
	plan := []string{"dedupe", "plan", source, "--plan-file", u.plan}
	u.want(4, "change 4,001 partitions, and one job may change 4,000; split the range: "+
		"make one plan with --to 2026-06-15, and the next with --from 2026-06-16", append(plan, "--all")...)
	u.want(0, "Remove 3,984 copies", append(plan, "--to", "2026-06-15")...)
}

func TestTheScriptRunsByHand(t *testing.T) {
	u := withEverything(t, "by ingestion day")
	script := u.want(0, "ROW_NUMBER", "dedupe", "plan", source, "--plan-file", u.plan, "--format", "sql")
	if strings.Count(script, "BEGIN TRANSACTION") != 1 || !strings.Contains(script, "ASSERT") {
		t.Errorf("the script is not one transaction with its proofs:\n%s", script)
	}
	u.Run(script)
	u.do(0, "The repair holds", dedupe.ActionValidate)
	u.do(0, "", dedupe.ActionUndo)
	u.wantRows(events, "23")
}

func TestTheScriptRefusesANewColumn(t *testing.T) {
	u := withEverything(t, "by its time")
	script := u.want(0, "", "dedupe", "plan", source, "--format", "sql")
	u.Direct(`ALTER TABLE "p.d.events" ADD more VARCHAR`)
	schema := u.Table(events).Schema
	schema.Fields = append(schema.Fields, &bq.TableFieldSchema{Name: "more", Type: "STRING"})
	err := u.Try(script)
	if err == nil || !strings.Contains(err.Error(), "table_unchanged failed") || len(u.Tables()) != 1 {
		t.Errorf("got error %v and %d tables", err, len(u.Tables()))
	}
	u.wantRows(events, "23")
}

func TestWhatCannotBeSeenIsSaid(t *testing.T) {
	u := withEverything(t, "by its time")
	u.Direct(`UPDATE "p.d.events" SET _written = '2026-09-07', _buffered = true`)
	u.want(1, "1 copy", "audit", source, "--changed-since", "24h")

	u.Dataset.DefaultTableExpirationMs = 3_600_000
	u.Table(events).TableConstraints = &bq.TableConstraints{PrimaryKey: &bq.TableConstraintsPrimaryKey{}}
	u.want(0, "makes new tables expire after 1 h", "dedupe", "plan", source, "--plan-file", u.plan)

	u.Table(events).Type = "VIEW"
	u.want(1, "If a table behind it has row access policies", "audit", source)
}

func TestBufferedRowsLandToday(t *testing.T) {
	u := withEverything(t, "by ingestion day")
	u.Direct(`INSERT INTO "p.d.events" BY NAME SELECT * REPLACE (true AS _buffered, NULL AS _PARTITIONTIME) FROM "p.d.events"
		WHERE event_id = 'flag'`)
	if n := u.audit(1, source, "--time-column", "_PARTITIONTIME", "--from", "2020-01-01").Totals; n.Copies != 3 {
		t.Errorf("got %+v, want 3 copies", n)
	}
}

func TestUndoWithoutTheLog(t *testing.T) {
	u := planned(t, "by its time")
	u.do(0, "", dedupe.ActionApply)
	u.Run("DROP TABLE `p`.`d`.`unreplay_log`")
	u.do(4, "If d.q is still there", dedupe.ActionUndo)
	u.do(4, "does not hold what this plan put there", dedupe.ActionPurge)
	u.wantRows("p.d.q", "1")
}
