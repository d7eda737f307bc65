package cmd

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/report"
)

const formatSQL report.Format = "sql"

const terminalPairs = 3

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan SOURCE",
		Short: "Work out exactly which rows to remove, and save that as a plan",
		Long: `Audit the source and save a plan: the rule, the number of rows to remove with
their checksum, and the SQL to review. Only the plan file is written.

By default only copies go. A key with different payloads keeps them all, unless
--conflicts says which one to keep.`,
		Example: `  unreplay dedupe plan warehouse.duckdb --table events --plan-file plan.json
  unreplay dedupe plan events.csv --cleaned-file clean.csv --plan-file plan.json
  unreplay dedupe plan lake/events --in-place --plan-file plan.json
  unreplay dedupe plan warehouse.duckdb --table events --format sql > repair.sql`,
		Args: needs("a SOURCE"),
	}
	command.ValidArgsFunction = a.completeSource
	a.define(command, spec.Plan, a.plan, a.outputSettings(report.Table, report.JSON, report.Markdown, report.HTML, formatSQL)...)
	reword(command, "samples", "show `N` rows that go beside those that stay (default 3 on a terminal)")
	return command
}

func (a *app) plan(ctx context.Context, args []string) error {
	job, err := a.resolve(args[0])
	if err != nil {
		return err
	}
	if job.DryRun {
		return a.printEstimate(job.Price(ctx))
	}
	request := repair.Request{Runnable: job.Format == formatSQL}
	if job.PlanFile == "" && !request.Runnable {
		job.PlanFile = spec.DefaultPlanFile
	}
	var pairs []repair.Pair
	if job.Format == report.Table {
		job.Samples = 0 // This view lists no keys, so none need be saved in the plan.
		request.Pairs = a.samples(terminalPairs)
		request.ShowPair = func(pair repair.Pair) { pairs = append(pairs, pair) }
	}
	plan, err := job.Plan(ctx, request)
	if err != nil {
		return err
	}
	if doubts := planfile.Doubts(plan); len(doubts) > 0 && (request.Runnable || job.Format == report.JSON) {
		a.warnOfDoubts(doubts)
	}
	if request.Runnable {
		return a.emitText(job.Output, plan.SQL)
	}
	options := report.Options{Format: job.Format, PlanFile: job.PlanFile}
	return a.emitWithCharts(job.Output, false, options, func(w io.Writer, options report.Options) error {
		if _, err := io.WriteString(w, pairsScreen(pairs)); err != nil {
			return err
		}
		return report.WritePlan(w, plan, options)
	})
}
