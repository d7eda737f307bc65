//go:build unix && heavy

package faults

import (
	"syscall"
	"time"
)

// cut is a way to end a run early.
type cut struct {
	name string
	// code is the exit code of a run that it ends.
	code   int
	strike func(t *trial, p *process)
}

var (
	kill = cut{"SIGKILL", exitKilled, func(t *trial, p *process) {
		p.signal(syscall.SIGKILL)
		<-p.done
		t.testServer.proxy.drop()
	}}
	interrupt = cut{"SIGINT", exitInterrupted, func(_ *trial, p *process) { p.signal(syscall.SIGINT) }}
	drop      = cut{"dropped connection", exitUnfinished, func(t *trial, _ *process) { t.testServer.proxy.drop() }}
	crash     = cut{"server crash", exitUnfinished, func(t *trial, _ *process) { t.postgres.crash() }}
)

// atAStep strikes at a statement, just after the writer has committed a row that must outlive the fault.
func (c cut) atAStep(t *trial) ending {
	run := t.startHeld()
	commit := t.script().commit()
	// Any later, and the writer's commit would flush the run's to disk for it.
	if run.at.step < commit {
		t.write(t.newEvent())
	}
	c.strike(t, run.process)
	if run.at.step < commit || run.at.point == (point{commit, before}) {
		return t.want(t.checkAndFinish(run.release(c.code)), rolledBack)
	}
	// The replies of a server that has since crashed may be all that the run still needs.
	end := t.checkAndFinish(run.release(c.code, exitOK))
	if run.at.point == (point{commit, during}) {
		return end
	}
	return t.want(end, cutOff, committed)
}

// interruptAtAStep wants a rollback, unless the commit has begun.
func interruptAtAStep(t *trial) ending {
	run := t.startHeld()
	t.write(t.newEvent())
	cancels := t.testServer.proxy.cancelled()
	run.signal(syscall.SIGINT)
	if run.at.step >= t.script().commit() || run.at.sql == "ROLLBACK" {
		// These are never cancelled, so nothing shows when the signal has arrived.
		time.Sleep(20 * time.Millisecond)
		end := t.checkAndFinish(run.release(exitOK, exitInterrupted))
		if run.at.sql == "ROLLBACK" {
			return end
		}
		return t.want(end, committed)
	}
	for t.testServer.proxy.cancelled() == cancels && !isClosed(run.done) {
		time.Sleep(time.Millisecond)
	}
	return t.want(t.checkAndFinish(run.release(exitInterrupted, exitOK)), rolledBack)
}

// whileBlocked strikes in a statement that is certainly still running, as it waits for a lock.
func (c cut) whileBlocked(t *trial) ending {
	holder := t.holdMaintenanceLock()
	p := t.start(t.action())
	t.postgres.blocks(p.done, 1)
	c.strike(t, p)
	// On a slow machine the lock's timeout may come first.
	r := t.wait(p, c.code, exitUnfinished)
	_ = holder.Close(t.Context()) // A crash has closed it already.
	return t.want(t.checkAndFinish(r), rolledBack, yielded)
}

func (c cut) atAMoment(t *trial) ending {
	p := t.start(t.action())
	t.waitAWhile()
	c.strike(t, p)
	return t.checkAndFinish(t.wait(p, c.code, exitOK))
}

// killWithin runs the stage's action, and kills it at a seeded moment.
func (t *trial) killWithin(longest time.Duration) {
	p := t.start(t.action())
	select {
	case <-time.After(time.Duration(t.random.Float64() * float64(longest))):
		p.signal(syscall.SIGKILL)
	case <-p.done:
	}
	t.wait(p, exitKilled, exitOK)
}

func killBeforeReceipt(t *trial) ending {
	gap := t.startInGap()
	kill.strike(t, gap.process)
	return t.want(t.checkAndFinish(gap.shut(exitKilled)), cutOff)
}

func interruptBeforeReceipt(t *trial) ending {
	gap := t.startInGap()
	gap.signal(syscall.SIGINT)
	time.Sleep(20 * time.Millisecond)
	r := gap.drain(exitOK)
	if got := len(t.receipts()); got != t.changes+1 {
		t.Fatalf("the plan has %d receipts, want %d", got, t.changes+1)
	}
	return t.want(t.checkAndFinish(r), committed)
}

// lateCommit delivers a killed run's COMMIT only once validate is asking.
func lateCommit(t *trial) ending {
	run := t.startHeldAt(atCommit(before))
	run.signal(syscall.SIGKILL)
	r := t.wait(run.process, exitKilled)
	asking := t.start(validate)
	t.postgres.blocks(asking.done, 1)
	for run.at.phase != after {
		run.tap.resume <- struct{}{}
		run.at = <-run.tap.stops
	}
	run.tap.letGo()
	return t.want(t.checkVerdictAndFinish(t.wait(asking, exitOK, exitFindings), r), cutOff)
}
