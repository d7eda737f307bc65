//go:build unix && heavy

package faults

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var clickHouseTrials = flag.Int("clickhouse-trials", 6, "how many trials to run on ClickHouse")

// stepFault strikes a run that is held at a statement, and reports whether that or its reply is then delivered.
type stepFault struct {
	name   string
	strike func(t *stepwiseTrial, p *process) bool
}

var stepFaults = []stepFault{
	{"SIGKILL", func(_ *stepwiseTrial, p *process) bool {
		p.signal(syscall.SIGKILL)
		<-p.done
		return true
	}},
	{"lost statement or reply", func(*stepwiseTrial, *process) bool { return false }},
	{"SIGINT", func(_ *stepwiseTrial, p *process) bool {
		p.signal(syscall.SIGINT)
		time.Sleep(20 * time.Millisecond)
		return false
	}},
	{"two at once", func(t *stepwiseTrial, _ *process) bool {
		t.rival = t.start(t.action())
		time.Sleep(200 * time.Millisecond)
		return true
	}},
	{"server crash", func(t *stepwiseTrial, _ *process) bool {
		t.house.Crash()
		t.house.Restart()
		return false
	}},
	{"SIGKILL, and again in the rerun", func(t *stepwiseTrial, p *process) bool {
		p.signal(syscall.SIGKILL)
		<-p.done
		t.strikesAgain = true
		return false
	}},
}

// stepwiseTrial is a trial on an engine with no transactions, where a fault may leave a run half done.
type stepwiseTrial struct {
	*trial
	house        *clickHouseStore
	rival        *process
	strikesAgain bool
}

// TestHeavyClickHouse strikes an apply and then an undo, each at a statement of its own, just after an insert and a merge.
func TestHeavyClickHouse(t *testing.T) {
	dependOnSource(t)
	house := newClickHouseStore(t)
	scripts := map[stage][]string{}
	clean := newStepwiseTrial(t, house, -2, "no fault")
	for _, clean.stage = range applyAndUndo {
		house.watch(func(sql string, at phase) bool {
			if at == before {
				scripts[clean.stage] = append(scripts[clean.stage], sql)
			}
			return true
		})
		clean.run(clean.action(), exitOK)
		scripts[clean.stage] = slices.Compact(scripts[clean.stage]) // A statement is sent again if its id was not yet free.
	}
	house.watch(nil)
	indexes := chosenTrials(0, *clickHouseTrials)
	// A trial may crash its server, so each worker has its own. Only a long run repays starting more than one.
	houses := []*clickHouseStore{house}
	for len(houses) < min(workers, len(indexes)/len(stepFaults)) {
		houses = append(houses, newClickHouseStore(t))
	}
	states := map[string]int{}
	var counting sync.Mutex
	runTrials(t, indexes, len(houses), func(t *testing.T, worker, index int) {
		fault := stepFaults[index%len(stepFaults)]
		tr := newStepwiseTrial(t, houses[worker], index, fault.name)
		for _, tr.stage = range applyAndUndo {
			state := tr.strikeAndFinish(fault, scripts[tr.stage])
			counting.Lock()
			states[fmt.Sprint(fault.name, " in ", tr.stage, " left it ", state)]++
			counting.Unlock()
		}
	})
	t.Logf("seed %d: %v", *seed, states)
}

func newStepwiseTrial(t *testing.T, house *clickHouseStore, index int, title string) *stepwiseTrial {
	t.Cleanup(func() { house.watch(nil) })
	tr := newTrial(t, index, title, func(_ *trial, rows []row) store {
		house.replace(rows)
		return house
	})
	return &stepwiseTrial{trial: tr, house: house}
}

// aimAt picks a statement, and three times in four one from the first lasting change on.
func (t *stepwiseTrial) aimAt(script []string) point {
	first := 0
	if t.random.IntN(4) > 0 {
		first = slices.IndexFunc(script, func(sql string) bool { return strings.HasPrefix(sql, "CREATE TABLE `trial`.`unreplay_q_work") })
	}
	return point{first + t.random.IntN(len(script)-first), []phase{before, after}[t.random.IntN(2)]}
}

// strikeAt reports whether the run got as far as the target.
func (t *stepwiseTrial) strikeAt(target point, fault stepFault) (r result, struck bool) {
	var steps, underWay atomic.Int64
	held, verdict := make(chan string), make(chan bool)
	t.house.watch(func(sql string, at phase) bool {
		if at == before {
			steps.Add(1)
		}
		if (point{int(steps.Load()) - 1, at}) != target || !underWay.CompareAndSwap(0, 1) {
			return true
		}
		held <- sql
		return <-verdict
	})
	defer t.house.watch(nil)
	p := t.start(t.action())
	select {
	case sql := <-held:
		t.note("%s %s step %d: %.70s", fault.name, target.phase, target.step, strings.Join(strings.Fields(sql), " "))
		t.write(t.newEvent())
		verdict <- fault.strike(t, p)
		struck = true
	case <-p.done:
	}
	return t.wait(p, exitOK, exitUnfinished, exitInterrupted, exitKilled), struck
}

// strikeAndFinish returns the state that the fault left.
func (t *stepwiseTrial) strikeAndFinish(fault stepFault, script []string) string {
	t.rival, t.strikesAgain = nil, false
	r, struck := t.strikeAt(t.aimAt(script), fault)
	if !struck {
		t.Fatal("the run ended before the fault could strike")
	}
	if t.rival != nil && t.wait(t.rival, exitOK).Changed == r.Changed {
		t.Fatal("of two runs at once, not just one made the change")
	}
	state := t.checkNoRowIsLost(r)
	if t.strikesAgain {
		r, _ = t.strikeAt(point{t.random.IntN(10), after}, stepFaults[0])
		t.checkNoRowIsLost(r)
	}
	t.run(t.action(), exitOK)
	t.changes++
	if found := t.reconcile(); (len(found.quarantine) > 0) != t.isApplied() || len(t.receipts()) != t.changes {
		t.Fatalf("after the rerun the quarantine has %d rows, and the receipts are %v", len(found.quarantine), t.receipts())
	}
	if left := t.house.Do("SHOW TABLES FROM trial LIKE '%work%'"); left != "" {
		t.Fatalf("%s was left behind", left)
	}
	return state
}

// checkNoRowIsLost holds what a fault has left to the ledger, and the run's and validate's words to that.
func (t *stepwiseTrial) checkNoRowIsLost(r result) string {
	// A statement that the dead run sent may still be running.
	t.house.inFlight.Wait()
	verdict := t.run(validate, exitOK, exitFindings)
	found := t.store.read(t.quarantine())
	if lost := orphans(t.ledger, found.table); len(lost) > 0 {
		t.Fatalf("the table has lost %d events, such as %v", len(lost), lost[0])
	}
	if lost := without(t.ledger, slices.Concat(found.table, found.quarantine, t.house.rowsOf("%work%returning"))); len(lost) > 0 {
		t.Fatalf("%d rows are nowhere, such as %v", len(lost), lost[0])
	}
	isDone := verdict.State == map[action]string{apply: "applied", undo: "undone"}[t.action()]
	if (r.code == exitOK && !isDone) || (r.says("othing was changed") && (isDone || verdict.State == "half_done")) {
		t.Fatalf("%s\nBut validate says %s", r, verdict.State)
	}
	if verdict.State != "half_done" && (len(t.reconcile().quarantine) > 0) != (verdict.State == "applied") {
		t.Fatalf("validate says %s, and the quarantine has %d rows", verdict.State, len(found.quarantine))
	}
	return verdict.State
}
