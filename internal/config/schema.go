package config

import (
	"encoding/json"
	"io"
	"maps"
	"os"

	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const dialect = "http://json-schema.org/draft-07/schema#"

// schema is the part of JSON Schema that the file needs.
type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Const       int               `json:"const,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	MinItems    int               `json:"minItems,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Others      *bool             `json:"additionalProperties,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
}

func typed(description string, types ...string) schema {
	return schema{Description: description, Type: types}
}

func object(properties map[string]schema, required ...string) schema {
	return schema{Type: []string{"object"}, Properties: properties, Required: required, Others: new(false)}
}

func listOf(description string, items schema) schema {
	return schema{Description: description, Type: []string{"array"}, Items: &items}
}

// orVariable also allows text that holds a ${VAR}, which could be anything.
func orVariable(description string, exact schema) schema {
	return schema{Description: description, AnyOf: []schema{exact, {Type: []string{"string"}, Pattern: `\$\{`}}}
}

func (k Key) schema() schema {
	switch {
	case len(k.Choices) > 0:
		return orVariable(k.Usage, schema{Enum: k.Choices})
	case k.Kind == Number:
		return orVariable(k.Usage, typed("", "integer"))
	case k.Kind == Switch:
		return orVariable(k.Usage, typed("", "boolean"))
	case k.Kind == List:
		return schema{Description: k.Usage, Type: []string{"array", "string", "number"}, Items: new(typed("", "string", "number"))}
	}
	return typed(k.Usage, "string", "number")
}

// WriteSchema writes the JSON Schema of a file with these keys, for editors.
func WriteSchema(w io.Writer, keys []Key) error {
	defaults := map[string]schema{
		keySource: typed("bq://project.dataset.table, a postgres:// or clickhouse:// URL, a DuckDB database, or files", "string"),
		keyRate:   typed("the share of the rows that may be copies, such as 0.001 or 0.1%", "number", "string"),
		keyAccept: listOf("findings that stay visible, and fail only if they grow or expire", object(map[string]schema{
			"code":    {Enum: tolerance.Codes()},
			"from":    typed("the first day that it covers", "string"),
			"to":      typed("the last day that it covers", "string"),
			"max":     typed("the most copies, keys, rows or days that it covers", "integer", "string"),
			"reason":  typed("why, for whoever reads the report", "string"),
			"expires": typed("the last day on which it holds", "string"),
		}, "code", "reason")),
	}
	table := maps.Clone(defaults)
	table[keyName] = typed("what reports call the table, and what follows @ in a command", "string", "number")
	for _, key := range keys {
		defaults[key.Name] = key.schema()
		if !key.WholeRun {
			table[key.Name] = key.schema()
		}
	}
	tables := listOf("the tables to audit", object(table, keyName))
	tables.MinItems = 1
	shared := object(defaults)
	shared.Type = append(shared.Type, "null")
	whole := object(map[string]schema{"version": {Const: Version}, "defaults": shared, "tables": tables}, "version", "tables")
	whole.Dialect, whole.Description = dialect, Name
	return words.WriteJSON(w, whole)
}

// CheckSchemaPath refuses a file that holds anything but an earlier schema of ours.
func CheckSchemaPath(path string) error {
	info, err := os.Stat(path)
	if hasContent := err == nil && info.Mode().IsRegular() && info.Size() > 0; !hasContent {
		return nil
	}
	const largestSchema = 1 << 20
	var earlier struct {
		Dialect     string `json:"$schema"`
		Description string `json:"description"`
	}
	text, err := textfile.ReadSmall(path, largestSchema)
	if err != nil || json.Unmarshal(text, &earlier) != nil || earlier.Dialect != dialect || earlier.Description != Name {
		return fault.Inputf("%s already exists, and is not a schema that unreplay wrote; name another file", path)
	}
	return nil
}
