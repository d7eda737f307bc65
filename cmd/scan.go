package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (a *app) scanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "scan SOURCE",
		Short: "Find the tables that hold copies, with no settings",
		Long: `Check every table of a PostgreSQL, ClickHouse or DuckDB database, of an Iceberg
catalog, of bq://project or bq://project.dataset, or of a folder in which each
file or subfolder is a table.

For each it works out what identifies an event, when the event happened and
which columns the loader writes, and then counts the copies exactly. A table
whose events it cannot identify is listed as unchecked. It only reads.`,
		Example: `  unreplay scan warehouse.duckdb
  unreplay scan postgres://me@db/warehouse --tables 'raw.*' --exclude '*_tmp'
  unreplay scan bq://project.dataset --dry-run
  unreplay scan exports/ --dbt target/manifest.json --write-config unreplay.yaml`,
		Args: needs("a SOURCE"),
	}
	var options run.ScanOptions
	a.define(command, spec.Scan, func(ctx context.Context, args []string) error { return a.scan(ctx, args[0], options) },
		spec.Names("tables", &options.Tables, "only the tables that match this `PATTERN`, such as 'raw.*' (repeatable)"),
		spec.Names("exclude", &options.Exclude, "leave out the tables that match this `PATTERN` (repeatable)"),
		spec.Text("write-config", &options.WriteConfig, "write the rules to this new `FILE`, for unreplay audit"))
	reword(command, "samples", "save the `N` most repeated keys of each table in the result")
	reword(command, "dbt", "take keys, owners and what reads each table from this `FILE`, dbt's manifest.json")
	return command
}

func (a *app) scan(ctx context.Context, source string, options run.ScanOptions) error {
	job, err := a.resolve(source)
	if err != nil {
		return err
	}
	if err := checkAuditOutputs(ctx, job); err != nil {
		return err
	}
	if err := a.startWatch(ctx, job); err != nil {
		return err
	}
	defer a.watch.Close()
	scan, err := job.Scan(ctx, options)
	if err != nil {
		return a.tellFailure(ctx, job.Failed(ctx, audit.Input{}, err), err)
	}
	if job.DryRun {
		return a.printEstimate(scan.Price(ctx))
	}
	tables, failure := scan.Run(ctx)
	if len(tables) == 0 {
		return a.tellFailure(ctx, job.Failed(ctx, audit.Input{}, failure), failure)
	}
	if err := a.printAudit(ctx, tables, false); err != nil {
		return fault.Both(err, failure)
	}
	if options.WriteConfig == "" || ctx.Err() != nil {
		return failure
	}
	draft, err := scan.Draft(tables)
	if err == nil {
		err = a.emit(options.WriteConfig, draft.Write)
	}
	if err == nil && !job.Quiet {
		fmt.Fprintf(a.stderr, "Wrote %s. Check its rules, and then run: %s\n",
			words.Plain(options.WriteConfig), words.Command(auditWith(options.WriteConfig)...))
	}
	return cmp.Or(failure, err)
}
