package cmd

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/term"
)

// app is one run: its streams, the flags that every command has, and how it ended.
type app struct {
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer

	quiet                       bool
	timeout                     time.Duration
	now, config                 string
	color                       term.Color
	memoryLimit, maxBytesBilled byteSize
	google                      google.Access
	// bigquery holds the run's bill.
	bigquery bigquery.Engine
	postgres postgres.Engine
	// watchEmbedded lets a test see what DuckDB is sent, as it has no server to ask.
	watchEmbedded func(engine.Opener) engine.Opener

	// progressLabel goes before each step that is shown.
	progressLabel string
	// started is set once the arguments have been parsed. An error before that is bad usage.
	started  bool
	exitCode int
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "unreplay",
		Short: "Find rows that a pipeline wrote twice, remove exactly those, and prove it",
		Long: `unreplay finds rows that a pipeline wrote twice, shows when and why, removes
exactly those rows, and proves it.

A SOURCE is bq://project.dataset.table, a postgres:// URL or a DuckDB database
with --table, or a CSV, TSV, JSON Lines, JSON or Parquet file, a quoted pattern
or a folder. @NAME is a table of unreplay.yaml, with its settings.

Exit codes:
  0    nothing at or above --fail-on; a plan was made; a repair holds
  1    findings; validate found that the repair does not hold
  2    bad usage or unreadable input
  3    could not finish: network, permission, lock, disk, cost cap, --timeout
  4    a repair or undo was refused or failed its proof, and nothing changed
  130  interrupted`,
		Example: `  unreplay demo
  unreplay audit warehouse.duckdb --table events --history history.csv
  unreplay audit bq://project.dataset.events --last 7d --dry-run
  unreplay dedupe plan warehouse.duckdb --table events --plan-file plan.json
  unreplay dedupe apply plan.json
  unreplay report plan.json --output incident.md`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	addVersion(root)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.addRunFlags(root)
	root.AddCommand(a.demoCommand(), a.auditCommand(), a.dedupeCommand(), a.reportCommand(), a.initCommand(), a.alertsCommand())
	return root
}

// addRunFlags adds the flags that every command has.
func (a *app) addRunFlags(command *cobra.Command) {
	flags := command.PersistentFlags()
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "show no progress")
	flags.DurationVar(&a.timeout, "timeout", 0, "give up after this long, such as 10m")
	flags.StringVar(&a.now, "now", "", "act as if it were this `TIME`, such as 2026-09-08T06:00:00Z")
	a.memoryLimit.least = 64 << 20
	flags.Var(&a.memoryLimit, "memory-limit", "DuckDB and files: spill to disk beyond this much memory (default 1400MiB)")
	flags.Var(&a.maxBytesBilled, "max-bytes-billed", "BigQuery: the most that the whole run may be billed (default 100GiB)")
	flags.StringVar(&a.google.Endpoint, "endpoint", "", "send Google Cloud calls to this `URL`, with no credentials if it is loopback")
	flags.StringVar(&a.config, "config", "", "the `FILE` of tables and their settings (default "+config.Name+")")
	choiceFlagIn(command, flags, &a.color, "color", "colour the verdicts", term.Auto, term.Always, term.Never)
}

// checkRunFlags checks them, and hands them to the engines.
func (a *app) checkRunFlags() error {
	if a.timeout < 0 {
		return fault.Inputf("--timeout must not be negative")
	}
	a.bigquery.Access, a.bigquery.MaxBytesBilled = a.google, a.maxBytesBilled.bytes
	_, err := google.CheckEndpoint(a.google.Endpoint)
	return err
}

// action adapts a command's work to cobra.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.started = true
		if err := a.checkRunFlags(); err != nil {
			return err
		}
		return run(command.Context(), args)
	}
}

// work runs the part of a command that can take long, under --timeout and with progress shown.
func (a *app) work(ctx context.Context, run func(ctx context.Context) error) error {
	if a.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, a.timeout)
		defer cancel()
	}
	if !a.quiet {
		display := term.StartProgress(a.stderr)
		defer display.Stop()
		ctx = progress.With(ctx, func(step string) { display.Step(a.progressLabel + step) })
	}
	return run(ctx)
}

// clock returns the present, or --now, in zone.
func (a *app) clock(zone *time.Location) (time.Time, error) {
	if a.now == "" {
		return time.Now().In(zone), nil
	}
	now, ok := history.ParseTime(a.now, zone)
	if !ok {
		return now, fault.Inputf("--now %q is not a time written like 2026-09-08T06:00:00Z", a.now)
	}
	return now.In(zone), nil
}
