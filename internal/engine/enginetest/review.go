package enginetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

func keeping(conflicts dedupe.Conflicts) scenario {
	s := plainScenario()
	s.conflicts = conflicts
	return s
}

func testRedaction(t *testing.T, h Harness) {
	events := append(replayed(), event("c", 1, "/older", 5))
	for conflicts, cautions := range map[dedupe.Conflicts]int{dedupe.KeepAll: 1, dedupe.KeepLast: 2} {
		f := h.fixture(t, events, keeping(conflicts))
		f.mustPlan()
		f.apply()

		f.alter("UPDATE EVENTS SET page = NULL WHERE event_id = 'a'")
		f.wantFailure(h.Driver, dedupe.ActionUndo, sqlgen.CheckOriginalsUnchanged)
		f.wantReported(sqlgen.CheckOriginalsUnchanged)

		f.alter("UPDATE EVENTS SET page = '/a' WHERE event_id = 'a'")
		outcome := f.undo()
		f.wantUnrepaired(events)
		if len(outcome.Notes) != cautions {
			t.Errorf("%s: undo says %q, want %d cautions", conflicts, outcome.Notes, cautions)
		}
	}
}

func testNullOrder(t *testing.T, h Harness) {
	noArrival := event("a", 1, "/unknown", 0)
	noArrival.LoadedAt.Valid = false
	noTime := event("a", 1, "/unknown", 11)
	noTime.Time.Valid = false
	for _, conflicts := range []dedupe.Conflicts{dedupe.KeepFirst, dedupe.KeepLast} {
		for _, unknown := range []Event{noArrival, noTime} {
			f := h.fixture(t, append(originals(), unknown), keeping(conflicts))
			err := f.makePlan()
			if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), "a NULL in") {
				t.Errorf("%s with %v: got error %v, want a refusal", conflicts, unknown, err)
			}
		}
		f := h.fixture(t, replayed(), keeping(conflicts))
		f.mustPlan()
		f.Append(t, []Event{noArrival})
		f.wantFailure(h.Driver, dedupe.ActionApply, "conflicts_ordered")
	}
}

func testReview(t *testing.T, h Harness) {
	events := replayed()
	events[1].Batch = number(1)
	events[5].Batch = number(7)
	s := plainScenario()
	s.rule.DeliveryColumns = []string{"loaded_at", "batch"}
	f := h.fixture(t, events, s)
	spell := func(value *string) string {
		if value == nil {
			return "NULL"
		}
		return *value
	}
	var got []string
	f.request.Pairs = 5
	f.request.ShowPair = func(pair repair.Pair) {
		for _, value := range pair {
			if value.IsKey || value.Column == "batch" {
				got = append(got, fmt.Sprintf("%s %s>%s", value.Column, spell(value.Stays), spell(value.Goes)))
			}
		}
	}
	f.mustPlan()
	slices.Sort(got)
	// In JSON, a string is shown with its quotes.
	pairs := strings.ReplaceAll(strings.Join(got, ", "), `"`, "")
	same(t, "the pairs", pairs, "batch 1>NULL, batch NULL>7, event_id a>a, event_id b>b")
	warnings := strings.Join(f.plan.Warnings, " ")
	if !strings.Contains(warnings, "1 row to remove has a value in batch") || strings.Contains(warnings, "loaded_at") {
		t.Errorf("the warnings are %q", warnings)
	}
}
