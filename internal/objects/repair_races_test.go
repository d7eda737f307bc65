package objects_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
)

// another is the same lake with a plan file of its own.
func (l lake) another() lake {
	l.planFile = filepath.Join(l.TempDir(), "other.json")
	return l
}

// Each plan would remove the row that the other leaves.
func testRivalPlans(t *testing.T, server objectstest.Server) {
	files := map[string]string{"a.csv": header + "x,1\n", "b.csv": header + "x,2\n"}
	first := newLake(t, server, files)
	last := first.another()
	first.plan("--conflicts", "keep-first").Want(0)
	last.plan("--conflicts", "keep-last").Want(0)
	must(t, first.at(dedupe.ActionApply, "Replace", "b.csv", func() {
		last.do("apply").Want(4, "is rewriting "+first.root+"/b.csv", "Nothing was changed")
		first.want(files, true)
	}))
	first.want(with(files, "b.csv", header), true)
	last.do("apply").Want(4, "has changed")
	first.do("undo").Want(0)
	first.want(files, false)

	// A run that was cut off holds the other plan off too, until it is undone.
	var isCut atomic.Bool
	cut := first
	cut.server = server.Behind(t, func(c objectstest.Call) {
		if (c.IsWrite() && c.Names("b.csv")) || isCut.Load() {
			isCut.Store(true)
			c.Refuse(http.StatusForbidden)
		} else {
			c.Pass()
		}
	})
	cut.do("apply").Want(3)
	last.do("apply").Want(4, "was cut off")
	first.do("undo").Want(0)
	last.do("apply").Want(0)
	first.want(with(files, "a.csv", header), true)
}

// The plan that gives way must not take the other's rewrites, which are just like its own, for files to put back.
func testTwinPlans(t *testing.T, server objectstest.Server) {
	one := newLake(t, server, replayed)
	twin := one.another()
	one.plan().Want(0)
	twin.plan().Want(0)
	halfway, goOn, done := make(chan struct{}), make(chan struct{}), make(chan error)
	refusal := twin.at(dedupe.ActionApply, "Read the new files back", "", func() {
		go func() {
			done <- one.at(dedupe.ActionApply, "Replace", "c.csv", func() {
				close(halfway)
				<-goOn
			})
		}()
		<-halfway
	})
	close(goOn)
	must(t, <-done)
	twin.wantError(refusal, "is rewriting")
	one.want(repaired, true)
	one.do("undo").Want(0)
	one.want(replayed, false)
}

// A store that spoils an upload looks like a writer that came just after it.
func testUndoKeepsWhatDidNotGoBack(t *testing.T, server objectstest.Server) {
	l := newLake(t, server, replayed)
	l.plan().Want(0)
	l.do("apply").Want(0)
	spoiling := l
	spoiling.server = server.Behind(t, func(c objectstest.Call) {
		c.Pass() // The reply is sent only when this function ends.
		if c.IsWrite() && c.Names("c.csv") {
			l.put("day=1/c.csv", header)
		}
	})
	spoiling.do("undo").Want(3, "did not read back", "The original is kept as")
	l.do("purge").Want(4, "only in the quarantine")
}

// The object is overwritten once apply has fetched it, so that its old rows are only in the cleaned file.
func testCleanedFileOfAnOverwrittenObject(t *testing.T, server objectstest.Server) {
	l := newLake(t, server, map[string]string{"c.csv": replayed["day=1/c.csv"]})
	cleaned := filepath.Join(t.TempDir(), "cleaned.csv")
	run(t, server, "dedupe", "plan", l.root, "--cleaned-file", cleaned, "--plan-file", l.planFile).Want(0)
	must(t, l.at(dedupe.ActionApply, "Read "+l.root, "", func() { l.put("c.csv", header+"z,9\n") }))
	l.do("undo").Want(4, l.root+"/c.csv")
	run(t, server, "audit", cleaned).Want(0, "2 rows")
}

func testAdvice(t *testing.T, server objectstest.Server) {
	l := newLake(t, server, replayed)
	run(t, server, "audit", l.root, "--records", "items").Want(2, "does not apply to this source")
	l.plan("--quarantine-dir", l.bucket+"/q?X-Amz-Signature=hunter2").Want(2, "no query").Without("hunter2")
	flag := ""
	if server.Scheme == "gs" {
		flag = " --endpoint " + server.Endpoint
	}
	t.Chdir(t.TempDir())
	l.planFile = "plan.json"
	l.plan().Want(0, "dedupe apply plan.json"+flag)
	l.do("apply").Want(0, "dedupe validate plan.json"+flag, "dedupe undo plan.json"+flag, "dedupe purge plan.json"+flag)
	run(t, server, "report", "plan.json", "--format", "markdown").Want(0, "dedupe undo plan.json"+flag, "dedupe purge plan.json"+flag)

	// Whoever loads flat/ would load a quarantine in it.
	one := l.another()
	one.root = l.bucket + "/flat/c.csv"
	server.Put(t, one.root, []byte(replayed["day=1/c.csv"]))
	one.plan().Want(0, l.bucket+"/.quarantine-unreplay-")
	for _, source := range []string{one.root, strings.Replace(one.root, "c.csv", "*.csv", 1)} {
		one.root = source
		one.plan("--quarantine-dir", l.bucket+"/flat/q").Want(4, "would lie inside")
	}
}
