// Package cmd is the command line: flags in, a report and an exit code out.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	_ "time/tzdata" // --tz must work on a machine with no zone files.

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/tolerance"
	"github.com/unreplay/unreplay/internal/words"
)

const (
	exitOK          = 0
	exitFindings    = 1
	exitInput       = 2
	exitUnfinished  = 3
	exitRefused     = 4
	exitInterrupted = 130
)

// Run runs unreplay with the arguments after the program's name, and returns its exit code.
// Cancelling ctx stops it as Ctrl-C does. Calls that run at once must not share a DuckDB
// database, as its lock keeps out only other processes.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{args: args, stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return a.exitCode
	}
	code, message := a.judge(ctx, err)
	message = withoutSecretArguments(message, args)
	fmt.Fprintln(stderr, "unreplay:", words.Plain(words.Scrub(message)))
	if !a.started {
		fmt.Fprintf(stderr, "See: %s --help\n", command.CommandPath())
	}
	return code
}

// noteFindings makes the run exit with findings, if any reaches failOn.
func (a *app) noteFindings(findings []audit.Finding, failOn audit.Severity) {
	if slices.ContainsFunc(findings, func(f audit.Finding) bool { return tolerance.Fails(f, failOn) }) {
		a.exitCode = exitFindings
	}
}

// judge is the one place where errors become exit codes.
func (a *app) judge(ctx context.Context, err error) (code int, message string) {
	aftermath := ""
	if _, unchanged := errors.AsType[repair.Unchanged](err); unchanged {
		aftermath = " Nothing was changed."
	}
	switch kind := fault.KindOf(err); {
	case errors.Is(err, engine.ErrCommitUnknown) && ctx.Err() != nil:
		return exitInterrupted, "interrupted: " + err.Error()
	case errors.Is(err, engine.ErrCommitUnknown):
		return exitUnfinished, err.Error()
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		return exitInterrupted, "interrupted." + aftermath
	case errors.Is(err, context.DeadlineExceeded):
		return exitUnfinished, fmt.Sprintf("not finished within --timeout %s; raise it, or narrow the range.%s", a.timeout, aftermath)
	case !a.started:
		return exitInput, strings.Join(strings.Fields(err.Error()), " ")
	case kind == fault.Input:
		code = exitInput
	case kind == fault.Refused:
		code = exitRefused
	default:
		code = exitUnfinished
	}
	if message = err.Error(); aftermath != "" && !strings.HasSuffix(message, ".") && !strings.HasSuffix(message, "?") {
		message += "."
	}
	return code, message + aftermath
}
