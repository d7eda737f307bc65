//go:build heavy

package duckdb_test

import "testing"

func TestHeavyLakeKilledAtEveryStep(t *testing.T) {
	killAtEveryStep(t, apply, undo)
	killAtEveryStep(t, undo, undo)
	killAtEveryStep(t, undo, apply)
}

func TestHeavyLakePurgeKilledAtEveryStep(t *testing.T) {
	before, after := replayed()
	for step, wasKilled := 0, true; wasKilled; step++ {
		l := newLake(t, before)
		l.plan().Want(0)
		l.do(apply).Want(0)
		wasKilled = l.killAt(purge, step)
		l.do(purge).Want(0)
		l.do(undo).Want(4, "cannot be undone")
		l.wantFiles(after)
		l.wantNoQuarantine()
	}
}

func TestHeavyLakeGivesWayAtOtherMoments(t *testing.T) {
	giveWayAt(t, "Wait", "Read the new", "after a kill")
}

func TestHeavyLakeAgainstAModel(t *testing.T) { compareWithModel(t, 4, 16) }
