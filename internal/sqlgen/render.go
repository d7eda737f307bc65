package sqlgen

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"text/template"

	"github.com/unreplay/unreplay/queries"
)

// stepMark starts each step in a rendered script. It is random, so no name or value can hold it.
var stepMark = rand.Text()

// checkCountMark stands for the number of checks that come before its step.
var checkCountMark = rand.Text()

// The kinds of step, as a script template starts them.
const (
	markSetup = "setup"
	markStep  = "step"
	markCheck = "check"
	markEach  = "each"
)

// parsed holds each dialect's *template.Template by folder.
var parsed sync.Map

// Render fills in a template. The text is never touched afterwards, as a quoted name may hold a line end.
// It panics on a fault in a template: they are embedded, and the engine suite renders every one.
func Render(dialect Dialect, name string, data any) string {
	cached, ok := parsed.Load(dialect.Folder())
	if !ok {
		cached = template.Must(parseTemplates(queries.FS, dialect.Folder()))
		parsed.Store(dialect.Folder(), cached)
	}
	var text strings.Builder
	if err := cached.(*template.Template).ExecuteTemplate(&text, name, data); err != nil {
		panic(err)
	}
	return text.String()
}

const hooksFile = "hooks.sql"

// parseTemplates reads the hooks, the common templates and an engine's folder, which need not exist.
// Every name is defined once, except that the folder may replace a hook.
func parseTemplates(files fs.FS, folder string) (*template.Template, error) {
	funcs := template.FuncMap{"required": func() (string, error) {
		return "", errors.New("the engine must define this hook in queries/" + folder)
	}}
	funcs["checksSoFar"] = func() string { return checkCountMark }
	for _, kind := range []string{markSetup, markStep, markCheck, markEach} {
		funcs[kind] = func(title string) string { return stepMark + kind + " " + title }
	}
	all := template.New("").Funcs(funcs)
	definedIn := map[string]string{}
	for _, pattern := range []string{"common/*.sql", hooksFile, folder + "/*.sql"} {
		paths, err := fs.Glob(files, pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			text, err := fs.ReadFile(files, path)
			if err != nil {
				return nil, err
			}
			file, err := template.New(path).Funcs(funcs).Parse(string(text))
			if err != nil {
				return nil, err
			}
			for _, defined := range file.Templates() {
				name := defined.Name()
				if earlier := definedIn[name]; earlier != "" && earlier != hooksFile {
					return nil, fmt.Errorf("%s and %s both define %q; only a hook in %s may be replaced, and only once",
						earlier, path, name, hooksFile)
				}
				definedIn[name] = path
				template.Must(all.AddParseTree(name, defined.Tree))
			}
		}
	}
	return all, nil
}
