// Package config reads unreplay.yaml: the tables of a scheduled audit, their flags, and the findings that are accepted.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unreplay/unreplay/internal/fault"
)

const (
	// Name is the file that is read unless another is given.
	Name = "unreplay.yaml"
	// Version is that of the format.
	Version = 1
)

// Key is a flag that the file may set.
type Key struct {
	// Name is the flag's, with underscores.
	Name, Usage string
	Kind        Kind
	// Choices, if set, are all its values.
	Choices []string
	// WholeRun is set on a flag that cannot differ between tables.
	WholeRun bool
}

// Kind is the form of a key's value.
type Kind int

// The kinds of key. A list may also be written as one value.
const (
	Text Kind = iota
	Number
	Switch
	List
)

// The keys that are not flags.
const (
	keyName, keySource = "name", "source"
	keyRate, keyAccept = "max_copy_rate", "accept"
)

// File is a configuration whose form has been checked. Its variables are expanded only for the tables that are used.
type File struct {
	Path     string
	defaults mapping
	tables   []mapping
	keys     []Key
}

// Errorf is a mistake on a line of the file.
func (f *File) Errorf(line int, format string, args ...any) error {
	return fault.Inputf("%s, line %d: %w", f.Path, line, fmt.Errorf(format, args...))
}

// Parse checks the text of a file against the keys that it may hold.
func Parse(path string, text []byte, keys []Key) (*File, error) {
	f := &File{Path: path, keys: keys}
	var document, another yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, fault.Inputf("%s is empty; remove it, and write one with unreplay init SOURCE", path)
	} else if err != nil {
		return nil, fault.Inputf("%s is not valid YAML (%s); check the indentation, and put quotes around a value that holds * @ : { or #",
			path, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if err := decoder.Decode(&another); !errors.Is(err, io.EOF) && (err != nil || another.Content[0].Tag != "!!null") {
		return nil, fault.Inputf("%s has more after a --- line, which would not be audited; list every table under one tables key", path)
	}
	// The version comes first, as a newer file may well have keys that are not known.
	top, err := f.mapping(document.Content[0], "the file", nil)
	if err != nil {
		return nil, err
	}
	if node := top.get("version"); node != nil && node.Value != strconv.Itoa(Version) {
		return nil, f.Errorf(node.Line, "this unreplay reads version %d; version %q needs a newer one, or is a mistake", Version, node.Value)
	}
	if _, err := f.mapping(document.Content[0], "the file", []string{"version", "defaults", "tables"}); err != nil {
		return nil, err
	}
	if top.get("version") == nil {
		return nil, f.Errorf(top.line, "the file needs the line version: %d", Version)
	}
	return f, f.readTables(top)
}

func (f *File) readTables(top mapping) (err error) {
	known := []string{keySource, keyRate, keyAccept}
	for _, key := range f.keys {
		known = append(known, key.Name)
	}
	if node := top.get("defaults"); node != nil && node.Tag != "!!null" {
		if f.defaults, err = f.mapping(node, "defaults", known); err != nil {
			return err
		}
	}
	list := top.get("tables")
	if list == nil || list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return f.Errorf(max(top.line, lineOf(list)), "tables must list at least one table, each starting with - name:")
	}
	for _, node := range list.Content {
		table, err := f.mapping(node, "a table", append(known, keyName))
		if err != nil {
			return err
		}
		for _, key := range []string{keyName, keySource} {
			value := table.get(key)
			if key == keySource {
				value = f.sourceOf(table)
			}
			if value == nil || value.Kind != yaml.ScalarNode || value.Tag == "!!null" || value.Value == "" {
				return f.Errorf(table.line, "this table needs a %s", key)
			}
		}
		if name := table.get(keyName); slices.Contains(f.Names(), name.Value) {
			return f.Errorf(name.Line, "there is already a table named %q", name.Value)
		}
		for _, key := range f.keys {
			if value := table.get(key.Name); key.WholeRun && value != nil {
				return f.Errorf(value.Line, "%s is for the whole run; put it under defaults", key.Name)
			}
		}
		f.tables = append(f.tables, table)
	}
	return nil
}

// sourceOf returns a table's own source, or else the default one, or nil.
func (f *File) sourceOf(table mapping) *yaml.Node {
	return cmp.Or(table.get(keySource), f.defaults.get(keySource))
}

// Names lists the tables, in order.
func (f *File) Names() []string {
	names := make([]string, len(f.tables))
	for i, table := range f.tables {
		names[i] = table.get(keyName).Value
	}
	return names
}
