package cmd

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/term"
)

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	runner         run.Runner
	// spec is what the flags ask for, and then what the configuration adds to that.
	spec spec.Spec
	// watch is the ledger and the webhook of an audit or a scan.
	watch *run.Watch
	// started is set once the arguments have been parsed. An error before that is bad usage.
	started  bool
	exitCode int
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, spec: spec.New()}
	a.runner = run.Runner{Drivers: a.drivers, ShowProgress: func() (step func(string), stop func()) {
		display := term.StartProgress(stderr)
		return display.Step, display.Stop
	}}
	return a
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "unreplay",
		Short: "Find rows that a pipeline wrote twice, remove exactly those, and prove it",
		Long: `unreplay finds rows that a pipeline wrote twice, shows when and why, removes
exactly those rows, and proves it.

A SOURCE is one of these:
  bq://project.dataset.table
  a postgres://, clickhouse:// or iceberg+https:// URL, with --table
  a DuckDB database, with --table
  a CSV, TSV, JSON Lines, JSON or Parquet file, a quoted pattern or a folder,
    on disk or under s3:// or gs://
  @NAME, a table of unreplay.yaml with its settings

Exit codes:
  0    nothing at or above --fail-on; a plan was made; a repair holds
  1    findings; validate found that the repair does not hold
  2    bad usage or unreadable input
  3    could not finish: network, permission, lock, disk, cost cap, --timeout
  4    a repair or undo was refused or failed its proof, and nothing changed
  130  interrupted`,
		Example: `  unreplay demo
  unreplay scan warehouse.duckdb
  unreplay audit warehouse.duckdb --table events --history history.csv
  unreplay audit bq://project.dataset.events --last 7d --dry-run
  unreplay dedupe plan warehouse.duckdb --table events --plan-file plan.json
  unreplay dedupe apply plan.json
  unreplay report plan.json --output incident.md`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	groupFlagsInHelp(root)
	a.addVersion(root)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.addFlags(root, root.PersistentFlags(), a.spec.SettingsOf(spec.Global)...)
	root.AddCommand(a.demoCommand(), a.scanCommand(), a.auditCommand(), a.dedupeCommand())
	root.AddCommand(a.preventCommand(), a.reportCommand(), a.initCommand(), a.alertsCommand())
	return root
}

// resolve returns the job that an argument means. From then on its settings are the run's.
func (a *app) resolve(argument string) (*run.Job, error) {
	job, err := a.runner.Resolve(a.spec, argument)
	if err != nil {
		return nil, err
	}
	a.spec = job.Spec
	return job, a.spec.CheckRun()
}
