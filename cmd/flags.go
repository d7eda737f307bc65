package cmd

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/report"
)

var shorthands = map[string]string{"output": "o", "quiet": "q", "yes": "y"}

func (a *app) addFlags(command *cobra.Command, flags *pflag.FlagSet, settings ...spec.Setting) {
	for _, setting := range settings {
		flag := flags.VarPF(a.spec.Add(setting), setting.Name, shorthands[setting.Name], setting.Usage)
		if setting.Kind == config.Switch {
			flag.NoOptDefVal = "true"
		}
		if len(setting.Choices) > 0 {
			complete := cobra.FixedCompletions(setting.Choices, cobra.ShellCompDirectiveNoFileComp)
			_ = command.RegisterFlagCompletionFunc(setting.Name, complete) // The flag exists.
		}
	}
}

// define gives a command the settings of its kind, any of its own, and its work.
func (a *app) define(command *cobra.Command, kind spec.Command, run func(context.Context, []string) error, own ...spec.Setting) {
	command.Flags().SortFlags = false
	a.addFlags(command, command.Flags(), append(a.spec.SettingsOf(kind), own...)...)
	command.RunE = func(command *cobra.Command, args []string) error {
		a.started = true
		a.spec.Command = kind
		// Commands differ in the format that they write by default.
		if format := command.Flags().Lookup("format"); format != nil && !format.Changed {
			a.spec.Format = report.Format(format.DefValue)
		}
		if err := a.spec.CheckRun(); err != nil {
			return err
		}
		return run(command.Context(), args)
	}
}

// outputSettings are for a command that writes no audit. The first format is its default.
func (a *app) outputSettings(formats ...report.Format) []spec.Setting {
	return []spec.Setting{
		spec.Choice("format", &a.spec.Format, "how to write the result", formats...),
		spec.Text("output", &a.spec.Output, "write the result to this `FILE`"),
	}
}

// reword changes what a command's help says of a flag.
func reword(command *cobra.Command, name, usage string) { command.Flags().Lookup(name).Usage = usage }
