//go:build unix && heavy

package faults

import (
	"time"

	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

// writeFreely makes writes that must not have to wait for the run. waiting is how many sessions are waiting already.
func (t *trial) writeFreely(waiting int, writes ...write) {
	t.Helper()
	w := t.startWriting(writes...)
	if t.postgres.blocks(w.done, waiting+1) {
		t.Fatalf("the writer has to wait with %v", writes)
	}
	w.finish()
}

// bystandersAtAStep wants writes to other rows and the run both to go through, with neither in the other's way.
func bystandersAtAStep(t *trial) ending {
	run := t.startHeld()
	t.writeFreely(0, t.bystanders()...)
	return t.want(t.checkAndFinish(run.finish(exitOK)), committed)
}

// contest writes to a row that the run depends on. The write may wait for the run, but only the run may fail.
func contest(choose func(t *trial) write) func(*trial) ending {
	return func(t *trial) ending {
		run := t.startHeld()
		statement := choose(t)
		t.writeFreely(0, t.newEvent())
		w := t.startWriting(statement)
		waited := t.postgres.blocks(w.done, 1)
		if waited && statement.verb == insert {
			t.Fatal("an insert has to wait")
		}
		r := run.finish(exitOK, exitUnfinished, exitRefused)
		w.finish()
		end := t.want(t.checkAndFinish(r), committed, yielded, refused)
		if waited {
			t.want(end, committed)
			return writerWaited
		}
		return end
	}
}

func onSurvivor(verb verb) func(*trial) write {
	return func(t *trial) write {
		_, survivor := t.contested()
		return write{verb, survivor}
	}
}

// onCopy updates or deletes a planned copy, or writes one more.
func onCopy(t *trial) write {
	copied, _ := t.contested()
	return write{pick(t, []verb{insert, update, remove}), copied}
}

// openTransaction is the makings of a deadlock: the writer holds one row that the run needs, and then wants others.
func openTransaction(t *trial) ending {
	var writes []write
	// With this many, some come before the first in the run's order of locking.
	for range 100 {
		writes = append(writes, onSurvivor(update)(t))
	}
	t.postgres.writer.Do("BEGIN")
	t.write(writes[0])
	p := t.start(t.action())
	t.postgres.blocks(p.done, 1)
	t.write(writes[1:]...)
	r := t.wait(p, exitUnfinished)
	t.postgres.writer.Do("COMMIT")
	return t.want(t.checkAndFinish(r), yielded)
}

// holdMaintenanceLock takes the lock of a vacuum or a concurrent index build, until the connection is closed.
func (t *trial) holdMaintenanceLock() pgtest.Database {
	holder := t.testServer.server.Connect(t.T, "postgres")
	holder.Do("BEGIN; LOCK TABLE " + postgresTable + " IN SHARE UPDATE EXCLUSIVE MODE")
	return holder
}

// heldLock wants the run to give up by itself, and writes not to queue behind it meanwhile.
func heldLock(t *trial) ending {
	holder := t.holdMaintenanceLock()
	p := t.start(t.action())
	t.postgres.blocks(p.done, 1)
	t.writeFreely(1, t.bystanders()...)
	r := t.wait(p, exitUnfinished)
	holder.Do("ROLLBACK")
	return t.want(t.checkAndFinish(r), yielded)
}

// stream has the writer work at its own pace for as long as the run does. In half of the runs it also makes a contested write.
func stream(t *trial) ending {
	var writes []write
	for range 20 {
		writes = append(writes, t.bystanders()...)
	}
	if t.random.IntN(2) == 0 {
		writes[t.random.IntN(len(writes))] = onSurvivor(pick(t, []verb{update, remove}))(t)
	}
	run := t.startTapped()
	w := t.keepWriting(func(n int) (write, bool) {
		time.Sleep(time.Millisecond)
		if n < len(writes) {
			return writes[n], true
		}
		return write{update, writes[0].target}, n < 1000 && !isClosed(run.done)
	})
	r := run.finish(exitOK, exitUnfinished, exitRefused)
	w.finish()
	return t.want(t.checkAndFinish(r), committed, yielded, refused)
}

// takeTurns races a writer for DuckDB's one lock.
func takeTurns(t *trial) ending {
	writes := t.bystanders()
	if t.random.IntN(2) == 0 {
		writes[2] = onSurvivor(pick(t, []verb{update, remove}))(t)
	}
	p := t.start(t.action())
	if t.random.IntN(2) == 0 {
		t.waitAWhile()
	}
	t.write(writes...)
	return t.want(t.checkAndFinish(t.wait(p, exitOK, exitUnfinished, exitRefused)), committed, yielded, refused)
}

// appendLines adds events to a source file for as long as the run lasts.
func appendLines(t *trial) ending {
	writes := make([]write, 200)
	for i := range writes {
		writes[i] = t.newEvent()
	}
	pause := t.usualLength() / time.Duration(1+t.random.IntN(20))
	p := t.start(t.action())
	t.keepWriting(func(n int) (write, bool) {
		time.Sleep(pause)
		return writes[n%len(writes)], n < len(writes) && !isClosed(p.done)
	}).finish()
	return t.checkAndFinish(t.wait(p, exitOK, exitUnfinished, exitRefused))
}
