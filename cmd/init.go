package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/discover"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/layout"
	"github.com/unreplay/unreplay/internal/safefile"
)

type initFlags struct {
	request      *requestFlags
	name, output string
	schema       bool
}

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init SOURCE",
		Short: "Write a commented " + config.Name + " for a table",
		Long: `Propose the table's key, time and delivery columns, and write them to
` + config.Name + ` for you to check. It knows the columns that Pub/Sub, Airbyte, dlt,
Fivetran, Stitch, Segment, Snowplow and Kafka sinks add. It tries its choice with
an audit, except on BigQuery, where it reads only the schema.

Any flag of audit that you give is written too. It never overwrites a file.`,
		Example: `  unreplay init warehouse.duckdb --table events
  unreplay init bq://project.dataset.events --subscription sub --job my-job
  unreplay init orders.csv --output -     # to paste into a file that you have
  unreplay init --schema > unreplay.schema.json`,
	}
	flags := command.Flags()
	f := &initFlags{request: addRequestFlags(flags, audit.AllChecks)}
	flags.StringVar(&f.name, "name", "", "what to call the table (default its own `NAME`)")
	flags.StringVarP(&f.output, "output", "o", "", "write this `FILE`, or - for standard output (default "+config.Name+")")
	flags.BoolVar(&f.schema, "schema", false, "print the JSON Schema of "+config.Name+" instead, for an editor")
	command.Args = func(command *cobra.Command, args []string) error {
		if f.schema {
			return cobra.NoArgs(command, args)
		}
		return needs("a SOURCE")(command, args)
	}
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if f.schema {
			return a.emit(strings.TrimPrefix(f.output, "-"), func(w io.Writer) error { return config.WriteSchema(w, configKeys()) })
		}
		return a.writeConfig(ctx, f, args[0])
	})
	return command
}

func (a *app) writeConfig(ctx context.Context, f *initFlags, argument string) error {
	path := cmp.Or(f.output, a.config, config.Name)
	if path != "-" && safefile.Exists(path) {
		return fault.Inputf("%s already exists; add --output - to print an entry that you can paste into it, or name another file", path)
	}
	if argument == fileset.Stdin {
		return fault.Inputf("standard input cannot be read again; save it to a file and name that")
	}
	source, err := a.admit(argument)
	if err != nil {
		return err
	}
	if path != "-" {
		if err := a.checkOutputs(ctx, f.request.inputs(source), output{"--output", path}); err != nil {
			return err
		}
	}
	request, err := a.request(f.request, source)
	if err != nil {
		return err
	}
	name := request.Input.Name
	if !isDatabase(source) {
		name, _, _ = strings.Cut(strings.TrimLeft(filepath.Base(name), "*."), ".")
	}
	draft := config.Draft{Name: cmp.Or(f.name, strings.TrimPrefix(name, "public."), "events"), Source: relativeTo(path, source)}
	if err := a.work(ctx, func(ctx context.Context) error { return a.chooseRule(ctx, f.request, request, &draft) }); err != nil {
		return err
	}
	draft.Settings, draft.NeedsPassword = f.settings(path), postgres.IsAddress(source)
	if path == "-" {
		return a.emit("", draft.Write)
	}
	if err := a.emit(path, draft.Write); err != nil {
		return err
	}
	return a.emit("", func(w io.Writer) error {
		var s layout.Screen
		s.Say("WROTE", fmt.Sprintf("%s, with the table %s.", path, draft.Name))
		s.Say("Rule", draft.Summary())
		s.Say("Tried", draft.Trial)
		s.Say("Next", "Check those columns in the file, and then run:")
		if path == config.Name {
			s.Command("", []string{"unreplay", "audit"})
		} else {
			s.Command("", []string{"unreplay", "audit", "--config", path})
		}
		_, err := io.WriteString(w, s.Render(a.style("")))
		return err
	})
}

// chooseRule proposes what the flags leave open.
func (a *app) chooseRule(ctx context.Context, f *requestFlags, request collect.Request, draft *config.Draft) (err error) {
	draft.Proposal, err = discover.Propose(ctx, discover.Request{
		Name: draft.Name, Audit: request, KeyGiven: f.set.Changed("key"), TimeGiven: f.set.Changed("time-column"),
		DeliveryGiven: f.set.Changed("delivery-columns") || f.set.Changed("arrival-column"),
		Open: func(ctx context.Context, rule audit.Rule) (engine.Reader, error) {
			return a.open(ctx, audit.Input{Origin: request.Input.Origin, Rule: rule})
		},
	})
	return err
}

// settings are the other flags that were given, with no secret in them.
func (f *initFlags) settings(configPath string) (settings []config.Setting) {
	chosen := []string{"name", "output", "config", "key", "time-column", "delivery-columns", "arrival-column", "quiet", "color", "now", "dry-run"}
	f.request.set.Visit(func(flag *pflag.Flag) {
		s := config.Setting{Key: keyOf(flag.Name), Values: []string{flag.Value.String()}}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			s.Values, s.Listed = slices.Clone(list.GetSlice()), true
		}
		for i, value := range s.Values {
			switch flag.Name {
			case "history", "save-history":
				metric, path := history.Split(value)
				s.Values[i] = strings.TrimPrefix(metric+"="+relativeTo(configPath, path), "=")
			case "prometheus":
				s.Values[i] = f.request.gathered.again[slices.Index(f.request.gathered.again, "--prometheus")+1]
			}
		}
		if !slices.Contains(chosen, flag.Name) {
			settings = append(settings, s)
		}
	})
	return settings
}

// relativeTo spells a path so that it reads the same from the configuration's folder.
func relativeTo(configPath, path string) string {
	here, err := os.Getwd()
	if err != nil || filepath.IsAbs(path) || strings.Contains(path, "://") || filepath.Dir(configPath) == "." {
		return path
	}
	folder, _ := filepath.Abs(filepath.Dir(configPath)) // It fails only where Getwd does.
	if relative, err := filepath.Rel(folder, filepath.Join(here, path)); err == nil {
		return relative
	}
	return filepath.Join(here, path)
}
