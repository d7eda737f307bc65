//go:build unix && heavy

package faults

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// script is the statements that a clean run sends to PostgreSQL.
type script []string

func (s script) commit() int { return slices.Index(s, "COMMIT") }

// begin is the statement that opens the transaction that commits.
func (s script) begin() int {
	step := s.commit()
	for !strings.HasPrefix(s[step], "BEGIN") {
		step--
	}
	return step
}

// rehearsal is what runs with no fault showed.
type rehearsal struct {
	scripts map[stage]script
	// lengths is how long each stage takes, as a multiple of making the plan. So scaled, moments follow the machine's load.
	lengths map[engine]map[stage]float64
}

func rehearse(t *testing.T, testServer *testServer) rehearsal {
	clean := rehearsal{map[stage]script{}, map[engine]map[stage]float64{}}
	for _, engine := range everyEngine {
		clean.lengths[engine] = map[stage]float64{}
		const rounds = 2
		for round := range rounds {
			t.Run("clean "+string(engine), func(t *testing.T) {
				tr := newScenarioTrial(t, -2-round, trialCase{scenario: &scenario{name: "no fault"}, engine: engine}, testServer, clean)
				for _, tr.stage = range everyStage {
					clean.lengths[engine][tr.stage] += tr.rehearseStage().took.Seconds() / tr.planning.Seconds() / rounds
				}
			})
		}
	}
	if t.Failed() || len(clean.scripts) < len(everyStage) {
		t.Fatal("the steps cannot be found without the clean runs; choose a trial with -trial, and not with -run")
	}
	return clean
}

func (t *trial) rehearseStage() result {
	if t.engine != postgres {
		return t.finish()
	}
	run := t.startTapped()
	r := run.finish(exitOK)
	t.checkFinished(r)
	if run.sent.commit() < 0 {
		t.Fatalf("%s sent no COMMIT", t.stage)
	}
	t.clean.scripts[t.stage] = run.sent
	return r
}

// aim chooses where in a script to strike.
type aim func(t *trial, s script) point

func atStep(step int, phase phase) aim {
	return func(_ *trial, s script) point { return point{step % len(s), phase} }
}

func atCommit(phase phase) aim {
	return func(_ *trial, s script) point { return point{s.commit(), phase} }
}

func atBegin(_ *trial, s script) point { return point{s.begin(), before} }

// atLastStep is when the transaction holds all of its locks and has made all of its proofs.
func atLastStep(_ *trial, s script) point { return point{s.commit() - 1, before} }

func inTransaction(t *trial, s script) point {
	return point{s.begin() + t.random.IntN(s.commit()-s.begin()), during}
}

func anywhere(t *trial, s script) point { return point{t.random.IntN(len(s)), before} }

// place is a point in a stage.
type place struct {
	stage stage
	point
}

// tapped is a run that goes from point to point only as it is told to.
type tapped struct {
	*process
	t   *trial
	tap *tap
	// at is where it is held, if held is set.
	at   stop
	held bool
	sent script
}

func (t *trial) startTapped() *tapped {
	tap := t.testServer.proxy.tapNext()
	t.Cleanup(tap.letGo)
	return &tapped{process: t.start(t.action()), t: t, tap: tap}
}

func (t *trial) script() script { return t.clean.scripts[t.stage] }

// startHeld starts the stage's action, and holds it where the trial is aimed.
func (t *trial) startHeld() *tapped { return t.startHeldAt(t.aim) }

func (t *trial) startHeldAt(aim aim) *tapped {
	t.Helper()
	run, target := t.startTapped(), aim(t, t.script())
	for run.at.point != target {
		if !run.advance() {
			t.Fatalf("%s\nIt ended before step %d, so the fault never struck", run.result, target.step)
		}
	}
	if (run.at.sql == "COMMIT") != (target.step == t.script().commit()) {
		t.Fatalf("step %d is not the clean run's: %s", target.step, run.at.sql)
	}
	t.note("held %s step %d: %.70s", target.phase, target.step, strings.Join(strings.Fields(run.at.sql), " "))
	t.struck = append(t.struck, place{t.stage, target})
	return run
}

// advance goes to the next point, and reports whether there was one.
func (r *tapped) advance() bool {
	if r.held {
		if r.at.sql == "COMMIT" && r.at.phase == before {
			r.t.checkCommit(r.t.postgres.rowsOf(postgresTable))
		}
		r.tap.resume <- struct{}{}
	}
	select {
	case r.at = <-r.tap.stops:
		r.held = true
		if r.at.phase == before {
			r.sent = append(r.sent, r.at.sql)
		}
	case <-r.done:
		r.held = false
	}
	return r.held
}

// finish takes the run to its end, checking any commit on the way.
func (r *tapped) finish(codes ...int) result {
	r.t.Helper()
	for r.advance() {
		continue
	}
	return r.t.wait(r.process, codes...)
}

// release lets the run go on unwatched.
func (r *tapped) release(codes ...int) result {
	r.t.Helper()
	r.tap.letGo()
	return r.t.wait(r.process, codes...)
}

// waitAWhile sleeps until a seeded moment of a run that has just started, or a little past its usual end.
func (t *trial) waitAWhile() {
	share := 1.1 * t.random.Float64()
	t.note("waiting for %.0f%% of a clean run", 100*share)
	time.Sleep(time.Duration(share * float64(t.usualLength())))
}

func (t *trial) usualLength() time.Duration {
	return time.Duration(t.clean.lengths[t.engine][t.stage] * float64(t.planning))
}
