package cmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// needs accepts one argument, and says what it is.
func needs(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("%s needs %s", command.CommandPath(), what)
		case len(args) == 1:
			return nil
		}
		if err := unknownSubcommand(command, args[0]); err != nil {
			return err
		}
		return fmt.Errorf("%s takes one argument, %s, and was given %d; put a pattern in quotes", command.CommandPath(), what, len(args))
	}
}

// unknownSubcommand returns an error if name looks like a misspelt subcommand.
func unknownSubcommand(command *cobra.Command, name string) error {
	var names []string
	for _, sub := range command.Commands() {
		names = append(names, sub.Name())
	}
	if _, near := words.Nearest(name, names); !near && (len(names) == 0 || command.Name() == "audit") {
		return nil
	}
	return fmt.Errorf("%s has no command %q. %s", command.CommandPath(), name, words.Suggest(name, names))
}

// pipelineArgs accepts the @NAME of a table, for the commands that read only its pipeline.
func pipelineArgs(command *cobra.Command, args []string) error {
	if len(args) > 1 || (len(args) == 1 && !strings.HasPrefix(args[0], "@")) {
		return fmt.Errorf("%s reads no table, and was given %q; name the pipeline with --subscription and --job, or give one @NAME",
			command.CommandPath(), args[len(args)-1])
	}
	return nil
}

// completeSource offers the configuration's tables after an @, and otherwise files. It opens no connection.
func (a *app) completeSource(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []cobra.Completion
	if file, err := a.spec.LoadConfig(); err == nil {
		for _, name := range file.Names() {
			if strings.HasPrefix("@"+name, typed) && !strings.ContainsAny(name, "\t\n\r") {
				names = append(names, "@"+name)
			}
		}
	}
	if strings.HasPrefix(typed, "@") {
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return names, cobra.ShellCompDirectiveDefault
}
