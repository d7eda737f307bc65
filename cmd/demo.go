package cmd

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/demo"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/spec"
)

const demoFolder = "unreplay-demo"

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Write a table with a real kind of incident in it, and audit it",
		Long: `Write DIR/warehouse.duckdb and DIR/history.csv, and run the ordinary audit on
them. In the made-up data a pipeline stalls for 66 hours, and three days of
events are stored twice. The database has six small tables too, three of them
faulty, for unreplay scan. DIR is ` + demoFolder + ` unless you name another.

Running it again starts afresh. It never overwrites a file that it did not make.`,
		Example: `  unreplay demo
  unreplay demo big --scale 1`,
		Args: cobra.MaximumNArgs(1),
	}
	scale := command.Flags().Float64("scale", demo.DefaultScale, "the size, where 1 is 48,630,312 rows and about 2 GB")
	a.define(command, spec.Demo, func(ctx context.Context, args []string) error {
		if !(*scale >= demo.MinScale && *scale <= demo.MaxScale) {
			return fault.Inputf("--scale must be between %v and %v", demo.MinScale, demo.MaxScale)
		}
		folder := demoFolder
		if len(args) > 0 {
			folder = args[0]
		}
		err := a.demo(ctx, folder, *scale)
		a.exitCode = exitOK // Its findings are the point.
		return err
	})
	return command
}

func (a *app) demo(ctx context.Context, folder string, scale float64) error {
	a.spec.Origin = audit.Origin{Source: filepath.Join(folder, demo.DatabaseFile), Table: demo.Table}
	a.spec.History.Files = []string{filepath.Join(folder, demo.HistoryFile)}
	job, err := a.runner.Job(a.spec)
	if err != nil {
		return err
	}
	if _, err := job.Clock(); err != nil {
		return err
	}
	// It is made first, so that --save and --output can point into it.
	if err := demo.MakeFolder(folder); err != nil {
		return err
	}
	if err := checkAuditOutputs(ctx, job, job); err != nil {
		return err
	}
	writing, done := job.Work(ctx)
	err = demo.Write(writing, a.embedded(a.spec), folder, scale)
	done()
	if err != nil {
		return err
	}
	return a.audit(ctx, job)
}
