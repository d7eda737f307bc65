package cmd_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const (
	// keepArchive brings the table that has every event up to date.
	keepArchive = "CREATE TABLE IF NOT EXISTS archive AS FROM events; INSERT INTO archive FROM events EXCEPT FROM archive;"
	backfill    = "INSERT INTO events FROM archive EXCEPT FROM events;"
)

// lose deletes 32 of a day's events, which is too few for the baseline to notice.
func (f *feed) lose(ago int) string {
	return keepArchive + "DELETE FROM events WHERE event_id % 9 = 0 AND " + f.on(ago) + ";"
}

func (f *feed) againstArchive() []string {
	return []string{"--against", f.source, "--against-table", "archive"}
}

func (f *feed) missing(flags ...string) clitest.Result {
	f.t.Helper()
	run := []string{"audit", "missing", f.source, "--table", "events", "--now", f.now.Format(time.RFC3339), "--format", "json"}
	return clitest.Run(f.t, append(run, flags...)...)
}

func TestMissingRowsStayUntilTheyAreLoaded(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	hook := newChat(t)
	nightly := append(f.againstArchive(), "--notify", hook.url)
	f.exec(f.lose(20))
	wantNews(t, f.nightly(), 0, "")
	// The ledger has audited that old day, but has never compared it.
	wantNews(t, f.nightly(nightly...), 1, "missing_rows 32 new")
	hook.wantPost(t, "32 keys are missing", "--missing-file")

	f.exec(f.flow(3) + keepArchive)
	wantNews(t, f.nightly(nightly...), 1, "missing_rows 32 open")
	hook.wantPost(t)
	// Neither a run that does not compare, nor one by another source, says anything of them.
	wantNews(t, f.nightly(), 1, "missing_rows 32 open")
	f.exec("CREATE TABLE export AS FROM events")
	wantNews(t, f.missing("--ledger", f.ledger, "--against", f.source, "--against-table", "export"), 1, "missing_rows 32 open")

	// As many in all, and these are new.
	f.exec(backfill + f.flow(1) + f.lose(1))
	wantNews(t, f.nightly(nightly...), 1, "missing_rows 32 grown")
	hook.wantPost(t, "Grown error, missing_rows")
	f.exec(backfill + f.flow(3) + keepArchive)
	wantNews(t, f.missing(append(f.againstArchive(), "--ledger", f.ledger, "--last", "1d")...), 0, "missing_rows 32 resolved")
	wantNews(t, f.nightly(nightly...), 0, "")
}

func TestNightsWithoutTheOtherSourceLeaveNoGap(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec(keepArchive)
	wantNews(t, f.nightly(f.againstArchive()...), 0, "")
	f.exec(f.flow(4) + f.lose(3) + f.replay(f.on(1)+" AND event_id % 96 = 0") + "ALTER TABLE archive RENAME TO away")
	entry := fmt.Sprintf("- {name: t, table: events, arrival_column: loaded_at, against: %q, against_table: archive}\n", f.source)
	wantNews(t, f.configured(entry), 3, "copies 3 new, missing_failed 0 new")
	f.configured(entry, "--format", "junit").Want(3, `<testcase name="missing"`, `type="missing_failed"`)

	f.exec("ALTER TABLE away RENAME TO archive")
	wantNews(t, f.configured(entry), 1, "copies 3 open, missing_rows 32 new, missing_failed 0 resolved")
	// An audit of missing rows says nothing of copies.
	f.exec(repairByHand(f.on(1)))
	wantNews(t, f.missing(append(f.againstArchive(), "--ledger", f.ledger)...), 1, "missing_rows 32 open, copies 3 open")
}

func TestALedgerHoldsNoNumberOfACounter(t *testing.T) {
	t.Parallel()
	ledger := filepath.Join(t.TempDir(), "ledger.json")
	source := clitest.Write(t, "invoices.csv", "customer,number\nacme,70001\nacme,70005\n")
	clitest.Run(t, "audit", "missing", source, "--sequence-column", "number", "--sequence-by", "customer", "--ledger", ledger).
		Want(0, "70002 to 70004", "acme")
	kept := strings.Join(readLines(t, ledger), "")
	if strings.Contains(kept, "70002") || strings.Contains(kept, "acme") || !strings.Contains(kept, "found 3 skipped numbers") {
		t.Errorf("the ledger holds %s", kept)
	}
}

func TestMissingRowsAreAcceptedByDayAndNumber(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec(f.lose(20))
	accept := func(limits string) clitest.Result {
		const entry = "- {name: t, table: events, against: %q, against_table: archive, accept: [{code: missing_rows, reason: erased, %s}]}\n"
		return f.configured(fmt.Sprintf(entry, f.source, limits))
	}
	accept("from: 2026-08-18, to: 2026-08-18, max: 32").Want(0, "Accepted: erased")
	accept("from: 2026-08-18, to: 2026-08-18, max: 31").Want(1, "grown to 32, past the 31")
	accept("from: 2026-08-19, to: 2026-08-30").Want(1)
}

func TestEveryViewTellsOfMissingRows(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec(f.lose(20))
	saved := filepath.Join(t.TempDir(), "audit.json")
	f.missing(append(f.againstArchive(), "--save", saved)...).Want(1)
	clitest.Run(t, "report", saved).Want(0, "Counts and totals look too low, because 32 events", "They belong to 2026-08-18 (UTC)",
		"| 2026-08-18 Tue | 256 | 32 |", "Load the missing rows.", "Rerun the downstream jobs for 2026-08-18.",
		"The duplicates check was skipped")
	clitest.Run(t, "report", saved, "--format", "csv").Want(0, ",error,missing", "events,2026-08-18,256,,,unknown,,findings,missing_rows,,32")
	clitest.Run(t, "report", saved, "--format", "junit").Want(0, `tests="2" failures="1" errors="0" skipped="1"`)
	f.missing("--sequence-column", "event_id", "--format", "markdown").Want(0, "up to 32 events may never have arrived", "Holes in event_id")

	// The copies make up for the lost rows exactly.
	f.exec(f.replay(f.on(20) + " AND event_id % 9 = 1"))
	f.run("audit", append(f.againstArchive(), "--format", "markdown")...).Want(1, "overstated by 32", "besides, 32 events never arrived",
		"| 2026-08-18 Tue | 288 | 32 | 32 | 288 | 100% | normal |")

	config := clitest.Write(t, "unreplay.yaml", fmt.Sprintf("version: 1\ndefaults: {source: %q}\ntables:\n"+
		"- {name: a, table: events, against: '@b'}\n- {name: b, table: archive}\n", f.source))
	clitest.Run(t, "audit", "missing", "--config", config).Want(1, "1 with missing rows and 1 unchecked", "32 missing rows")
}

func TestAnEmptySourceOrALongGraceResolvesNothing(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec(f.lose(20))
	flags := append(f.againstArchive(), "--ledger", f.ledger)
	wantNews(t, f.missing(flags...), 1, "missing_rows 32 new")
	wantNews(t, f.missing(append(flags, "--grace", "25d")...), 1, "missing_rows 32 open")
	f.exec("CREATE TABLE spare AS FROM archive; DELETE FROM archive")
	if emptied := f.missing(flags...).Want(1).Table(); hasCode(emptied.Resolved, "missing_rows") {
		t.Fatalf("an empty source resolved %v", emptied.Resolved)
	}
	f.exec("INSERT INTO archive FROM spare;" + backfill)
	if loaded := f.missing(flags...).Want(0).Table(); !hasCode(loaded.Resolved, "missing_rows") {
		t.Errorf("the backfill left %v", loaded.Findings)
	}
}

func TestAnEmptiedTableFillsNoHole(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec(f.lose(20))
	flags := []string{"--sequence-column", "event_id", "--ledger", f.ledger}
	wantNews(t, f.missing(flags...), 0, "sequence_gaps 32 new")
	f.exec("DELETE FROM events")
	wantNews(t, f.missing(flags...), 0, "no_rows 0 new, sequence_gaps 32 open")
}

func TestAnotherSourcesFindingHidesNoLoss(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec(f.lose(20))
	wantNews(t, f.nightly(f.againstArchive()...), 1, "missing_rows 32 new")
	byExport := []string{"--ledger", f.ledger, "--against", f.source, "--against-table", "export"}
	f.exec("CREATE TABLE export AS FROM events; DELETE FROM events WHERE event_id % 96 = 0 AND " + f.on(1))
	f.missing(byExport...).Want(1)
	f.exec("INSERT INTO events FROM export EXCEPT FROM events")
	f.missing(byExport...).Want(0)
	wantNews(t, f.nightly(f.againstArchive()...), 1, "missing_rows 32 new")
}
