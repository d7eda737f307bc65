package objects_test

import (
	"compress/gzip"
	"context"
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"cloud.google.com/go/storage"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const header = "event_id,page\n"

// In replayed, b repeats a, and c has a copy of its own and one of a's.
var (
	replayed = map[string]string{
		"day=1/a.csv": header + "a,1\nb,1\n", "day=1/b.csv": header + "a,1\nb,1\n", "day=1/c.csv": header + "c,1\na,1\nc,1\n", "_SUCCESS": "",
	}
	repaired = with(with(replayed, "day=1/b.csv", header), "day=1/c.csv", header+"c,1\n")
)

func with(files map[string]string, name, content string) map[string]string {
	files = maps.Clone(files)
	files[name] = content
	return files
}

type lake struct {
	*testing.T
	server                 objectstest.Server
	bucket, root, planFile string
}

func newLake(t *testing.T, server objectstest.Server, files map[string]string) lake {
	l := lake{T: t, server: server, bucket: server.NewBucket(t), planFile: filepath.Join(t.TempDir(), "plan.json")}
	l.root = l.bucket + "/events"
	for name, content := range files {
		l.put(name, content)
	}
	return l
}

func (l lake) put(name, content string) { l.server.Put(l, l.root+"/"+name, []byte(content)) }

func (l lake) plan(flags ...string) clitest.Result {
	return run(l.T, l.server, append([]string{"dedupe", "plan", l.root, "--in-place", "--plan-file", l.planFile}, flags...)...)
}

func (l lake) do(action string) clitest.Result {
	if action == "validate" {
		return run(l.T, l.server, "dedupe", action, l.planFile)
	}
	return run(l.T, l.server, "dedupe", action, l.planFile, "--yes")
}

// want holds the lake to some files, and says whether the bucket may hold anything else.
func (l lake) want(files map[string]string, quarantined bool) {
	l.Helper()
	list, err := l.server.Store.List(l.Context(), l.bucket+"/")
	must(l, err)
	found, others := map[string]string{}, []string{}
	for _, object := range list {
		if name, inLake := strings.CutPrefix(object.URL, l.root+"/"); inLake {
			found[name] = string(l.server.Get(l, object.URL))
		} else {
			others = append(others, object.URL)
		}
	}
	if !maps.Equal(found, files) || quarantined != (len(others) > 0) {
		l.Fatalf("the lake has\n%q, want\n%q\nbeside %v", found, files, others)
	}
}

// at runs an action, and acts before the first of its steps that starts and ends with the texts given.
func (l lake) at(action dedupe.Action, start, end string, act func()) error {
	file, err := repair.Load(l.planFile)
	must(l, err)
	acted := false
	ctx := progress.With(context.Background(), func(step string) {
		if !acted && strings.HasPrefix(step, start) && strings.HasSuffix(step, end) {
			acted = true
			act()
		}
	})
	drivers := engine.Drivers{duckdb.Files{Engine: duckdb.Engine{Objects: l.server.Store}}}
	_, err = repair.Repairer{Drivers: drivers, Actor: "a test"}.Run(ctx, action, file)
	if !acted {
		l.Fatalf("no step was %q ... %q: %v", start, end, err)
	}
	return err
}

func (l lake) wantError(err error, text string) {
	l.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		l.Fatalf("got the error %v, want %q", err, text)
	}
}

func testLifecycle(t *testing.T, server objectstest.Server) {
	l := newLake(t, server, replayed)
	run(t, server, "audit", l.root+"/day=*/*").Want(1, "The whole of "+l.root+"/day=1/b.csv", " day=1/c.csv 3 2")
	l.plan().Want(0, "day=1/b.csv", l.bucket+"/.quarantine-unreplay-")
	l.do("apply").Want(0, "Removed 4 rows from 2 files")
	l.want(repaired, true)
	l.plan().Want(2, "undo may need")
	l.do("validate").Want(0, "holds")
	l.do("undo").Want(0)
	l.want(replayed, false)
	l.do("apply").Want(0)
	must(t, server.Store.Delete(t.Context(), l.root+"/day=1/a.csv"))
	l.do("purge").Want(4, "only in the quarantine")
	l.put("day=1/a.csv", replayed["day=1/a.csv"])
	l.do("purge").Want(0)
	l.want(repaired, false)
	l.do("undo").Want(4, "purged")
}

func testWritersInTheWay(t *testing.T, server objectstest.Server) {
	const theirs = header + "z,9\n"
	for _, name := range []string{"day=1/a.csv", "day=1/c.csv"} {
		l := newLake(t, server, replayed)
		l.plan().Want(0)
		l.wantError(l.at(dedupe.ActionApply, "Replace", "c.csv", func() { l.put(name, theirs) }), "changed")
		l.want(with(replayed, name, theirs), false)
	}
	l := newLake(t, server, replayed)
	l.plan().Want(0)
	must(t, l.at(dedupe.ActionApply, "Replace", "c.csv", func() { l.put("day=1/new.csv", theirs) }))
	l.wantError(l.at(dedupe.ActionUndo, "Replace", "c.csv", func() { l.put("day=1/c.csv", theirs) }), "not complete")
	l.want(with(with(replayed, "day=1/new.csv", theirs), "day=1/c.csv", theirs), true)
}

// The first run is held up, as late as can be, while a second runs from start to end.
func testTakeover(t *testing.T, server objectstest.Server) {
	for _, c := range []struct {
		first            dedupe.Action
		start, end, then string
		want             map[string]string
	}{
		{dedupe.ActionApply, "Rewrite", "c.csv", "apply", repaired},
		{dedupe.ActionApply, "Rewrite", "c.csv", "undo", replayed},
		{dedupe.ActionApply, "Replace", "c.csv", "apply", repaired},
		{dedupe.ActionApply, "Replace", "c.csv", "undo", replayed},
		{dedupe.ActionUndo, "Replace", "c.csv", "undo", replayed},
		{dedupe.ActionUndo, "Clear away", "c.csv", "apply", repaired},
	} {
		l := newLake(t, server, replayed)
		l.plan().Want(0)
		if c.first == dedupe.ActionUndo {
			l.do("apply").Want(0)
		}
		l.wantError(l.at(c.first, c.start, c.end, func() { l.do(c.then).Want(0) }), "has taken over")
		l.want(c.want, c.then == "apply")
		l.do("undo").Want(0)
		l.want(replayed, false)
	}
}

func testRefusals(t *testing.T, server objectstest.Server) {
	l := newLake(t, server, replayed)
	l.plan("--quarantine-dir", l.root+"/day=1").Want(4, "would lie inside")
	l.plan("--quarantine-dir", t.TempDir()).Want(2, "same kind of place")
	run(t, server, "dedupe", "plan", l.root, "--cleaned-file", l.bucket+"/x.csv").Want(2, "on this machine")
	whole := l
	whole.root = l.bucket
	whole.plan().Want(4, "OTHER-BUCKET")
	whole.plan("--quarantine-dir", server.NewBucket(t)).Want(0)
	whole.do("apply").Want(0)
	l.want(repaired, false)
	whole.do("undo").Want(0)

	l.plan().Want(0)
	denied := l
	denied.server = server.Behind(t, func(c objectstest.Call) {
		if c.IsWrite() && c.Names("c.csv") {
			c.Refuse(http.StatusForbidden)
		} else {
			c.Pass()
		}
	})
	denied.do("apply").Want(3, "access was denied", "Nothing was changed")
	l.want(replayed, false)
	careless := l
	careless.server = server.Behind(t, objectstest.Call.PassUnconditionally)
	careless.do("apply").Want(4, "does not keep to the conditions")
	l.want(replayed, false)
}

// Google unpacks an object whose encoding is gzip unless it is asked not to.
func TestGCSKeepsProperties(t *testing.T) {
	l := newLake(t, objectstest.StartGCS(t), nil)
	options, err := l.server.Access().Google.Options("/storage/v1/")
	must(t, err)
	client, err := storage.NewClient(t.Context(), options...)
	must(t, err)
	object := client.Bucket(strings.TrimPrefix(l.bucket, "gs://")).Object("events/c.csv")
	writer := object.NewWriter(t.Context())
	writer.ContentType, writer.ContentEncoding, writer.StorageClass = "text/csv", "gzip", "NEARLINE"
	writer.Metadata = map[string]string{"Owner": "a b%20c"}
	packer := gzip.NewWriter(writer)
	_, err = packer.Write([]byte(replayed["day=1/c.csv"]))
	must(t, errors.Join(err, packer.Close(), writer.Close()))
	original := map[string]string{"c.csv": string(l.server.Get(t, l.root+"/c.csv"))}
	l.plan().Want(0)
	for _, action := range []string{"apply", "undo"} {
		l.do(action).Want(0)
		got, err := object.Attrs(t.Context())
		must(t, err)
		if got.ContentType != "text/csv" || got.ContentEncoding != "gzip" || got.StorageClass != "NEARLINE" ||
			!maps.Equal(got.Metadata, writer.Metadata) || !strings.HasPrefix(string(l.server.Get(t, l.root+"/c.csv")), "\x1f\x8b") {
			t.Errorf("after %s it has %+v", action, got)
		}
	}
	l.want(original, false)
}
