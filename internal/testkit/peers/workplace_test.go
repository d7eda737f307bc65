//go:build linux

package peers_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

// workplace is one tool's folder, and what it has cost to set the tool up and run it there.
type workplace struct {
	*testing.B
	folder string
	port   int
	db     pgtest.Database

	lines   int
	elapsed time.Duration
	peakKiB int
}

// setUp writes a file from a template in testdata, and counts its lines.
func (w *workplace) setUp(name, source string, data any) {
	functions := template.FuncMap{
		"join":      strings.Join,
		"yesterday": func() string { return yesterday.Format(time.DateOnly) },
		"maxAge":    func() int { return maxAgeHours },
		"port":      func() int { return w.port },
		"database":  func() string { return w.db.Name },
	}
	parsed, err := template.New(filepath.Base(source)).Funcs(functions).ParseFiles(filepath.Join("testdata", source))
	w.must(err)
	var text bytes.Buffer
	w.must(parsed.Execute(&text, data))
	w.lines += bytes.Count(text.Bytes(), []byte("\n"))
	path := filepath.Join(w.folder, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, text.Bytes(), 0o644))
}

// command has none of the caller's environment, and every peer's usage statistics off.
func (w *workplace) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(w.Context(), program, args...)
	command.Dir = w.folder
	command.Env = []string{
		"HOME=" + w.folder, "PGUSER=" + pgtest.User, "PGPASSWORD=" + pgtest.Password, "PGSSLMODE=disable",
		"DO_NOT_TRACK=1", "DBT_SEND_ANONYMOUS_USAGE_STATS=false", "DBT_VERSION_CHECK=false", "SODA_CORE_TELEMETRY_ENABLED=false",
	}
	return command
}

// measure runs a program, which may exit 1 for its findings.
func (w *workplace) measure(program string, args ...string) {
	var output bytes.Buffer
	command := w.command(program, args...)
	command.Stdout, command.Stderr = &output, &output
	start := time.Now()
	w.must(command.Start())
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-tick:
			w.peakKiB = max(w.peakKiB, peakKiB(command.Process.Pid))
		case err := <-done:
			w.elapsed += time.Since(start)
			if err != nil && command.ProcessState.ExitCode() != 1 {
				w.Fatalf("%s: %v\n%s", program, err, &output)
			}
			w.must(os.WriteFile(filepath.Join(w.folder, "output.txt"), output.Bytes(), 0o644))
			return
		}
	}
}

// peakKiB is the most memory that a process has held, or 0 once it has ended. The figure from wait would include its parent's.
func peakKiB(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(rest, "kB")
	peak, _ := strconv.Atoi(strings.TrimSpace(number))
	return peak
}

// read decodes a file that the last program should have written.
func (w *workplace) read(name string, value any) {
	text, err := os.ReadFile(filepath.Join(w.folder, name))
	if err != nil {
		output, _ := os.ReadFile(filepath.Join(w.folder, "output.txt"))
		w.Fatalf("%v\n%s", err, output)
	}
	w.must(json.Unmarshal(text, value))
}

func (w *workplace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}
