// Package enginetest is the behaviour that every engine must have. An engine's tests give Run a way to store rows.
package enginetest

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

// Event is a row of the suite's table, whose columns are Columns in this order. Times are Unix seconds.
type Event struct {
	Org, ID  sql.Null[string]
	Time     sql.Null[int64]
	Page     sql.Null[string]
	Amount   int64
	LoadedAt sql.Null[int64]
	Batch    sql.Null[int64]
}

// Columns names the fields of an Event.
func Columns() []string {
	return []string{"org", "event_id", "event_timestamp", "page", "amount", "loaded_at", "batch"}
}

// T is what the suite needs of both a test and a property.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Harness is an engine under test.
type Harness struct {
	Driver engine.Driver
	// Create stores the events, in order, in a new table or file under folder.
	Create func(t T, folder string, events []Event) Store
	// EmptyIsNull is set if the empty string cannot be told from NULL.
	EmptyIsNull bool
	// LoadDay, if set, gives the day of a row's ingestion-time partition, which breaks ties in time.
	LoadDay func(Event) int64
	// Local, if set, replaces each source in a text by a file with the same bytes, as only the driver can read a URL.
	Local func(text string) string
	// Respell, if set, turns an UPDATE or a DELETE into the engine's own.
	Respell func(statement string) string
	// Draft is set on an engine with no transactions, and names the copy of the rows on which it proves a removal before it
	// deletes. Such an engine cannot roll an undo back, or tell another user's change to other rows from a fault.
	Draft string
	// Trials is how many random tables the property test tries, unless -rapid.checks asks for more.
	Trials int
	// Omits names the tests of the suite to leave out, as too slow on this engine for every run.
	Omits []string
}

// Store is one table or file, read and written by code that shares nothing with the repair.
type Store interface {
	Origin() audit.Origin
	// CleanedFile is where a repair of files should write. It is empty for a table.
	CleanedFile() string
	// Quarantine is a free name for a table's quarantine. It is empty for files.
	Quarantine() string
	// Read returns the events of the named table or file, or of the store itself if name is empty.
	// It returns false if there is no such table or file.
	Read(t T, name string) ([]Event, bool)
	Append(t T, events []Event)
}

func (h Harness) local(text string) string {
	if h.Local == nil {
		return text
	}
	return h.Local(text)
}

// onFiles reports that rows have a position, and that a repair writes a cleaned file.
func (h Harness) onFiles() bool {
	_, ok := h.Driver.(engine.FilesDriver)
	return ok
}

func (h Harness) inPlace() bool {
	_, ok := h.Driver.(engine.DatabaseDriver)
	return ok
}

func (h Harness) repairs() bool { return h.onFiles() || h.inPlace() }

// Run runs the suite. It leaves out only the tests of a way of repairing that the driver does not offer.
func Run(t *testing.T, h Harness) {
	t.Helper()
	for _, test := range []struct {
		name    string
		run     func(*testing.T, Harness)
		applies bool
	}{
		{"RandomTablesAgreeWithTheModel", RunProperty, true},
		{"RandomStreams", testStreams, true},
		{"BrokenStreams", testBrokenStreams, true},
		{"Revisions", testRevisions, true},
		{"Resemblance", testResemblance, true},
		{"RandomSumsAndLateness", testSumsAndLateness, true},
		{"Rekeyed", testRekeyed, true},
		{"Reloaded", testReloaded, true},
		{"KeyDigests", testKeyDigests, true},
		{"ComparesKeys", testComparesKeys, true},
		{"ListsTables", testListsTables, true},
		{"RefusesRepair", testRefusesRepair, !h.repairs()},
		{"OriginalAfterTheRange", testOriginalAfterTheRange, h.repairs()},
		{"Lifecycle", testLifecycle, h.repairs()},
		{"StalePlan", testStalePlan, h.repairs()},
		{"OtherNewRows", testOtherNewRows, h.repairs()},
		{"LostReceipt", testLostReceipt, h.repairs()},
		{"InterruptedAtEachStep", testInterrupted, h.repairs()},
		{"NullsOrderNothing", testNullOrder, h.repairs()},
		{"Review", testReview, h.repairs()},
		{"LaidOut", testLaidOut, h.repairs()},
		{"EachProofCanFail", testTableProofs, h.inPlace()},
		{"EachUndoProofCanFail", testUndoProofs, h.inPlace()},
		{"UndoAfterRedaction", testRedaction, h.inPlace()},
		{"ByID", testByID, h.inPlace()},
		{"ByIDAfterChanges", testByIDAfterChanges, h.inPlace()},
		{"RecordIsData", testRecordIsData, h.inPlace()},
		{"EachProofCanFail", testFileProofs, h.onFiles()},
	} {
		if test.applies && !slices.Contains(h.Omits, test.name) {
			t.Run(test.name, func(t *testing.T) { test.run(t, h) })
		}
	}
}

// testListsTables wants the store among the driver's tables, under an origin that opens it.
func testListsTables(t *testing.T, h Harness) {
	f := h.fixture(t, replayed(), plainScenario())
	tables, err := h.Driver.Tables(t.Context(), f.Origin())
	if err != nil || !slices.ContainsFunc(tables, func(listed engine.Listed) bool { return f.isStore(listed.Origin) }) {
		t.Fatalf("got %v and error %v, want %v among them", tables, err, f.Origin())
	}
}

// isStore allows for a table's name being listed with its schema.
func (f *fixture) isStore(listed audit.Origin) bool {
	return listed.Source == f.Origin().Source && strings.HasSuffix(listed.Table, f.Origin().Table)
}

func testRefusesRepair(t *testing.T, h Harness) {
	wantRefused(t, "plan", h.fixture(t, replayed(), plainScenario()).makePlan())
}

// firstDay is the day before New York's clocks go back, so the suite's days include one of 25 hours.
var firstDay = time.Date(2026, time.October, 31, 0, 0, 0, 0, time.UTC)

func text(s string) sql.Null[string] { return sql.Null[string]{V: s, Valid: true} }
func number(n int64) sql.Null[int64] { return sql.Null[int64]{V: n, Valid: true} }

func at(day, hour int) sql.Null[int64] {
	return number(firstDay.AddDate(0, 0, day).Add(time.Duration(hour) * time.Hour).Unix())
}

func must(t T, what string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

func same[Got, Want any](t T, what string, got Got, want Want) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantRefused(t T, what string, err error) {
	t.Helper()
	if fault.KindOf(err) != fault.Refused {
		t.Fatalf("%s: got error %v, want a refusal", what, err)
	}
}
