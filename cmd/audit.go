package cmd

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/term"
	"github.com/unreplay/unreplay/report"
)

const terminalSamples = 10

func (a *app) auditCommand() *cobra.Command {
	all := a.newAudit(audit.AllChecks, &cobra.Command{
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
	all.AddCommand(a.newAudit(audit.VolumeOnly, &cobra.Command{
		Use:   "volume [SOURCE]",
		Short: "Compare rows a day with a baseline",
		Long: `Compare each day's rows with the median of the same weekday nearby. If the table
has a key, say whether repeated rows explain a high day.`,
		Example: `  unreplay audit volume warehouse.duckdb --table events --last 30d
  unreplay audit volume events.csv --baseline 2026-08-01..2026-08-28
  unreplay audit volume daily.csv --time-column day --count-column events`,
	}), a.newAudit(audit.DuplicatesOnly, &cobra.Command{
		Use:   "duplicates [SOURCE]",
		Short: "Count copies and conflicts",
		Long: `Count exactly the rows that repeat an earlier row's key and payload (copies), and
the keys with more than one payload (conflicts), with the columns that differ.`,
		Example: `  unreplay audit duplicates events.jsonl --arrival-column loaded_at
  unreplay audit duplicates orders.csv --key order_id,line --samples 20`,
	}))
	all.AddCommand(a.pipelineCommand())
	return all
}

type auditFlags struct {
	request *requestFlags
	output  *outputFlags
	save    string
	failOn  audit.Severity
}

func addAuditFlags(command *cobra.Command, checks audit.Checks) *auditFlags {
	f := &auditFlags{request: addRequestFlags(command.Flags(), checks)}
	command.Flags().StringVar(&f.request.changedSince, "changed-since", "", "only the days that have received rows since this `TIME`, or in the last 36h or 2d")
	f.addResultFlags(command)
	addFailOn(command, &f.failOn)
	return f
}

func addFailOn(command *cobra.Command, failOn *audit.Severity) {
	choiceFlag(command, failOn, "fail-on", "the least severity that exits 1", audit.SeverityError, audit.SeverityWarning, audit.FailNever)
}

func (a *app) newAudit(checks audit.Checks, command *cobra.Command) *cobra.Command {
	f := addAuditFlags(command, checks)
	command.ValidArgsFunction = a.completeSource
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return needs("a SOURCE")(command, args)
	}
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return a.auditAll(ctx, f)
		}
		source, err := a.resolve(f.request, args[0])
		if err != nil {
			return err
		}
		return a.audit(ctx, f, source, nil)
	})
	return command
}

func (f *auditFlags) addResultFlags(command *cobra.Command) {
	f.output = addOutputFlags(command, report.Table, report.JSON, report.Markdown, report.JUnit, report.CSV)
	command.Flags().StringVar(&f.save, "save", "", "also write the audit as JSON to this `FILE`, for unreplay report")
}

// audit runs the audit of one source, after prepare if there is one, and writes its result.
func (a *app) audit(ctx context.Context, f *auditFlags, source string, prepare func(context.Context) error) error {
	if err := a.checkAuditOutputs(ctx, f, f.request.inputs(source), f.request.history.output()); err != nil {
		return err
	}
	if f.request.dryRun {
		return a.dryRunAudit(ctx, f.request, source, f.output, "")
	}
	if !f.request.set.Changed("samples") && f.output.format == report.Table && f.output.path == "" && term.IsTerminal(a.stdout) {
		f.request.samples = terminalSamples
	}
	// A script gets a result for a table that could not be finished, too, and never finds an older file in its place.
	table, failure := a.auditOne(ctx, f, source, prepare)
	if table.Status == "" || ctx.Err() != nil || fault.KindOf(failure) != fault.Unfinished {
		return cmp.Or(failure, ctx.Err())
	}
	return cmp.Or(a.writeAudit(f, []audit.Table{table}), failure)
}

// checkAuditOutputs also keeps --save off the charts. It is written after them, so they cannot step aside as they do for other files.
func (a *app) checkAuditOutputs(ctx context.Context, f *auditFlags, inputs []string, others ...output) error {
	if err := a.checkOutputs(ctx, inputs, append([]output{f.output.file(), {"--save", f.save}}, others...)...); err != nil {
		return err
	}
	if getsCharts(f.output.path, f.output.format) && mayBeChartOf(f.output.path, f.save) {
		return fault.Inputf("--save %s would overwrite a chart of --output %s; choose another name, such as one that ends in .json", f.save, f.output.path)
	}
	return nil
}

// auditOne returns a table with its error too, unless that came before the table had a name.
func (a *app) auditOne(ctx context.Context, f *auditFlags, source string, prepare func(context.Context) error) (table audit.Table, failure error) {
	var request collect.Request
	failure = a.work(ctx, func(ctx context.Context) (err error) {
		if prepare != nil {
			if err := prepare(ctx); err != nil {
				return err
			}
		}
		if request, err = a.request(f.request, source); err == nil {
			table, err = a.auditTable(ctx, request)
		}
		return err
	})
	switch {
	case failure == nil:
		f.request.tolerance.Apply(&table, audit.DateOf(request.Options.Now))
		failure = f.request.gathered.evidence.Failure()
	case request.Input.Name == "":
		return table, failure
	default:
		_, message := a.judge(ctx, failure)
		table = failedTable(request.Input, message)
	}
	table.BytesBilled, table.FailOn = a.billed(source), f.failOn
	return table, failure
}

// failedTable is the entry of a table that could not be audited. Analyze gives it empty lists where JSON would have null.
func failedTable(in audit.Input, message string) audit.Table {
	t := audit.Analyze(audit.Input{Name: in.Name, Origin: in.Origin}, audit.Options{})
	t.Key, t.TimeColumn, t.TZ = append(t.Key, in.Rule.Key...), in.Rule.TimeColumn, in.Rule.TZ
	t.Range, t.RequestedRange, t.Command = in.Range, in.Range, ""
	t.Status, t.Error, t.Findings, t.Skipped = audit.StatusFailed, message, []audit.Finding{}, []audit.Skip{}
	return t
}

// writeAudit writes the result everywhere that it was asked for, and notes whether its findings fail the run.
func (a *app) writeAudit(f *auditFlags, tables []audit.Table) error {
	now, err := a.clock(time.UTC)
	if err != nil {
		return err
	}
	result := audit.Result{SchemaVersion: audit.SchemaVersion, GeneratedAt: now.Truncate(time.Second), Tables: tables}
	// At a terminal, the error alone says all there is of a lone table that failed.
	if len(tables) > 1 || tables[0].Status != audit.StatusFailed || f.output.format != report.Table || f.output.path != "" || f.request.configPath != "" {
		if err := a.emitReport(f.output.path, result, nil, report.Options{Format: f.output.format}); err != nil {
			return err
		}
	}
	for i, table := range tables {
		a.noteFindings(table.Findings, table.FailOn)
		if f.request.samples > 0 && !f.request.set.Changed("samples") {
			tables[i].Samples = nil // Key values are saved only on request.
		}
	}
	if a.tellGitHub(result); f.save == "" {
		return nil
	}
	return a.emitReport(f.save, result, nil, report.Options{Format: report.JSON})
}

func (a *app) auditTable(ctx context.Context, request collect.Request) (audit.Table, error) {
	reader, err := a.open(ctx, request.Input)
	if err != nil {
		return audit.Table{}, err
	}
	defer reader.Close()
	audited, err := collect.Audit(ctx, reader, request)
	return audited.Table, err
}
