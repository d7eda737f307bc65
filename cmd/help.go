package cmd

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/internal/spec"
)

const (
	helpWidth = 80
	// fewFlags is the most that are read at a glance with no headings.
	fewFlags = 10
)

// groupFlagsInHelp has the help of every command wrap its flags, and put them under headings.
func groupFlagsInHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.NewReplacer(
		"Flags:\n{{.LocalFlags.FlagUsages ", "{{groupedFlags .LocalFlags ",
		".InheritedFlags.FlagUsages ", ".InheritedFlags.FlagUsagesWrapped 80 ",
	).Replace(root.UsageTemplate()))
}

// Cobra keeps template functions in a map that runs share, so it is written before any begins.
func init() { cobra.AddTemplateFunc("groupedFlags", groupedFlags) }

func groupedFlags(flags *pflag.FlagSet) string {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	groups := spec.Grouped(names)
	if len(names) <= fewFlags {
		groups = []spec.FlagGroup{{Title: "Flags", Names: names}}
	}
	var sections []string
	for _, group := range groups {
		members := pflag.NewFlagSet(group.Title, pflag.ContinueOnError)
		members.SortFlags = false
		for _, name := range group.Names {
			members.AddFlag(flags.Lookup(name))
		}
		sections = append(sections, group.Title+":\n"+members.FlagUsagesWrapped(helpWidth))
	}
	return strings.Join(sections, "\n")
}
