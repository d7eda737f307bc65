package enginetest

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

func event(id string, day int, page string, loadedHour int) Event {
	return Event{ID: text(id), Time: at(day, 10), Page: text(page), Amount: 1, LoadedAt: at(day, loadedHour)}
}

// The fixed tests' table: a and b were each delivered twice on day 1, and z lies alone on day 3.
func originals() []Event {
	return []Event{event("a", 1, "/a", 11), event("b", 1, "/b", 11), event("c", 1, "/c", 11), event("d", 1, "/d", 11), event("z", 3, "/z", 11)}
}
func copies() []Event   { return []Event{event("a", 1, "/a", 20), event("b", 1, "/b", 20)} }
func replayed() []Event { return slices.Concat(originals(), copies()) }

func planned(t *testing.T, h Harness) *fixture {
	t.Helper()
	f := h.fixture(t, replayed(), plainScenario())
	f.mustPlan()
	return f
}

func (f *fixture) wantRefusal(action dedupe.Action) {
	f.Helper()
	_, err := f.try(context.Background(), f.Driver, action)
	wantRefused(f, string(action), err)
}

func (f *fixture) wantReceipts(want ...dedupe.Action) {
	f.Helper()
	var got []dedupe.Action
	for _, receipt := range f.saved().Receipts {
		got = append(got, receipt.Action)
		if receipt.At.IsZero() || receipt.By != "the suite" || (len(receipt.Proofs) == 0) != (receipt.Action == dedupe.ActionPurge) {
			f.Fatalf("the receipt %+v lacks when, who or the proofs", receipt)
		}
	}
	same(f, "the receipts", got, want)
}

func testLifecycle(t *testing.T, h Harness) {
	const apply, undo, purge, validate = dedupe.ActionApply, dedupe.ActionUndo, dedupe.ActionPurge, dedupe.ActionValidate
	f := planned(t, h)
	f.wantUnrepaired(replayed())
	f.do(validate, dedupe.StateNotApplied, false)
	f.do(undo, dedupe.StateNotApplied, false)
	f.do(purge, dedupe.StateNotApplied, false)

	f.apply()
	f.do(apply, dedupe.StateApplied, false)
	f.wantRepaired(originals(), copies())
	receipt := f.saved().Receipts[0]
	same(t, "the rows before and after", []int64{receipt.RowsBefore, receipt.RowsAfter}, "[7 5]")

	var since []Event
	if !h.onFiles() {
		since = []Event{event("new", 1, "/n", 22)}
		f.Append(t, since)
	}
	f.undo()
	f.do(undo, dedupe.StateUndone, false)
	f.do(validate, dedupe.StateUndone, false)
	f.wantUnrepaired(slices.Concat(replayed(), since))

	f.apply()
	f.wantRepaired(slices.Concat(originals(), since), copies())
	f.wantReceipts(apply, undo, apply)
	if h.onFiles() {
		return
	}

	f.do(purge, dedupe.StateApplied, true)
	f.do(purge, dedupe.StateApplied, false)
	f.do(apply, dedupe.StateApplied, false)
	f.do(validate, dedupe.StateApplied, false)
	f.wantRefusal(undo)
	f.wantReceipts(apply, undo, apply, purge)
	if _, exists := f.Read(t, f.Quarantine()); exists {
		t.Error("purge left the quarantine")
	}

	f.Append(t, []Event{event("z", 3, "/z", 23)})
	outcome := f.do(validate, dedupe.StateNewCopies, false)
	same(t, "the new copies", outcome.Copies, 1)
}

func testStalePlan(t *testing.T, h Harness) {
	for name, added := range map[string]Event{
		"a new copy on a planned day":        event("c", 1, "/c", 21),
		"a new copy on another day":          event("z", 3, "/z", 21),
		"a planned copy that now came first": event("a", 1, "/a", 1),
	} {
		t.Run(name, func(t *testing.T) {
			f := planned(t, h)
			f.Append(t, []Event{added})
			f.wantRefusal(dedupe.ActionApply)
			f.wantUnrepaired(append(replayed(), added))
			f.wantReceipts()
		})
	}
}

func testOtherNewRows(t *testing.T, h Harness) {
	f := planned(t, h)
	added := []Event{event("e", 1, "/e", 21), event("a", 2, "/conflict", 21), event("z", 3, "/conflict", 21), {Amount: 1}, {Amount: 1}}
	f.Append(t, added)
	f.apply()
	f.wantRepaired(slices.Concat(originals(), added), copies())
}

// testLostReceipt is a crash between the commit and the writing of the plan.
func testLostReceipt(t *testing.T, h Harness) {
	f := planned(t, h)
	forget := func() { must(t, "save the plan", f.plan.Save()) }
	f.apply()
	forget()
	f.do(dedupe.ActionValidate, dedupe.StateApplied, false)
	f.do(dedupe.ActionApply, dedupe.StateApplied, false)
	f.wantReceipts(dedupe.ActionApply)
	f.wantRepaired(originals(), copies())
	forget()
	f.undo()
	f.wantReceipts(dedupe.ActionApply, dedupe.ActionUndo)
	f.wantUnrepaired(replayed())
}

// testInterrupted cancels an apply at its first step, then at its second, and so on until one gets through.
func testInterrupted(t *testing.T, h Harness) {
	f := planned(t, h)
	for stop := 1; ; stop++ {
		ctx, cancel := context.WithCancel(t.Context())
		steps := 0
		_, err := f.try(progress.With(ctx, func(string) {
			steps++
			if steps == stop {
				cancel()
			}
		}), f.Driver, dedupe.ActionApply)
		cancel()
		if err == nil {
			if stop < 3 {
				t.Errorf("the apply could not be stopped at step %d", stop)
			}
			break
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped at step %d: got error %v", stop, err)
		}
		f.wantUnrepaired(replayed())
	}
	f.wantRepaired(originals(), copies())
	f.wantReceipts(dedupe.ActionApply)
}
