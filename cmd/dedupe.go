package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/outcome"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/term"
	"github.com/unreplay/unreplay/internal/words"
	"github.com/unreplay/unreplay/report"
)

func (a *app) dedupeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "dedupe",
		Short: "Plan, apply, validate and undo the removal of copies",
		Example: `  unreplay dedupe plan warehouse.duckdb --table events --plan-file plan.json
  unreplay dedupe apply plan.json
  unreplay dedupe validate plan.json`,
		Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownSubcommand(command, args[0])
			}
			return errors.New("unreplay dedupe needs a command: plan, apply, validate, undo or purge")
		},
	}
	command.AddCommand(a.planCommand(),
		a.actionCommand(dedupe.ActionApply, "Remove the planned rows, and prove the result",
			`In one transaction, move the planned rows to a quarantine table and prove that
nothing else was lost. If the rows are no longer the planned ones, or a proof
fails, nothing changes. For files, write the cleaned file instead.`),
		a.actionCommand(dedupe.ActionValidate, "Check the table again, and say where the plan stands",
			`Say whether the plan is applied (exit 0), or is not_applied, undone, unsound,
or applied with new_copies since (exit 1). It changes nothing, and is the thing
to run if an apply was cut off.`),
		a.actionCommand(dedupe.ActionUndo, "Put the removed rows back",
			`Move the quarantined rows back into the table, keeping whatever was written
since. It refuses if a row that stayed has been changed or deleted, as its copy
would bring the old values back. For files, remove the cleaned file if the
source is still whole.`),
		a.actionCommand(dedupe.ActionPurge, "Drop the quarantine",
			`Drop the plan's quarantine table. After that the repair cannot be undone.`))
	return command
}

type actionFlags struct {
	action dedupe.Action
	output *outputFlags
	yes    bool
	dryRun bool
	// quarantine and billingProject override the plan's choices.
	quarantine, billingProject string
}

func (a *app) actionCommand(action dedupe.Action, short, long string) *cobra.Command {
	example := fmt.Sprintf("  unreplay dedupe %s plan.json", action)
	command := &cobra.Command{Use: string(action) + " PLAN", Short: short, Long: long, Args: needs("a PLAN file")}
	f := &actionFlags{action: action, output: addOutputFlags(command, report.Table, report.JSON, report.Markdown)}
	if command.Example = example + "\n" + example + " --format json"; action != dedupe.ActionValidate {
		command.Example += " --yes"
		command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask first (needed where there is no terminal)")
	}
	if action == dedupe.ActionApply {
		command.Flags().StringVar(&f.quarantine, "quarantine-table", "", "use this new `TABLE` instead of the plan's")
	}
	if action == dedupe.ActionApply || action == dedupe.ActionUndo {
		addBigQueryFlags(command.Flags(), &f.billingProject, &f.dryRun)
	} else {
		addBigQueryFlags(command.Flags(), &f.billingProject, nil)
	}
	command.RunE = a.action(func(ctx context.Context, args []string) error { return a.act(ctx, f, args[0]) })
	return command
}

func (a *app) act(ctx context.Context, f *actionFlags, path string) error {
	file, err := repair.Load(path)
	if err != nil {
		return err
	}
	if err := checkEngineLinked(file.Source); err != nil {
		return err
	}
	if f.quarantine != "" && file.OnFiles() {
		return fault.Inputf("--quarantine-table is for a database, and %s is a plan for files", path)
	}
	file.Quarantine, file.BillingProject = cmp.Or(f.quarantine, file.Quarantine), cmp.Or(f.billingProject, file.BillingProject)
	if err := a.checkOutputs(ctx, planPaths(file), f.output.file()); err != nil {
		return err
	}
	if f.dryRun {
		return a.dryRunAction(ctx, f.action, file.Plan, f.output)
	}
	if f.action != dedupe.ActionValidate && !f.yes {
		if err := a.confirm(ctx, f.action, file); err != nil {
			return err
		}
	}
	var done dedupe.Outcome
	err = a.work(ctx, func(ctx context.Context) (err error) {
		done, err = a.repairer().Run(ctx, f.action, file)
		return err
	})
	if err != nil {
		return err
	}
	if done.BytesBilled = a.billed(file.Source); f.action == dedupe.ActionValidate && done.State != dedupe.StateApplied {
		a.exitCode = exitFindings
	}
	err = a.emit(f.output.path, func(w io.Writer) error { return outcome.Write(w, done, f.output.format, path, a.style(f.output.path)) })
	if err != nil && done.Changed {
		return fault.As(fault.Unfinished, fmt.Errorf("the %s took effect, but %w", f.action, err))
	}
	return err
}

// planPaths lists the files that a plan depends on.
func planPaths(file repair.PlanFile) []string {
	return []string{file.Path, file.Source, cmp.Or(file.CleanedFile, file.Source)}
}

func (a *app) confirm(ctx context.Context, action dedupe.Action, file repair.PlanFile) error {
	if !term.IsTerminal(a.stdin) {
		return fault.Inputf("there is no terminal to ask at, so %s needs --yes. Nothing was changed", action)
	}
	rows, table := words.Rows(file.Removal.Rows), fmt.Sprintf("table %s of %s", file.Table, file.Source)
	if isBigQuery(file.Source) {
		table = file.Source
	}
	question := map[dedupe.Action]string{
		dedupe.ActionApply: fmt.Sprintf("Move %s from %s to a quarantine?", rows, table),
		dedupe.ActionUndo:  fmt.Sprintf("Put %s back into %s?", rows, table),
		dedupe.ActionPurge: fmt.Sprintf("Drop the quarantine of %s for good? There is no undo after that.", table),
	}[action]
	if file.OnFiles() {
		if action == dedupe.ActionPurge {
			return nil
		}
		question = map[dedupe.Action]string{
			dedupe.ActionApply: fmt.Sprintf("Write %s, leaving out %s?", file.CleanedFile, rows),
			dedupe.ActionUndo:  fmt.Sprintf("Remove %s?", file.CleanedFile),
		}[action]
	}
	if action == dedupe.ActionUndo {
		question = strings.Join(append(repair.UndoCautions(file.Plan), question), " ")
	}
	yes, err := term.Confirm(ctx, a.stdin, a.stderr, words.Plain(question))
	if err == nil && !yes {
		err = fault.Refusedf("not confirmed")
	}
	if err != nil {
		return repair.Unchanged{Err: err}
	}
	return nil
}

func (a *app) repairer() repair.Repairer {
	actor := "an unknown user"
	if current, err := user.Current(); err == nil {
		actor = current.Username
	}
	if host, err := os.Hostname(); err == nil {
		actor += "@" + host
	}
	return repair.Repairer{Opener: engines{a}, Actor: actor}
}
