package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/report"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report SAVED...",
		Short: "Write up a saved audit or a plan",
		Long: `Write a report from audits saved with --save, from plans, or from both. It reads
only those files. A plan carries the audit behind it and its receipts.

Markdown is an incident report for a postmortem. With --output it links to an
SVG chart that is written beside it.`,
		Example: `  unreplay report plan.json --output incident.md
  unreplay report before.json plan.json after.json --output incident.md
  unreplay report audit.json --format table`,
		Args: func(command *cobra.Command, args []string) error {
			return needs("a saved audit or a plan")(command, args[:min(1, len(args))])
		},
	}
	a.define(command, 0, a.report, a.outputSettings(report.Markdown, report.Table, report.JSON, report.JUnit, report.CSV)...)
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
	return a.emitReport(job.Output, saved.Result, saved.Plans, options)
}
