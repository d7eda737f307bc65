package cmd_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// news spells a table's findings and their states.
func news(t audit.Table) string {
	var all []string
	for _, f := range slices.Concat(t.Findings, t.Resolved) {
		all = append(all, fmt.Sprint(f.Code, " ", f.Count, " ", f.State))
	}
	return strings.Join(all, ", ")
}

func wantNews(t *testing.T, run clitest.Result, code int, want ...string) {
	t.Helper()
	var got []string
	for _, table := range clitest.Decode[audit.Result](run.Want(code)).Tables {
		got = append(got, news(table))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// replayedFeed has 32 copies on an old day, which its ledger has seen, and three quiet days since.
func replayedFeed(t *testing.T) *feed {
	f := duckFeed(t)
	f.exec(f.replay(f.on(20) + " AND event_id % 9 = 0"))
	wantNews(t, f.nightly(), 1, "copies 32 new")
	f.exec(f.flow(3))
	return f
}

// configured writes an unreplay.yaml for the feed, and returns a nightly run by it.
func (f *feed) configured(tables string, flags ...string) clitest.Result {
	f.t.Helper()
	const head = "version: 1\ndefaults: {source: %q, changed_since: 36h, ledger: %q}\ntables:\n"
	path := clitest.Write(f.t, "unreplay.yaml", fmt.Sprintf(head, f.source, f.ledger)+tables)
	return clitest.Run(f.t, append([]string{"audit", "--config", path, "--format", "json", "--now", f.now.Format(time.RFC3339)}, flags...)...)
}

func (f *feed) scan(flags ...string) clitest.Result {
	f.t.Helper()
	run := []string{"scan", f.source, "--ledger", f.ledger, "--changed-since", "36h", "--format", "json", "--now", f.now.Format(time.RFC3339)}
	return clitest.Run(f.t, append(run, flags...)...)
}

func TestAFindingStaysUntilItIsRepaired(t *testing.T) {
	t.Parallel()
	f := replayedFeed(t)
	f.run("audit", "--changed-since", "36h").Want(0, "CLEAN", "does not cover findings on days that have not changed")
	open := f.nightly().Want(1).Table()
	if finding := open.Findings[0]; news(open) != "copies 32 open" || !finding.FirstSeen.Equal(firstNight) || len(open.Days) != 5 {
		t.Fatalf("got %+v on the days %v", finding, open.Days)
	}
	// Fewer copies in all, and some of them new.
	f.exec(f.flow(1) + repairByHand(f.on(24)) + f.replay(f.on(9)+" AND event_id % 96 = 0"))
	grown := f.nightly()
	wantNews(t, grown, 1, "copies 3 grown")

	plan := filepath.Join(t.TempDir(), "plan.json")
	command := strings.Fields(grown.Table().Findings[0].Command)
	clitest.Run(t, append(command[1:len(command)-1], plan)...).Want(0)
	clitest.Run(t, "dedupe", "apply", plan, "--yes").Want(0)
	wantNews(t, f.nightly(), 0, "copies 3 resolved")
	wantNews(t, f.nightly(), 0, "")

	trend := filepath.Join(t.TempDir(), "trend.md")
	clitest.Run(t, "report", f.ledger, "--output", trend).Want(0)
	if _, err := os.Stat(strings.TrimSuffix(trend, "md") + "svg"); err != nil {
		t.Error(err)
	}
	clitest.Run(t, "report", f.ledger).Want(0, "| copies | copies removed | 2026-09-07 06:00 | 2026-09-11 06:00 |",
		"| 2026-08-18 | 32 | 0 | ░")
	clitest.Run(t, "report", f.ledger, "--format", "table").Want(0, "RESOLVED copies, first seen 2026-09-07 06:00")
	clitest.Run(t, "report", f.ledger, "--format", "junit").Want(2, "markdown, html, table or json")
}

func TestAQuietNightReadsNoBaseline(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec("DELETE FROM events WHERE event_id % 3 > 0 AND " + f.on(12))
	wantNews(t, f.nightly(), 0, "volume_low 1 new")
	f.exec(f.flow(1))
	statements, err := cmd.RunWatched(t.Context(), []string{"audit", f.source, "--table", "events", "--arrival-column", "loaded_at",
		"--ledger", f.ledger, "--changed-since", "24h", "--now", f.now.Format(time.RFC3339)})
	check(t, err)
	for _, statement := range statements {
		if strings.Contains(statement, "2026-08-") {
			t.Errorf("it read an old day:\n%s", statement)
		}
	}
	wantNews(t, f.nightly(), 0, "volume_low 1 open")
}

func TestNoRunThatChecksLessResolvesAFinding(t *testing.T) {
	t.Parallel()
	f := replayedFeed(t)
	f.exec("DELETE FROM events WHERE " + f.on(5))
	wantNews(t, f.nightly(), 1, "copies 32 open, silent_day 1 new")
	ledger := []string{"--ledger", f.ledger, "--format", "json"}
	wantNews(t, f.run("audit duplicates", ledger...), 1, "copies 32 open, silent_day 1 open")
	wantNews(t, f.run("audit", append(ledger, "--from", "2026-08-01", "--to", "2026-08-02")...), 1, "copies 32 open, silent_day 1 open")
	wantNews(t, f.nightly("--where", "amount > 100", "--fail-on", "never"), 0, "no_rows 0 new")
	wantNews(t, f.nightly("--timeout", "1ns"), 3, "copies 32 open, silent_day 1 open")
	for _, format := range []string{"table", "markdown", "junit"} {
		f.nightly("--timeout", "1ns", "--format", format).Want(3, "32 copies", "this run did not check it again")
	}
	wantNews(t, f.nightly(), 1, "copies 32 open, silent_day 1 open")
}

func TestAChangedRuleLosesNothing(t *testing.T) {
	t.Parallel()
	f := replayedFeed(t)
	wantNews(t, f.nightly("--tz", "Asia/Tokyo"), 1, "copies 32 open")
	lastDay := []string{"--last", "1d", "--ledger", f.ledger, "--format", "json"}
	wantNews(t, f.run("audit", append(lastDay, "--time-column", "loaded_at")...), 1, "copies 32 open")
	wantNews(t, f.run("audit", append(lastDay, "--key", "event_id,amount")...), 1, "copies 32 open")
	wantNews(t, f.nightly(), 1, "copies 32 open")
}

func TestARenamedTableKeepsItsFindings(t *testing.T) {
	t.Parallel()
	f := replayedFeed(t)
	const entry = "- {name: %s, table: %s, arrival_column: loaded_at}\n"
	wantNews(t, f.configured(fmt.Sprintf(entry, "clicks", "events")), 1, "copies 32 open")
	wantNews(t, f.configured(fmt.Sprintf(entry, "taps", "events")), 1, "copies 32 open")
	f.exec("ALTER TABLE events RENAME TO taps; CREATE TABLE twin AS FROM taps")
	wantNews(t, f.configured(fmt.Sprintf(entry+entry, "twin", "twin", "taps", "taps")), 1, "copies 32 new", "copies 32 open")

	wantNews(t, f.scan(), 1, "copies 32 new", "copies 32 new")
	f.exec("ALTER TABLE twin RENAME TO backup")
	wantNews(t, f.scan(), 1, "copies 32 open", "copies 32 open")
	clitest.Run(t, "report", f.ledger).Want(0, "4 open findings in 4 of 4 tables").Without("main.twin")
}

func TestAScanRemembersAndNoticesSilence(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec(f.replay(f.on(20)) + "CREATE TABLE countries AS SELECT 'c' || n AS code FROM range(50) AS numbers(n)")
	wantNews(t, f.scan(), 1, "", "copies 288 new")
	f.exec(f.flow(3) + "DELETE FROM events WHERE " + within(f.day(1).Add(10*time.Hour), 4*time.Hour))
	wantNews(t, f.scan(), 1, "", "copies 288 open, silent_hours 1 new")
	f.exec(repairByHand("TRUE"))
	f.now = f.now.AddDate(0, 0, 10)
	wantNews(t, f.scan(), 0, "", "stale 1 new, silent_hours 1 open, copies 288 resolved")
	f.now = f.now.AddDate(0, 0, 1)
	wantNews(t, f.scan("--max-age", "2d"), 1, "", "stale 1 grown, silent_hours 1 open")
	clitest.Run(t, "scan", f.source, "--last", "2d", "--now", f.now.Format(time.RFC3339)).Want(0, "11 days ago")
}

func TestAcceptedCopiesAreNotReadAgainUnlessTheyMayFail(t *testing.T) {
	t.Parallel()
	f := replayedFeed(t)
	const entry = "- {name: t, table: events, arrival_column: loaded_at%s}\n"
	forNow := fmt.Sprintf(entry, ", accept: [{code: copies, reason: planned, expires: 2026-09-10}]")
	wantNews(t, f.configured(forNow), 0, "copies 32 open")
	f.exec(f.flow(1))
	wantNews(t, f.configured(forNow), 1, "copies 32 grown")

	withinRate := fmt.Sprintf(entry, ", max_copy_rate: 10%")
	wantNews(t, f.configured(withinRate), 0, "copies 32 open")
	unread := f.configured(withinRate)
	wantNews(t, unread, 0, "copies 32 open")
	if copies := unread.Table().Totals.Copies; copies > 0 {
		t.Errorf("it read %d accepted copies again", copies)
	}
	wantNews(t, f.configured(fmt.Sprintf(entry, "")), 1, "copies 32 grown")
	wantNews(t, f.configured(withinRate), 0, "copies 32 open")
	wantNews(t, f.configured(fmt.Sprintf(entry, ", max_copy_rate: 0.1%")), 1, "copies 32 grown")
	wantNews(t, f.configured(withinRate), 0, "copies 32 open")
	f.exec(repairByHand("TRUE"))
	wantNews(t, f.configured(withinRate), 0, "copies 32 resolved")
}

func TestATablesOwnRangeWinsOverTheDefault(t *testing.T) {
	t.Parallel()
	f := replayedFeed(t)
	f.exec("CREATE TABLE plain AS SELECT * EXCLUDE (loaded_at) FROM events; CREATE TABLE timeless AS SELECT event_id FROM events")
	f.ledger = ""
	run := f.configured("- {name: own, table: events, arrival_column: loaded_at, last: 30d}\n" +
		"- {name: plain, table: plain}\n- {name: timeless, table: timeless}\n- {name: default, table: events, arrival_column: loaded_at}\n")
	wantNews(t, run, 1, "copies 32 ", "copies 32 ", "copies 32 ", "")
	run.Want(1, "has no --arrival-column that holds times. So it was audited for the whole table.")
	f.configured("- {name: plain, table: plain, changed_since: 2d}\n").Want(3, "--changed-since needs an --arrival-column")
}

func TestALedgerFindsChangedDaysWithNoArrivalColumn(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	byCounts := []string{"--arrival-column", ""}
	wantNews(t, f.nightly(byCounts...), 0, "")
	f.exec(f.flow(1) + "INSERT INTO events FROM events WHERE event_id % 9 = 0 AND " + f.on(30))
	run := f.nightly(byCounts...)
	wantNews(t, run, 1, "copies 32 new")
	if table := run.Table(); len(table.Days) != 4 || table.ArrivalColumn != "" {
		t.Errorf("it audited %v by %+v", table.Days, table.Rule)
	}
}

func TestADamagedLedgerIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	f := replayedFeed(t)
	sound, err := os.ReadFile(f.ledger)
	check(t, err)
	for damage, want := range map[string]string{
		"": "is damaged", "{}": "is damaged", string(sound[:len(sound)/2]): "is damaged",
		strings.Replace(string(sound), `"rows":288`, `"rows":287`, 1):                 "do not add up",
		strings.Replace(string(sound), `"ledger_version":1`, `"ledger_version":2`, 1): "needs a newer unreplay",
	} {
		check(t, os.WriteFile(f.ledger, []byte(damage), 0o600))
		f.nightly().Want(2, want)
		if now, _ := os.ReadFile(f.ledger); string(now) != damage {
			t.Errorf("the ledger %.40q became %.40q", damage, now)
		}
	}
	f.nightly("--save", f.ledger).Want(2, "both name")
}

func TestRunsAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	ledger := filepath.Join(t.TempDir(), "ledger.json")
	var runs sync.WaitGroup
	for i := range 4 {
		path := clitest.Write(t, "events.csv", fmt.Sprintf("event_id,note\nsecret-%d,a\nsecret-%[1]d,a\n", i))
		runs.Go(func() { clitest.Run(t, "audit", path, "--ledger", ledger, "--samples", "5") })
	}
	runs.Wait()
	clitest.Run(t, "report", ledger).Want(0, "4 open findings in 4 of 4 tables")
	if text, _ := os.ReadFile(ledger); strings.Contains(string(text), "secret") {
		t.Errorf("the ledger holds a row's value: %s", text)
	}
}

// interrupter ends a run as it prints its result, which is the last moment before the ledger is saved.
type interrupter struct{ cancel func() }

func (i interrupter) Write(text []byte) (int, error) {
	i.cancel()
	return len(text), nil
}

func TestARunThatIsCutShortLeavesItsNewsToTheNext(t *testing.T) {
	t.Parallel()
	f := replayedFeed(t)
	f.exec(repairByHand("TRUE") + f.replay(f.on(30)+" AND event_id % 96 = 0"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd.Run(ctx, []string{"audit", f.source, "--table", "events", "--arrival-column", "loaded_at", "--ledger", f.ledger,
		"--changed-since", "36h", "--now", f.now.Format(time.RFC3339)}, nil, interrupter{cancel}, io.Discard)
	f.exec(f.flow(5))
	wantNews(t, f.nightly(), 1, "copies 3 grown")
}

func TestDaysThatARangeLeftOutAreAuditedAsChanged(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec(f.replay(f.on(20)) + f.flow(3))
	wantNews(t, f.run("audit", "--last", "2d", "--ledger", f.ledger, "--format", "json"), 0, "")
	wantNews(t, f.nightly(), 1, "copies 288 new")
}

func TestARunWithFewerChecksLeavesNoGap(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	duplicates := func() clitest.Result {
		return f.run("audit duplicates", "--changed-since", "36h", "--ledger", f.ledger, "--format", "json")
	}
	wantNews(t, f.nightly(), 0, "")
	f.exec(f.flow(1) + f.replay(f.on(20)) + f.flow(3))
	wantNews(t, duplicates(), 1, "copies 288 new")
	f.exec(repairByHand("TRUE") + f.flow(9))
	wantNews(t, duplicates(), 0, "copies 288 resolved")
	f.exec(f.flow(1))
	if days := duplicates().Want(0).Table().Days; len(days) != 3 {
		t.Errorf("long after the last full audit, it read %v", days)
	}
}

func TestATableThatRestsIsNotEmpty(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec("DELETE FROM events WHERE isodow(event_timestamp) > 5 OR hour(event_timestamp) < 9")
	for range 2 {
		wantNews(t, f.nightly(), 0, "")
		if table := f.scan().Want(0).Table(); table.Status != audit.StatusClean {
			t.Errorf("a scan on a Monday morning gave %s: %v", table.Status, table.Skipped)
		}
	}
}

func TestOnlyNewRowsEndASilence(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	const entry = "- {name: t, table: events, arrival_column: loaded_at}\n"
	stopped := f.now
	f.now = f.now.AddDate(0, 0, 3)
	f.configured(entry)
	wantNews(t, f.configured(entry, "--last", "3d"), 1, "silent_day 2 new, stale 1 open")
	wantNews(t, f.configured(entry, "--all"), 1, "silent_day 2 open, stale 1 open")
	f.exec("CREATE TABLE expired AS FROM events; DELETE FROM events")
	wantNews(t, f.configured(entry), 1, "silent_day 2 open, no_rows 0 new, stale 1 open")
	f.now = stopped
	f.exec("INSERT INTO events FROM expired;" + f.flow(3))
	wantNews(t, f.configured(entry), 0, "no_rows 0 resolved, stale 1 resolved, silent_day 2 resolved")
}

func TestFewerOnANewDayIsGrown(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	spoil := func(ago, every int) string {
		return fmt.Sprintf(`INSERT INTO events SELECT unnest([event_id, NULL]), event_timestamp, 99, %s FROM events
			WHERE event_id %% %d = 0 AND %s;`, f.justNow(), every, f.on(ago))
	}
	f.exec(spoil(20, 48))
	wantNews(t, f.nightly(), 1, "conflicts 6 new, keyless_rows 6 new")
	f.exec(f.flow(1) + "DELETE FROM events WHERE amount = 99;" + spoil(5, 96))
	wantNews(t, f.nightly(), 1, "conflicts 3 grown, keyless_rows 3 grown")
	f.exec(f.flow(1) + f.replay(f.on(9)))
	wantNews(t, f.nightly(), 1, "copies 288 new, conflicts 3 open, keyless_rows 3 open")
}

func TestRowsThatAreLoadedLaterAreNotMissedUntilTheyAreDue(t *testing.T) {
	t.Parallel()
	const day = "date_trunc('day', event_timestamp)"
	for name, loaded := range map[string]string{
		"the next morning": day + " + INTERVAL 32 HOUR",
		"on weekdays":      day + " + to_days([1, 1, 1, 1, 3, 2, 1][isodow(event_timestamp)])",
		"on Mondays":       "date_trunc('week', event_timestamp) + INTERVAL 7 DAY",
	} {
		t.Run(name, func(t *testing.T) {
			const entry = "- {name: t, table: events, arrival_column: loaded_at}\n"
			f := duckFeed(t)
			f.now = f.now.AddDate(0, 0, -1) // A Sunday.
			f.exec("UPDATE events SET loaded_at = " + loaded + "; DELETE FROM events WHERE loaded_at > " + literal(f.now))
			wantNews(t, f.configured(entry), 0, "")
			wantNews(t, f.configured(entry, "--last", "7d"), 0, "")
			f.now = f.now.AddDate(0, 0, 3)
			if missed := f.configured(entry).Want(1).Table(); !hasCode(missed.Findings, "silent_day") || !hasCode(missed.Findings, "stale") {
				t.Errorf("once a load is missed: got %s", news(missed))
			}
		})
	}
}

func TestTryingAnotherKeyLosesNothing(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec("INSERT INTO events SELECT event_id, event_timestamp, 99, loaded_at FROM events WHERE event_id % 96 = 0 AND " + f.on(20))
	wantNews(t, f.nightly(), 1, "conflicts 3 new")
	tryKey := func() clitest.Result {
		return f.run("audit duplicates", "--key", "event_id,amount", "--ledger", f.ledger, "--format", "json")
	}
	wantNews(t, tryKey(), 1, "conflicts 3 open")
	wantNews(t, f.nightly(), 1, "conflicts 3 open")
	wantNews(t, f.nightly("--key", "event_id,amount"), 0, "conflicts 3 resolved")
}
