package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/layout"
)

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init SOURCE",
		Short: "Write a commented " + config.Name + " for a table",
		Long: `Work out the table's key, time and delivery columns, as scan does, and write them
to ` + config.Name + ` with the evidence, for you to check. It tries its choice with an
audit, except on BigQuery, where it only looks at the first rows, for free.

Any flag of audit that you give is written too. It never overwrites a file.`,
		Example: `  unreplay init warehouse.duckdb --table events
  unreplay init bq://project.dataset.events --subscription sub --job my-job
  unreplay init orders.csv --output -     # to paste into a file that you have
  unreplay init --schema > unreplay.schema.json`,
	}
	var name string
	var schema bool
	command.Args = func(command *cobra.Command, args []string) error {
		if schema {
			return cobra.NoArgs(command, args)
		}
		return needs("a SOURCE")(command, args)
	}
	work := func(ctx context.Context, args []string) error {
		if schema {
			return a.writeSchema(a.spec.Output)
		}
		return a.writeConfig(ctx, name, args[0])
	}
	a.define(command, spec.Init, work,
		spec.Text("name", &name, "what to call the table (default its own `NAME`)"),
		spec.Text("output", &a.spec.Output, "write this `FILE`, or - for standard output (default "+config.Name+")"),
		spec.Switch("schema", &schema, "print the JSON Schema of "+config.Name+" instead, for an editor"))
	return command
}

func (a *app) writeSchema(path string) error {
	if path == "-" {
		path = ""
	}
	if err := config.CheckSchemaPath(path); err != nil {
		return err
	}
	return a.emit(path, func(w io.Writer) error { return config.WriteSchema(w, spec.Keys()) })
}

func (a *app) writeConfig(ctx context.Context, name, source string) error {
	path := cmp.Or(a.spec.Output, a.spec.Config, config.Name)
	a.spec.Origin.Source = source
	job, err := a.runner.Job(a.spec)
	if err != nil {
		return err
	}
	draft, err := job.Draft(ctx, name, path)
	if err != nil {
		return err
	}
	if path == "-" {
		return a.emit("", draft.Write)
	}
	if err := a.emit(path, draft.Write); err != nil {
		return err
	}
	table := draft.Tables[0]
	var s layout.Screen
	s.Say("WROTE", fmt.Sprintf("%s, with the table %s.", path, table.Name))
	s.Say("Rule", table.Summary())
	s.Say("Why", strings.Join(table.Audit.Inferred.Evidence, " "))
	s.Say("Tried", table.Trial)
	s.Say("Next", "Check those columns in the file, and then run:")
	s.Command("", auditWith(path))
	return a.emitText("", s.Render(a.style("")))
}

// auditWith is the command that audits every table of a configuration.
func auditWith(path string) []string {
	if path == config.Name {
		return []string{"unreplay", "audit"}
	}
	return []string{"unreplay", "audit", "--config", path}
}
