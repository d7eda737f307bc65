package cmd

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/safefile"
	"github.com/unreplay/unreplay/internal/term"
	"github.com/unreplay/unreplay/report"
)

const formatSQL report.Format = "sql"

const terminalPairs = 3

const defaultPlanFile = "unreplay-plan.json"

type planFlags struct {
	request  *requestFlags
	output   *outputFlags
	repair   repair.Request
	planFile string
}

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
  unreplay dedupe plan warehouse.duckdb --table events --format sql > repair.sql`,
		Args: needs("a SOURCE"),
	}
	flags := command.Flags()
	f := &planFlags{}
	flags.StringVar(&f.planFile, "plan-file", "", "save the plan to this `FILE` (default "+defaultPlanFile+", or none with --format sql)")
	flags.StringVar(&f.repair.CleanedFile, "cleaned-file", "", "for files: the new `FILE` that apply writes")
	flags.StringVar(&f.repair.Quarantine, "quarantine-table", "", "for a table: the new `TABLE` for the removed rows")
	choiceFlag(command, &f.repair.Conflicts, "conflicts", "for a key with several payloads", dedupe.KeepAll, dedupe.KeepFirst, dedupe.KeepLast)
	flags.BoolVar(&f.repair.Plain, "plain-table", false, "repair it as a plain table, though it looks like a change stream")
	f.request = addRequestFlags(flags, audit.AllChecks)
	flags.Lookup("samples").Usage = "show `N` rows that go beside those that stay (default 3 on a terminal)"
	f.output = addOutputFlags(command, report.Table, report.JSON, report.Markdown, formatSQL)
	command.ValidArgsFunction = a.completeSource
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		source, err := a.resolve(f.request, args[0])
		if err != nil {
			return err
		}
		return a.plan(ctx, f, source)
	})
	return command
}

func (a *app) plan(ctx context.Context, f *planFlags, source string) (err error) {
	if f.request.dryRun {
		return a.dryRunAudit(ctx, f.request, source, f.output, f.repair.Conflicts)
	}
	if f.repair.Runnable = f.output.format == formatSQL; f.planFile == "" && !f.repair.Runnable {
		f.planFile = defaultPlanFile
	}
	if f.repair.Audit, err = a.request(f.request, source); err != nil {
		return err
	}
	if err := a.checkPlanFlags(ctx, f); err != nil {
		return err
	}
	var pairs []repair.Pair
	if f.output.format == report.Table {
		// This view lists no keys, so none need be saved in the plan.
		f.repair.Audit.Samples = 0
		f.repair.Pairs = a.pairsToShow(f)
		f.repair.ShowPair = func(pair repair.Pair) { pairs = append(pairs, pair) }
	}
	var plan *dedupe.Plan
	err = a.work(ctx, func(ctx context.Context) (err error) {
		plan, err = a.repairer().Plan(ctx, f.repair)
		return err
	})
	if err != nil {
		return err
	}
	if plan.Audit.BytesBilled = a.billed(source); f.planFile != "" {
		if err := (repair.PlanFile{Plan: plan, Path: f.planFile}).Save(); err != nil {
			return err
		}
	}
	style := a.style(f.output.path)
	options := report.Options{Format: f.output.format, PlanFile: f.planFile, Color: style.Color, Fold: style.Fold}
	if options.Format == report.Markdown {
		result := audit.Result{SchemaVersion: audit.SchemaVersion, GeneratedAt: plan.CreatedAt, Tables: []audit.Table{plan.Audit}}
		return a.emitReport(f.output.path, result, []*dedupe.Plan{plan}, options)
	}
	return a.emit(f.output.path, func(w io.Writer) error {
		if f.repair.Runnable {
			_, err := io.WriteString(w, plan.SQL)
			return err
		}
		if _, err := io.WriteString(w, pairsScreen(pairs)); err != nil {
			return err
		}
		return report.WritePlan(w, plan, options)
	})
}

// pairsToShow keeps rows' values out of logs and files, unless they are asked for.
func (a *app) pairsToShow(f *planFlags) int {
	if !f.request.set.Changed("samples") && f.output.path == "" && term.IsTerminal(a.stdout) {
		return terminalPairs
	}
	return f.request.samples
}

func (a *app) checkPlanFlags(ctx context.Context, f *planFlags) error {
	in := f.repair.Audit.Input
	planFile, cleaned := output{"--plan-file", f.planFile}, f.repair.CleanedFile
	switch onFiles := !isDatabase(in.Origin.Source); {
	case in.Origin.Source == fileset.Stdin:
		return fault.Inputf("a plan is applied later, and standard input cannot be read again; save it to a file and plan for that")
	case onFiles && cleaned == "":
		return fault.Inputf("files are never changed, so name the new one, as in: --cleaned-file %s", in.CleanedFile)
	case onFiles && f.repair.Quarantine != "":
		return fault.Inputf("--quarantine-table is for a database; files are never changed, so they need none")
	case !onFiles && cleaned != "":
		return fault.Inputf("--cleaned-file is for files; a table is repaired in place, with a quarantine")
	case onFiles && (safefile.Same(cleaned, f.planFile) || safefile.Same(cleaned, f.output.path)):
		return fault.Inputf("%s cannot be the cleaned file as well; choose another name", cleaned)
	}
	if err := a.checkOutputs(ctx, f.request.inputs(in.Origin.Source), planFile, f.output.file(), f.request.history.output()); err != nil || f.planFile == "" {
		return err
	}
	return repair.CheckPlanPath(f.planFile)
}
