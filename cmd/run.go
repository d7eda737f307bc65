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

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/term"
	"github.com/unreplay/unreplay/internal/ui/words"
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
	a := newApp(stdin, stdout, stderr)
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return a.exitCode
	}
	message := run.WithoutSecrets(run.Explain(ctx, a.spec, err), args)
	if !a.started {
		oneLine := strings.Join(strings.Fields(message), " ")
		printError(root, oneLine)
		fmt.Fprintf(stderr, "See: %s --help\n", command.CommandPath())
		return exitInput
	}
	printError(root, message)
	return exitCodeOf(ctx, err)
}

// printError wraps a message at a terminal. Anywhere else it is one line, for a log or a script.
func printError(root *cobra.Command, message string) {
	text := "unreplay: " + words.Plain(message)
	if columns := term.Columns(root.ErrOrStderr()); columns > 0 {
		starts := []string{"gcloud", "dedupe", "MERGE"}
		for _, command := range root.Commands() {
			starts = append(starts, command.CommandPath())
		}
		text = layout.Wrap(text, columns, starts)
	}
	fmt.Fprintln(root.ErrOrStderr(), text)
}

// noteFindings makes the run exit with findings, if any reaches failOn.
func (a *app) noteFindings(findings []audit.Finding, failOn audit.Severity) {
	if slices.ContainsFunc(findings, func(f audit.Finding) bool { return tolerance.Fails(f, failOn) }) {
		a.exitCode = exitFindings
	}
}

// exitCodeOf is the one place where errors become exit codes.
func exitCodeOf(ctx context.Context, err error) int {
	commitUnknown := errors.Is(err, engine.ErrCommitUnknown)
	switch {
	case ctx.Err() != nil && (commitUnknown || errors.Is(err, context.Canceled)):
		return exitInterrupted
	case commitUnknown || errors.Is(err, context.DeadlineExceeded):
		return exitUnfinished
	case fault.KindOf(err) == fault.Input:
		return exitInput
	case fault.KindOf(err) == fault.Refused:
		return exitRefused
	}
	return exitUnfinished
}
