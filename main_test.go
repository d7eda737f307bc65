package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// TestMain puts the real program on the PATH, as unreplay.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"unreplay": main}) }

func TestScripts(t *testing.T) { runScripts(t, "testdata/script", "") }

func TestPublicData(t *testing.T) { runScripts(t, "testdata/public", testenv.Shared(t, ".")) }

func runScripts(t *testing.T, folder, data string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir: folder, RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DATA", data)
			env.Setenv("TZ", "Pacific/Auckland") // The machine's zone must make no difference.
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "json": jsonHas, "sql": runSQL, "write": write, "replace": replace, "says": says, "firstlines": firstLines,
			"planid": planID,
		},
	})
}

// exits CODE ARGS... runs unreplay and wants that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("unreplay", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// planid NAME FILE sets the variable to the id of the plan in the file.
func planID(ts *testscript.TestScript, _ bool, args []string) {
	var plan struct{ ID string }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[1])), &plan))
	ts.Setenv(args[0], plan.ID)
}

// says TEXT wants the text on standard output, however its lines are wrapped.
func says(ts *testscript.TestScript, negate bool, args []string) {
	if strings.Contains(strings.Join(strings.Fields(ts.ReadFile("stdout")), " "), args[0]) == negate {
		ts.Fatalf("looking for %q on standard output, wanted: %v", args[0], !negate)
	}
}

// json FILE PATH=VALUE... wants each value, as compact JSON or a bare string, at its dotted path. In a path,
// "t" is the first table, "len" a length, "*" every element, and a date the day of that date.
func jsonHas(ts *testscript.TestScript, _ bool, args []string) {
	var document any
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(args[0])))
	decoder.UseNumber()
	ts.Check(decoder.Decode(&document))
	for _, assertion := range args[1:] {
		path, want, _ := strings.Cut(assertion, "=")
		if rest, ok := strings.CutPrefix(path, "t."); ok {
			path = "tables.0." + rest
		}
		value := follow(document, strings.Split(path, "."))
		got, isText := value.(string)
		if !isText {
			encoded, err := json.Marshal(value)
			ts.Check(err)
			got = string(encoded)
		}
		if got != want {
			ts.Fatalf("%s is %s, want %s", path, got, want)
		}
	}
}

func follow(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	if object, ok := value.(map[string]any); ok {
		if member, ok := object[path[0]]; ok {
			return follow(member, path[1:])
		}
	}
	list, isList := value.([]any)
	each := []any{}
	for i, element := range list {
		if path[0] == strconv.Itoa(i) || follow(element, []string{"date"}) == path[0] {
			return follow(element, path[1:])
		}
		each = append(each, follow(element, path[1:]))
	}
	switch {
	case isList && path[0] == "len":
		return len(list)
	case isList && path[0] == "*":
		return each
	}
	return "(absent)"
}

// sql DATABASE SQL runs statements, or those of a .sql file, with the driver alone, and prints the last one's rows.
func runSQL(ts *testscript.TestScript, negate bool, args []string) {
	path, statements := ts.MkAbs(args[0]), args[1]
	if args[0] == "-" {
		path = ""
	}
	if strings.HasSuffix(statements, ".sql") {
		statements = ts.ReadFile(statements)
	}
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false")
	ts.Check(err)
	defer db.Close()
	rows, err := db.Query("SET TimeZone = 'UTC';" + strings.ReplaceAll(statements, "@/", ts.MkAbs(".")+"/"))
	if (err != nil) != negate {
		ts.Fatalf("got error %v, wanted one: %v", err, negate)
	}
	if err != nil {
		fmt.Fprintln(ts.Stderr(), err)
		return
	}
	defer rows.Close()
	names, err := rows.Columns()
	ts.Check(err)
	for rows.Next() {
		values, targets := make([]any, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		ts.Check(rows.Scan(targets...))
		fmt.Fprintln(ts.Stdout(), values...)
	}
	ts.Check(rows.Err())
}

// write FILE TEXT... writes a file from texts with Go's escapes, or from other files named as <FILE.
func write(ts *testscript.TestScript, _ bool, args []string) {
	var content strings.Builder
	for _, part := range args[1:] {
		if name, ok := strings.CutPrefix(part, "<"); ok {
			content.WriteString(ts.ReadFile(name))
			continue
		}
		text, err := strconv.Unquote(`"` + strings.ReplaceAll(part, `"`, `\"`) + `"`)
		ts.Check(err)
		content.WriteString(text)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content.String()), 0o600))
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, args[1], args[2])), 0o600))
}

// firstlines SOURCE CLEANED wants the cleaned file to be the first of each line of the source.
func firstLines(ts *testscript.TestScript, _ bool, args []string) {
	var want strings.Builder
	seen := map[string]bool{}
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		if !seen[line] {
			want.WriteString(line)
		}
		seen[line] = true
	}
	if ts.ReadFile(args[1]) != want.String() {
		ts.Fatalf("%s is not the distinct lines of %s", args[1], args[0])
	}
}
