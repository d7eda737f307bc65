package config

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Table is one table with its variables expanded.
type Table struct {
	Name, Source string
	// Line is the source's.
	Line int
	// Own are the table's settings, and Defaults the file's.
	Own, Defaults []Setting
	Tolerance     tolerance.Tolerance
}

// Setting is the value of a flag.
type Setting struct {
	Key  string
	Line int
	// Values has one, unless the setting was written as a list.
	Values []string
	Listed bool
}

// Table returns the table of that name.
func (f *File) Table(name string) (Table, error) {
	i := slices.Index(f.Names(), name)
	if i < 0 {
		return Table{}, fault.Inputf("%s has no table %q. %s", f.Path, name, words.Suggest(name, f.Names()))
	}
	t, err := f.Defaults()
	if err != nil {
		return t, err
	}
	source := f.sourceOf(f.tables[i])
	if t.Source, err = f.scalar(keySource, source); err != nil {
		return t, err
	}
	t.Name, t.Line = name, source.Line
	t.Source = f.Beside(t.Source)
	t.Own, err = f.settings(f.tables[i], &t.Tolerance)
	return t, err
}

// Defaults returns a table with no name and no source.
func (f *File) Defaults() (t Table, err error) {
	t.Defaults, err = f.settings(f.defaults, &t.Tolerance)
	return t, err
}

// Beside reads a relative path from the file's own folder, so that a job can run from any.
func (f *File) Beside(path string) string {
	if folder := filepath.Dir(f.Path); folder != "." && path != "" && !filepath.IsAbs(path) && !strings.Contains(path, "://") {
		return filepath.Join(folder, path)
	}
	return path
}

func (f *File) settings(m mapping, allowed *tolerance.Tolerance) (settings []Setting, err error) {
	for _, e := range m.entries {
		switch e.key {
		case keyName, keySource:
		case keyRate:
			allowed.MaxCopyRate, err = f.rate(e)
		case keyAccept:
			err = f.accept(e, allowed)
		default:
			var setting Setting
			setting, err = f.setting(e)
			settings = append(settings, setting)
		}
		if err != nil {
			return nil, err
		}
	}
	return settings, nil
}

func (f *File) setting(e entry) (Setting, error) {
	key := f.keys[slices.IndexFunc(f.keys, func(key Key) bool { return key.Name == e.key })]
	s, nodes := Setting{Key: e.key, Line: e.line}, []*yaml.Node{e.value}
	s.Listed = key.Kind == List && e.value.Kind == yaml.SequenceNode
	if s.Listed {
		nodes = e.value.Content
	}
	for _, node := range nodes {
		value, err := f.scalar(e.key, node)
		if err != nil {
			return s, err
		}
		s.Values = append(s.Values, value)
	}
	return s, nil
}

func (f *File) rate(e entry) (float64, error) {
	text, err := f.scalar(e.key, e.value)
	if err != nil {
		return 0, err
	}
	digits, percent := strings.CutSuffix(text, "%")
	rate, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent {
		rate /= 100
	}
	if err != nil || !(rate >= 0 && rate < 1) {
		return 0, f.Errorf(e.line, "%s is a share of the rows, below 1: write it like 0.001 or 0.1%%", e.key)
	}
	return rate, nil
}

func (f *File) accept(e entry, allowed *tolerance.Tolerance) error {
	if e.value.Kind != yaml.SequenceNode {
		return f.Errorf(e.line, "accept must be a list, with each entry starting with - code:")
	}
	for _, node := range e.value.Content {
		m, err := f.mapping(node, "an accept entry", []string{"code", "from", "to", "max", "reason", "expires"})
		if err != nil {
			return err
		}
		var a tolerance.Acceptance
		for _, field := range m.entries {
			if err := f.acceptField(&a, field); err != nil {
				return err
			}
		}
		switch {
		case a.Code == "" || strings.TrimSpace(a.Reason) == "":
			return f.Errorf(m.line, "an accept entry needs a code, and a reason for whoever reads the report")
		case a.Days.From != nil && a.Days.To != nil && *a.Days.From > *a.Days.To:
			return f.Errorf(m.line, "from %s is after to %s", a.Days.From, a.Days.To)
		}
		allowed.Accept = append(allowed.Accept, a)
	}
	return nil
}

func (f *File) acceptField(a *tolerance.Acceptance, field entry) error {
	text, err := f.scalar(field.key, field.value)
	if err != nil {
		return err
	}
	switch field.key {
	case "code":
		a.Code = text
		if !slices.Contains(tolerance.Codes(), text) {
			return f.Errorf(field.line, "%q is not a finding that can be accepted. %s", text,
				strings.Replace(words.Suggest(text, tolerance.Codes()), "It has", "Those are", 1))
		}
	case "reason":
		a.Reason = text
	case "max":
		most, err := strconv.ParseInt(strings.NewReplacer(",", "", "_", "").Replace(text), 10, 64)
		a.Max = &most
		if err != nil || most < 0 {
			return f.Errorf(field.line, "max must be a whole number from 0")
		}
	case "from":
		a.Days.From, err = f.day(field, text)
	case "to":
		a.Days.To, err = f.day(field, text)
	case "expires":
		a.Expires, err = f.day(field, text)
	}
	return err
}

func (f *File) day(field entry, text string) (*audit.Date, error) {
	day := new(audit.Date)
	if err := day.UnmarshalText([]byte(text)); err != nil {
		return nil, f.Errorf(field.line, "%s: %w", field.key, err)
	}
	return day, nil
}

// HasOwn reports whether the table itself sets a key.
func (t Table) HasOwn(key string) bool { return hasKey(t.Own, key) }

// HasDefault reports whether the file's defaults set a key.
func (t Table) HasDefault(key string) bool { return hasKey(t.Defaults, key) }

func hasKey(settings []Setting, key string) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool { return s.Key == key })
}
