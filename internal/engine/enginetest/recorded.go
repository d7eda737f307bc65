package enginetest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// These tests reach a repair through its record in the database, and never through its file.

func (f *fixture) repairer(driver engine.Driver) repair.Repairer {
	return repair.Repairer{Drivers: engine.Drivers{driver}, Actor: "the suite"}
}

func (f *fixture) tryByID(driver engine.Driver, action dedupe.Action) (dedupe.Outcome, error) {
	found, err := f.repairer(driver).Find(context.Background(), f.Origin(), f.plan.ID)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	return f.repairer(driver).Run(context.Background(), action, found)
}

func (f *fixture) doByID(action dedupe.Action, state dedupe.State, changed bool) dedupe.Outcome {
	f.Helper()
	outcome, err := f.tryByID(f.Driver, action)
	if err != nil || outcome.State != state || outcome.Changed != changed {
		f.Fatalf("%s by id: got %+v and error %v, want state %s and changed %v", action, outcome, err, state, changed)
	}
	return outcome
}

func (f *fixture) wantRefusalByID(action dedupe.Action, reason string) {
	f.Helper()
	_, err := f.tryByID(f.Driver, action)
	wantRefused(f, string(action)+" by id", err)
	if !strings.Contains(err.Error(), reason) {
		f.Fatalf("%s by id: got error %v, want %q in it", action, err, reason)
	}
}

func (f *fixture) list(origin audit.Origin) []repair.Listed {
	f.Helper()
	listing, err := f.repairer(f.Driver).List(context.Background(), origin)
	must(f, "list", err)
	same(f, "the logs that were not read", listing.Unread, "[]")
	return listing.Repairs
}

// wantListed wants one repair, with its state, its quarantine's state and any rows, and the actions that it is offered.
func (f *fixture) wantListed(want string) repair.Listed {
	f.Helper()
	repairs := f.list(f.Origin())
	same(f, "the number of repairs", len(repairs), 1)
	listed := repairs[0]
	got := fmt.Sprint(listed.State, " ", listed.Quarantine.State)
	if rows := listed.Quarantine.Rows; rows != nil {
		got += fmt.Sprint(" ", *rows)
	}
	for _, next := range listed.Next {
		got += " " + string(next.Action)
	}
	same(f, "the listed repair", got, want)
	return listed
}

func testByID(t *testing.T, h Harness) {
	const undo, purge, validate = dedupe.ActionUndo, dedupe.ActionPurge, dedupe.ActionValidate
	f := planned(t, h)
	same(t, "the repairs before the apply", f.list(f.Origin()), "[]")
	f.apply()
	byFile := f.do(validate, dedupe.StateApplied, false)
	must(t, "remove the plan", os.Remove(f.plan.Path))

	listed := f.wantListed("applied kept 2 validate undo purge")
	same(t, "the id, the actor and the rows", []any{listed.PlanID, listed.AppliedBy, listed.RowsRemoved}, []any{f.plan.ID, "the suite", 2})
	logs, err := h.Driver.(engine.DatabaseDriver).Logs(t.Context(), f.wholeDatabase())
	if err != nil || !slices.ContainsFunc(logs, func(log engine.Listed) bool { return strings.HasPrefix(listed.Table, log.Schema+".") }) {
		t.Fatalf("got the logs %v and error %v, want the one beside %s", logs, err, listed.Table)
	}
	same(t, "validate by id", f.doByID(validate, dedupe.StateApplied, false), byFile)

	if h.Draft == "" {
		_, err = f.tryByID(h.sabotaged("DELETE FROM TABLE WHERE event_id = 'z'"), undo)
		wantRefused(t, "an undo that loses a row", err)
	}
	same(t, "the proofs of undo", f.doByID(undo, dedupe.StateUndone, true).Proofs, sqlgen.Proofs(undo, f.plan.Plan))
	f.wantUnrepaired(replayed())
	f.doByID(undo, dedupe.StateUndone, false)
	f.wantListed("undone kept 0 purge")

	// The file and the id are two ways to one repair.
	must(t, "save the plan", f.plan.Save())
	f.apply()
	f.wantReceipts(dedupe.ActionApply, undo, dedupe.ActionApply)
	f.doByID(purge, dedupe.StateApplied, true)
	f.wantRefusalByID(undo, "purged")
	f.wantRefusal(undo)
	same(t, "the length of the history", len(f.wantListed("applied purged validate").History), 4)
	f.wantRows("", originals())

	f.Append(t, []Event{event("z", 3, "/z", 23)})
	same(t, "the new copies", f.doByID(validate, dedupe.StateNewCopies, false).Copies, 1)
}

// wholeDatabase is the store's origin without its table.
func (f *fixture) wholeDatabase() audit.Origin {
	origin := f.Origin()
	if origin.Table == "" {
		origin.Source = origin.Source[:strings.LastIndex(origin.Source, ".")]
	}
	origin.Table = ""
	return origin
}

func testByIDAfterChanges(t *testing.T, h Harness) {
	f := planned(t, h)
	f.apply()
	f.alter("UPDATE EVENTS SET page = 'redacted' WHERE event_id = 'a'")
	f.wantRefusalByID(dedupe.ActionUndo, "old values")

	f.alter("DELETE FROM QUARANTINE WHERE event_id = 'a'")
	f.wantListed("applied kept 1 validate")
	f.wantRefusalByID(dedupe.ActionUndo, "exactly the removed rows")
	f.wantRefusalByID(dedupe.ActionPurge, "someone's data")

	f.alter("DROP TABLE QUARANTINE")
	f.wantListed("applied missing validate purge")
	f.doByID(dedupe.ActionPurge, dedupe.StateApplied, true)
}

func testRecordIsData(t *testing.T, h Harness) {
	f := planned(t, h)
	f.apply()
	table := f.wantListed("applied kept 2 validate undo purge").Table
	sealed := func(table string, change func(*dedupe.Plan)) string {
		plan := *f.plan.Plan
		change(&plan)
		record, err := planfile.EncodeRecord(&plan, table)
		must(t, "encode the record", err)
		return record
	}
	genuine := sealed(table, func(*dedupe.Plan) {})
	for _, forged := range []struct{ record, reason string }{
		{"", "earlier release"},
		{genuine[:40], "damaged"},
		{strings.Replace(genuine, `"copies":2`, `"copies":0`, 1), "edited"},
		{sealed(table, func(p *dedupe.Plan) { p.Rule.Where = "TRUE" }), "edited"},
		{sealed(table, func(p *dedupe.Plan) { p.ID = "0123456789ab" }), "another plan"},
		{sealed(table+"_old", func(*dedupe.Plan) {}), "another table"},
		{sealed(table, func(p *dedupe.Plan) { p.Quarantine = "elsewhere" }), "another quarantine"},
	} {
		f.alter("UPDATE LOG SET actor = %s WHERE plan_id = %s", forged.record, sqlgen.RecordPrefix+f.plan.ID)
		f.wantRefusalByID(dedupe.ActionPurge, forged.reason)
		if listed := f.wantListed("applied kept 2"); !listed.NeedsPlanFile || !strings.Contains(listed.Notes[0], forged.reason) {
			t.Errorf("got %+v, want it to need its file, with %q in the note", listed, forged.reason)
		}
	}
	f.undo()
	f.wantUnrepaired(replayed())
}
