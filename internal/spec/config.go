package spec

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/history"
)

// largestConfig is in bytes: some thousands of tables.
const largestConfig = 4 << 20

// Keys lists the settings that unreplay.yaml may hold.
func Keys() []config.Key {
	var keys []config.Key
	for _, s := range new(Spec).Settings() {
		if s.Name != "config" {
			usage := strings.ReplaceAll(s.Usage, "`", "")
			keys = append(keys, config.Key{Name: keyOf(s.Name), Usage: usage, Kind: s.Kind, Choices: s.Choices, WholeRun: s.isWholeRun})
		}
	}
	return keys
}

// LoadConfig reads the configuration that was named, or else the one in the working folder.
func (s Spec) LoadConfig() (*config.File, error) {
	path := cmp.Or(s.Config, config.Name)
	if _, err := os.Stat(path); os.IsNotExist(err) && s.Config == "" {
		return nil, fault.Inputf("this needs a SOURCE, or an %s in this folder or at --config; unreplay init SOURCE writes one", config.Name)
	}
	text, err := textfile.ReadSmall(path, largestConfig)
	if err != nil {
		return nil, err
	}
	return config.Parse(path, text, Keys())
}

// With returns the spec with a table's settings, where it has none of its own. The table's come before the file's defaults.
// suits reports whether a setting that is only for some sources applies to this one.
func (s Spec) With(file *config.File, table config.Table, suits func(setting string) bool) (Spec, error) {
	s.Name = table.Name
	s.ConfigPath = file.Path
	s.ConfigNames = file.Names()
	s.Tolerance = table.Tolerance
	// Days that are asked for by hand are all wanted, changed or not.
	daysByHand := s.Has("from", "to", "last")
	isWanted := func(setting Setting) bool { return setting.Name != "changed-since" || !daysByHand }
	if err := s.fill(file, table.Own, isWanted); err != nil {
		return s, err
	}

	// A table's own range, of whichever kind, is the whole of it.
	hasDays, hasChanges := s.Has("from", "to", "last"), s.Has("changed-since")
	s.ChangedIfKnown = !hasChanges || (s.ChangedIfKnown && !table.HasOwn("changed_since"))
	// A default is for the tables that it suits.
	hasPipeline := s.Has("subscription", "job") || table.HasDefault("subscription") || table.HasDefault("job")
	err := s.fill(file, table.Defaults, func(setting Setting) bool {
		switch setting.Name {
		case "project", "region":
			return hasPipeline
		case "changed-since":
			return !hasDays
		case "from", "to", "last":
			return !hasChanges
		}
		return setting.OnlyFor == "" || suits(setting.Name)
	})
	return s, err
}

// rivals lists, for a setting, those that it rules out.
var rivals = map[string][]string{
	"last":                {"from", "to", "all"},
	"from":                {"last", "all"},
	"to":                  {"last", "all"},
	"all":                 {"last", "from", "to", "changed-since"},
	"changed-since":       {"all"},
	"baseline":            {"expected-daily-rows"},
	"expected-daily-rows": {"baseline"},
}

// isDecided reports whether a setting has been given, or has been ruled out by another.
func (s Spec) isDecided(name string) bool {
	for other, ruledOut := range rivals {
		if s.Has(other) && (other != "all" || s.All) && slices.Contains(ruledOut, name) {
			return true
		}
	}
	return slices.ContainsFunc(s.given, func(given config.Setting) bool { return given.Key == keyOf(name) })
}

// takesFromFile reports whether the command reads a setting from the configuration.
func (s Spec) takesFromFile(setting Setting) bool {
	if s.Command == Pipeline {
		// These commands have a zone or a threshold of their own, and must not write over what a table's audit saved.
		return setting.Name == "tz" || setting.Name == "fail-on" || (setting.Commands&(Pipeline|Global) != 0 && setting.Name != "save-history")
	}
	return setting.Commands&(s.Command|Global) != 0
}

func (s *Spec) fill(file *config.File, lines []config.Setting, isWanted func(Setting) bool) error {
	before := *s
	for _, line := range lines {
		setting := s.Setting(line.Key)
		if before.isDecided(setting.Name) || !s.takesFromFile(setting) || !isWanted(setting) {
			continue
		}
		values := setting.withPaths(line.Values, file.Beside)
		var err error
		if line.Listed {
			err = setting.setAll(values)
		} else {
			err = setting.Set(values[0])
		}
		if err == nil && setting.Name == "tz" {
			_, err = s.Zone()
		}
		if err != nil {
			return file.Errorf(line.Line, "%s: %w", line.Key, err)
		}
	}
	return nil
}

// withPaths returns the values with each file's name changed by move.
func (s Setting) withPaths(values []string, move func(path string) string) []string {
	values = slices.Clone(values)
	for i, value := range values {
		switch {
		case s.Name == "history":
			metric, path := history.Split(value)
			values[i] = strings.TrimPrefix(metric+"="+move(path), "=")
		case s.Name == "against" && strings.HasPrefix(value, "@"):
		case s.isPath:
			values[i] = move(value)
		}
	}
	return values
}

// ForConfig returns the given settings, less some, as a configuration at that path would hold them.
func (s Spec) ForConfig(path string, leftOut ...string) []config.Setting {
	var lines []config.Setting
	for _, setting := range s.Settings() {
		if s.Has(setting.Name) && !slices.Contains(leftOut, setting.Name) {
			values := setting.withPaths(s.Written(setting.Name), func(file string) string { return RelativeTo(path, file) })
			lines = append(lines, config.Setting{Key: keyOf(setting.Name), Values: values, Listed: setting.Kind == config.List})
		}
	}
	return lines
}

// RelativeTo spells a path so that it reads the same from a configuration's folder.
func RelativeTo(configPath, path string) string {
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
