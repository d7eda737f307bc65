package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/prevent"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (a *app) preventCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "prevent SOURCE",
		Short: "Print SQL that keeps copies out of a table",
		Long: `Print SQL that keeps copies out of a table in DuckDB, PostgreSQL, ClickHouse or
BigQuery. It audits the table first, and runs none of what it prints.

  --as merge  a load from a staging table that skips copies
  --as index  a unique index, where the engine enforces one
  --as view   a view with no copies, for those who may not delete
  --as dbt    a dbt test that fails when there are copies

With no --as, it says which of these fit the table and the cause of its copies.`,
		Example: `  unreplay prevent warehouse.duckdb --table events --history history.csv
  unreplay prevent @events --as view > view.sql
  unreplay prevent @events --as merge --staging-table incoming > load.sql
  unreplay prevent @events --as dbt --name raw.events > tests/no_copies.sql`,
		Args: needs("a SOURCE"),
	}
	command.ValidArgsFunction = a.completeSource
	var request prevent.Request
	as := spec.Choice("as", &request.Kind, "the `KIND` to print", prevent.View, prevent.Index, prevent.Merge, prevent.DBT).Or("")
	command.Flags().SortFlags = false
	a.addFlags(command, command.Flags(), as,
		spec.Text("name", &request.Name, "the `NAME` of the view (default TABLE_deduped) or the index, or dbt's MODEL or SOURCE.TABLE"),
		spec.Text("staging-table", &request.Staging, "the `TABLE` that a merge loads from (default TABLE_staging)"),
		spec.Text("output", &a.spec.Output, "write the result to this `FILE`"))
	a.define(command, spec.Prevent, func(ctx context.Context, args []string) error { return a.prevent(ctx, args[0], request) })
	reword(command, "plain-table", "treat it as a plain table, though it looks like a change stream")
	reword(command, "dbt", "for --as dbt: find the table's name in this `FILE`, dbt's manifest.json")
	return command
}

func (a *app) prevent(ctx context.Context, source string, request prevent.Request) error {
	job, err := a.resolve(source)
	if err != nil {
		return err
	}
	if job.DryRun {
		return a.printEstimate(job.Price(ctx))
	}
	request.Plain = job.PlainTable
	request.KeyIsSure = job.Has("confidence") && job.Confidence == audit.ConfidenceHigh
	if request.Kind == "" {
		overview, err := job.WaysToPrevent(ctx, request)
		if err != nil {
			return err
		}
		return a.emitText(job.Output, overviewScreen(overview).Render(a.style(job.Output)))
	}
	text, err := job.Prevent(ctx, request)
	if err != nil {
		return err
	}
	if err := a.emitText(job.Output, text.SQL); err != nil {
		return err
	}
	if len(text.Warnings) > 0 {
		var s layout.Screen
		s.SayEach("WARNING", text.Warnings)
		fmt.Fprint(a.stderr, s.Render(layout.Style{}))
	}
	return nil
}

func overviewScreen(overview prevent.Overview) *layout.Screen {
	var s layout.Screen
	table, totals := overview.Audit, overview.Audit.Totals
	s.Say("Table", fmt.Sprintf("%s has %s and %s in %s.", table.Name,
		words.Copies(totals.Copies), words.Count(totals.ConflictingKeys, "conflict", "conflicts"), words.Rows(totals.Rows)))
	s.Bill(table.BytesBilled)
	for _, step := range overview.Causes {
		s.Say("Cause", step.Lead+" "+step.Text)
	}
	s.SayEach("WARNING", overview.Warnings)
	show := func(label string, choice prevent.Choice) {
		s.Gap()
		s.Say(label, choice.Text)
		s.Command("", choice.Args)
	}
	for _, choice := range overview.Fit {
		show(string(choice.Kind), choice)
	}
	for _, choice := range overview.Unfit {
		show("No "+string(choice.Kind), choice)
	}
	if overview.Instead.Text != "" {
		show("Next", overview.Instead)
	}
	return &s
}
