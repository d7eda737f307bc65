//go:build unix && heavy

package faults

import (
	"encoding/json"
	"os"
	"slices"
)

// ending is what a fault made of a run.
type ending string

const (
	committed ending = "committed"
	// cutOff is a run that committed, and did not live to exit 0.
	cutOff       ending = "cut off after commit"
	rolledBack   ending = "rolled back"
	yielded      ending = "yielded"
	refused      ending = "refused"
	writerWaited ending = "writer waited"
	oneChanged   ending = "one changed"
	bothChanged  ending = "both changed"
	failed       ending = "FAILED"
)

func (t *trial) isApplied() bool { return t.changes%2 == 1 }

// reconcile holds the store to the ledger, and the quarantine to all of the planned rows or none.
func (t *trial) reconcile() contents {
	t.Helper()
	found := t.store.read(t.quarantine())
	if wrong := difference(slices.Concat(found.table, found.quarantine), t.ledger); wrong != "" {
		t.Fatalf("the table and the quarantine are not the original rows and the writer's: %s", wrong)
	}
	if wrong := difference(found.quarantine, t.planned); wrong != "" && len(found.quarantine) > 0 {
		t.Fatalf("the quarantine is not the planned copies: %s", wrong)
	}
	t.last = found
	return found
}

// checkAndFinish checks what some runs left and what they and validate say of it, and then has a rerun finish the job.
func (t *trial) checkAndFinish(runs ...result) ending {
	t.Helper()
	// Validate goes first, so that it meets whatever was left, down to a commit that is still on its way.
	return t.checkVerdictAndFinish(t.run(validate, exitOK, exitFindings), runs...)
}

func (t *trial) checkVerdictAndFinish(verdict result, runs ...result) ending {
	t.Helper()
	found := t.reconcile()
	end := t.judge(found, runs...)
	t.checkVerdict(verdict, found)
	t.replanIfStale(found)
	t.finish()
	return end
}

// judge holds the runs' own words to what is stored, and counts the changes that they made.
func (t *trial) judge(found contents, runs ...result) ending {
	t.Helper()
	claimed, unsure := 0, false
	for _, r := range runs {
		switch {
		case r.Changed || r.says("took effect, but"):
			claimed++
		case r.code != exitOK && r.code != exitRefused && !r.says("othing was changed"):
			unsure = true
		}
	}
	applied := len(found.quarantine) > 0
	t.changes += claimed
	if unsure && applied != t.isApplied() {
		t.changes++
		claimed++
	}
	if applied != t.isApplied() || claimed == 2 && runs[0].action == runs[1].action {
		t.Fatalf("the runs claim %d changes, and the quarantine has %d rows", claimed, len(found.quarantine))
	}
	switch r := runs[0]; {
	case claimed == 2:
		return bothChanged
	case slices.ContainsFunc(runs, func(r result) bool { return r.says("gave way") || r.says("locked by another process") }):
		return yielded
	case slices.ContainsFunc(runs, func(r result) bool { return r.code == exitRefused }):
		return refused
	case claimed == 0 && r.code == exitOK:
		t.Fatalf("%s exits 0 with its job not done", r.action)
	case claimed == 0:
		return rolledBack
	case len(runs) == 2:
		return oneChanged
	case r.code != exitOK:
		return cutOff
	}
	return committed
}

func (t *trial) checkVerdict(verdict result, found contents) {
	t.Helper()
	copies := len(copiesIn(found.table))
	state, code := "not_applied", exitFindings
	switch {
	case t.isApplied() && copies == 0:
		state, code = "applied", exitOK
	case t.isApplied():
		state = "new_copies"
	case t.engine.isFile() && !t.endsInUndo() && verdict.State == state:
		// With no log, only a receipt tells an undo from a cleaned file that was never there, or was moved.
	case t.changes > 0:
		state = "undone"
	}
	if verdict.State != state || verdict.code != code || !t.engine.isFile() && verdict.Copies != copies {
		t.Fatalf("%s, %d copies\nThe truth is exit %d, state %q, %d copies", verdict, verdict.Copies, code, state, copies)
	}
}

// replanIfStale wants a refusal where the writer has overtaken the plan, and then does what a user would.
func (t *trial) replanIfStale(found contents) {
	t.Helper()
	stale := t.action() == apply && !t.isApplied() && difference(copiesIn(found.table), t.planned) != ""
	erased := orphans(found.quarantine, found.table)
	if !stale && (t.action() == apply || len(erased) == 0) {
		return
	}
	r := t.run(t.action(), exitRefused)
	t.judge(t.reconcile(), r)
	if stale {
		t.makePlan()
		return
	}
	for _, r := range erased {
		t.write(write{insert, r})
	}
}

// finish runs the stage's action with no fault. It must do the job unless that is done, and leave a receipt for every change.
func (t *trial) finish() result {
	t.Helper()
	r := t.run(t.action(), exitOK)
	t.checkFinished(r)
	return r
}

func (t *trial) checkFinished(r result) {
	t.Helper()
	needed := t.isApplied() != (t.action() == apply)
	if needed {
		t.changes++
	}
	if found := t.reconcile(); r.Changed != needed || (len(found.quarantine) > 0) != t.isApplied() {
		t.Fatalf("%s\nWant changed %t. The quarantine has %d rows", r, needed, len(found.quarantine))
	}
	var want []action
	for n := range t.changes {
		want = append(want, []action{apply, undo}[n%2])
	}
	if got := t.receipts(); !slices.Equal(got, want) && !t.receiptsLost {
		// The rows are right, so the trial can go on.
		t.receiptsLost = true
		t.Errorf("after a rerun the plan has the receipts %v, want %v", got, want)
	}
}

func (t *trial) receipts() (actions []action) {
	t.Helper()
	text, err := os.ReadFile(t.planFile())
	t.must(err)
	var file struct{ Receipts []struct{ Action action } }
	t.must(json.Unmarshal(text, &file))
	for _, receipt := range file.Receipts {
		actions = append(actions, receipt.Action)
	}
	return actions
}

func (t *trial) endsInUndo() bool {
	receipts := t.receipts()
	return len(receipts) > 0 && receipts[len(receipts)-1] == undo
}

// checkCommit is given the table as others saw it just before a commit. A writer's change to a row that stays leaves
// the ledger in balance, so only this shows that it cost the table an event, or brought an erased one back.
func (t *trial) checkCommit(table []row) {
	t.Helper()
	if t.action() == undo {
		if erased := orphans(t.planned, table); len(erased) > 0 {
			t.Fatalf("undo commits rows whose original has been changed or erased: %v", erased)
		}
	} else if lost := without(t.planned, copiesIn(table)); len(lost) > 0 {
		t.Fatalf("apply commits the removal of rows that are no longer copies: %v", lost)
	}
}

func (t *trial) want(got ending, want ...ending) ending {
	t.Helper()
	if !slices.Contains(want, got) {
		t.Fatalf("the run ended as %q, want %q", got, want)
	}
	return got
}
