//go:build unix && heavy

package faults

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// A lake is repaired file by file, so its trials do not ask for all or nothing. They ask that no event is ever missing.

var lakeTrials = flag.Int("lake-trials", 10, "how many trials to run on folders that are repaired in place")

const lakeFiles = 12

// lakeFault runs the stage's action, and strikes it.
type lakeFault struct {
	name   string
	strike func(*lake)
}

var folderFaults = []lakeFault{
	{"SIGKILL among the files", signalAmongFiles(syscall.SIGKILL, exitKilled, exitOK)},
	{"SIGINT among the files", signalAmongFiles(syscall.SIGINT, exitOK, exitInterrupted)},
	{"SIGKILL at a moment", func(l *lake) { l.t.killWithin(l.t.planning) }},
	{"full disk", func(l *lake) { l.t.runWithRoomFor(l.t.random.IntN(16)) }},
	{"two at once, with a writer and a reader", func(l *lake) { l.crowd(l.t.start(l.t.action()), exitOK) }},
}

// signalAmongFiles strikes once a seeded file has been replaced, as most of a run's time comes before the first is.
func signalAmongFiles(signal syscall.Signal, codes ...int) func(*lake) {
	return func(l *lake) {
		t := l.t
		path := filepath.Join(l.root(), l.partName(t.random.IntN(lakeFiles/2)))
		was, err := os.Stat(path)
		t.must(err)
		p := t.start(t.action())
		for now := was; os.SameFile(was, now) && !isClosed(p.done); time.Sleep(100 * time.Microsecond) {
			now, err = os.Stat(path)
			t.must(err)
		}
		p.signal(signal)
		t.wait(p, codes...)
	}
}

// crowd joins a run with a second one, a writer and a reader.
func (l *lake) crowd(first *process, codes ...int) {
	t := l.t
	second := t.start([]action{apply, undo}[t.random.IntN(2)])
	t.write(t.newEvent())
	for ; !isClosed(first.done) || !isClosed(second.done); time.Sleep(5 * time.Millisecond) {
		l.wantEveryEvent()
	}
	t.wait(first, codes...)
	t.wait(second, codes...)
}

func TestLakeFaults(t *testing.T) {
	dependOnSource(t)
	inFolder := func(t *trial) shelf { return newFolderShelf(t) }
	runLakeTrials(t, chosenTrials(0, *lakeTrials), workers, folderFaults, inFolder, lakeFiles)
}

// runLakeTrials takes the faults in turn, and CSV and Parquet by turns.
func runLakeTrials(t *testing.T, indexes []int, atOnce int, faults []lakeFault, newShelf func(*trial) shelf, parts int) {
	var halfDone atomic.Int64
	runTrials(t, indexes, atOnce, func(t *testing.T, _, index int) {
		fault, format := faults[index%len(faults)], []format{csvFormat, parquetFormat}[index%2]
		tr := newTrial(t, index, format.extension+": "+fault.name, func(t *trial, rows []row) store {
			return format.newLake(t, newShelf(t), parts, rows)
		})
		halfDone.Add(tr.store.(*lake).applyAndUndo(fault))
	})
	t.Logf("seed %d: %d runs of %d trials were stopped between two files", *seed, halfDone.Load(), len(indexes))
	if len(indexes) >= 50 && halfDone.Load() == 0 {
		t.Error("no fault came between two files")
	}
}

// applyAndUndo strikes both, and counts those that it left half done. It answers some struck applies with an undo, and applies again.
func (l *lake) applyAndUndo(fault lakeFault) (halfDone int64) {
	t, original := l.t, l.files()
	for _, t.stage = range applyAndUndo {
		fault.strike(l)
		left := len(copiesIn(l.wantEveryEvent()))
		if verdict := t.run(validate, exitOK, exitFindings); verdict.Copies != left || (left > 0 && verdict.code == exitOK) {
			t.Fatalf("%s, %d copies\nThe truth is %d copies", verdict, verdict.Copies, left)
		}
		if left > 0 && left < len(t.planned) {
			halfDone++
		}
		if t.stage == firstApply && t.random.IntN(2) == 0 {
			t.run(undo, exitOK)
			l.wantRestored(original)
		}
		t.run(t.action(), exitOK)
		if left := copiesIn(l.wantEveryEvent()); t.stage == firstApply && len(left) > 0 {
			t.Fatalf("a second apply leaves %d copies", len(left))
		}
	}
	l.wantRestored(original)
	return halfDone
}

// wantEveryEvent allows the planned copies to be missing, and nothing else.
func (l *lake) wantEveryEvent() []row {
	t := l.t
	t.Helper()
	found := l.read("").table
	if lost, invented := without(without(t.ledger, found), t.planned), without(found, t.ledger); len(lost)+len(invented) > 0 {
		t.Fatalf("a reader misses %v, and sees too many of %v", lost, invented)
	}
	return found
}

func (l *lake) wantRestored(original map[string]string) {
	l.t.Helper()
	found := l.files()
	maps.DeleteFunc(found, func(name, _ string) bool { return strings.HasPrefix(name, "new") })
	if !maps.Equal(found, original) {
		l.t.Error("undo did not restore the original bytes")
	}
	if left := l.quarantined(); len(left) > 0 {
		l.t.Errorf("undo left %v", left)
	}
}
