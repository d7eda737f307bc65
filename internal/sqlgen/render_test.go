package sqlgen

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/unreplay/unreplay/queries"
)

func TestAnEngineMayReplaceOnlyHooks(t *testing.T) {
	const hook = `{{define "hook"}}own{{end}}`
	for name, test := range map[string]struct {
		files         map[string]string
		want, refusal string
	}{
		"no folder": {want: "a default"},
		"a hook":    {files: map[string]string{"engine/a.sql": hook}, want: "a own"},
		"a common template": {
			files:   map[string]string{"engine/a.sql": `{{define "copy"}}b{{end}}`},
			refusal: `common/a.sql and engine/a.sql both define "copy"`,
		},
		"a hook twice": {
			files:   map[string]string{"engine/a.sql": hook, "engine/b.sql": hook},
			refusal: `engine/a.sql and engine/b.sql both define "hook"`,
		},
		"a hook in common": {files: map[string]string{"common/b.sql": hook}, refusal: `common/b.sql and hooks.sql both define "hook"`},
	} {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{
				"hooks.sql":    {Data: []byte(`{{define "hook"}}default{{end}}`)},
				"common/a.sql": {Data: []byte(`{{define "copy"}}a {{template "hook"}}{{end}}`)},
			}
			for path, text := range test.files {
				files[path] = &fstest.MapFile{Data: []byte(text)}
			}
			templates, err := parseTemplates(files, "engine")
			if test.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), test.refusal) {
					t.Fatalf("got %v, want %s", err, test.refusal)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			err = templates.ExecuteTemplate(&got, "copy", nil)
			if err != nil || got.String() != test.want {
				t.Errorf("got %q (%v), want %q", got.String(), err, test.want)
			}
		})
	}
}

func TestEachEngineDefinesTheRequiredHooks(t *testing.T) {
	for folder, repairs := range map[string]bool{"duckdb": true, "postgres": true, "bigquery": true, "": false} {
		templates, err := parseTemplates(queries.FS, folder)
		if err != nil {
			t.Fatal(err)
		}
		for _, hook := range []string{"script", "create_tables", "move_to_quarantine"} {
			defined := templates.Lookup(hook).Root.String() != "{{required}}"
			if defined != repairs {
				t.Errorf("the folder %q defines %s: %t, want %t", folder, hook, defined, repairs)
			}
		}
	}
}

func TestEveryScratchTableIsReserved(t *testing.T) {
	scratch := regexp.MustCompile(`(?:TEMP TABLE |TEMPORARY TABLE |"scratch" "|"tally" ")(unreplay_\w+)`)
	paths, _ := fs.Glob(queries.FS, "*/*.sql")
	found := 0
	for _, path := range append(paths, hooksFile) {
		text, err := fs.ReadFile(queries.FS, path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range scratch.FindAllStringSubmatch(string(text), -1) {
			found++
			if !IsReserved(match[1]) {
				t.Errorf("%s makes %s, which a quarantine may also be named", path, match[1])
			}
		}
	}
	if found == 0 {
		t.Error("no template makes a scratch table")
	}
}
