//go:build cgo

package duckdb_test

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestWithoutPrivateFieldsThePlainSQLRuns(t *testing.T) {
	duckdb.HidePrivateFields(t)
	db := openEvents(t, randomEvents(rand.New(rand.NewPCG(1, 2))), "CREATE TABLE events AS FROM stored")
	table := wantSameAudit(t, db, audit.Rule{Key: []string{"event_id"}, TimeColumn: "moment", TZ: "UTC"}, audit.Range{})
	if table.Totals.SurplusRows == 0 || db.quick > 0 || db.plain == 0 {
		t.Errorf("got %+v from %d quick and %d plain surveys", table.Totals, db.quick, db.plain)
	}
}

func TestWithoutPrivateFieldsTheSameRowsAreStaged(t *testing.T) {
	rows := busyWeeks(rand.New(rand.NewPCG(1, 0)), time.RFC3339, "never", "")
	rows = append(rows, []string{"a\x00b", "é", "1960-01-01T00:00:00Z", "", ""}, []string{"", "", "", "", "only delivery"})
	origin := audit.Origin{Source: clitest.Write(t, "events.csv", commas(rows))}
	rule := audit.Rule{Key: []string{"id"}, TimeColumn: "at", DeliveryColumns: []string{"loaded"}, TZ: "UTC"}
	stage := func() (staged []engine.Row) {
		// A repair has digests above 2^63, and an audit has times below 0. The seed of an audit's hashes differs each time.
		for _, forRepair := range []bool{true, false} {
			files := must(duckdb.Engine{}.OpenFiles(t.Context(), origin, rule, forRepair))
			query := "SELECT to_json(t)::VARCHAR FROM (SELECT COLUMNS(lambda c: c <> 'key_hash') FROM unreplay_staged) AS t ORDER BY position"
			staged = append(staged, must(files.Query(t.Context(), query))...)
			check(t, files.Close())
		}
		return staged
	}
	want := stage()
	duckdb.HidePrivateFields(t)
	got := stage()
	if len(want) != 2*(len(rows)-1) || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d rows ending in %v, want %d ending in %v", len(got), got[len(got)-2:], len(want), want[len(want)-2:])
	}
}
