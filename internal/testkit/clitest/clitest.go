// Package clitest runs the command line within a test's own process.
package clitest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/cmd"
)

// Result is how a run ended.
type Result struct {
	t              testing.TB
	args           []string
	Code           int
	Stdout, Stderr string
}

// Run runs unreplay with no terminal.
func Run(t testing.TB, args ...string) Result {
	var stdout, stderr strings.Builder
	code := cmd.Run(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	return Result{t, args, code, stdout.String(), stderr.String()}
}

// text is both streams with their lines joined, so that wrapping does not matter.
func (r Result) text() string { return strings.Join(strings.Fields(r.Stdout+" "+r.Stderr), " ") }

// Want ends the test unless the run had that exit code and said each text.
func (r Result) Want(code int, texts ...string) Result {
	r.t.Helper()
	for _, text := range append(texts, "") {
		if r.Code != code || !strings.Contains(r.text(), text) {
			r.t.Fatalf("%q: exit code %d, want %d and %q in:\n%.4000s\n%s", r.args, r.Code, code, text, r.Stdout, r.Stderr)
		}
	}
	return r
}

// Without ends the test if the run said any of the texts.
func (r Result) Without(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.text(), text) {
			r.t.Fatalf("%q: did not want %q in:\n%.4000s\n%s", r.args, text, r.Stdout, r.Stderr)
		}
	}
	return r
}

// Decode reads standard output as JSON.
func Decode[Value any](r Result) (value Value) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &value); err != nil {
		r.t.Fatalf("%q: %v in:\n%.2000s", r.args, err, r.Stdout)
	}
	return value
}

// Table reads the first table of an audit in JSON.
func (r Result) Table() audit.Table {
	r.t.Helper()
	return Decode[audit.Result](r).Tables[0]
}

// Write puts text in a new temporary file of that name, and returns its path.
func Write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
