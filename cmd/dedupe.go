package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/outcome"
	"github.com/unreplay/unreplay/internal/ui/term"
	"github.com/unreplay/unreplay/internal/ui/words"
	"github.com/unreplay/unreplay/report"
)

func (a *app) dedupeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "dedupe",
		Short: "Plan, apply, validate, undo and list the removal of copies",
		Example: `  unreplay dedupe plan warehouse.duckdb --table events --plan-file plan.json
  unreplay dedupe apply plan.json
  unreplay dedupe validate plan.json
  unreplay dedupe list warehouse.duckdb`,
		Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownSubcommand(command, args[0])
			}
			return errors.New("unreplay dedupe needs a command: plan, apply, validate, undo, purge or list")
		},
	}
	command.AddCommand(a.planCommand(),
		a.actionCommand(dedupe.ActionApply, "Remove the planned rows, and prove the result",
			`In one transaction, move the planned rows to a quarantine table and prove that
nothing else was lost. If the rows are no longer the planned ones, or a proof
fails, nothing changes. For files, write the cleaned file instead, or with
--in-place rewrite those that hold copies; run it again if it was cut off.
ClickHouse has no transactions, so there too, run it again if it was cut off.`),
		a.actionCommand(dedupe.ActionValidate, "Check the table again, and say where the plan stands",
			`Say whether the plan is applied (exit 0), or is not_applied, undone, unsound,
half_done, or applied with new_copies since (exit 1). It changes nothing, and is
the thing to run if an apply was cut off.`),
		a.actionCommand(dedupe.ActionUndo, "Put the removed rows back",
			`Move the quarantined rows back into the table, keeping whatever was written
since. It refuses if a row that stayed has been changed or deleted, as its copy
would bring the old values back. For files, remove the cleaned file if the
source is still whole, or put back the originals of those rewritten in place.`),
		a.actionCommand(dedupe.ActionPurge, "Drop the quarantine",
			`Drop the plan's quarantine table or folder. After that the repair cannot be
undone.`),
		a.listCommand())
	return command
}

func (a *app) actionCommand(action dedupe.Action, short, long string) *cobra.Command {
	example := fmt.Sprintf("  unreplay dedupe %s plan.json", action)
	command := &cobra.Command{Use: string(action) + " PLAN", Short: short, Long: long, Args: needs("a PLAN file")}
	command.Example = example + "\n" + example + " --format json"
	settings := a.outputSettings(report.Table, report.JSON, report.Markdown)
	confirmed := action == dedupe.ActionValidate
	if !confirmed {
		command.Example += " --yes"
		settings = append(settings, spec.Switch("yes", &confirmed, "do not ask first (needed where there is no terminal)"))
	}
	kind := cmp.Or(map[dedupe.Action]spec.Command{dedupe.ActionApply: spec.Apply, dedupe.ActionUndo: spec.Undo}[action], spec.Inspect)
	a.define(command, kind, func(ctx context.Context, args []string) error { return a.act(ctx, action, args, confirmed) }, settings...)
	if action != dedupe.ActionApply {
		a.acceptID(command)
	}
	return command
}

// acceptID lets a command take a SOURCE and a plan's id in place of the plan's file.
func (a *app) acceptID(command *cobra.Command) {
	name := command.Name()
	command.Use = name + " {PLAN | SOURCE ID}"
	command.Long += `

If the plan file is gone, give the database and the plan's id, which
unreplay dedupe list shows. The checks and the exit codes are the same.`
	command.Example += fmt.Sprintf("\n  unreplay dedupe %s warehouse.duckdb 3fa9c1d2e4b5", name)
	command.ValidArgsFunction = a.completeSource
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > 2 {
			return fmt.Errorf("%s needs a PLAN file, or a SOURCE and a plan's ID", command.CommandPath())
		}
		return nil
	}
	reword(command, "table", "with an ID: seek it only among the repairs of this `TABLE`")
}

// findRepair takes a plan's file, or a source and a plan's id.
func (a *app) findRepair(ctx context.Context, action dedupe.Action, args []string) (*run.Repair, error) {
	if len(args) == 1 {
		return a.runner.Repair(ctx, a.spec, action, args[0])
	}
	job, err := a.resolve(args[0])
	if err != nil {
		return nil, err
	}
	return job.RecordedRepair(ctx, action, args[1])
}

func (a *app) act(ctx context.Context, action dedupe.Action, args []string, confirmed bool) error {
	job, err := a.findRepair(ctx, action, args)
	if err != nil {
		return err
	}
	if job.DryRun {
		return a.printEstimate(job.Price(ctx))
	}
	question := job.Question()
	if doubts := job.Doubts(); len(doubts) > 0 {
		a.warnOfDoubts(doubts)
		question = "By that warning, some of these rows may be events of their own. " + question
	}
	if !confirmed {
		if err := a.confirm(ctx, action, question); err != nil {
			return err
		}
	}
	done, err := job.Run(ctx)
	if err != nil {
		return err
	}
	if action == dedupe.ActionValidate && done.State != dedupe.StateApplied {
		a.exitCode = exitFindings
	}
	err = a.emit(job.Output, func(w io.Writer) error {
		return outcome.Write(w, done, job.Format, args[0], job.SourceEndpoint(), a.style(job.Output))
	})
	if err != nil && done.Changed {
		return fault.As(fault.Unfinished, fmt.Errorf("the %s took effect, but %w", action, err))
	}
	return err
}

// warnOfDoubts repeats what the audit has against a plan, for someone who may not have seen the plan.
func (a *app) warnOfDoubts(doubts []audit.Finding) {
	var s layout.Screen
	for _, doubt := range doubts {
		s.Say("WARNING", doubt.Message)
		s.Say("", words.Advice(doubt.NextStep, doubt.Command))
		if doubt.Command != "" {
			s.Line(doubt.Command)
		}
	}
	fmt.Fprint(a.stderr, s.Render(layout.Style{}))
}

func (a *app) confirm(ctx context.Context, action dedupe.Action, question string) error {
	if !term.IsTerminal(a.stdin) {
		return fault.Inputf("there is no terminal to ask at, so %s needs --yes. Nothing was changed", action)
	}
	if question == "" {
		return nil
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
