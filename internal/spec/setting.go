package spec

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/config"
)

// Setting is one flag, or key of unreplay.yaml, and the field that it sets. It is a pflag.Value.
type Setting struct {
	Name, Usage, Default string
	Commands             Command
	Kind                 config.Kind
	// Choices, if set, are all its values.
	Choices []string
	// OnlyFor, if set, names the sources that it suits. A driver says whether its own are among them.
	OnlyFor string

	// isPath marks a file's name, and isWholeRun a setting that cannot differ between tables.
	isPath, isWholeRun bool
	// hasCommas marks a list of which one value may hold several.
	hasCommas bool
	// store sets the field. It is given one value, unless the setting is a list.
	store func(values []string) error
	// spec, if set, records that the setting was given.
	spec *Spec
}

func (s Setting) of(commands Command) Setting { s.Commands = commands; return s }
func (s Setting) onlyFor(what string) Setting { s.OnlyFor = what; return s }
func (s Setting) path() Setting               { s.isPath = true; return s }
func (s Setting) wholeRun() Setting           { s.isWholeRun = true; return s }

// Or gives the setting a default.
func (s Setting) Or(text string) Setting { s.Default = text; return s }

// Add lets a setting of one command's own record in s that it was given.
func (s *Spec) Add(setting Setting) Setting { setting.spec = s; return setting }

// String is the default, for a command's help.
func (s Setting) String() string { return s.Default }

// Type names the value in a command's help, where the usage does not.
func (s Setting) Type() string {
	if s.Kind == config.Switch {
		return "bool"
	}
	return "WORD"
}

// Set reads one use of a flag. A list's later uses add to it.
func (s Setting) Set(text string) error {
	if s.Kind != config.List {
		return s.setAll([]string{text})
	}
	values := []string{text}
	if s.hasCommas {
		var err error
		values, err = csv.NewReader(strings.NewReader(text)).Read()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return s.setAll(slices.Concat(s.spec.Written(s.Name), values))
}

func (s Setting) setAll(values []string) error {
	written := config.Setting{Key: keyOf(s.Name), Values: values, Listed: s.Kind == config.List}
	others := slices.DeleteFunc(slices.Clone(s.spec.given), func(other config.Setting) bool { return other.Key == written.Key })
	s.spec.given = slices.Concat(others, []config.Setting{written})
	return s.store(slices.Clone(values))
}

func keyOf(name string) string { return strings.ReplaceAll(name, "-", "_") }

func parsed[T any](name string, field *T, parse func(string) (T, error), usage string) Setting {
	return Setting{Name: name, Usage: usage, store: func(values []string) (err error) {
		*field, err = parse(values[0])
		return err
	}}
}

// Text is a setting that takes any text.
func Text(name string, field *string, usage string) Setting {
	return parsed(name, field, func(text string) (string, error) { return text, nil }, usage)
}

// Switch is a setting that is on or off.
func Switch(name string, field *bool, usage string) Setting {
	s := parsed(name, field, strconv.ParseBool, usage)
	s.Kind = config.Switch
	return s
}

// Number is a setting that takes a whole number.
func Number[T int | int64](name string, field *T, usage string) Setting {
	s := parsed(name, field, func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 0, 64)
		return T(n), err
	}, usage)
	s.Kind = config.Number
	return s
}

// Length is a setting that takes a time of more than nothing, in days too.
func Length(name string, field *time.Duration, usage string) Setting {
	return parsed(name, field, parseLength, usage)
}

// Repeated is a list to which each use of the flag adds one value.
func Repeated(name string, field *[]string, usage string) Setting {
	return Setting{Name: name, Usage: usage, Kind: config.List, store: func(values []string) error {
		*field = values
		return nil
	}}
}

// Names is a list whose values may also be given at once, with commas between them.
func Names(name string, field *[]string, usage string) Setting {
	s := Repeated(name, field, usage)
	s.hasCommas = true
	return s
}

// Choice is a setting with a fixed list of values, of which the first is the default.
func Choice[T ~string](name string, field *T, usage string, allowed ...T) Setting {
	var choices []string
	for _, value := range allowed {
		choices = append(choices, string(value))
	}
	list := strings.Join(choices, ", ")
	s := parsed(name, field, func(text string) (T, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("use one of %s", list)
		}
		return T(text), nil
	}, usage+": "+list)
	s.Choices = choices
	return s.Or(choices[0])
}
