package enginetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

// In these tests the batch column is a stream's diff or a row's revision, and amount is the measure.

func plainScenario() scenario {
	return scenario{zone: time.UTC, conflicts: dedupe.KeepAll, rule: audit.Rule{
		Key: []string{"event_id"}, TimeColumn: "event_timestamp", TZ: "UTC", DeliveryColumns: []string{"loaded_at"}, ArrivalColumn: "loaded_at",
	}}
}

func streamScenario() scenario {
	s := plainScenario()
	s.rule.DiffColumn, s.rule.MeasureColumns = "batch", []string{"amount"}
	return s
}

func change(id string, amount int64, hour int, sign int64) Event {
	return Event{ID: text(id), Time: at(1, 0), Amount: amount, LoadedAt: at(1, hour), Batch: number(sign)}
}

// wantViewed runs the query of the view that an audit suggests, and wants the sum of its amounts.
func (f *fixture) wantViewed(table audit.Table, want int64) {
	f.Helper()
	reader := f.open()
	defer reader.Close()
	_, query, _ := strings.Cut(strings.TrimSuffix(table.ViewSQL, ";\n"), " AS\n")
	amounts, err := engine.Select[int64](context.Background(), reader, "SELECT amount FROM ("+f.local(query)+") AS shown")
	must(f, "read the view", err)
	var sum int64
	for _, amount := range amounts {
		sum += amount
	}
	same(f, "the sum of the view's amounts", sum, want)
}

func wantMeasure(t T, table audit.Table, stored, corrected int64) {
	t.Helper()
	var byDay int64
	for _, day := range table.Days {
		n, _ := day.Measures["amount"].Corrected.Int64()
		byDay += n
	}
	same(t, "the sum as stored and corrected", table.Measures["amount"], fmt.Sprintf("{%d %d}", stored, corrected))
	same(t, "the corrected sums of the days", byDay, corrected)
}

// testStreams plays an engine that updates keys in batches, and now and then crashes and writes its last batch again.
func testStreams(t *testing.T, h Harness) {
	checkRandomly(t, h.Trials/2+1, func(t *rapid.T, folder string) {
		state := map[string]Event{}
		var all, meant, again []Event
		hour, crashes := 0, pick(t, "crashes", true, false)
		for batches := rapid.IntRange(1, 6).Draw(t, "batches"); batches > 0; batches-- {
			var batch []Event
			for _, id := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "A", "b"}), 1, 3, rapid.ID).Draw(t, "keys") {
				next := change(id, pick[int64](t, "amount", 1, 2, 0), 0, 1)
				next.Time = at(pick(t, "day", 1, 2), 0)
				if old, live := state[id]; live && old != next {
					old.Batch = number(-1)
					batch = append(batch, old)
					delete(state, id)
				} else if live {
					continue
				}
				if next.Amount > 0 {
					state[id] = next
					batch = append(batch, next)
				}
			}
			for delivery := range 3 {
				mustCrash := batches == 1 && delivery == 1
				if delivery > 0 && (!crashes || (!mustCrash && !rapid.Bool().Draw(t, "crash"))) {
					break
				}
				hour++
				for _, event := range batch {
					event.LoadedAt = at(2, hour)
					all = append(all, event)
					if delivery == 0 {
						meant = append(meant, event)
					} else {
						again = append(again, event)
					}
				}
			}
		}
		if len(all) == 0 {
			t.Skip("the stream is empty")
		}
		all = rapid.Permutation(all).Draw(t, "order")
		f := h.fixtureIn(t, folder, all, streamScenario())
		table := f.auditAndPlan()
		var stored, current int64
		for _, event := range all {
			stored += event.Amount
		}
		for _, event := range state {
			current += event.Amount
		}
		if n := table.Totals; n.Copies != int64(len(again)) || n.SurplusRows != n.Copies || n.ConflictingKeys+n.UnmatchedRetractions > 0 {
			t.Fatalf("got %+v, want %d copies and nothing else", n, len(again))
		}
		wantMeasure(t, table, stored, current)
		f.wantViewed(table, current)
		if h.repairs() {
			survivors := slices.DeleteFunc(slices.Clone(all), func(e Event) bool { return !slices.Contains(meant, e) })
			f.wantRoundTrip(all, survivors, again)
		}
	})
}

func testBrokenStreams(t *testing.T, h Harness) {
	healthy := []Event{change("a", 1, 1, 1), change("a", 1, 2, -1), change("a", 1, 3, 1)}
	with := func(s scenario, events ...Event) *fixture {
		return h.fixture(t, slices.Concat(healthy, events), s)
	}
	table := with(streamScenario(), change("lone", 1, 1, -1),
		change("b", 1, 1, 1), change("b", 2, 2, 1), change("b", 3, 2, 1), change("b", 3, 3, -1)).audit()
	want := audit.Totals{Rows: 8, DistinctKeys: 3, DuplicatedKeys: 1, SurplusRows: 1, ConflictingKeys: 1, UnmatchedRetractions: 1}
	same(t, "the totals", table.Totals, want)
	same(t, "the differing columns", table.DifferingColumns, "map[amount:1]")

	unsigned, unordered := change("b", 1, 1, 1), change("b", 1, 1, 1)
	unsigned.Batch.Valid, unordered.LoadedAt.Valid = false, false
	for says, event := range map[string]Event{
		"both added and retracted": change("a", 1, 3, -1), `"batch" holds "2"`: change("b", 1, 1, 2),
		`"batch" is empty`: unsigned, `"loaded_at" is empty`: unordered,
	} {
		f := with(streamScenario(), event)
		if _, err := f.tryAudit(); fault.KindOf(err) != fault.Input || !strings.Contains(err.Error(), says) || f.makePlan() == nil {
			t.Errorf("got error %v, want %q, and no plan", err, says)
		}
	}

	// Where the arrival is the time, a range hides the row before, which must still be read.
	ranged := streamScenario()
	ranged.rule.TimeColumn = "loaded_at"
	ranged.days = audit.Range{From: new(audit.DateOf(firstDay) + 40)}
	replay := change("a", 1, 24*40, 1)
	retraction := change("a", 1, 24*41, -1)
	f := with(ranged, change("a", 1, 4, 1), replay, retraction)
	same(t, "unmatched retractions", f.auditAndPlan().Totals.UnmatchedRetractions, 0)
	if !h.repairs() {
		return
	}
	f.apply()
	f.wantRepaired(append(slices.Clone(healthy), change("a", 1, 4, 1), retraction), []Event{replay})

	// The proofs that are a stream's own can fail.
	for proof, sql := range map[string]string{
		"no_copy_left":            "UPDATE TABLE SET batch = 1 WHERE batch = -1",
		"current_state_unchanged": "UPDATE TABLE SET batch = -batch WHERE event_id = 'a'",
	} {
		if f := with(streamScenario(), change("a", 1, 4, 1)); !h.onFiles() {
			f.mustPlan()
			f.wantFailure(h.sabotaged(sql), dedupe.ActionApply, proof)
		}
	}
}

func testRevisions(t *testing.T, h Harness) {
	s := plainScenario()
	s.rule.RevisionColumn = "batch"
	s.rule.MeasureColumns = []string{"amount"}
	// The window w reports 100, then 130, and then 100 again a day later. Its second result is delivered twice.
	later := change("w", 100, 30, 10)
	keyless := change("", 7, 1, 0)
	later.Time = at(2, 0)
	keyless.ID.Valid = false
	kept := []Event{change("w", 100, 1, 8), change("w", 130, 2, 9), later, change("x", 5, 1, 1), keyless}
	repeated := change("w", 130, 3, 9)
	f := h.fixture(t, append(slices.Clone(kept), repeated), s)
	table := f.auditAndPlan()
	same(t, "the totals", table.Totals, audit.Totals{Rows: 6, KeylessRows: 1, DistinctKeys: 2, DuplicatedKeys: 1, SurplusRows: 1, Copies: 1})
	wantMeasure(t, table, 472, 112)
	f.wantViewed(table, 112)
	f.request.Audit.Input.Range = audit.Range{To: new(audit.DateOf(firstDay) + 1)}
	wantMeasure(t, f.audit(), 372, 12)
	if h.repairs() {
		f.apply()
		f.wantRepaired(kept, []Event{repeated})
	}

	rival := change("w", 130, 3, 9)
	rival.Page = text("/other")
	table = h.fixture(t, append(kept, rival), s).audit()
	same(t, "the conflicting keys", table.Totals.ConflictingKeys, 1)
	same(t, "the differing columns", table.DifferingColumns, "map[page:1]")
}

func testResemblance(t *testing.T, h Harness) {
	for secondBatch, want := range map[int64]audit.Resemblance{-1: {DiffColumn: "batch"}, 2: {RevisionColumn: "batch"}, 7: {}} {
		var events []Event
		for _, id := range []string{"a", "b", "c"} {
			events = append(events, change(id, 10, 1, 1), change(id, 20, 2, secondBatch))
		}
		table := h.fixture(t, events, plainScenario()).audit()
		same(t, "the resemblance", table.LooksLike, want)
		same(t, "the conflicting keys", table.Totals.ConflictingKeys, 3)
	}
}
