//go:build unix && heavy

package faults

import (
	"math/rand/v2"
	"slices"
)

// fullRun is the number of trials that strikes every step with every fault. More go through the list again, with other rows and moments.
const fullRun = 1000

// scenario is a kind of fault.
type scenario struct {
	name    string
	engines []engine
	// stages is where it strikes. Earlier ones run clean.
	stages []stage
	strike func(*trial) ending
	// aims is where the quick run strikes, for a scenario that holds a run at a step.
	aims []aim
	// everyStepIn is the phases in which a full run strikes every step.
	everyStepIn []phase
	// share is its weight among the rest of a full run.
	share int
	// byChance marks a fault that may come too late. Any other is checked to have struck by its own trial.
	byChance bool
}

// trialCase is what one trial does.
type trialCase struct {
	*scenario
	engine engine
	aim    aim
}

var (
	everyEngine  = []engine{postgres, duckDB, csv, parquet}
	server       = everyEngine[:1]
	embedded     = everyEngine[1:]
	applyAndUndo = everyStage[:2]
	scenarios    = slices.Concat(cutScenarios(), writerScenarios, raceScenarios, diskScenarios, replacedScenarios())
)

func cutScenarios() []*scenario {
	var list []*scenario
	for _, c := range []cut{kill, interrupt, drop, crash} {
		atAStep, engines := c.atAStep, server
		if c.name == interrupt.name {
			atAStep = interruptAtAStep
		}
		if c.code != exitUnfinished {
			engines = everyEngine
		}
		list = append(list,
			&scenario{
				name: c.name + " at a step", engines: server, stages: everyStage, strike: atAStep,
				aims: []aim{inTransaction, atLastStep, atCommit(after)}, everyStepIn: []phase{before, during},
			},
			&scenario{name: c.name + " while blocked", engines: server, stages: applyAndUndo, strike: c.whileBlocked},
			&scenario{name: c.name + " at a moment", engines: engines, stages: everyStage, strike: c.atAMoment, share: 4, byChance: true})
	}
	return append(list,
		&scenario{name: "SIGKILL, COMMIT arrives late", engines: server, stages: everyStage, strike: lateCommit},
		&scenario{name: "SIGKILL before the receipt", engines: embedded, stages: everyStage, strike: killBeforeReceipt},
		&scenario{name: "SIGINT before the receipt", engines: embedded, stages: applyAndUndo, strike: interruptBeforeReceipt})
}

var writerScenarios = []*scenario{
	{name: "writes to other rows", engines: server, stages: applyAndUndo, strike: bystandersAtAStep,
		aims: []aim{inTransaction, atLastStep}, everyStepIn: []phase{before}},
	{name: "update of a survivor", engines: server, stages: applyAndUndo, strike: contest(onSurvivor(update)),
		aims: []aim{inTransaction, atLastStep}, everyStepIn: []phase{before}},
	{name: "delete of a survivor", engines: server, stages: applyAndUndo, strike: contest(onSurvivor(remove)),
		aims: []aim{atBegin, atLastStep}, everyStepIn: []phase{before}},
	{name: "write to a copy", engines: server, stages: applyAndUndo, strike: contest(onCopy), aims: []aim{inTransaction}, share: 4},
	{name: "writer's open transaction", engines: server, stages: applyAndUndo, strike: openTransaction, share: 1},
	{name: "lock that is never freed", engines: server, stages: applyAndUndo, strike: heldLock},
	{name: "stream of writes", engines: server, stages: applyAndUndo, strike: stream, share: 3},
	{name: "writer takes turns", engines: []engine{duckDB}, stages: applyAndUndo, strike: takeTurns, share: 2},
	{name: "lines appended", engines: []engine{csv}, stages: applyAndUndo, strike: appendLines, share: 2},
}

var raceScenarios = []*scenario{
	{name: "two at once", engines: server, stages: applyAndUndo, strike: raceAtAStep(same), aims: []aim{anywhere, atLastStep}, share: 4},
	{name: "apply against undo", engines: server, stages: applyAndUndo, strike: raceAtAStep(opposite),
		aims: []aim{anywhere, atLastStep}, share: 4},
	{name: "two at once", engines: embedded, stages: applyAndUndo, strike: raceAtAMoment(same), share: 1},
	{name: "apply against undo", engines: embedded, stages: applyAndUndo, strike: raceAtAMoment(opposite), share: 1},
}

var diskScenarios = []*scenario{
	{name: "full disk", engines: everyEngine, stages: applyAndUndo, strike: fullDisk(noRoom)},
	{name: "nearly full disk", engines: embedded, stages: applyAndUndo, strike: fullDisk(someRoom), share: 2, byChance: true},
	{name: "server's disk full", engines: server, stages: applyAndUndo, strike: fullServerDisk,
		aims: []aim{atBegin, atCommit(before)}, share: 4},
	{name: "plan unwritable before", engines: everyEngine, stages: applyAndUndo, strike: unwritableBefore},
	{name: "plan unwritable after commit", engines: everyEngine, stages: applyAndUndo, strike: unwritableAfterCommit},
}

// replacedScenarios have one stage each, as a plan is of no use afterwards.
func replacedScenarios() (list []*scenario) {
	for _, l := range applyAndUndo {
		list = append(list,
			&scenario{name: "replaced before " + string(l), engines: everyEngine, stages: []stage{l}, strike: replacedByOthers},
			&scenario{name: "rebuilt during " + string(l), engines: server, stages: []stage{l}, strike: replacedAtAStep,
				aims: []aim{atBegin}, share: 2})
	}
	return list
}

// listTrials lists a full run's trials, and says how many of the first make the quick run.
// The rest are shuffled, so that any number of them is a fair sample.
func listTrials(clean rehearsal) (cases []trialCase, quick int) {
	var atEveryStep, shared []trialCase
	for _, s := range scenarios {
		for _, engine := range s.engines {
			if s.aims == nil {
				cases = append(cases, trialCase{s, engine, nil})
			}
			for _, aim := range s.aims {
				cases = append(cases, trialCase{s, engine, aim})
			}
			shared = append(shared, slices.Repeat([]trialCase{{s, engine, anywhere}}, s.share)...)
		}
		steps := 0
		for _, stage := range s.stages {
			steps = max(steps, len(clean.scripts[stage]))
		}
		for _, phase := range s.everyStepIn {
			for step := range steps {
				atEveryStep = append(atEveryStep, trialCase{s, postgres, atStep(step, phase)})
			}
		}
	}
	quick = len(cases)
	cases = append(cases, atEveryStep...)
	random := rand.New(rand.NewPCG(*seed, 0))
	shuffle := func(list []trialCase) {
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	shuffle(shared)
	for n := 0; len(cases) < fullRun; n++ {
		cases = append(cases, shared[n%len(shared)])
	}
	shuffle(cases[quick:])
	return cases, quick
}
