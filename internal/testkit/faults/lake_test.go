//go:build unix && heavy

package faults

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A folder is repaired file by file, so its trials do not ask for all or nothing. They ask that no event is ever missing.

var lakeTrials = flag.Int("lake-trials", 10, "how many trials to run on folders that are repaired in place")

const lakeFiles = 12

// lakeStore is a folder of files of one format.
type lakeStore struct {
	format
	t    *trial
	root string
}

func (f format) newLake(t *trial, rows []row) store {
	s := &lakeStore{format: f, t: t, root: filepath.Join(t.folder, "lake")}
	t.must(os.Mkdir(s.root, 0o755))
	s.replace(rows)
	return s
}

func (s *lakeStore) source(string) []string { return []string{s.root, "--in-place"} }

func (s *lakeStore) replace(rows []row) {
	for i, part := range slices.Collect(slices.Chunk(rows, len(rows)/lakeFiles+1)) {
		s.t.must(s.save(s.t.T, filepath.Join(s.root, fmt.Sprintf("part-%02d%s", i, s.extension)), part))
	}
}

// read is a reader that passes over no name, and fails on any file that is not whole.
func (s *lakeStore) read(string) (found contents) {
	for _, name := range slices.Sorted(maps.Keys(s.bytes())) {
		rows, err := s.load(s.t.T, filepath.Join(s.root, name))
		s.t.must(err)
		found.table = append(found.table, rows...)
	}
	return found
}

// write adds a file, which takes its name once it is whole.
func (s *lakeStore) write(w write) ([]row, error) {
	name := w.target.key + s.extension
	incoming := filepath.Join(s.t.folder, name)
	return []row{w.target}, errors.Join(s.save(s.t.T, incoming, []row{w.target}), os.Rename(incoming, filepath.Join(s.root, name)))
}

func (s *lakeStore) bytes() map[string]string {
	entries, err := os.ReadDir(s.root)
	s.t.must(err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(s.root, entry.Name()))
		s.t.must(err)
		files[entry.Name()] = string(content)
	}
	return files
}

// wantEveryEvent allows the planned copies to be missing, and nothing else.
func (t *trial) wantEveryEvent() []row {
	t.Helper()
	found := t.store.read("").table
	if lost, invented := without(without(t.ledger, found), t.planned), without(found, t.ledger); len(lost)+len(invented) > 0 {
		t.Fatalf("a reader misses %v, and sees too many of %v", lost, invented)
	}
	return found
}

// signalAmongFiles strikes once a seeded file has been replaced, as most of a run's time comes before the first is.
func signalAmongFiles(signal syscall.Signal, codes ...int) func(*trial, *lakeStore) {
	return func(t *trial, s *lakeStore) {
		path := filepath.Join(s.root, fmt.Sprintf("part-%02d%s", t.random.IntN(lakeFiles/2), s.extension))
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

var lakeFaults = []struct {
	name   string
	strike func(*trial, *lakeStore)
}{
	{"SIGKILL among the files", signalAmongFiles(syscall.SIGKILL, exitKilled, exitOK)},
	{"SIGINT among the files", signalAmongFiles(syscall.SIGINT, exitOK, exitInterrupted)},
	{"SIGKILL at a moment", func(t *trial, _ *lakeStore) {
		p := t.start(t.action())
		time.Sleep(time.Duration(t.random.Float64() * float64(t.planning)))
		p.signal(syscall.SIGKILL)
		t.wait(p, exitKilled, exitOK)
	}},
	{"full disk", func(t *trial, _ *lakeStore) {
		limit := fmt.Sprintf(`trap '' XFSZ; ulimit -f %d; exec "$@"`, t.random.IntN(16))
		t.wait(t.start(t.action(), "sh", "-c", limit, "sh"), exitOK, exitUnfinished)
	}},
	{"two at once, with a writer and a reader", func(t *trial, _ *lakeStore) {
		first, second := t.start(t.action()), t.start([]action{apply, undo}[t.random.IntN(2)])
		t.write(t.newEvent())
		for !isClosed(first.done) || !isClosed(second.done) {
			t.wantEveryEvent()
		}
		t.wait(first, exitOK)
		t.wait(second, exitOK)
	}},
}

func TestLakeFaults(t *testing.T) {
	dependOnSource(t)
	halfDone := 0
	for index := range *lakeTrials {
		fault, engine := lakeFaults[index%len(lakeFaults)], []engine{csvLake, parquetLake}[index%2]
		t.Run(fmt.Sprint(index, " ", engine, " ", fault.name), func(t *testing.T) {
			tr := newTrial(t, index, trialCase{scenario: &scenario{name: fault.name}, engine: engine}, nil, rehearsal{})
			lake := tr.store.(*lakeStore)
			original := lake.bytes()
			for _, tr.stage = range applyAndUndo {
				fault.strike(tr, lake)
				left := len(copiesIn(tr.wantEveryEvent()))
				if verdict := tr.run(validate, exitOK, exitFindings); verdict.Copies != left || (left > 0 && verdict.code == exitOK) {
					t.Fatalf("%s, %d copies\nThe truth is %d copies", verdict, verdict.Copies, left)
				}
				if left > 0 && left < len(tr.planned) {
					halfDone++
				}
				tr.run(tr.action(), exitOK)
				if left := copiesIn(tr.wantEveryEvent()); tr.stage == firstApply && len(left) > 0 {
					t.Fatalf("a second apply leaves %d copies", len(left))
				}
			}
			tr.wantRestored(original, lake.bytes())
		})
	}
	t.Logf("%d runs were stopped between two files", halfDone)
	if *lakeTrials >= 50 && halfDone == 0 {
		t.Error("no fault came between two files")
	}
}

func (t *trial) wantRestored(original, found map[string]string) {
	t.Helper()
	maps.DeleteFunc(found, func(name, _ string) bool { return strings.HasPrefix(name, "new") })
	if !maps.Equal(found, original) {
		t.Error("undo did not restore the original bytes")
	}
	if left, _ := fs.Glob(os.DirFS(t.folder), ".quarantine-*"); len(left) > 0 {
		t.Errorf("undo left %v", left)
	}
}
