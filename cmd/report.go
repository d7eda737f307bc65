package cmd

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ledger/trend"
	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/report"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report SAVED...",
		Short: "Write up a saved audit, a plan or a ledger",
		Long: `Write a report from audits saved with --save, from plans, or from both. It reads
only those files. A plan carries the audit behind it and its receipts.

Markdown is an incident report for a postmortem. With --output it links to an
SVG chart that is written beside it. HTML is the same report as one file, with
its charts inside.

Given a ledger, it shows the trend: each table's findings, when each began and
was resolved, and its copies by day.`,
		Example: `  unreplay report plan.json --output incident.md
  unreplay report before.json plan.json after.json --output incident.md
  unreplay report plan.json --format html --output incident.html
  unreplay report audit.json --format table
  unreplay report ledger.json --output trend.md`,
		Args: func(command *cobra.Command, args []string) error {
			return needs("a saved audit or a plan")(command, args[:min(1, len(args))])
		},
	}
	a.define(command, 0, a.report, a.outputSettings(report.Markdown, report.HTML, report.Table, report.JSON, report.JUnit, report.CSV)...)
	return command
}

func (a *app) report(ctx context.Context, paths []string) error {
	saved, err := run.ReadSaved(paths)
	if err != nil {
		return err
	}
	job, err := a.runner.Job(a.spec)
	if err != nil {
		return err
	}
	if err := job.CheckOutputs(ctx, saved.Inputs, run.Output{Flag: "--output", Path: job.Output}); err != nil {
		return err
	}
	options := report.Options{Format: job.Format, PlanFile: saved.PlanFile, AuditedAt: saved.AuditedAt}
	if saved.Ledger == nil {
		return a.emitReport(job.Output, saved.Result, saved.Plans, options)
	}
	if job.Format == report.JUnit || job.Format == report.CSV {
		return fault.Inputf("a ledger is written as markdown, html, table or json; --format %s is for an audit saved with --save", job.Format)
	}
	write := func(w io.Writer, options report.Options) error { return trend.Write(w, saved.Ledger, options) }
	return a.emitWithCharts(job.Output, len(saved.Ledger.Tables) > 1, options, write)
}
