//go:build unix && heavy

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// store is where a trial's rows are kept.
type store interface {
	// source is the arguments that plan a repair of it.
	source(quarantine string) []string
	// replace puts a new table or file in the old one's place.
	replace(rows []row)
	read(quarantine string) contents
	// write returns the rows that were inserted, that an update made, or that were deleted.
	write(w write) ([]row, error)
}

type contents struct{ table, quarantine []row }

type engine string

const (
	postgres engine = "postgres"
	duckDB   engine = "duckdb"
	csv      engine = "csv"
	parquet  engine = "parquet"
)

var stores = map[engine]func(*trial, []row) store{
	postgres: newPostgres, duckDB: newDuckDB, csv: csvFormat.newStore, parquet: parquetFormat.newStore,
}

func (e engine) isFile() bool { return e == csv || e == parquet }

// stage is one part of a plan's life. A second apply has steps that the first has not.
type stage string

const (
	firstApply  stage = "apply"
	firstUndo   stage = "undo"
	secondApply stage = "second apply"
)

var everyStage = []stage{firstApply, firstUndo, secondApply}

func (s stage) action() action {
	if s == firstUndo {
		return undo
	}
	return apply
}

// trial takes one table and its plan through their life, with one scenario's fault in each of its stages.
type trial struct {
	*testing.T
	// trialCase, testServer and clean are set only in a trial of a scenario.
	trialCase
	testServer *testServer
	clean      rehearsal

	random *rand.Rand
	folder string
	store  store
	// postgres is the store again, if it is one.
	postgres *postgresStore
	// user is who runs the program, or nil for whoever runs the tests.
	user  *syscall.Credential
	stage stage
	// endpoint and env, if set, lead the program to an object store.
	endpoint string
	env      []string

	ledger ledger
	// written counts the writer's new events, and plans the plans made.
	written, plans int
	// planned is the rows that the plan should remove, and changes how often it has been applied or undone.
	planned []row
	changes int
	// planning is how long the plan took to make.
	planning time.Duration
	// last is what the store held when it was last reconciled.
	last contents
	// receiptsLost keeps one lost receipt from being reported at every later run.
	receiptsLost bool

	// struck is where a run was held for its fault, and notes is what happened, for a trial that fails.
	struck []place
	notes  []string
}

// newTrial fills a new store with seeded rows, and makes their plan.
func newTrial(t *testing.T, index int, title string, newStore func(*trial, []row) store) *trial {
	folder, err := os.MkdirTemp(scratch, "trial-") //nolint:usetesting // It must be open to another user.
	if err != nil {
		t.Fatal(err)
	}
	tr := &trial{T: t, folder: folder, random: rand.New(rand.NewPCG(*seed, uint64(index)))}
	t.Cleanup(func() {
		if t.Failed() || *onlyTrial == index {
			t.Logf("%s\n%s", title, strings.Join(tr.notes, "\n"))
		}
		_ = os.RemoveAll(folder) // It is only temporary.
	})
	tr.must(os.Mkdir(tr.planFolder(), 0o755))
	tr.ledger = newRows(tr.random, "event")
	tr.store = newStore(tr, tr.ledger)
	tr.reconcile()
	tr.makePlan()
	return tr
}

func newScenarioTrial(t *testing.T, index int, trialCase trialCase, testServer *testServer, clean rehearsal) *trial {
	return newTrial(t, index, fmt.Sprint(trialCase.engine, ": ", trialCase.name), func(t *trial, rows []row) store {
		t.trialCase, t.testServer, t.clean = trialCase, testServer, clean
		return stores[trialCase.engine](t, rows)
	})
}

func runTrial(t *testing.T, index int, trialCase trialCase, testServer *testServer, clean rehearsal, results *tally) {
	var endings []ending
	var struck []place
	defer func() {
		if t.Failed() {
			endings = append(endings, failed)
		}
		if !t.Skipped() {
			results.add(trialCase, endings, struck)
		}
	}()
	tr := newScenarioTrial(t, index, trialCase, testServer, clean)
	for _, tr.stage = range everyStage {
		if len(endings) == len(trialCase.stages) {
			break
		}
		tr.note("== %s", tr.stage)
		// A write that waited for the last stage may have overtaken this one.
		tr.replanIfStale(tr.last)
		if tr.stage == trialCase.stages[len(endings)] {
			endings, struck = append(endings, trialCase.strike(tr)), tr.struck
		} else {
			tr.finish()
		}
	}
}

func (t *trial) action() action     { return t.stage.action() }
func (t *trial) planFolder() string { return filepath.Join(t.folder, "plans") }
func (t *trial) planFile() string   { return filepath.Join(t.planFolder(), fmt.Sprint(t.plans, ".json")) }
func (t *trial) quarantine() string { return fmt.Sprint("quarantine", t.plans) }

func (t *trial) makePlan() {
	t.Helper()
	t.plans++
	t.planned, t.changes = copiesIn(t.ledger), 0
	t.planning = t.run(plan, exitOK).took
}

func (t *trial) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
