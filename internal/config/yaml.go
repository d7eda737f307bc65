package config

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file reads YAML's nodes: aliases, merges and variables.

// mapping is a YAML mapping, in order and with its aliases followed.
type mapping struct {
	line    int
	entries []entry
}

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

func (m mapping) get(key string) *yaml.Node {
	if i := slices.IndexFunc(m.entries, func(e entry) bool { return e.key == key }); i >= 0 {
		return m.entries[i].value
	}
	return nil
}

func lineOf(node *yaml.Node) int {
	if node == nil {
		return 0
	}
	return node.Line
}

func followed(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// mapping reads a node whose keys must be among known, unless that is nil. A merge adds the keys that it lacks.
func (f *File) mapping(node *yaml.Node, what string, known []string) (mapping, error) {
	m := mapping{line: node.Line}
	if followed(node).Kind != yaml.MappingNode {
		return m, f.Errorf(node.Line, "%s must be written as key: value lines", what)
	}
	seen := map[*yaml.Node]bool{}
	for queue := []*yaml.Node{node}; len(queue) > 0; queue = queue[1:] {
		part, own := followed(queue[0]), len(seen) == 0
		if seen[part] {
			continue
		}
		seen[part] = true
		if part.Kind != yaml.MappingNode {
			queue = append(queue, part.Content...)
			continue
		}
		for pair := range slices.Chunk(part.Content, 2) {
			switch key := pair[0]; {
			case key.Tag == "!!merge":
				queue = append(queue, pair[1])
			case known != nil && !slices.Contains(known, key.Value):
				return m, f.Errorf(key.Line, "%s has no key %q. %s", what, key.Value, suggest(key.Value, known))
			case m.get(key.Value) == nil:
				m.entries = append(m.entries, entry{key.Value, key.Line, followed(pair[1])})
			case own:
				return m, f.Errorf(key.Line, "%s is given twice", key.Value)
			}
		}
	}
	return m, nil
}

func suggest(name string, known []string) string {
	if _, near := words.Nearest(strings.TrimLeft(name, "-"), known); near || len(known) < 20 {
		return words.Suggest(strings.TrimLeft(name, "-"), known)
	}
	return "Keys are the flags of unreplay audit, spelled with underscores."
}

var variable = regexp.MustCompile(`\$?\$\{([^}]*)\}?`)

// scalar is a node's text with its variables expanded. A value is never repeated in an error, as it may hold a secret.
func (f *File) scalar(key string, node *yaml.Node) (text string, err error) {
	node = followed(node)
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return "", f.Errorf(node.Line, "%s needs one value", key)
	}
	text = variable.ReplaceAllStringFunc(node.Value, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name, fallback, hasFallback := strings.Cut(strings.TrimSuffix(match[2:], "}"), ":-")
		value := os.Getenv(name)
		switch {
		case !strings.HasSuffix(match, "}"):
			err = f.Errorf(node.Line, "%s has a ${ with no }; write $${ to mean those characters", key)
		case value == "" && hasFallback:
			return fallback
		case value == "":
			err = f.Errorf(node.Line, "%s needs the variable %s, which is not set", key, name)
		}
		return value
	})
	return text, err
}
