//go:build linux

package duckdb_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/figures"
)

var (
	benchScale = flag.Float64("scale", 1, "multiplies the size of the benchmarks' data")
	benchData  = flag.String("data", "", "a folder in which the benchmarks keep their data from run to run")
)

// rivalVariable makes this binary a plain DuckDB client, so that both sides of a pair are timed and weighed as processes.
const rivalVariable = "UNREPLAY_BENCH_RIVAL"

func TestMain(m *testing.M) {
	if os.Getenv(rivalVariable) == "" {
		os.Exit(m.Run())
	}
	if err := runStatements(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runStatements prints the first value of each result. DuckDB has its default settings, and so most of the machine's memory.
func runStatements(database string, statements []string) error {
	db, err := sql.Open("duckdb", database)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	for _, statement := range statements {
		var value sql.NullString
		if err := db.QueryRow(statement).Scan(&value); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		fmt.Println(value.String)
	}
	return db.Close()
}

// rig runs the real program and its rivals.
type rig struct {
	program, data string
}

func newRig(b *testing.B) rig {
	r := rig{filepath.Join(b.TempDir(), "unreplay"), *benchData}
	if r.data == "" {
		r.data = b.TempDir()
	}
	check(b, os.MkdirAll(r.data, 0o750))
	if output, err := exec.Command("go", "build", "-o", r.program, "../../..").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return r
}

// run is what a process printed and cost.
type run struct {
	output       string
	seconds, mib float64
}

func measure(b *testing.B, command *exec.Cmd) run {
	var stderr strings.Builder
	command.Stderr = &stderr
	start := time.Now()
	output, err := command.Output()
	seconds := time.Since(start).Seconds()
	// An audit with findings exits 1, and says nothing on standard error.
	if err != nil && (command.ProcessState.ExitCode() != 1 || len(output) == 0 || command.Env != nil) {
		b.Fatalf("%.200s: %v: %s", command, err, &stderr)
	}
	return run{string(output), seconds, float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

func (r rig) ours(b *testing.B, args ...string) run {
	return measure(b, exec.Command(r.program, args...))
}

func rival(b *testing.B, database string, statements ...string) run {
	command := exec.Command(os.Args[0], append([]string{database}, statements...)...)
	command.Env = append(os.Environ(), rivalVariable+"=1")
	return measure(b, command)
}

func (r rig) audit(b *testing.B, args ...string) (run, audit.Table) {
	ran := r.ours(b, slices.Concat([]string{"audit", "--format", "json", "--now", "2026-10-15T06:00:00Z"}, args)...)
	var result audit.Result
	check(b, json.Unmarshal([]byte(ran.output), &result))
	return ran, result.Tables[0]
}

// repair times the apply of a new plan to a copy of the database, and checks how many rows are left.
func (r rig) repair(b *testing.B, database string, wantRows int64, flags ...string) run {
	folder := b.TempDir()
	defer os.RemoveAll(folder) //nolint:errcheck // It only frees the space early.
	plan, target := filepath.Join(folder, "plan.json"), copyOf(b, database, folder)
	r.ours(b, append([]string{"dedupe", "plan", target, "--table", "user_interactions", "--plan-file", plan}, flags...)...)
	ran := r.ours(b, append([]string{"dedupe", "apply", plan, "--yes"}, flags...)...)
	wantNumber(b, rival(b, target, "SELECT count(*) FROM user_interactions"), wantRows)
	return ran
}

func wantNumber(b *testing.B, ran run, want int64) {
	if !slices.Contains(strings.Fields(ran.output), strconv.FormatInt(want, 10)) {
		b.Fatalf("plain DuckDB gave %q, and unreplay %d", ran.output, want)
	}
}

func copyOf(b *testing.B, path, folder string) string {
	from, err := os.Open(path)
	check(b, err)
	defer from.Close()
	to, err := os.Create(filepath.Join(folder, filepath.Base(path)))
	check(b, err)
	_, err = io.Copy(to, from)
	check(b, errors.Join(err, to.Sync(), to.Close()))
	return to.Name()
}

// made returns the path of some data, which write makes unless an earlier run did.
func (r rig) made(b *testing.B, name string, write func(path string)) string {
	path := filepath.Join(r.data, name)
	if _, err := os.Stat(path); err != nil {
		draft := filepath.Join(r.data, "draft-"+name)
		check(b, os.RemoveAll(draft))
		write(draft)
		check(b, os.Rename(draft, path))
	}
	return path
}

// demo returns the demo's database, with that share of the benchmarks' size.
func (r rig) demo(b *testing.B, share float64) string {
	scale := fmt.Sprintf("%.6g", share**benchScale)
	return filepath.Join(r.made(b, "demo-"+scale, func(path string) { r.ours(b, "demo", path, "--scale", scale) }), "warehouse.duckdb")
}

// runs records what processes cost.
type runs struct{ figures.Figures }

func (f runs) add(name string, ran run) {
	f.Add(name+"-s", ran.seconds)
	f.Add(name+"-MiB", ran.mib)
}

func (f runs) ratio(name string, over, under run) { f.Add(name, over.seconds/under.seconds) }

func rounds(b *testing.B, round func(runs)) {
	figures.Rounds(b, func(f figures.Figures) { round(runs{f}) })
}
