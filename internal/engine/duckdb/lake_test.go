package duckdb_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// modelFile is a file's events, and those that a repair leaves.
type modelFile struct {
	name         string
	events, stay []string
}

// randomLake gives each file the first appearance of each event in its partition, or with keepFirst of each key in the lake.
func randomLake(random *rand.Rand, keepFirst bool) (files []modelFile) {
	kinds := [][]string{{".csv", ".csv.gz", ".tsv", ".tsv.zst"}, {".jsonl", ".jsonl.gz", ".jsonl.zst", ".json", ".json.gz"}}[random.IntN(2)]
	seen := map[string]bool{}
	for day := range 2 {
		for n := range 2 + random.IntN(2) {
			file := modelFile{name: fmt.Sprintf("day=%d/%d%s", day, n, kinds[random.IntN(len(kinds))])}
			for range random.IntN(6) {
				file.events = append(file.events, fmt.Sprintf("%c%d", 'a'+random.IntN(5), random.IntN(2)))
			}
			if n > 0 && random.IntN(3) == 0 {
				file.events = files[len(files)-1].events
			}
			for _, event := range file.events {
				identity := fmt.Sprint(day, event)
				if keepFirst {
					identity = event[:1]
				}
				if !seen[identity] {
					file.stay = append(file.stay, event)
				}
				seen[identity] = true
			}
			files = append(files, file)
		}
	}
	return files
}

func TestLakeAgainstAModel(t *testing.T) { compareWithModel(t, 0, 4) }

func compareWithModel(t *testing.T, firstSeed, end uint64) {
	for seed := firstSeed; seed < end; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			keepFirst := seed%4 == 3
			files := randomLake(rand.New(rand.NewPCG(seed, 21)), keepFirst)
			before := tree{}
			for _, file := range files {
				before[file.name] = pack(file.name, spell(file.name, file.events...))
			}
			l := newLake(t, before)
			if keepFirst {
				l.plan("--conflicts", "keep-first").Want(0)
			} else {
				l.wantCopies(files)
				l.plan().Want(0)
			}
			l.do(apply).Want(0)
			after := l.files()
			for _, file := range files {
				got, want := l.unpacked(file.name), spell(file.name, file.stay...)
				wasPacked, isPacked := pack(file.name, "x") != "x", after[file.name] != got
				if got != want || wasPacked != isPacked || (len(file.stay) == len(file.events) && after[file.name] != before[file.name]) {
					t.Errorf("%s of %v has %q, packed %t, want %q", file.name, file.events, got, isPacked, want)
				}
			}
			l.do(validate).Want(0)
			l.do(undo).Want(0)
			l.wantFiles(before)
		})
	}
}

func (l *lake) wantCopies(files []modelFile) {
	var want []audit.FileCopies
	for _, file := range files {
		if copies := len(file.events) - len(file.stay); copies > 0 {
			want = append(want, audit.FileCopies{Path: l.path(file.name), Rows: int64(len(file.events)), Copies: int64(copies)})
		}
	}
	got := clitest.Run(l.T, "audit", l.root, "--format", "json").Table().Files
	events := func(path string) []string {
		file := files[slices.IndexFunc(files, func(file modelFile) bool { return l.path(file.name) == path })]
		return slices.Compact(slices.Sorted(slices.Values(file.events)))
	}
	for i, file := range got {
		if file.Repeats != "" && !slices.Equal(events(file.Path), events(file.Repeats)) {
			l.Errorf("%s does not repeat %s", file.Path, file.Repeats)
		}
		got[i].Repeats = ""
	}
	if !slices.Equal(got, want) {
		l.Errorf("the audit has the files %v, want %v", got, want)
	}
}

func TestLakeFromAuditToPurge(t *testing.T) {
	before, after := replayed()
	l := newLake(t, before)
	t.Chdir(l.home)
	clitest.Run(t, "audit", "lake").Want(1, "The whole of lake/day=1/b.csv repeats lake/day=1/a.csv.")
	clitest.Run(t, "audit", "lake", "--format", "markdown").Want(1, "The copies are in 2 files.")
	l.plan("--quarantine-dir", "kept").Want(0, "rewrites 2 files", "1 file loses every row")
	if plan, _ := os.ReadFile(l.planFile); !strings.Contains(string(plan), `"plan_version": 2`) {
		t.Error("the first release would read the plan")
	}
	l.do(validate).Want(1, "has not been applied")
	l.do(apply).Want(0, "dedupe purge")
	l.do(apply).Want(0, "already applied")
	l.wantFiles(after)
	kept, _ := filepath.Glob("kept/.*")
	for path, want := range map[string]os.FileMode{kept[0]: 0o700, l.path("day=1/c.csv"): 0o640} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v, want the mode %o", path, info, err, want)
		}
	}
	l.plan().Want(2, "which undo may need")
	clitest.Run(t, "scan", ".").Without("kept", "held")
	clitest.Run(t, "report", l.planFile).Want(0, "a rewrite of the files removed 4 rows").Without("one transaction", "same transaction")
	l.do(purge).Want(0, "PURGED")
	l.do(validate).Want(0, "purged")
	l.wantFiles(after)
}

func TestLakeRefusals(t *testing.T) {
	before, _ := replayed()
	l := newLake(t, before)
	l.plan("--quarantine-dir", l.path("_kept")).Want(4, "inside")
	l.plan("--cleaned-file", filepath.Join(l.home, "x.csv")).Want(2, "one of the two")
	l.plan("--format", "sql").Want(2, "SQL alone")

	elsewhere := filepath.Join(l.home, "elsewhere.csv")
	l.must(os.Link(l.path("day=1/c.csv"), elsewhere))
	l.plan().Want(4, "hard link")
	l.must(os.Remove(l.path("day=1/c.csv")))
	l.must(os.Symlink(elsewhere, l.path("day=1/c.csv")))
	l.plan().Want(4, "is a link")
	l.write("day=1/c.csv", before["day=1/c.csv"])

	l.plan().Want(0)
	l.must(os.Remove(l.path("day=1/a.csv")))
	l.must(os.Symlink("b.csv", l.path("day=1/a.csv")))
	l.do(apply).Want(4, "now one file")
	l.write("day=1/a.csv", before["day=1/a.csv"])
	l.must(os.Mkdir(l.path("_delta_log"), 0o755))
	l.do(apply).Want(4, "Delta Lake")
	l.wantFiles(before)
	l.wantNoQuarantine()
}

// The files that hold the copies lack a column that the rule names, so the plan cannot rest on them alone.
func TestLakeWhoseFilesDifferInColumns(t *testing.T) {
	before := tree{"a.csv": "event_id,page\na,1\na,1\n", "b.csv": "event_id,page,loaded\nb,1,x\n"}
	l := newLake(t, before)
	l.plan("--delivery-columns", "loaded").Want(0)
	l.do(apply).Want(0)
	l.wantFiles(tree{"a.csv": "event_id,page\na,1\n", "b.csv": before["b.csv"]})
}
