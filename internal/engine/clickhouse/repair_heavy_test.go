//go:build heavy

package clickhouse_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/clickhouse"
	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

func TestHeavyRepairs(t *testing.T) {
	runAll(t, map[string]func(*testing.T, *chtest.Server){
		"types": testTypes, "settings": testOldPartsAndViews, "byhand": testByHand, "survivor": testSurvivorGoes, "attached": testAttached,
		"mutation": testMutationLeftRunning, "undo": testUndoLosesRows, "documents": testDocuments,
		"failing": testFailingMutation, "carried": testScriptCarriedOn, "columns": testColumnsChange, "layouts": testLayouts,
		"patches": testPatches, "privileges": testPrivileges, "purge": testCutOffUndoAndPurge,
	})
}

// lookalikes are, for each type, values that must never pass for each other.
var lookalikes = map[string][]string{
	"Nullable(String)":                    {"NULL", "''", `'\xff'`, `'\xfe'`, `'\\N'`, "'a'", `'a\0'`},
	"LowCardinality(Nullable(String))":    {"NULL", "''"},
	"FixedString(2)":                      {"'a'", `'\0a'`},
	"Float64":                             {"0", "-0.0", "nan", "inf", "0.1", "0.10000000000000002"},
	"Float32":                             {"0", "-0.0", "nan"},
	"BFloat16":                            {"1", "2"},
	"Decimal(76, 40)":                     {"'1'", "'1.0000000000000000000000000000000000000001'"},
	"UInt256":                             {"0", "'18446744073709551616'"},
	"Nullable(Bool)":                      {"NULL", "false"},
	"DateTime('America/New_York')":        {"1793511000", "1793514600"},
	"DateTime64(9)":                       {"'2026-09-01 00:00:00'", "'2026-09-01 00:00:00.000000001'"},
	"Date32":                              {"'1900-01-01'", "'1970-01-01'"},
	"Time64(3)":                           {"'01:00:00'", "'01:00:00.001'"},
	"Enum8('' = 0, 'it\\'s, (x' = 1)":     {"0", "1"},
	"UUID":                                {"'00000000-0000-0000-0000-000000000000'", "'00000000-0000-0000-0000-000000000001'"},
	"IPv4":                                {"'0.0.0.0'", "'0.0.0.1'"},
	"IPv6":                                {"'::'", "'::1'"},
	"Array(Array(Nullable(String)))":      {"[]", "[[]]", "[[NULL]]", "[['']]", "[['a'], ['b']]", "[['a', 'b']]"},
	"Map(String, UInt8)":                  {"map('a', 1, 'b', 2)", "map('b', 2, 'a', 1)", "map()"},
	"Tuple(a String, `b c` String)":       {"('ab', '')", "('a', 'b')"},
	"Point":                               {"(0, 0)", "(0, -0.0)"},
	"Variant(String, UInt8)":              {"NULL", "''", "CAST(1, 'UInt8')", "'x'"},
	"Dynamic":                             {"NULL", "CAST(1, 'UInt8')", "CAST(1, 'Int64')", "'x'", "[1]"},
	"JSON(max_dynamic_paths = 1)":         {`'{}'`, `'{"a":1,"b":2}'`, `'{"a":"1","b":2}'`, `'{"a":1.0,"b":2}'`, `'{"a":[{"b":1}]}'`},
	"JSON(n Float64)":                     {`'{"n":"nan"}'`, `'{"n":"inf"}'`},
	"SimpleAggregateFunction(sum, Int64)": {"0", "1"},
}

// testTypes gives each value a row and a copy of it, in which the other columns have their defaults.
func testTypes(t *testing.T, server *chtest.Server) {
	columns := "event_id String, nest Nested(a UInt8, b String), raw String EPHEMERAL '', kept String MATERIALIZED raw, " +
		"drawn UInt64 ALIAS rand64()"
	inserts := []string{"(event_id, raw) VALUES ('raw', 'x'), ('raw', 'y')",
		"(event_id, nest.a, nest.b) VALUES ('n', [], []), ('n', [0], [''])"}
	distinct := 4
	for name, values := range lookalikes {
		column := fmt.Sprint("c", len(inserts))
		columns += ", " + column + " " + name
		key := "('" + column + "', "
		inserts = append(inserts, "(event_id, "+column+") VALUES "+key+strings.Join(values, "), "+key)+")")
		distinct += len(values)
	}
	r := newRig(t, server, "types", "CREATE TABLE @events ("+columns+") ENGINE = MergeTree ORDER BY event_id"+chtest.Repairable)
	for _, insert := range inserts {
		r.do("INSERT INTO @events "+insert, "INSERT INTO @events "+insert)
	}
	const contents = "SELECT count(), sum(cityHash64(formatRow('TSV', *, kept))) FROM @events"
	before := r.do(contents)
	r.mustPlan().Want(0, fmt.Sprint(distinct, " copies"))
	r.act("apply").Want(0)
	r.want("SELECT count() FROM @events", fmt.Sprint(distinct))
	r.act("undo").Want(0)
	r.want(contents, before)

	for i, name := range []string{"AggregateFunction(uniq, String)", "Array(JSON)"} {
		r = newRig(t, server, fmt.Sprint("refused", i), "CREATE TABLE @events (event_id String, v "+name+") ENGINE = MergeTree ORDER BY event_id")
		r.run("dedupe plan").Want(4, name)
	}
}

func testDocuments(t *testing.T, server *chtest.Server) {
	tables := 0
	enginetest.RunDocuments(t, enginetest.Documents{Path: "body", AnyText: true, Verbatim: true,
		Store: func(t *testing.T, texts []string) enginetest.Stored {
			tables++
			r := newRig(t, server, fmt.Sprint("documents", tables),
				"CREATE TABLE @events (body String) ENGINE = MergeTree ORDER BY body"+chtest.Repairable)
			r.do(fmt.Sprintf("INSERT INTO @events SELECT arrayJoin(splitByChar('\\n', unhex('%x')))", strings.Join(texts, "\n")))
			return enginetest.Stored{Source: []string{r.url, "--table", "events"}}
		}})
}

// testOldPartsAndViews follows the audit's advice on a table that has all that could get in the way.
func testOldPartsAndViews(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "old", `CREATE TABLE @events (event_id String, event_timestamp DateTime('UTC'), page String, amount UInt32,
		INDEX pages page TYPE bloom_filter, PROJECTION sums (SELECT page, sum(amount) GROUP BY page)) ENGINE = MergeTree
		PARTITION BY (toYYYYMM(event_timestamp), page) PRIMARY KEY page ORDER BY (page, cityHash64(event_id))
		TTL event_timestamp + INTERVAL 50 YEAR SETTINGS non_replicated_deduplication_window = 100`,
		"CREATE TABLE @totals (amount UInt64) ENGINE = SummingMergeTree ORDER BY tuple() SETTINGS allow_suspicious_primary_key = 1",
		"CREATE MATERIALIZED VIEW @adding TO @totals AS SELECT sum(amount) AS amount FROM @events", "CREATE VIEW @total AS SELECT * FROM @totals",
		"INSERT INTO @events"+someEvents+"(60)", "INSERT INTO @events"+someEvents+"(20, 10)", "OPTIMIZE TABLE @events FINAL")
	const alter = "ALTER TABLE `old`.`events` MODIFY SETTING enable_block_number_column = 1, enable_block_offset_column = 1;"
	r.run("audit").Want(1, alter, "old.adding", "old.totals", "old.total")
	r.run("dedupe plan").Want(4, alter)
	r.want("SELECT engine_full LIKE '%block%' FROM system.tables WHERE database = 'old' AND name = 'events'", "0")
	r.do(alter)
	r.mustPlan("--quarantine-table", "default.guarded").Want(0, "old.adding")
	err := r.meddling(dedupe.ActionApply, "Delete exactly", "INSERT INTO @events"+someEvents+"(60, 5)", "OPTIMIZE TABLE @events FINAL")
	if err != nil {
		t.Fatal(err)
	}
	r.want("SELECT count(), uniqExact(event_id) FROM @events", "65\t65")
	r.want("SELECT sum(amount) FROM @events GROUP BY page SETTINGS force_optimize_projection = 1", "65")
	r.act("undo").Want(0)
	r.want("SELECT sum(amount) FROM @events GROUP BY page", "75")
	r.want("SELECT sum(amount) FROM @total", "75")
}

// meddling runs an action, and some statements just before one of its steps.
func (r rig) meddling(action dedupe.Action, step string, statements ...string) error {
	r.t.Helper()
	plan, err := repair.Load(r.plan)
	if err != nil {
		r.t.Fatal(err)
	}
	ctx := progress.With(context.Background(), func(purpose string) {
		if strings.HasPrefix(purpose, step) {
			r.do(statements...)
			statements = nil
		}
	})
	_, err = repair.Repairer{Drivers: engine.Drivers{&clickhouse.Engine{}}}.Run(ctx, action, plan)
	if statements != nil {
		r.t.Fatalf("the step %q never came: %v", step, err)
	}
	return err
}

func testByHand(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "byhand")
	script := r.mustPlan("--format", "sql").Stdout
	r.do("INSERT INTO @events" + someEvents + "(25, 1)")
	if r.runScript(script, false) == 0 {
		t.Error("a stale script passed")
	}
	r.want("SELECT count() FROM @events", "71")
	r.want("SELECT count() FROM @unreplay_log", "0")
	r.act("undo").Want(0, "cut off")
	r.want("SELECT name FROM system.tables WHERE database = 'byhand' ORDER BY name", "events\nunreplay_log")

	r = replayedRig(t, server, "byhand2")
	r.runScript(r.mustPlan("--format", "sql").Stdout, true)
	r.want("SELECT count() FROM @events", "60")
	r.act("validate").Want(0)
	clitest.Run(t, "dedupe", "list", r.url).Want(0, "removed 10 rows")
	r.act("undo").Want(0)
	r.want("SELECT count() FROM @events", "70")
}

func testSurvivorGoes(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "survivor")
	r.mustPlan()
	err := r.meddling(dedupe.ActionApply, "Delete exactly", "DELETE FROM @events WHERE event_id = 'e21' AND (_partition_id, _block_number, "+
		"_block_offset) NOT IN (SELECT unreplay_id.1, unreplay_id.2, unreplay_id.3 FROM "+r.workTable()+")")
	if err == nil || !strings.Contains(err.Error(), "could not prove") {
		t.Fatalf("got error %v", err)
	}
	r.want("SELECT count(), uniqExact(event_id) FROM @events", "69\t60")
	r.want("SELECT name FROM system.tables WHERE database = 'survivor' ORDER BY name", "events\nunreplay_log")

	r.plan += "2"
	r.mustPlan()
	r.act("apply").Want(0)
	r.do("ALTER TABLE @events MODIFY TTL toDateTime(1) + toUInt32(event_timestamp) * 0 + 1 WHERE event_id = 'e22'")
	r.want("SELECT count() FROM @events", "59")
	r.act("purge").Want(4, "the last instance of 1 row", "DROP TABLE")
}

func (r rig) workTable() string {
	uuid := r.do("SELECT uuid FROM system.tables WHERE database = '" + r.database + "' AND name = 'events'")
	return "@unreplay_q_work_" + strings.ReplaceAll(uuid, "-", "") + "_removing"
}

func testAttached(t *testing.T, server *chtest.Server) {
	r := newRig(t, server, "attached", "CREATE TABLE @events"+plainTable+chtest.Repairable, "CREATE TABLE @other AS @events",
		"INSERT INTO @other"+someEvents+"(5)", "INSERT INTO @other"+someEvents+"(5, 5)", "OPTIMIZE TABLE @other FINAL",
		"ALTER TABLE @events ATTACH PARTITION '2026-09-01' FROM @other", "ALTER TABLE @events ATTACH PARTITION '2026-09-01' FROM @other")
	r.mustPlan()
	// The first mutation brings back the names that the rows had in the other table.
	r.act("apply").Want(4)
	r.want("SELECT count(), uniqExact(event_id) FROM @events", "20\t10")
}

// testMutationLeftRunning stops the printed script after a DELETE that has not run, and then after one that has.
func testMutationLeftRunning(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "mutation")
	script, _, _ := strings.Cut(r.mustPlan("--format", "sql").Stdout, "SETTINGS mutations_sync = 1")
	r.do("SYSTEM STOP MERGES @events")
	r.runScript(script+"SETTINGS mutations_sync = 0;", true)
	r.act("validate").Want(1, "was cut off")
	r.act("purge").Want(4, "was cut off")
	clitest.Run(t, "dedupe", "list", r.url).Want(0, "on mutation.events is under way or was cut off")
	r.act("undo").Want(0, "put back")
	r.do("SYSTEM START MERGES @events")
	r.want("SELECT count() FROM system.mutations WHERE database = 'mutation' AND NOT is_done", "0")
	r.want("SELECT count() FROM @events", "70")

	r.runScript(script+";", true)
	r.want("SELECT count() FROM @events", "60")
	r.run("audit duplicates").Want(0, "was cut off")
	r.act("apply").Want(0, "Removed 10 rows")
	r.act("undo").Want(0)
	r.want("SELECT count() FROM @events", "70")
}

func testUndoLosesRows(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "undone")
	r.mustPlan()
	r.act("apply").Want(0)
	err := r.meddling(dedupe.ActionUndo, "Count the rows that are back", "ALTER TABLE @events DELETE WHERE event_id = 'e21'")
	if err == nil || !strings.Contains(err.Error(), "does not have them all") {
		t.Fatalf("got error %v", err)
	}
	r.act("validate").Want(1, "was undone")
}
