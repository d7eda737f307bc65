package cmd

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/term"
	"github.com/unreplay/unreplay/report"
)

const terminalSamples = 10

func (a *app) auditCommand() *cobra.Command {
	all := a.newAudit(spec.Audit, &cobra.Command{
		Use:   "audit [SOURCE]",
		Short: "Check volume and duplicates, and look for the cause",
		Long: `Compare rows a day with a baseline, count copies and conflicts, group the copies
into incidents, and set each beside the pipeline's history. It changes nothing.

A copy is a row whose key and payload equal an earlier row's. A conflict is a
key with more than one payload.

With no SOURCE it audits every table of unreplay.yaml, and with @NAME that one.`,
		Example: `  unreplay audit warehouse.duckdb --table events --history history.csv
  unreplay audit bq://project.dataset.events --subscription sub --job my-job
  unreplay audit bq://project.dataset.events --changed-since 36h
  unreplay audit postgres://me@db/warehouse --table public.events --last 7d
  unreplay audit events.csv --key order_id,line --time-column created_at
  unreplay audit 'exports/*.parquet' --last 7d --format json --save audit.json`,
	})
	all.AddCommand(a.newAudit(spec.Volume, &cobra.Command{
		Use:   "volume [SOURCE]",
		Short: "Compare rows a day with a baseline",
		Long: `Compare each day's rows with the median of the same weekday nearby. If the table
has a key, say whether repeated rows explain a high day.`,
		Example: `  unreplay audit volume warehouse.duckdb --table events --last 30d
  unreplay audit volume events.csv --baseline 2026-08-01..2026-08-28
  unreplay audit volume daily.csv --time-column day --count-column events`,
	}), a.newAudit(spec.Duplicates, &cobra.Command{
		Use:   "duplicates [SOURCE]",
		Short: "Count copies and conflicts",
		Long: `Count exactly the rows that repeat an earlier row's key and payload (copies), and
the keys with more than one payload (conflicts), with the columns that differ.`,
		Example: `  unreplay audit duplicates events.jsonl --arrival-column loaded_at
  unreplay audit duplicates orders.csv --key order_id,line --samples 20`,
	}), a.newAudit(spec.Missing, &cobra.Command{
		Use:   "missing [SOURCE]",
		Short: "Find the rows that never arrived",
		Long: `Find the rows that a table lacks: by comparing its keys with another source's, on
any engine, or by the holes in a column of offsets. A Kafka topic settles which
of those holes are losses. It changes nothing, and never inserts a row.`,
		Example: `  unreplay audit missing bq://project.dataset.orders --key order_id --time-column created_at \
    --against postgres://me@db/shop --against-table public.orders --last 7d
  unreplay audit missing today.csv --against yesterday.csv --missing-file missing.csv
  unreplay audit missing warehouse.duckdb --table events --sequence-column offset --sequence-by partition
  unreplay audit missing warehouse.duckdb --table events --sequence-column offset --sequence-by partition \
    --against kafka://broker:9092/events`,
	}))
	all.AddCommand(a.pipelineCommand())
	return all
}

func (a *app) newAudit(kind spec.Command, command *cobra.Command) *cobra.Command {
	command.ValidArgsFunction = a.completeSource
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return needs("a SOURCE")(command, args)
	}
	a.define(command, kind, func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return a.auditAll(ctx)
		}
		job, err := a.resolve(args[0])
		if err != nil {
			return err
		}
		if err := checkAuditOutputs(ctx, job, job); err != nil {
			return err
		}
		return a.audit(ctx, job)
	})
	return command
}

// checkAuditOutputs also keeps --save off the charts. It is written after them, so they cannot step aside as they do for other files.
func checkAuditOutputs(ctx context.Context, whole *run.Job, tables ...*run.Job) error {
	if getsCharts(whole.Output, whole.Format) && mayBeChartOf(whole.Output, whole.Save) {
		return fault.Inputf("--save %s would overwrite a chart of --output %s; choose another name, such as one that ends in .json",
			whole.Save, whole.Output)
	}
	return whole.CheckAuditOutputs(ctx, tables...)
}

func (a *app) audit(ctx context.Context, job *run.Job) error {
	if err := a.startWatch(ctx, job); err != nil {
		return err
	}
	defer a.watch.Close()
	if job.DryRun {
		return a.printEstimate(job.Price(ctx))
	}
	job.Samples = a.samples(terminalSamples)
	table, failure := job.Audit(ctx)
	if ctx.Err() != nil || fault.KindOf(failure) != fault.Unfinished {
		return a.tellFailure(ctx, table, cmp.Or(failure, ctx.Err()))
	}
	// A script gets a result for a table that could not be finished, too, and never finds an older file in its place.
	return fault.Both(a.printAudit(ctx, []audit.Table{table}, !job.Has("samples")), failure)
}

func (a *app) startWatch(ctx context.Context, job *run.Job) (err error) {
	a.watch, err = job.Watch(ctx)
	return err
}

// tellFailure tells the webhook of a run that has no result to print, as nobody may be reading its errors.
func (a *app) tellFailure(ctx context.Context, failed audit.Table, failure error) error {
	if ctx.Err() != nil {
		return failure
	}
	return fault.Both(failure, a.watch.Tell(ctx, a.resultOf([]audit.Table{failed})))
}

// samples keeps rows' values out of logs and files, unless they are asked for.
func (a *app) samples(onTerminal int) int {
	if !a.spec.Has("samples") && a.spec.Format == report.Table && a.spec.Output == "" && term.IsTerminal(a.stdout) {
		return onTerminal
	}
	return a.spec.Samples
}

func (a *app) auditAll(ctx context.Context) error {
	batch, err := a.runner.Batch(a.spec)
	if err != nil {
		return err
	}
	a.spec = batch.Spec
	if err := checkAuditOutputs(ctx, batch.Job, batch.Tables...); err != nil {
		return err
	}
	if err := a.startWatch(ctx, batch.Job); err != nil {
		return err
	}
	defer a.watch.Close()
	if batch.DryRun {
		return a.printEstimate(batch.Price(ctx))
	}
	tables, failure := batch.Audit(ctx)
	if len(tables) == 0 {
		return failure
	}
	return fault.Both(a.printAudit(ctx, tables, false), failure)
}

func (a *app) resultOf(tables []audit.Table) audit.Result {
	s := a.spec
	s.Rule.TZ = "UTC"
	now, _ := s.Clock() // A time that cannot be read has failed every table.
	return audit.Result{SchemaVersion: audit.SchemaVersion, GeneratedAt: now.Truncate(time.Second), Tables: tables}
}

// printAudit writes the result, and only then has the ledger move on. So a run that is killed leaves its news to the next.
func (a *app) printAudit(ctx context.Context, tables []audit.Table, samplesUnasked bool) error {
	result := a.resultOf(tables)
	if err := a.writeAudit(result, samplesUnasked); err != nil || ctx.Err() != nil {
		return err
	}
	return a.watch.Finish(ctx, result)
}

// writeAudit writes the result everywhere that it was asked for, and notes whether its findings fail the run.
func (a *app) writeAudit(result audit.Result, samplesUnasked bool) error {
	s, tables := a.spec, result.Tables
	// At a terminal, the error alone says all there is of a lone table that failed.
	errorSaysAll := tables[0].Status == audit.StatusFailed && s.Format == report.Table && s.Output == "" &&
		s.ConfigPath == "" && s.Command != spec.Scan && len(tables[0].Findings) == 0
	if !errorSaysAll {
		if err := a.emitReport(s.Output, result, nil, report.Options{Format: s.Format}); err != nil {
			return err
		}
	}
	for _, table := range tables {
		a.noteFindings(table.Findings, table.FailOn)
	}
	if samplesUnasked {
		tables[0].Samples = nil // Key values are saved only on request.
	}
	a.tellGitHub(result)
	if s.Save == "" {
		return nil
	}
	return a.emitReport(s.Save, result, nil, report.Options{Format: report.JSON})
}
