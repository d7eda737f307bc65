//go:build unix && heavy

package faults

func same(a action) action { return a }

func opposite(a action) action {
	if a == apply {
		return undo
	}
	return apply
}

// raceAtAStep starts a second run while the first is held. It must wait its turn, so both succeed.
func raceAtAStep(rival func(action) action) func(*trial) ending {
	return func(t *trial) ending {
		first := t.startHeld()
		second := t.start(rival(t.action()))
		t.postgres.blocks(second.done, 1)
		return t.want(t.checkAndFinish(first.release(exitOK), t.wait(second, exitOK)), oneChanged, bothChanged)
	}
}

// raceAtAMoment starts a second run during the first. Neither DuckDB nor files make a run wait, so one may have to give up.
func raceAtAMoment(rival func(action) action) func(*trial) ending {
	return func(t *trial) ending {
		first := t.start(t.action())
		if t.random.IntN(3) > 0 {
			t.waitAWhile()
		}
		second := t.start(rival(t.action()))
		codes := []int{exitOK, exitUnfinished, exitRefused}
		return t.want(t.checkAndFinish(t.wait(first, codes...), t.wait(second, codes...)), oneChanged, bothChanged, yielded, refused)
	}
}
