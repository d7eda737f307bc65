package duckdb_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// Scripts run the suggested command unread, and then expect a new file and the source as it was.
func TestLakeIsNeverRewrittenOnAdvice(t *testing.T) {
	l := newLake(t, tree{"a.csv": spell(".csv", "a1", "b1"), "b.csv": spell(".csv", "a1", "c1", "c1")})
	t.Chdir(l.home)
	const mention = "With --in-place instead of --cleaned-file, the repair rewrites only the files with copies: "
	for _, c := range []struct{ verb, source, ending string }{
		{"audit", "lake", mention + "unreplay dedupe plan lake --cleaned-file cleaned.csv --plan-file plan.json"},
		{"scan", ".", mention + "unreplay dedupe plan lake --cleaned-file lake.cleaned.csv --plan-file lake.plan.json"},
		{"audit", "lake/b.csv", "nothing yet: unreplay dedupe plan lake/b.csv --cleaned-file b.cleaned.csv --plan-file plan.json"},
	} {
		got := clitest.Run(t, c.verb, c.source, "--format", "json").Table().Findings[0].NextStep
		if !strings.HasSuffix(got, c.ending) {
			t.Errorf("%s %s advises %q, want it to end in %q", c.verb, c.source, got, c.ending)
		}
	}
}

// The late rows make e's last row no copy and f's a copy, so c.csv has one copy before and after.
func TestLakeChangeStreamWhoseCopyIsNoLongerOne(t *testing.T) {
	const header, late = "event_id,diff,at\n", "event_id,diff,at\ne,-1,3\nf,1,3\n"
	before := tree{"a.csv": header + "e,1,1\nf,1,1\nf,-1,2\n", "c.csv": header + "e,1,5\nf,1,5\n"}
	want := tree{"a.csv": before["a.csv"], "b.csv": late, "c.csv": before["c.csv"]}
	l := newLake(t, before)
	l.plan("--diff-column", "diff", "--arrival-column", "at").Want(0, "Remove 1 copy")
	wantUnharmed := func() {
		t.Helper()
		l.wantFiles(want)
		l.wantNoQuarantine()
		l.must(os.Remove(l.path("b.csv")))
	}

	l.write("b.csv", header+"e,-1,5\n")
	l.do(apply).Want(4, "cannot be ordered")
	l.write("b.csv", late)
	l.do(apply).Want(4, "now needs 1 row")
	wantUnharmed()

	_, _ = l.watch(apply, l.at("Check what was at", "c.csv", kill)) // A killed run has no error.
	l.write("b.csv", late)
	l.do(apply).Want(4, "now needs 1 row", "were put back")
	wantUnharmed()

	l.do(apply).Want(0)
	l.write("b.csv", late)
	l.do(validate).Want(1, "does not hold", "now needs 1 row")
	l.do(purge).Want(4, "now needs 1 row")
	l.do(undo).Want(0)
	wantUnharmed()

	l.do(apply).Want(0)
	l.write("b.csv", header+"e,-1,6\nf,1,3\n")
	l.do(purge).Want(0, "PURGED")
}

func TestLakeWhoseSurvivorWasHalfWritten(t *testing.T) {
	before := tree{"a.csv": "event_id,page\ne,1", "b.csv": "event_id,page\ne,1\n"}
	finished := tree{"a.csv": "event_id,page\ne,10\n", "b.csv": before["b.csv"]}
	l := newLake(t, before)
	l.plan().Want(0)
	_, _ = l.watch(apply, l.at("Replace", "b.csv", kill)) // A killed run has no error.
	l.appendTo(l.path("a.csv"), "0\n")
	l.do(apply).Want(4, "now needs 1 row")
	l.wantFiles(finished)

	l.write("a.csv", before["a.csv"])
	l.do(apply).Want(0)
	l.appendTo(l.path("a.csv"), "0\n")
	l.do(purge).Want(4, "1 event is now only in the quarantine")
	l.do(undo).Want(0)
	l.wantFiles(finished)
}

func TestLakeKeepsTheOriginalsOfARunThatWasCutOff(t *testing.T) {
	before, _ := replayed()
	l := newLake(t, before)
	l.plan().Want(0)
	_, _ = l.watch(apply, l.at("Replace", "c.csv", kill)) // A killed run has no error.
	l.do(purge).Want(4, "cut off")

	journal := filepath.Join(l.quarantines()[0], "journal")
	saved, err := os.ReadFile(journal)
	l.must(err)
	setPhase := func(phase string) {
		l.must(os.WriteFile(journal, []byte(strings.Replace(string(saved), "applying", phase, 1)), 0o600))
	}
	for _, phase := range []string{"", "applyinh", "applied"} {
		setPhase(phase)
		l.do(apply).Want(4, "damaged")
	}
	// An older journal, as from a backup, says that the quarantine has nothing of value.
	setPhase("drafting")
	l.do(undo)
	if held, _ := os.ReadFile(filepath.Join(filepath.Dir(journal), "000001.held")); string(held) != before["day=1/b.csv"] {
		t.Errorf("the quarantine has %q of b.csv", held)
	}
}

func TestLakeWhoseFileIsALinkToItsOriginal(t *testing.T) {
	before := tree{"a.csv": spell(".csv", "a1", "a1")}
	l := newLake(t, before)
	l.plan().Want(0)
	l.do(apply).Want(0)
	l.must(os.Remove(l.path("a.csv")))
	l.must(os.Symlink(filepath.Join(l.quarantines()[0], "000000.held"), l.path("a.csv")))
	l.do(purge).Want(0, "was left")
	l.wantFiles(before)
}

func TestLakeTwoPlansOfOneFileAreUndoneLastFirst(t *testing.T) {
	before := tree{"a.csv": "event_id,event_timestamp\na,2024-01-01\na,2024-01-01\nb,2024-01-02\nb,2024-01-02\n"}
	first := newLake(t, before)
	second := &lake{T: t, home: first.home, root: first.root, planFile: first.planFile + "2"}
	first.plan("--to", "2024-01-01").Want(0)
	first.do(apply).Want(0)
	second.plan().Want(0)
	second.do(apply).Want(0)
	first.do(undo).Want(4, "undo that one first")
	second.do(undo).Want(0)
	first.do(undo).Want(0)
	first.wantFiles(before)
}
