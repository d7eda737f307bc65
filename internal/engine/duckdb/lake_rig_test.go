package duckdb_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// lake is a folder of files with a plan to repair it in place.
type lake struct {
	*testing.T
	home, root, planFile string
}

// tree is the bytes of each file in a folder, by its name there.
type tree map[string]string

func newLake(t *testing.T, files tree) *lake {
	home := t.TempDir()
	l := &lake{T: t, home: home, root: filepath.Join(home, "lake"), planFile: filepath.Join(home, "plan.json")}
	for name, content := range files {
		l.write(name, content)
	}
	return l
}

func (l *lake) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lake) path(name string) string { return filepath.Join(l.root, name) }

// write puts a new file under a name, as a writer of a lake does.
func (l *lake) write(name, content string) {
	l.must(os.MkdirAll(filepath.Dir(l.path(name)), 0o755))
	l.must(os.WriteFile(filepath.Join(l.home, "incoming"), []byte(content), 0o640))
	l.must(os.Rename(filepath.Join(l.home, "incoming"), l.path(name)))
}

func (l *lake) appendTo(path, text string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	l.must(err)
	_, err = file.WriteString(text)
	l.must(err)
	l.must(file.Close())
}

func (l *lake) files() tree {
	found := tree{}
	l.must(fs.WalkDir(os.DirFS(l.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(l.path(name))
		found[name] = string(content)
		return err
	}))
	return found
}

func (l *lake) wantFiles(want tree) {
	l.Helper()
	if got := l.files(); !maps.Equal(got, want) {
		l.Fatalf("the lake has\n%q, want\n%q", got, want)
	}
}

func (l *lake) unpacked(name string) string {
	content, err := fileset.File{Path: l.path(name)}.Open()
	l.must(err)
	defer content.Close()
	var text bytes.Buffer
	_, err = text.ReadFrom(content)
	l.must(err)
	return text.String()
}

func (l *lake) quarantines() []string {
	found, err := filepath.Glob(filepath.Join(l.home, ".quarantine-*"))
	l.must(err)
	return found
}

func (l *lake) wantNoQuarantine() {
	l.Helper()
	if found := l.quarantines(); len(found) > 0 {
		l.Fatalf("%v is left", found)
	}
}

func (l *lake) plan(flags ...string) clitest.Result {
	return clitest.Run(l.T, append([]string{"dedupe", "plan", l.root, "--in-place", "--plan-file", l.planFile}, flags...)...)
}

func (l *lake) do(action dedupe.Action) clitest.Result {
	if action == dedupe.ActionValidate {
		return clitest.Run(l.T, "dedupe", "validate", l.planFile)
	}
	return clitest.Run(l.T, "dedupe", string(action), l.planFile, "--yes")
}

// killed is the panic that stands for a kill. A repair in place tidies nothing in a deferred call, so the disk is left as a kill leaves it.
type killed struct{}

// watch runs an action, and calls before with each step. It reports whether that killed the run.
func (l *lake) watch(action dedupe.Action, before func(step string)) (wasKilled bool, err error) {
	file, err := repair.Load(l.planFile)
	l.must(err)
	defer func() {
		reason := recover()
		if _, wasKilled = reason.(killed); reason != nil && !wasKilled {
			panic(reason)
		}
	}()
	repairer := repair.Repairer{Drivers: engine.Drivers{duckdb.Files{}}, Actor: "a test"}
	_, err = repairer.Run(progress.With(context.Background(), before), action, file)
	return false, err
}

// at returns a watcher that acts before the first step that starts and ends with the texts given.
func (l *lake) at(start, end string, act func()) func(string) {
	done := false
	l.Cleanup(func() {
		if !done {
			l.Errorf("no step was %q ... %q", start, end)
		}
	})
	return func(step string) {
		if !done && strings.HasPrefix(step, start) && strings.HasSuffix(step, end) {
			done = true
			act()
		}
	}
}

func kill() { panic(killed{}) }

// spell writes events, each a key and a page such as "a1", as the file of that name would hold them.
func spell(name string, events ...string) string {
	form, head, separator, tail := `{"event_id": "%c",  "page": %s}`+"\n", "", "", ""
	switch {
	case strings.Contains(name, ".csv"):
		form, head = "%c,\"%s\"\r\n", "event_id,page\r\n"
	case strings.Contains(name, ".tsv"):
		form, head = "%c\t%s\n", "\uFEFFevent_id\tpage\n"
	case !strings.Contains(name, ".jsonl"):
		form, head, separator, tail = strings.TrimSpace(form), "[", ",\n ", "]\n"
	}
	records := make([]string, len(events))
	for i, event := range events {
		records[i] = fmt.Sprintf(form, event[0], event[1:])
	}
	return head + strings.Join(records, separator) + tail
}

func pack(name, text string) string {
	switch filepath.Ext(name) {
	case ".gz":
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write([]byte(text)) // A buffer cannot fail.
		_ = writer.Close()
		return packed.String()
	case ".zst":
		writer, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)) // The option is valid.
		return string(writer.EncodeAll([]byte(text), nil))
	}
	return text
}

// replayed is a lake in which b repeats a, and c has copies of its own and of a's. Hadoop has left its marks.
func replayed() (before, after tree) {
	before = tree{
		"day=1/a.csv": spell(".csv", "a1", "b1"), "day=1/b.csv": spell(".csv", "a1", "b1"), "day=1/c.csv": spell(".csv", "c1", "a1", "c1", "c2"),
		"day=2/d.csv": spell(".csv", "d1"), "day=1/.c.csv.crc": "of c", "day=1/.a.csv.crc": "of a", "_SUCCESS": "",
	}
	after = maps.Clone(before)
	after["day=1/b.csv"], after["day=1/c.csv"] = spell(".csv"), spell(".csv", "c1", "c2")
	delete(after, "day=1/.c.csv.crc")
	return before, after
}

// wantMixture holds a reader's view to whole files of one version or the other, and each checksum to its file.
func (l *lake) wantMixture(before, after tree) {
	l.Helper()
	found := l.files()
	for name, content := range found {
		original, known := before[name]
		if !known || !slices.Contains([]string{original, after[name]}, content) {
			l.Fatalf("a reader sees %s: %q", name, content)
		}
	}
	for name := range after {
		if _, ok := found[name]; !ok {
			l.Fatalf("a reader misses %s", name)
		}
	}
	if found["day=1/.c.csv.crc"] != "" && found["day=1/c.csv"] != before["day=1/c.csv"] {
		l.Fatal("a reader sees a checksum that does not match")
	}
}
