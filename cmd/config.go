package cmd

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/textfile"
)

// largestConfig is in bytes: some thousands of tables.
const largestConfig = 4 << 20

func flagOf(key string) string { return strings.ReplaceAll(key, "_", "-") }
func keyOf(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

// configKeys lists the flags of the commands that take a table from the file.
func configKeys() []config.Key {
	var scratch app
	run, all, volume := &cobra.Command{}, &cobra.Command{}, &cobra.Command{}
	scratch.addRunFlags(run)
	addAuditFlags(all, audit.AllChecks)
	addAuditFlags(volume, audit.VolumeOnly)
	var keys []config.Key
	for _, flags := range []*pflag.FlagSet{run.PersistentFlags(), all.Flags(), volume.Flags(), scratch.planCommand().Flags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			key := config.Key{Name: keyOf(flag.Name), WholeRun: slices.Contains([]string{"format", "output", "save", "quiet", "color", "dry-run"}, flag.Name)}
			if key.Name == "config" || slices.ContainsFunc(keys, func(other config.Key) bool { return other.Name == key.Name }) {
				return
			}
			_, key.Usage = pflag.UnquoteUsage(flag)
			key.Kind = map[string]config.Kind{"bool": config.Switch, "int": config.Number, "int64": config.Number, "stringSlice": config.List, "stringArray": config.List}[flag.Value.Type()]
			if choice, isChoice := flag.Value.(interface{ names() []string }); isChoice {
				key.Choices = choice.names()
			}
			keys = append(keys, key)
		})
	}
	return keys
}

func (a *app) loadConfig() (*config.File, error) {
	path := cmp.Or(a.config, config.Name)
	if _, err := os.Stat(path); os.IsNotExist(err) && a.config == "" {
		return nil, fault.Inputf("this needs a SOURCE, or an %s in this folder or at --config; unreplay init SOURCE writes one", config.Name)
	}
	text, err := textfile.ReadSmall(path, largestConfig)
	if err != nil {
		return nil, err
	}
	return config.Parse(path, text, configKeys())
}

// resolve returns the source that an argument means, as it may be shown. For @NAME that is a table of the
// configuration, whose settings it gives to the flags. Given --config, the defaults apply to any source.
func (a *app) resolve(f *requestFlags, argument string) (string, error) {
	name, named := strings.CutPrefix(argument, "@")
	if !named && a.config == "" {
		return a.admit(argument)
	}
	file, err := a.loadConfig()
	if err != nil {
		return "", err
	}
	table, err := file.Defaults()
	if table.Source = argument; named {
		table, err = file.Table(name)
		table.Source = file.Beside(table.Source)
	}
	if err != nil {
		return "", err
	}
	return a.configure(f, file, table)
}

// configure gives the flags a table's settings, where the command line has not spoken, and returns its source.
func (a *app) configure(f *requestFlags, file *config.File, table config.Table) (string, error) {
	source, err := a.admit(table.Source)
	if err != nil {
		return "", file.Errorf(table.Line, "%w", err)
	}
	f.name, f.tolerance, f.configPath = table.Name, table.Tolerance, file.Path
	settled := given(f.set)
	// Days that are asked for by hand are all wanted, changed or not.
	if slices.ContainsFunc([]string{"from", "to", "last"}, f.set.Changed) {
		settled = append(settled, "changed-since")
	}
	if err := applySettings(f.set, file, table.Own, settled); err != nil {
		return "", err
	}
	// A default is for the tables that it suits.
	if settled = append(settled, given(f.set)...); !isBigQuery(source) {
		settled = append(settled, "billing-project")
	}
	settled = append(settled, unsuitedFlags(source)...)
	if !isDatabase(source) || isBigQuery(source) {
		settled = append(settled, "table")
	}
	if !slices.ContainsFunc([]string{"subscription", "job"}, func(flag string) bool {
		return f.set.Changed(flag) || slices.ContainsFunc(table.Defaults, func(s config.Setting) bool { return s.Key == flag })
	}) {
		settled = append(settled, "project", "region")
	}
	if err := applySettings(f.set, file, table.Defaults, settled); err != nil {
		return "", err
	}
	return source, a.checkRunFlags()
}

// given lists the flags that are set, and those that they rule out.
func given(flags *pflag.FlagSet) (names []string) {
	rivals := map[string][]string{
		"last": {"from", "to", "all"}, "from": {"last", "all"}, "to": {"last", "all"}, "all": {"last", "from", "to", "changed-since"},
		"changed-since": {"all"}, "baseline": {"expected-daily-rows"}, "expected-daily-rows": {"baseline"},
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		if names = append(names, flag.Name); flag.Value.String() != "false" {
			names = append(names, rivals[flag.Name]...)
		}
	})
	return names
}

// applySettings skips what is settled, and the flags that this command lacks.
func applySettings(flags *pflag.FlagSet, file *config.File, settings []config.Setting, settled []string) error {
	for _, setting := range settings {
		name := flagOf(setting.Key)
		flag := flags.Lookup(name)
		if flag == nil || slices.Contains(settled, name) || isForAuditOnly(flags, name) {
			continue
		}
		values := slices.Clone(setting.Values)
		for i, value := range values {
			switch name {
			case "history":
				metric, path := history.Split(value)
				values[i] = strings.TrimPrefix(metric+"="+file.Beside(path), "=")
			case "output", "save", "save-history", "plan-file", "cleaned-file":
				values[i] = file.Beside(value)
			}
		}
		var err error
		if setting.Listed {
			err = flag.Value.(pflag.SliceValue).Replace(values)
		} else {
			err = flag.Value.Set(values[0])
		}
		if flag.Changed = true; err == nil && name == "tz" {
			_, err = loadZone(values[0])
		}
		if err != nil {
			return file.Errorf(setting.Line, "%s: %w", setting.Key, err)
		}
	}
	return nil
}

// isForAuditOnly keeps other commands from writing as, or over what, the audit of a table does.
func isForAuditOnly(flags *pflag.FlagSet, name string) bool {
	readsTable, isPlan := flags.Lookup("key") != nil, flags.Lookup("plan-file") != nil
	return ((isPlan || !readsTable) && (name == "format" || name == "output")) || (!readsTable && name == "save-history")
}

// resolvePipeline gives the flags the pipeline of the table in args, if there is one.
func (a *app) resolvePipeline(flags *pflag.FlagSet, f *historyFlags, args []string) error {
	if len(args) == 0 {
		return nil
	}
	source, err := a.resolve(&requestFlags{set: flags}, args[0])
	if !strings.Contains(f.pipeline.Subscription, "/") && f.pipeline.IsNamed() {
		f.pipeline.Project = cmp.Or(f.pipeline.Project, projectOf(source))
	}
	return err
}
