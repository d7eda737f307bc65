//go:build unix && heavy

// Package faults strikes the real program with faults while it applies and undoes a plan, and checks that no row is
// lost. It knows the program only by its flags, exit codes and output, and shares no code with the repair.
//
//	go test -tags heavy ./internal/testkit/faults                                # every scenario on every engine
//	go test -tags heavy ./internal/testkit/faults -v -timeout 1h -trials 1000    # and every fault at every step
//	go test -tags heavy ./internal/testkit/faults -v -seed 1 -trial 417          # one trial again
package faults

import (
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var (
	trials    = flag.Int("trials", 0, "how many trials to run (default: the quick run)")
	seed      = flag.Uint64("seed", 1, "what the trials' rows, order and moments are drawn from")
	onlyTrial = flag.Int("trial", -1, "run only the trial of this index")
)

const (
	module = "../../.."
	// workers is one more than a small machine's cores, as trials spend some of their time waiting.
	workers = 3
)

var (
	// scratch holds the program and each trial's folder. Unlike a test's own temporary folder, it is open to other users.
	scratch string
	// endpoint keeps the program from looking for cloud credentials.
	endpoint string
)

func program() string { return filepath.Join(scratch, "unreplay") }

func TestMain(m *testing.M) {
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
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program(), module).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	for _, path := range []string{scratch, program()} {
		if err := os.Chmod(path, 0o755); err != nil {
			return err
		}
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
	first, end := 0, quick
	if *onlyTrial >= 0 {
		first, end = *onlyTrial, *onlyTrial+1
	} else if *trials > 0 {
		end = *trials
	}

	indexes := make(chan int, end-first)
	for index := first; index < end; index++ {
		indexes <- index
	}
	close(indexes)
	var results tally
	var running sync.WaitGroup
	for _, testServer := range servers {
		running.Go(func() {
			for index := range indexes {
				t.Run(strconv.Itoa(index), func(t *testing.T) { runTrial(t, index, cases[index%len(cases)], testServer, clean, &results) })
			}
		})
	}
	running.Wait()

	t.Logf("seed %d\n%s", *seed, results.table())
	if end-first >= quick {
		results.checkFaultsStoppedRuns(t)
	}
	if end-first >= fullRun {
		results.checkEveryStep(t, clean)
	}
}
