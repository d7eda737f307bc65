//go:build unix && heavy

package faults

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

type action string

const (
	plan     action = "plan"
	apply    action = "apply"
	undo     action = "undo"
	validate action = "validate"
)

// Exit codes. Death by a signal is counted as a shell does.
const (
	exitOK          = 0
	exitFindings    = 1
	exitUnfinished  = 3
	exitRefused     = 4
	exitInterrupted = 128 + int(syscall.SIGINT)
	exitKilled      = 128 + int(syscall.SIGKILL)
)

// forever is how long a run may take before it is held to hang.
const forever = 3 * time.Minute

// process is one run of the program.
type process struct {
	command *exec.Cmd
	done    chan struct{}
	// result is set once done is closed.
	result result
}

type result struct {
	action         action
	code           int
	hung           bool
	took           time.Duration
	stdout, stderr string

	State   string `json:"state"`
	Changed bool   `json:"changed"`
	Copies  int    `json:"copies"`
}

func (r result) says(text string) bool { return strings.Contains(r.stderr, text) }

func (r result) String() string {
	return fmt.Sprintf("%s: exit %d, state %q, changed %t %s", r.action, r.code, r.State, r.Changed, strings.TrimSpace(r.stderr))
}

// start runs an action on the trial's plan, under a wrapper such as a shell if one is given.
func (t *trial) start(action action, wrapper ...string) *process {
	t.Helper()
	args := slices.Concat(wrapper, []string{program(), "dedupe", string(action), "--format", "json", "--quiet"})
	args = append(args, "--endpoint", cmp.Or(t.endpoint, endpoint))
	switch action {
	case plan:
		args = slices.Concat(args, t.store.source(t.quarantine()), []string{"--arrival-column", "loaded_at", "--plan-file", t.planFile()})
	case validate:
		args = append(args, t.planFile())
	default:
		args = append(args, t.planFile(), "--yes")
	}
	ctx, cancel := context.WithTimeout(t.Context(), forever)
	p := &process{command: exec.CommandContext(ctx, args[0], args[1:]...), done: make(chan struct{})}
	var stdout, stderr bytes.Buffer
	p.command.Stdout, p.command.Stderr, p.command.Dir = &stdout, &stderr, t.folder
	p.command.Env = []string{"PGPASSWORD=" + pgtest.Password, "HOME=" + t.folder, "TMPDIR=" + t.folder, "PATH=" + os.Getenv("PATH"),
		"CLICKHOUSE_PASSWORD=" + chtest.Password}
	p.command.Env = append(p.command.Env, t.env...)
	p.command.SysProcAttr = &syscall.SysProcAttr{Credential: t.user}
	began := time.Now()
	err := p.command.Start()
	if err != nil {
		cancel()
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		defer cancel()
		_ = p.command.Wait() // The status says it all.
		p.result = result{
			action: action, code: p.command.ProcessState.ExitCode(), hung: ctx.Err() != nil, took: time.Since(began),
			stdout: stdout.String(), stderr: stderr.String(),
		}
		if status := p.command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
			p.result.code = 128 + int(status.Signal())
		}
	}()
	t.Cleanup(func() { <-p.done })
	return p
}

func (p *process) signal(signal syscall.Signal) {
	_ = p.command.Process.Signal(signal) // It may have ended.
}

// wait returns how a run ended, which must be with one of the codes.
func (t *trial) wait(p *process, codes ...int) result {
	t.Helper()
	<-p.done
	r := p.result
	if r.code == exitOK || r.code == exitFindings {
		if err := json.Unmarshal([]byte(r.stdout), &r); err != nil {
			t.Fatalf("%s\nIts output is not JSON: %v", r, err)
		}
	}
	t.note("%s (%.1fs)", r, r.took.Seconds())
	if r.hung {
		t.Fatalf("%s hung", r.action)
	}
	if !slices.Contains(codes, r.code) {
		t.Fatalf("%s\nWant exit %v", r, codes)
	}
	return r
}

func (t *trial) run(action action, codes ...int) result {
	t.Helper()
	return t.wait(t.start(action), codes...)
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
