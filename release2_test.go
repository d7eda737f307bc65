//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const (
	secondReleaseFiles = "testdata/release-2"
	releaseBucket      = "gs://bucket-1"
)

// edit replaces each old text of a file with the new one that follows it. The first must be there.
func (r *release) edit(name string, pairs ...string) {
	r.Helper()
	text := r.read(name)
	if !strings.Contains(text, pairs[0]) {
		r.Fatalf("%s lacks %s", name, pairs[0])
	}
	r.must(os.WriteFile(r.path(name), []byte(strings.NewReplacer(pairs...).Replace(text)), 0o600))
}

func (r *release) planID(plan string) string {
	var file dedupe.Plan
	r.must(json.Unmarshal([]byte(r.read(plan+".plan.json")), &file))
	return file.ID
}

// useServerPlan is usePlan for a plan whose server is now at another address.
func (r *release) useServerPlan(plan, address string, moves ...string) {
	r.Helper()
	released := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(r.read(plan + ".plan.json"))
	r.usePlan(plan, append(moves, released, strings.TrimPrefix(address, "http://"))...)
}

// journal names the journal of a repair in place. Each lies in a folder that has its plan's name.
func (r *release) journal(plan string) string {
	return filepath.Join(plan, ".quarantine-unreplay-"+r.planID(plan), "journal")
}

func (r *release) useLake(plan string) releasedTable {
	r.Helper()
	r.usePlan(plan)
	if plan != "lake" {
		r.edit(r.journal(plan), releaseFolder, r.folder)
	}
	return func(expression string) string {
		return r.duckDB("", eachDelivery(expression, "read_csv('"+r.path(plan)+"/events/*')"))
	}
}

// wantOriginals wants every file of a lake back, byte for byte.
func (r *release) wantOriginals(read func(name string) string) {
	r.Helper()
	for part := 1; part <= 4; part++ {
		name := fmt.Sprintf("events/part-%d.csv", part)
		r.want(name, read(name), readText(r.T, filepath.Join(secondReleaseFiles, "lake", name)))
	}
}

func TestReleasedRepairsInPlace(t *testing.T) {
	finish := func(r *release, lake releasedTable) {
		r.validate(dedupe.StateNotApplied)
		r.change("apply")
		r.undoApplied(lake)
	}
	takeBack := func(r *release, _ releasedTable) {
		r.run("dedupe", "validate", r.plan).Want(1, "A run was cut off, with 1 of 3 files rewritten")
		r.change("undo")
	}
	for name, test := range map[string]struct {
		plan string
		act  func(*release, releasedTable)
	}{
		"planned": {"lake", finish}, "applied": {"lake-applied", (*release).undoApplied},
		"cut off and finished": {"lake-cut", finish}, "cut off and taken back": {"lake-cut", takeBack},
	} {
		t.Run(name, func(t *testing.T) {
			r := copyFiles(t, secondReleaseFiles)
			test.act(r, r.useLake(test.plan))
			r.wantOriginals(func(name string) string { return r.read(filepath.Join(test.plan, name)) })
			if _, err := os.Stat(filepath.Dir(r.path(r.journal(test.plan)))); !os.IsNotExist(err) {
				t.Errorf("undo left the quarantine: %v", err)
			}
		})
	}
}

func TestReleasedRepairInAStore(t *testing.T) {
	r := copyFiles(t, secondReleaseFiles)
	server := objectstest.StartGCS(t)
	bucket := server.NewBucket(t)
	r.flags = append(r.flags, "--endpoint", server.Endpoint)
	r.useServerPlan("store-applied", server.Endpoint, releaseBucket, bucket)
	r.edit(r.journal("store-applied"), releaseBucket, bucket)
	server.Upload(t, r.path("store-applied"), bucket)

	r.validate(dedupe.StateApplied)
	r.change("undo")
	r.wantOriginals(func(name string) string { return string(server.Get(t, bucket+"/"+name)) })
	left, err := server.Store.List(t.Context(), bucket+"/.")
	r.must(err)
	r.want("what undo left of the quarantine", fmt.Sprint(left), "[]")
}

// undoByID undoes a repair from the record that its apply left in the log, and then takes its file through another apply.
func (r *release) undoByID(source, id string, table releasedTable) {
	r.Helper()
	r.want("the deliveries after apply", table("delivery"), r.survivors)
	r.validate(dedupe.StateApplied)
	r.run("dedupe", "list", source).Want(0, "Plan "+id+" removed 4 rows", "Kept 4 rows", "unreplay dedupe undo")
	r.run("dedupe", "undo", source, id, "--yes").Want(0, "Put 4 rows back")
	r.want("the deliveries after undo", table("delivery"), everyDelivery)
	r.applyAndPurge(table)
}

// useIceberg moves to the copy's folder, as the table's files are named from there.
func (r *release) useIceberg() (source string, rows releasedTable) {
	r.Chdir(r.folder)
	catalog := icebergtest.Start(r.T)
	table := catalog.Register("iceberg.metadata.json", "shop", "events")
	r.useServerPlan("iceberg-applied", catalog.URL)
	return catalog.Source(), func(expression string) string { return r.duckDB("", eachDelivery(expression, table.Reader("main"))) }
}

func TestReleasedIcebergRepair(t *testing.T) {
	r := copyFiles(t, secondReleaseFiles)
	source, table := r.useIceberg()
	r.undoByID(source, r.planID("iceberg-applied"), table)
}

func (r *release) useClickHouse(server *chtest.Server, plan string) releasedTable {
	r.Helper()
	const removal = "ALTER TABLE shop.events DELETE WHERE delivery IN (2, 7, 8, 10)"
	server.Do("DROP DATABASE IF EXISTS shop SYNC")
	server.Do(strings.Split(r.read("clickhouse.sql")+r.read(plan+".sql")+removal, ";\n")...)
	r.useServerPlan(plan, fmt.Sprint("127.0.0.1:", server.HTTPPort))
	return func(expression string) string {
		return server.Do("SELECT arrayStringConcat(groupArray(" + expression + "), ' ') FROM (SELECT * FROM shop.events ORDER BY delivery)")
	}
}

func TestReleasedClickHouseRepairs(t *testing.T) {
	server := chtest.Start(t)
	t.Setenv("CLICKHOUSE_PASSWORD", chtest.Password)
	t.Run("applied", func(t *testing.T) {
		r := copyFiles(t, secondReleaseFiles)
		table := r.useClickHouse(server, "clickhouse-applied")
		r.undoByID(server.HTTPURL(chtest.Quick, "shop"), r.planID("clickhouse-applied"), table)
	})
	t.Run("cut off", func(t *testing.T) {
		r := copyFiles(t, secondReleaseFiles)
		table := r.useClickHouse(server, "clickhouse-cut")
		r.validate(dedupe.StateHalfDone)
		r.change("undo")
		r.want("the deliveries after undo", table("delivery"), everyDelivery)
		r.want("the tables after undo", server.Do("SHOW TABLES FROM shop"), "events\nunreplay_log")
	})
	t.Run("cut off in a newer release", func(t *testing.T) {
		r := copyFiles(t, secondReleaseFiles)
		r.edit("clickhouse-cut.sql", `{"plan_id"`, `{"format_version":2,"plan_id"`)
		r.useClickHouse(server, "clickhouse-cut")
		tables := server.Do("SHOW TABLES FROM shop")
		r.run("dedupe", "undo", r.plan, "--yes").Want(4, "newer unreplay")
		r.want("the tables after the refusal", server.Do("SHOW TABLES FROM shop"), tables)
	})
}

func TestReleasedAuditsWithNewFields(t *testing.T) {
	r := copyFiles(t, secondReleaseFiles)
	r.run("report", r.path("audit.json")).Want(0, "4 copies in 12 rows", "data platform", "part-3.csv")
	r.wantAuditKept("audit.json")
	r.wantAuditKept("scan.json")
}

func TestReleasedKafkaHistory(t *testing.T) {
	for _, name := range []string{"history.csv", "history.json"} {
		t.Run(name, func(t *testing.T) {
			r := copyFiles(t, secondReleaseFiles)
			result := r.run("audit", r.path("events.csv"), "--delivery-columns", "delivery", "--arrival-column", "loaded_at",
				"--history", r.path(name), "--save-history", r.path("again.csv"), "--format", "json")
			r.want("the cause", string(result.Want(1).Table().Incidents[0].Cause.Kind), string(audit.CauseSeek))
			r.want("the history saved again", r.read("again.csv"), r.read("history.csv"))
		})
	}
}

// nightly audits the tables of nightly.yaml a day later, and gives a line for each. The ledger must know every finding.
func (r *release) nightly() string {
	var lines strings.Builder
	result := r.run("audit", "--config", r.path("nightly.yaml"), "--format", "json", "--now", "2026-09-13T06:00:00Z").Want(1)
	for _, table := range clitest.Decode[audit.Result](result).Tables {
		fmt.Fprint(&lines, table.Name, " of ", table.Owner, ": ", table.Totals.Rows, table.Totals.Copies, table.Totals.KeylessRows)
		for _, finding := range table.Findings {
			r.want(finding.Code, fmt.Sprint(finding.State, " since ", finding.FirstSeen.Format(time.RFC3339)), "open since "+releaseNow)
			fmt.Fprint(&lines, ", ", finding.Code)
		}
		fmt.Fprintln(&lines)
	}
	return lines.String()
}

func TestReleasedLedgerAndSettings(t *testing.T) {
	r := copyFiles(t, secondReleaseFiles)
	t.Setenv("RELEASE_WEBHOOK", "")
	r.flags = []string{"--quiet"}
	r.run("report", r.path("ledger.json")).Want(0, "lake", "data platform")
	r.want("the night after the ledger's", r.nightly(), `lake of data platform: 12 4 2, copies, conflicts, stale, keyless_rows
compared of data platform: 3 1 0, copies, missing_rows, keyless_rows
numbered of shop: 8 4 0, possible_copies, sequence_gaps
headless of data platform: 3 1 1, copies, keyless_rows
wrapped of data platform: 1 0 0
`)
	r.want("the missing keys", r.read("missing.csv"), "event_id\nc\nd\ne\n")

	r.run("dedupe", "plan", "@lake", "--config", r.path("nightly.yaml")).Want(0)
	r.run("dedupe", "apply", r.path("nightly.plan.json"), "--yes").Want(0, "Removed 4 rows from 3 files", r.path("kept"))
}

func TestReleasedScanConfiguration(t *testing.T) {
	r := copyFiles(t, secondReleaseFiles)
	table := r.run("audit", "--config", r.path("unreplay.yaml"), "--format", "json").Want(1).Table()
	got := fmt.Sprintln(table.Name, table.Key, table.DeliveryColumns, table.Totals.Rows, table.Totals.Copies)
	r.want("the table that scan wrote", got, "events [event_id] [loaded_at delivery] 12 4\n")
}

func TestNewerFormatsAreRefused(t *testing.T) {
	for name, newer := range map[string]struct{ old, new, flag string }{
		"lake.plan.json": {`"plan_version": 2`, `"plan_version": 3`, ""},
		"audit.json":     {`"schema_version": 1`, `"schema_version": 2`, ""},
		"ledger.json":    {`"ledger_version":1`, `"ledger_version":2`, "--ledger"},
		"history.csv":    {",2\n", ",3\n", "--history"},
		"history.json":   {`"history_version": 2`, `"history_version": 3`, "--history"},
		"unreplay.yaml":  {"version: 1", "version: 2", "--config"},
	} {
		t.Run(name, func(t *testing.T) {
			r := copyFiles(t, secondReleaseFiles)
			r.edit(name, newer.old, newer.new)
			args := []string{"report", r.path(name)}
			if newer.flag != "" {
				args = []string{"audit", r.path("events.csv"), newer.flag, r.path(name)}
			}
			r.run(args...).Want(2, "needs a newer")
		})
	}
	t.Run("an audit with a field of another type", func(t *testing.T) {
		r := copyFiles(t, secondReleaseFiles)
		r.edit("audit.json", `"schema_version": 1`, `"generated_at": 5, "schema_version": 1`)
		r.run("report", r.path("audit.json")).Want(2, "is damaged")
		r.edit("audit.json", `"schema_version": 1`, `"schema_version": 2`)
		r.run("report", r.path("audit.json")).Want(2, "needs a newer")
	})
	t.Run("journal", func(t *testing.T) {
		r := copyFiles(t, secondReleaseFiles)
		lake := r.useLake("lake-applied")
		r.edit(r.journal("lake-applied"), `"journal_version": 1`, `"journal_version": 2`)
		r.run("dedupe", "undo", r.plan, "--yes").Want(4, "journal_version 2, which needs a newer unreplay")
		r.want("the deliveries", lake("delivery"), r.survivors)
	})
	t.Run("Iceberg's log with a field of another type", func(t *testing.T) {
		r := copyFiles(t, secondReleaseFiles)
		r.edit("iceberg.metadata.json", `\"format_version\":1`, `\"done_at\":5,\"format_version\":2`)
		_, table := r.useIceberg()
		r.run("dedupe", "undo", r.plan, "--yes").Want(4, "a newer unreplay wrote")
		r.want("the deliveries", table("delivery"), r.survivors)
	})
	t.Run("Iceberg's log", func(t *testing.T) {
		r := copyFiles(t, secondReleaseFiles)
		r.edit("iceberg.metadata.json", `\"format_version\":1`, `\"format_version\":2`)
		_, table := r.useIceberg()
		r.run("dedupe", "undo", r.plan, "--yes").Want(4, "a newer unreplay")
		r.want("the deliveries", table("delivery"), r.survivors)
	})
}
