//go:build heavy

package clickhouse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const (
	rowsAndEvents = "SELECT count(), uniqExact(event_id) FROM @events"
	deleteEnd     = "SETTINGS mutations_sync = 1;"
)

// testFailingMutation has a DELETE that waits behind another's failing mutation, and then one that fails in one partition of two.
func testFailingMutation(t *testing.T, server *chtest.Server) {
	const queued = "SELECT count() FROM system.mutations WHERE database = 'failing' AND NOT is_done"
	r := replayedRig(t, server, "failing")
	script, _, _ := strings.Cut(r.mustPlan("--format", "sql").Stdout, deleteEnd)
	err := r.meddling(dedupe.ActionApply, "Delete exactly",
		"ALTER TABLE @events DELETE WHERE throwIf(event_id = 'e25') SETTINGS mutations_sync = 0")
	if err == nil || strings.Contains(err.Error(), "tidying") {
		t.Fatalf("got error %v", err)
	}
	r.want(queued, "1")
	r.do("KILL MUTATION WHERE database = 'failing'")
	r.want(rowsAndEvents, "70\t60")

	r.runScript(script+"AND NOT throwIf(event_id = 'e25') SETTINGS mutations_sync = 0;", true)
	r.await("SELECT count() FROM @events", "66")
	r.await(queued+" AND latest_fail_reason != ''", "1")
	r.act("undo").Want(0, "put back")
	r.want(queued, "0")
	r.want(rowsAndEvents, "70\t60")
}

// testScriptCarriedOn runs the printed script in a client that ignores errors, after a run that was cut off with its DELETE done.
func testScriptCarriedOn(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "carried")
	script := r.mustPlan("--format", "sql").Stdout
	first, _, _ := strings.Cut(script, deleteEnd)
	r.runScript(first+deleteEnd, true)
	r.do("ALTER TABLE @events DELETE WHERE event_id = 'e21'")
	r.runScript(script, false)
	r.act("validate").Want(1, "was cut off")
	r.act("undo").Want(0, "put back")
	r.want(rowsAndEvents, "69\t60")

	// Neither the DELETE nor the reading of what it left succeeds.
	r.plan += "2"
	first, rest, _ := strings.Cut(r.mustPlan("--format", "sql").Stdout, deleteEnd)
	r.runScript(first+"fail;"+strings.Replace(rest, ";\n", " fail fail;\n", 1), false)
	r.want("SELECT count() FROM @unreplay_log", "0")
	r.act("undo").Want(0, "put back")
	r.want(rowsAndEvents, "69\t60")
}

func testColumnsChange(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "columns")
	script, _, _ := strings.Cut(r.mustPlan("--format", "sql").Stdout, deleteEnd)
	err := r.meddling(dedupe.ActionApply, "Try the removal", "ALTER TABLE @events ADD COLUMN note UInt64",
		"ALTER TABLE @events UPDATE note = _block_number WHERE 1")
	if err == nil || !strings.Contains(err.Error(), "definition has just changed") {
		t.Fatalf("got error %v", err)
	}
	r.want("SELECT count(), uniqExact(event_id, note) FROM @events", "70\t70")

	r.do("ALTER TABLE @events DROP COLUMN note")
	r.runScript(script+deleteEnd, true)
	r.do("ALTER TABLE @events MODIFY COLUMN amount UInt64")
	r.act("undo").Want(3, "amount UInt64", "change them back")
	r.do("ALTER TABLE @events MODIFY COLUMN amount UInt32")
	r.act("undo").Want(0, "put back")
	r.want(rowsAndEvents, "70\t60")
}

// testLayouts has what a quarantine must share with its table, or its parts could not be moved back.
func testLayouts(t *testing.T, server *chtest.Server) {
	for i, layout := range []string{
		"PARTITION BY page = ' TTL ' ORDER BY (event_timestamp DESC, event_id)" + chtest.Repairable + ", allow_experimental_reverse_key = 1",
		"ORDER BY (amount, event_id) SAMPLE BY amount" + chtest.Repairable +
			", disk = 'default', index_granularity = 4, min_bytes_for_wide_part = 0",
	} {
		r := newRig(t, server, fmt.Sprint("layout", i), "CREATE TABLE @events"+eventColumns+"ENGINE = MergeTree "+layout,
			"INSERT INTO @events"+someEvents+"(60)", "INSERT INTO @events"+someEvents+"(20, 10)")
		r.mustPlan()
		r.act("apply").Want(0)
		r.act("undo").Want(0)
		r.want(rowsAndEvents, "70\t60")
	}
}

// testPatches has lightweight changes that no merge has applied, an insert of equal rows meanwhile, and rows that an undo moved.
func testPatches(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "patches")
	r.do("UPDATE @events SET amount = 2 WHERE event_id = 'e20' AND _block_number < 4", "UPDATE @events SET amount = 3 WHERE event_id = 'e21'",
		"DELETE FROM @events WHERE event_id = 'e22' AND _block_number < 4",
		"DELETE FROM @events WHERE event_id = 'e23' AND _block_number < 4 SETTINGS lightweight_delete_mode = 'lightweight_update_force'")
	const totals = "SELECT count(), uniqExact(event_id), sum(amount) FROM @events"
	r.want(totals, "68\t60\t73")
	r.mustPlan()
	r.act("apply").Want(0, "Removed 7 rows")
	r.want(totals, "61\t60\t64")
	r.act("undo").Want(0)
	r.want(totals, "68\t60\t73")
	err := r.meddling(dedupe.ActionApply, "Delete exactly", "INSERT INTO @events"+someEvents+"(24, 6)", "OPTIMIZE TABLE @events FINAL")
	if err != nil {
		t.Fatal(err)
	}
	r.want(totals, "67\t60\t70")
}

func testPrivileges(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "granted")
	r.do("CREATE DATABASE kept")
	r.url = server.URL(chtest.Repairer, r.database)
	r.mustPlan("--quarantine-table", "kept.removed")
	const other = "ALTER TABLE @events UPDATE amount = 2 WHERE event_id = 'e21'"
	err := r.meddling(dedupe.ActionApply, "Read what the table has left", other)
	if err == nil || !strings.Contains(err.Error(), "could not prove") || strings.Contains(err.Error(), "tidying") {
		t.Fatalf("got error %v", err)
	}
	r.plan += "2"
	r.mustPlan("--quarantine-table", "kept.removed")
	for _, action := range []string{"apply", "validate", "undo", "purge"} {
		r.act(action).Want(0)
	}
	r.want(rowsAndEvents, "70\t60")
}

func testCutOffUndoAndPurge(t *testing.T, server *chtest.Server) {
	r := replayedRig(t, server, "cut")
	r.mustPlan("--quarantine-table", "removed")
	r.act("apply").Want(0)
	if r.meddling(dedupe.ActionUndo, "Count the rows that are back", "RENAME TABLE @events TO @away") == nil {
		t.Fatal("the undo was not cut off")
	}
	r.do("RENAME TABLE @away TO @events")
	clitest.Run(t, "dedupe", "list", r.url).Want(0, "Run dedupe undo to finish it").Without("will refuse", "dedupe purge")
	r.act("undo").Want(0)
	r.want(rowsAndEvents, "70\t60")

	r.act("apply").Want(0)
	if r.meddling(dedupe.ActionPurge, "Drop the quarantine", "DETACH TABLE @removed SYNC") == nil {
		t.Fatal("the purge was not cut off")
	}
	r.do("ATTACH TABLE @removed")
	r.act("purge").Want(0, "Dropped the quarantine")
}
