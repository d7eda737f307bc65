package enginetest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// These tests play a faulty removal, and show that one proof after another catches it.

// damage is a fault that every earlier proof lets through.
type damage struct {
	// sql is run on the table inside the transaction, and edit on a cleaned file's rows.
	sql  string
	edit func([]Event) []Event
}

func damages() map[string]damage {
	changeB := func(change func(*Event)) func([]Event) []Event {
		return func(events []Event) []Event {
			change(&events[1])
			return events
		}
	}
	return map[string]damage{
		"removed_as_planned": {"DELETE FROM TABLE WHERE event_id = 'z'", func(e []Event) []Event { return e[:4] }},
		"no_copy_left": {
			"UPDATE TABLE SET event_id = 'a', page = '/a' WHERE event_id = 'b'", changeB(func(e *Event) { *e = originals()[0] }),
		},
		"keys_unchanged":     {"UPDATE TABLE SET event_id = 'other' WHERE event_id = 'b'", changeB(func(e *Event) { e.ID = text("other") })},
		"payloads_unchanged": {"UPDATE TABLE SET page = '/B' WHERE event_id = 'b'", changeB(func(e *Event) { e.Page = text("/B") })},
		"rows_conserved":     {"UPDATE TABLE SET loaded_at = NULL WHERE event_id = 'b'", changeB(func(e *Event) { e.LoadedAt.Valid = false })},
	}
}

// bystander damages a row whose key never repeated.
const bystander = "UPDATE TABLE SET loaded_at = NULL WHERE event_id = 'd'"

// tableSaboteur runs sql before the step that measures the rows after.
type tableSaboteur struct {
	engine.DatabaseDriver
	sql string
}

func (h Harness) sabotaged(sql string) engine.Driver {
	if h.Draft != "" {
		sql = strings.NewReplacer("TABLE", h.Draft, "'z'", "'b'").Replace(sql) // The draft has only the keys that repeat.
	}
	return tableSaboteur{h.Driver.(engine.DatabaseDriver), h.respelled(sql)}
}

func (h Harness) respelled(statement string) string {
	if h.Respell == nil {
		return statement
	}
	return h.Respell(statement)
}

// filesSaboteur puts another file in the place of the cleaned one.
type filesSaboteur struct {
	engine.FilesDriver
	cleaned string
}

type sabotagedWriter struct {
	engine.Writer
	sql string
}

func (s tableSaboteur) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	writer, err := s.DatabaseDriver.OpenTableToWrite(ctx, origin)
	return sabotagedWriter{writer, s.sql}, err
}

func (w sabotagedWriter) Run(ctx context.Context, script sqlgen.Script) error {
	at := slices.IndexFunc(script.Steps, func(step sqlgen.Step) bool { return step.Purpose == "Measure the rows after" })
	sql := strings.Replace(w.sql, " TABLE ", " "+w.Table().From+" ", 1)
	if w.Table().Stepwise != nil {
		sql = w.sql
	}
	script.Steps = slices.Insert(script.Steps, at, sqlgen.Step{SQL: sql})
	return w.Writer.Run(ctx, script)
}

type sabotagedFiles struct {
	engine.Files
	cleaned string
}

func (s filesSaboteur) OpenToRepair(ctx context.Context, origin audit.Origin, rule audit.Rule) (engine.Files, error) {
	files, err := s.FilesDriver.OpenToRepair(ctx, origin, rule)
	return sabotagedFiles{files, s.cleaned}, err
}

func (f sabotagedFiles) WriteSurvivors(_ context.Context, path string) error {
	return os.Rename(f.cleaned, path)
}

func (f *fixture) wantFailure(driver engine.Driver, action dedupe.Action, proof string) {
	f.Helper()
	_, err := f.try(context.Background(), driver, action)
	if check, _ := errors.AsType[sqlgen.Check](err); check.Name != proof || fault.KindOf(err) != fault.Refused {
		f.Fatalf("%s: got error %v, want %s to fail", action, err, proof)
	}
}

// wantReported wants validate to say that the repair is in place, and that a check fails.
func (f *fixture) wantReported(check string) {
	f.Helper()
	outcome := f.do(dedupe.ActionValidate, dedupe.StateApplied, false)
	if !slices.Contains(outcome.Proofs, sqlgen.Judged(check, false)) {
		f.Fatalf("validate does not report that %s fails: %+v", check, outcome)
	}
}

// eachProof runs test for every proof that a receipt lists, so that none can be claimed without being able to fail.
func eachProof(t *testing.T, h Harness, test func(f *fixture, proof string, d damage)) {
	t.Helper()
	for _, proof := range sqlgen.Proofs(dedupe.ActionApply, &dedupe.Plan{Conflicts: dedupe.KeepAll}) {
		t.Run(proof.Name, func(t *testing.T) {
			f := planned(t, h)
			test(f, proof.Name, damages()[proof.Name])
			f.wantUnrepaired(replayed())
			f.wantReceipts()
			f.do(dedupe.ActionValidate, dedupe.StateNotApplied, false)
		})
	}
}

// ObjectStore passes on the driver's, if it has one.
func (s filesSaboteur) ObjectStore() *objects.Store {
	if able, ok := s.FilesDriver.(interface{ ObjectStore() *objects.Store }); ok {
		return able.ObjectStore()
	}
	return nil
}

func testTableProofs(t *testing.T, h Harness) {
	eachProof(t, h, func(f *fixture, proof string, d damage) {
		f.wantFailure(h.sabotaged(d.sql), dedupe.ActionApply, proof)
	})
	if h.Draft == "" {
		planned(t, h).wantFailure(h.sabotaged(bystander), dedupe.ActionApply, "rows_conserved")
	}
}

func testFileProofs(t *testing.T, h Harness) {
	eachProof(t, h, func(f *fixture, proof string, d damage) {
		wrong := h.Create(f.T, t.TempDir(), d.edit(originals()))
		f.wantFailure(filesSaboteur{h.Driver.(engine.FilesDriver), h.local(wrong.Origin().Source)}, dedupe.ActionApply, proof)
	})
}

func testUndoProofs(t *testing.T, h Harness) {
	f := planned(t, h)
	f.apply()
	if h.Draft == "" {
		f.wantFailure(h.sabotaged(damages()["payloads_unchanged"].sql), dedupe.ActionUndo, "rows_restored")
		f.wantFailure(h.sabotaged(bystander), dedupe.ActionUndo, "rows_restored")
	}
	f.wantRepaired(originals(), copies())

	f.alter("DELETE FROM EVENTS WHERE event_id = 'a'")
	f.wantFailure(h.Driver, dedupe.ActionUndo, sqlgen.CheckOriginalsPresent)
	f.wantRepaired(originals()[1:], copies())

	f = planned(t, h)
	f.apply()
	f.alter("UPDATE QUARANTINE SET page = '/edited' WHERE event_id = 'a'")
	f.wantFailure(h.Driver, dedupe.ActionUndo, sqlgen.CheckQuarantineIntact)
	f.wantRefusal(dedupe.ActionPurge)
	f.wantRows("", originals())
	f.wantReported(sqlgen.CheckQuarantineIntact)
}
