package enginetest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// fixture is a store and a plan for it.
type fixture struct {
	T
	Harness
	Store
	folder  string
	request repair.Request
	plan    repair.PlanFile
}

func (h Harness) fixture(t *testing.T, events []Event, s scenario) *fixture {
	return h.fixtureIn(t, t.TempDir(), events, s)
}

func (h Harness) fixtureIn(t T, folder string, events []Event, s scenario) *fixture {
	f := &fixture{T: t, Harness: h, Store: h.Create(t, folder, events), folder: folder}
	f.request = repair.Request{Conflicts: s.conflicts, CleanedFile: f.CleanedFile(), Quarantine: f.Quarantine(), Audit: collect.Request{
		Input:   audit.Input{Name: "events", Origin: f.Origin(), Rule: s.rule, Range: s.days},
		Options: audit.Options{Now: firstDay.AddDate(0, 1, 0).In(s.zone)},
	}}
	return f
}

func (f *fixture) makePlan() error {
	plan, err := repair.Repairer{Drivers: engine.Drivers{f.Driver}}.Plan(context.Background(), f.request)
	if err != nil {
		return err
	}
	f.plan = repair.PlanFile{Plan: plan, Path: f.folder + "/plan.json"}
	return f.plan.Save()
}

// try runs an action on the plan as it is in its file.
func (f *fixture) try(ctx context.Context, driver engine.Driver, action dedupe.Action) (dedupe.Outcome, error) {
	return f.repairer(driver).Run(ctx, action, f.saved())
}

func (f *fixture) saved() repair.PlanFile {
	f.Helper()
	plan, err := repair.Load(f.plan.Path)
	must(f, "load the plan", err)
	return plan
}

// do runs an action that must succeed, leave the given state, and change something or not.
func (f *fixture) do(action dedupe.Action, state dedupe.State, changed bool) dedupe.Outcome {
	f.Helper()
	outcome, err := f.try(context.Background(), f.Driver, action)
	if err != nil || outcome.State != state || outcome.Changed != changed {
		f.Fatalf("%s: got %+v and error %v, want state %s and changed %v", action, outcome, err, state, changed)
	}
	return outcome
}

func (f *fixture) apply()               { f.do(dedupe.ActionApply, dedupe.StateApplied, true) }
func (f *fixture) undo() dedupe.Outcome { return f.do(dedupe.ActionUndo, dedupe.StateUndone, true) }

// wantRoundTrip applies and validates the plan, and then undoes it.
func (f *fixture) wantRoundTrip(all, survivors, removed []Event) {
	f.Helper()
	f.apply()
	f.wantRepaired(survivors, removed)
	f.do(dedupe.ActionValidate, dedupe.StateApplied, false)
	f.undo()
	f.wantUnrepaired(all)
}

// wantRepaired checks the survivors, and that nothing but the removed rows is set aside.
func (f *fixture) wantRepaired(survivors, removed []Event) {
	f.Helper()
	f.wantRows(f.CleanedFile(), survivors)
	if !f.onFiles() {
		f.wantRows(f.Quarantine(), removed)
	}
}

// wantUnrepaired checks that the store has all the events, and that nothing is set aside.
func (f *fixture) wantUnrepaired(events []Event) {
	f.Helper()
	f.wantRows("", events)
	if rows, exists := f.Read(f.T, cmp.Or(f.CleanedFile(), f.Quarantine())); len(rows) > 0 || (exists && f.onFiles()) {
		f.Fatalf("a quarantine or a cleaned file was left behind, holding %v", rows)
	}
}

func (f *fixture) wantRows(name string, want []Event) {
	f.Helper()
	got, exists := f.Read(f.T, name)
	if !f.onFiles() {
		byText := func(a, b Event) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
		got = slices.SortedFunc(slices.Values(got), byText)
		want = slices.SortedFunc(slices.Values(want), byText)
	}
	if !exists || !slices.Equal(got, want) {
		f.Fatalf("rows of %q (exists: %v):\n got %v\nwant %v", name, exists, got, want)
	}
}

func (f *fixture) mustPlan() {
	f.Helper()
	must(f, "plan", f.makePlan())
}

func (f *fixture) open() engine.Reader {
	f.Helper()
	reader, err := f.Driver.Open(context.Background(), f.Origin(), f.request.Audit.Input.Rule)
	must(f, "open", err)
	return reader
}

func (f *fixture) tryAudit() (audit.Table, error) {
	reader := f.open()
	defer reader.Close()
	audited, err := collect.Audit(context.Background(), reader, f.request.Audit)
	return audited.Table, err
}

func (f *fixture) audit() audit.Table {
	f.Helper()
	table, err := f.tryAudit()
	must(f, "audit", err)
	return table
}

// auditAndPlan returns the audit behind a new plan, or just an audit if the driver cannot repair.
func (f *fixture) auditAndPlan() audit.Table {
	f.Helper()
	if !f.repairs() {
		return f.audit()
	}
	f.mustPlan()
	return f.plan.Audit
}

// alter runs a statement, in which LOG, QUARANTINE and EVENTS stand for those tables. Each %s is one of the texts, as a literal.
func (f *fixture) alter(sql string, texts ...string) {
	f.Helper()
	ctx := context.Background()
	db, err := f.Driver.(engine.DatabaseDriver).OpenTableToWrite(ctx, f.Origin())
	must(f, "open the table", err)
	defer db.Close()
	d := db.Table().Dialect
	beside := func(table string) string { return d.Reference(sqlgen.Name{Schema: db.Name().Schema, Table: table}) }
	sql = strings.NewReplacer("LOG", beside(sqlgen.LogTable), "QUARANTINE", beside(f.Quarantine()), "EVENTS", db.Table().From).Replace(sql)
	for _, text := range texts {
		sql = strings.Replace(sql, "%s", d.Literal(text), 1)
	}
	script := sqlgen.Statements(d, f.respelled(sql))
	script.Steps[0].Setup = strings.HasPrefix(sql, "DROP")
	must(f, sql, db.Run(ctx, script))
}
