package fileset_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
)

// FuzzSourceNames reads one text as a BigQuery table and as a pattern within a folder.
func FuzzSourceNames(f *testing.F) {
	for _, seed := range []string{"example.com:p.d.t", "`p:d.t`", "x[1].csv", "**/*.{csv,txt}", "day=*/*.gz", "[", "_tmp/*", "{a,x}*"} {
		f.Add(seed)
	}
	root := f.TempDir()
	for _, name := range []string{"a.csv", "x[1].csv", "x1.csv", "notes.txt", "day=1/b.CSV.gz", "_tmp/c.csv", "j/d.jsonl"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte("id\n"), 0o600) != nil {
			f.Fatal(name, err)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if name, err := bigquery.ParseName(bigquery.Scheme + text); err == nil {
			again, err := bigquery.ParseName(bigquery.Scheme + name.String())
			if err != nil || again != name || strings.ContainsAny(name.String(), "`\\\n") {
				t.Fatalf("%q is read again as %q (%v)", name, again, err)
			}
		}
		if strings.Count(text, ".") > 1 && strings.Contains(strings.Map(dropPatternMarks, text), "..") || strings.Count(text, "{") > 4 {
			return // It could lead out of the folder, or spell more names than are worth trying.
		}
		source := root + "/" + text
		set, err := fileset.Expand(source)
		if err != nil {
			if fault.KindOf(err) != fault.Input {
				t.Fatalf("not bad input: %v", err)
			}
			return
		}
		paths := set.Paths()
		slices.Sort(paths)
		if set.Kind == "" || len(paths) == 0 || len(slices.Compact(paths)) != len(set.Files) {
			t.Fatalf("got %+v", set)
		}
		for _, file := range set.Files {
			if !fileset.Covers(source, file.Path) {
				t.Errorf("%s is read, and could be overwritten", file.Path)
			}
		}
	})
}

func dropPatternMarks(r rune) rune {
	if r == '.' || r == '/' {
		return r
	}
	return -1
}
