package cmd_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/ledger/trend"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/report"
)

func TestANightlyRunSaysWhatItsFiguresAreOf(t *testing.T) {
	t.Parallel()
	f := duckFeed(t)
	f.exec("DELETE FROM events WHERE event_id % 3 > 0 AND " + f.on(12))
	f.exec(f.replay(f.on(20) + " AND event_id % 9 = 0"))
	const accepting = "  - {name: events, table: events, arrival_column: loaded_at, accept: [{code: copies, max: 50, reason: known}]}\n"
	f.configured(accepting).Want(0).Without("this run checked")
	f.exec(f.flow(1))
	night := f.configured(accepting, "--format", "table").Want(0, "rows that this run checked", "Late No row").Without("no arrival")
	before, after, _ := strings.Cut(night.Stdout, "\nACCEPTED")
	if strings.Contains(before, "\nWhy ") || strings.Count(after, "\nWhy ") != 1 {
		t.Errorf("the cause is not with its copies:\n%s", night.Stdout)
	}
}

func TestRuleDigestsAreThoseThatLedgersHold(t *testing.T) {
	t.Parallel()
	source := clitest.Write(t, "lines.csv", "order_id,line,sku,qty,created_at,loaded_at\nO1,1,S1,1,2026-09-07 10:00:00,2026-09-07 10:01:00\n")
	path := filepath.Join(t.TempDir(), "ledger.json")
	clitest.Run(t, "audit", source, "--key", "order_id,line", "--time-column", "created_at", "--arrival-column", "loaded_at",
		"--ledger", path, "--now", "2026-09-07T11:00:00Z").Want(0)
	stored, err := os.ReadFile(path)
	check(t, err)
	for _, digest := range []string{`"5f1ecb8ba37dff88"`, `"ac1d8e868a99a40b"`} {
		if !strings.Contains(string(stored), digest) {
			t.Errorf("%s is not in %s", digest, stored)
		}
	}
	if got := ledger.ComparisonDigest("offset", []string{"partition"}); got != "e20890d0edbf94ee" {
		t.Errorf("a comparison's digest is %s", got)
	}
}

func TestATrendKeepsToTheTerminalsWidth(t *testing.T) {
	const columns = 80
	remembered := &ledger.Ledger{}
	remembered.Add(ledger.Identity{Name: "analytics_staging.user_interactions", Source: "w.duckdb"})
	var shown strings.Builder
	check(t, trend.Write(&shown, remembered, report.Options{Format: report.Table, Columns: columns}))
	isTooWide := func(line string) bool { return len(line) > columns }
	if slices.ContainsFunc(strings.Split(shown.String(), "\n"), isTooWide) || !strings.Contains(shown.String(), "Last checked") {
		t.Errorf("the trend is:\n%s", shown.String())
	}
}
