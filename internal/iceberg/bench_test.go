//go:build heavy && linux

package iceberg_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	osexec "os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/figures"
)

var scale = flag.Float64("scale", 1, "the benchmark's share of the demo's 48 million rows")

// BenchmarkAudit sets the whole audit beside pyiceberg feeding the key column to DuckDB's unique query, on the demo's rows as
// pyiceberg writes them. Each side is a process. It then times one repair.
func BenchmarkAudit(b *testing.B) {
	catalog, folder := icebergtest.Start(b), b.TempDir()
	clitest.Run(b, "demo", folder, "--scale", fmt.Sprint(*scale)).Want(0)
	wantSuccess(b, python(b, "benchmark.py", catalog.URL, filepath.Join(folder, "warehouse.duckdb"), "user_interactions"))
	measured := figures.Figures{}
	measure := func(name string, command *osexec.Cmd) ([]byte, float64) {
		start := time.Now()
		output, err := command.Output()
		if err != nil {
			b.Fatalf("%s: %v: %s", name, err, output)
		}
		seconds := time.Since(start).Seconds()
		measured.Add(name+"-s", seconds)
		measured.Add(name+"-cpu-s", (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds())
		measured.Add(name+"-MiB", float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
		return output, seconds
	}
	ours := func(args ...string) *osexec.Cmd {
		command := osexec.Command(os.Args[0], args...)
		command.Env = append(os.Environ(), programVariable+"=1")
		return command
	}
	for b.Loop() {
		counted, unique := measure("unique", python(b, "benchmark.py", catalog.URL))
		output, whole := measure("audit", ours("audit", catalog.Source(), "--table", "db.events", "--format", "json", "--fail-on", "never"))
		var result audit.Result
		check(json.Unmarshal(output, &result))
		if keys := fmt.Sprint(result.Tables[0].Totals.DuplicatedKeys); keys != strings.TrimSpace(string(counted)) {
			b.Fatalf("the unique query gave %s, and unreplay %s", counted, keys)
		}
		measured.Add("audit/unique", whole/unique)
	}
	plan := filepath.Join(folder, "plan.json")
	measure("plan", ours("dedupe", "plan", catalog.Source(), "--table", "db.events", "--plan-file", plan))
	measure("apply", ours("dedupe", "apply", plan, "--yes"))
	measured.Report(b)
}
