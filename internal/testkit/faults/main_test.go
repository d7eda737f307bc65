//go:build unix && heavy

// Package faults strikes the real program with faults while it applies and undoes a plan, and checks that no row is
// lost. It knows the program only by its flags, exit codes and output, and shares no code with the repair.
//
//	go test -tags heavy ./internal/testkit/faults                                # every scenario on every engine
//	go test -tags heavy ./internal/testkit/faults -v -timeout 1h -trials 1000    # and every fault at every step
//	go test -tags heavy ./internal/testkit/faults -v -run TestFaults -trial 417  # one trial again
//
// -trials is for PostgreSQL, DuckDB and cleaned files. The other engines have -clickhouse-trials, -iceberg-trials, -lake-trials
// and -object-trials.
package faults

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	trials    = flag.Int("trials", 0, "how many trials to run (default: the quick run)")
	seed      = flag.Uint64("seed", 1, "what the trials' rows, order and moments are drawn from")
	onlyTrial = flag.Int("trial", -1, "run only the trial of this index")
	built     = flag.String("program", "", "the absolute path of a program to strike, which spares building one")
)

const module = "../../.."

var (
	// scratch holds the program and each trial's folder. Unlike a test's own temporary folder, it is open to other users.
	scratch string
	// endpoint keeps the program from looking for cloud credentials.
	endpoint string
)

func program() string { return cmp.Or(*built, filepath.Join(scratch, "unreplay")) }

func build() error {
	if *built != "" {
		return nil
	}
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program(), module).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return os.Chmod(program(), 0o755)
}

func TestMain(m *testing.M) {
	flag.Parse()
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	scratch, err = os.MkdirTemp("", "unreplay-faults-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // It is only temporary.
	if err := errors.Join(os.Chmod(scratch, 0o755), build()); err != nil {
		return err
	}
	nothing := httptest.NewServer(http.NotFoundHandler())
	defer nothing.Close()
	endpoint = nothing.URL
	m.Run()
	return nil
}

// dependOnSource keeps go test from reusing a result after the program has changed, as it tracks only what a test itself looks at.
func dependOnSource(t *testing.T) {
	err := filepath.WalkDir(module, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != module && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case filepath.Ext(path) == ".go", filepath.Ext(path) == ".sql":
			_, err = os.Stat(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFaults(t *testing.T) {
	dependOnSource(t)
	servers := make([]*testServer, workers)
	for i := range servers {
		servers[i] = newTestServer(t)
	}
	clean := rehearse(t, servers[0])
	for _, stage := range everyStage {
		t.Logf("on PostgreSQL, %s has %d steps", stage, len(clean.scripts[stage]))
	}
	cases, quick := listTrials(clean)
	indexes := chosenTrials(0, cmp.Or(*trials, quick))
	var results tally
	runTrials(t, indexes, workers, func(t *testing.T, worker, index int) {
		runTrial(t, index, cases[index%len(cases)], servers[worker], clean, &results)
	})

	t.Logf("seed %d\n%s", *seed, results.table())
	if len(indexes) >= quick {
		results.checkFaultsStoppedRuns(t)
	}
	if len(indexes) >= fullRun {
		results.checkEveryStep(t, clean)
	}
}
