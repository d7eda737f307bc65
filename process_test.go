//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// workspace is a folder to run the real program in, with a temporary folder of its own.
type workspace struct {
	*testing.T
	folder, temporary string
}

func newWorkspace(t *testing.T) workspace {
	t.Helper()
	return workspace{t, t.TempDir(), t.TempDir()}
}

func (w workspace) command(name string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	command, output := exec.CommandContext(w.Context(), name, args...), &bytes.Buffer{}
	command.Dir, command.Env = w.folder, append(os.Environ(), "TMPDIR="+w.temporary)
	command.Stdout, command.Stderr = output, output
	return command, output
}

func (w workspace) exitCode(err error) int {
	w.Helper()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		w.Fatal(err)
	}
	return 0
}

// shell runs a command line, and wants the exit code and some text in its output.
func (w workspace) shell(line string, code int, text string) {
	w.Helper()
	command, output := w.command("sh", "-c", line)
	if got := w.exitCode(command.Run()); got != code || !strings.Contains(output.String(), text) {
		w.Fatalf("%s: exit code %d, want %d and %q in:\n%s", line, got, code, text, output)
	}
}

func (w workspace) open(options string) *sql.DB {
	w.Helper()
	db, err := sql.Open("duckdb", filepath.Join(w.folder, "w.duckdb")+"?autoinstall_known_extensions=false"+options)
	if err != nil {
		w.Fatal(err)
	}
	return db
}

func (w workspace) query(query string) (result string) {
	w.Helper()
	db := w.open("")
	defer db.Close()
	if err := db.QueryRowContext(w.Context(), query).Scan(&result); err != nil {
		w.Fatal(err)
	}
	return result
}

// doubled makes a table of 50,000 events stored twice, and a plan for it.
func (w workspace) doubled() {
	w.query("CREATE TABLE t AS SELECT n % 50000 AS event_id, md5((n % 50000)::VARCHAR) AS page FROM range(100000) AS r(n)")
	w.shell("unreplay dedupe plan w.duckdb --table t --quarantine-table q --plan-file plan.json", 0, "")
}

func (w workspace) wantFiles(folder string, want ...string) {
	w.Helper()
	entries, _ := os.ReadDir(folder)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		w.Errorf("%s holds %v, want %v", folder, got, want)
	}
}

func TestLockedDatabase(t *testing.T) {
	w := newWorkspace(t)
	w.doubled()
	writer := w.open("")
	w.shell("unreplay audit w.duckdb --table t", 3, "locked by another process")
	writer.Close()

	reader := w.open("&access_mode=read_only")
	defer reader.Close()
	w.shell("unreplay audit w.duckdb --table t", 1, "50,000 copies")
	w.shell("unreplay dedupe apply plan.json --yes", 3, "Nothing was changed")
	w.shell("unreplay dedupe apply plan.json --yes", 3, "PID")
}

// A limit on file size fails writes as a full disk does. Its unit is 512 bytes.
func TestFullDisk(t *testing.T) {
	w := newWorkspace(t)
	w.doubled()
	w.shell("trap '' XFSZ; ulimit -f 64; unreplay dedupe apply plan.json --yes", 3, "the disk is full")
	w.shell("unreplay dedupe validate plan.json", 1, "has not been applied")
	if rows := w.query("SELECT count(*) FROM t"); rows != "100000" {
		t.Errorf("the table has %s rows, want 100000", rows)
	}

	w.query("COPY t TO '" + filepath.Join(w.folder, "t.csv") + "'")
	w.shell("trap '' XFSZ; ulimit -f 1; unreplay dedupe plan t.csv --cleaned-file out.csv --plan-file file.json", 3, "free some space")
	w.shell("unreplay dedupe plan t.csv --cleaned-file out.csv --plan-file file.json", 0, "")
	w.shell("trap '' XFSZ; ulimit -f 64; unreplay dedupe apply file.json --yes", 3, "free some space")
	w.wantFiles(w.folder, "file.json", "plan.json", "t.csv", "w.duckdb")
	w.wantFiles(w.temporary)
}

func TestInterruptLeavesNothing(t *testing.T) {
	w := newWorkspace(t)
	command, output := w.command("unreplay", "demo", ".", "--scale", "1")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	for waited := 0; ; waited++ {
		if drafts, _ := filepath.Glob(filepath.Join(w.folder, ".unreplay-*", "*.duckdb")); len(drafts) > 0 {
			break
		}
		if time.Sleep(10 * time.Millisecond); waited == 6000 {
			t.Fatal("the demo never began to write")
		}
	}
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if code := w.exitCode(command.Wait()); code != 130 || !strings.Contains(output.String(), "interrupted") {
		t.Errorf("exit code %d, want 130:\n%s", code, output)
	}
	w.wantFiles(w.folder)
	w.wantFiles(w.temporary)
}

// Whenever an apply or an undo is killed, the table is whole, validate tells the truth, and a rerun finishes.
func TestKilledRepair(t *testing.T) {
	w := newWorkspace(t)
	w.doubled()
	const fingerprint = "SELECT count(*) || ' ' || sum(hash(event_id, page)) FROM "
	original := w.query(fingerprint + "t")
	start := time.Now()
	w.shell("unreplay dedupe apply plan.json --yes", 0, "")
	usual := time.Since(start)

	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 10 {
		action := []string{"undo", "apply"}[trial%2]
		command, _ := w.command("unreplay", "dedupe", action, "plan.json", "--yes")
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Float64() * float64(usual)))
		_ = command.Process.Signal(syscall.SIGKILL) // It may have finished.
		_ = command.Wait()

		validate, output := w.command("unreplay", "dedupe", "validate", "plan.json")
		want := map[int]string{0: "50000", 1: "100000"}[w.exitCode(validate.Run())]
		if rows := w.query("SELECT count(*) FROM t"); rows != want {
			t.Fatalf("after a killed %s the table has %s rows, and validate says:\n%s", action, rows, output)
		}
		if got := w.query(fingerprint + "(FROM t UNION ALL FROM q)"); got != original {
			t.Fatalf("after a killed %s the table and the quarantine hold %s, want %s", action, got, original)
		}
		w.shell("unreplay dedupe "+action+" plan.json --yes", 0, "")
	}
}
