package duckdb_test

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/repair"
)

const (
	apply    = dedupe.ActionApply
	undo     = dedupe.ActionUndo
	purge    = dedupe.ActionPurge
	validate = dedupe.ActionValidate
)

// killAt kills an action before its step of that number, and returns false if it has fewer steps.
// Of the statements of one script, which touch no file, only the last counts.
func (l *lake) killAt(action dedupe.Action, number int) bool {
	wasKilled, err := l.watch(action, func(step string) {
		isStatement := func(start string) bool { return strings.HasPrefix(step, start) }
		if slices.ContainsFunc([]string{"Prove that", "Check that", "Measure", "Rank"}, isStatement) {
			return
		}
		if number--; number < 0 {
			kill()
		}
	})
	l.must(err)
	return wasKilled
}

func TestLakeKilledAtEveryStep(t *testing.T) { killAtEveryStep(t, apply, apply) }

// killAtEveryStep follows each kill of the first action with the second, and then with an undo.
func killAtEveryStep(t *testing.T, first, second dedupe.Action) {
	before, after := replayed()
	l := newLake(t, before)
	l.plan().Want(0)
	mixed := false
	for step, wasKilled := 0, true; wasKilled; step++ {
		if first == undo {
			l.do(apply).Want(0)
		}
		wasKilled = l.killAt(first, step)
		l.wantMixture(before, after)
		found := l.files()
		isRewritten := func(name string) bool { return found[name] == after[name] }
		if isRewritten("day=1/b.csv") != isRewritten("day=1/c.csv") {
			mixed = true
			l.do(validate).Want(1, "1 of 2 files")
		}
		if second == apply {
			l.do(apply).Want(0)
			l.wantFiles(after)
			file, err := repair.Load(l.planFile)
			if err != nil || file.LastChange().Action != apply {
				t.Fatalf("step %d of %s: no receipt of the apply: %v", step, first, err)
			}
		}
		l.do(undo).Want(0)
		l.wantFiles(before)
		l.wantNoQuarantine()
	}
	if !mixed {
		t.Errorf("no kill of %s came between two files", first)
	}
}

func TestLakeGivesWayToAWriter(t *testing.T) { giveWayAt(t, "Replace") }

// giveWayAt has a writer strike at some moments of an apply. The lake must end as the writer alone would have left it.
func giveWayAt(t *testing.T, moments ...string) {
	before, _ := replayed()
	writes := map[string]func(l *lake){
		"append":             func(l *lake) { l.appendTo(l.path("day=1/c.csv"), "z,9\r\n") },
		"replace":            func(l *lake) { l.write("day=1/c.csv", spell(".csv", "z9")) },
		"delete":             func(l *lake) { l.must(os.Remove(l.path("day=1/c.csv"))) },
		"delete a survivor":  func(l *lake) { l.must(os.Remove(l.path("day=1/a.csv"))) },
		"replace a survivor": func(l *lake) { l.write("day=1/a.csv", spell(".csv", "b1", "z9")) },
	}
	for name, write := range writes {
		alone := newLake(t, before)
		write(alone)
		want := alone.files()
		// A checksum goes back only beside the bytes that it is of.
		withoutChecksum := maps.Clone(want)
		delete(withoutChecksum, "day=1/.c.csv.crc")
		for _, moment := range moments {
			t.Run(name+" at "+moment, func(t *testing.T) {
				l := newLake(t, before)
				l.plan().Want(0)
				watcher := func(string) {}
				switch moment {
				case "after a kill":
					_, _ = l.watch(apply, l.at("Replace", "c.csv", kill)) // A killed run has no error.
					write(l)
				case "Replace":
					watcher = l.at(moment, "c.csv", func() { write(l) })
				default:
					watcher = l.at(moment, "", func() { write(l) })
				}
				if _, err := l.watch(apply, watcher); fault.KindOf(err) != fault.Refused {
					t.Fatalf("got %v, want a refusal", err)
				}
				if want["day=1/c.csv"] == before["day=1/c.csv"] || !maps.Equal(l.files(), withoutChecksum) {
					l.wantFiles(want)
				}
				l.wantNoQuarantine()
			})
		}
	}
}

func TestLakeKeepsWhatIsWrittenSince(t *testing.T) {
	before, after := replayed()
	l := newLake(t, before)
	l.plan().Want(0)
	// None of this is in the plan's way: a new file with a copy, a survivor's file that grows, and an unrelated file that goes.
	l.write("day=1/0.csv", spell(".csv", "a1", "n1"))
	l.appendTo(l.path("day=1/a.csv"), "z,9\r\n")
	l.must(os.Remove(l.path("day=2/d.csv")))
	written := l.files()
	l.do(apply).Want(0, "Removed 4 rows from 2 files")
	l.do(validate).Want(1, "1 copy again")

	l.appendTo(l.path("day=1/c.csv"), "y,8\r\n")
	grown := l.files()
	l.do(undo).Want(4, "c.csv has changed")
	l.wantFiles(grown)
	l.write("day=1/c.csv", after["day=1/c.csv"])
	_, err := l.watch(undo, l.at("Replace", "c.csv", func() { l.appendTo(l.path("day=1/c.csv"), "y,8\r\n") }))
	if found := l.files(); err == nil || found["day=1/c.csv"] != grown["day=1/c.csv"] {
		t.Fatalf("an undo that met a writer gave %v and left %q", err, found)
	}
	l.write("day=1/c.csv", after["day=1/c.csv"])
	l.do(undo).Want(0)
	l.wantFiles(written)
}

func TestLakePurgeNeverDeletesTheLastCopy(t *testing.T) {
	before, _ := replayed()
	l := newLake(t, before)
	l.plan().Want(0)
	l.do(apply).Want(0)
	l.must(os.Remove(l.path("day=1/a.csv")))
	l.do(validate).Want(0, "2 events are now only in the quarantine")
	l.do(purge).Want(4, "2 events are now only in the quarantine")

	// A compaction loses nothing.
	l.write("day=1/all.csv", spell(".csv", "a1", "b1", "c1", "c2"))
	l.must(os.Remove(l.path("day=1/c.csv")))
	l.do(undo).Want(4, "c.csv is gone")
	notes := filepath.Join(l.quarantines()[0], "notes")
	l.must(os.WriteFile(notes, []byte("mine"), 0o600))
	l.do(purge).Want(0, "did not put there")
	if left, _ := filepath.Glob(filepath.Join(l.quarantines()[0], "*")); !slices.Equal(left, []string{notes}) {
		t.Errorf("purge left %v", left)
	}
}

func TestLakeWriterWithAnOpenFile(t *testing.T) {
	before, _ := replayed()
	l := newLake(t, before)
	l.plan().Want(0)
	if runtime.GOOS == "linux" {
		writer, err := os.OpenFile(l.path("day=1/c.csv"), os.O_WRONLY|os.O_APPEND, 0)
		l.must(err)
		l.do(apply).Want(4, "open for writing")
		l.must(writer.Close())
	}
	// One that goes unnoticed writes to the original.
	l.do(apply).Want(0)
	l.appendTo(filepath.Join(l.quarantines()[0], "000002.held"), "z,9\r\n")
	l.do(validate).Want(1, "does not hold")
	l.do(purge).Want(4, "nowhere else")
	l.do(undo).Want(0)
	if got := l.files()["day=1/c.csv"]; got != before["day=1/c.csv"]+"z,9\r\n" {
		t.Errorf("undo left %q", got)
	}
}

// Each plan keeps the row that the other removes.
func TestLakeTwoPlansAtOnce(t *testing.T) {
	l := newLake(t, tree{"x/a.csv": "event_id,up,down\ne,1,2\n", "x/b.csv": "event_id,up,down\ne,2,1\n"})
	other := &lake{T: t, home: l.home, root: l.path("x"), planFile: l.planFile + "2"}
	l.plan("--delivery-columns", "down", "--arrival-column", "up").Want(0)
	other.plan("--delivery-columns", "up", "--arrival-column", "down", "--quarantine-dir", l.home).Want(0)
	codes := make([]int, 2)
	var running sync.WaitGroup
	for i, run := range []*lake{l, other} {
		running.Go(func() { codes[i] = run.do(apply).Code })
	}
	running.Wait()
	slices.Sort(codes)
	if files := l.files(); !slices.Equal(codes, []int{0, 4}) || strings.Count(files["x/a.csv"]+files["x/b.csv"], "\ne,") != 1 {
		t.Errorf("exit codes %v, and %q", codes, files)
	}
}
