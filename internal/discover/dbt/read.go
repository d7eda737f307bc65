package dbt

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"

	"github.com/unreplay/unreplay/internal/fault"
)

const whatToTry = "run `dbt parse` in your dbt project, and give the target/manifest.json that it writes"

// schemaURL finds the kind of file in a URL such as https://schemas.getdbt.com/dbt/run-results/v6.json.
var schemaURL = regexp.MustCompile(`/dbt/([a-z-]+)/v\d+`)

var otherFiles = map[string]string{"run-results": "run_results.json", "catalog": "catalog.json", "sources": "sources.json"}

var errNotObject = errors.New("a JSON object was expected")

// contents is the little that is kept of a manifest.
type contents struct {
	metadata struct {
		Schema  string `json:"dbt_schema_version"`
		Adapter string `json:"adapter_type"`
	}
	// nodes has the sources too, in the order of the file.
	nodes     []node
	consumers []consumer
	groups    []group
}

// Read reads the manifest.json at path. It decodes one node at a time, as a manifest can be hundreds of megabytes.
func Read(path string) (*Manifest, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readError(path, err)
	}
	defer file.Close()

	var found contents
	decoder := json.NewDecoder(file)
	err = eachMember(decoder, func(section string) error { return found.readSection(decoder, section) })
	kind := found.kind()
	switch {
	case otherFiles[kind] != "":
		return nil, fault.Inputf("%s is dbt's %s, not its manifest; give the manifest.json from the same folder", path, otherFiles[kind])
	case errors.As(err, new(*fs.PathError)):
		return nil, readError(path, err)
	case kind != "manifest":
		return nil, fault.Inputf("%s is not a dbt manifest; %s", path, whatToTry)
	case err != nil:
		return nil, fault.Inputf("%s is cut short or damaged (%w); %s", path, err, whatToTry)
	}
	return newManifest(found), nil
}

func readError(path string, err error) error {
	err = fault.Reading(path, err)
	if fault.KindOf(err) == fault.Input {
		return fault.Inputf("%w; %s", err, whatToTry)
	}
	return err
}

func (c *contents) kind() string {
	match := schemaURL.FindStringSubmatch(c.metadata.Schema)
	if match == nil {
		return ""
	}
	return match[1]
}

func (c *contents) readSection(decoder *json.Decoder, section string) error {
	switch section {
	case "metadata":
		return decoder.Decode(&c.metadata)
	case "nodes", "sources":
		return appendMembers(decoder, &c.nodes)
	case "exposures", "metrics", "semantic_models", "saved_queries":
		return appendMembers(decoder, &c.consumers)
	case "groups":
		return appendMembers(decoder, &c.groups)
	}
	return decoder.Decode(new(skipped))
}

// skipped takes any JSON value, and keeps nothing.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func appendMembers[Value any](decoder *json.Decoder, values *[]Value) error {
	return eachMember(decoder, func(string) error {
		var value Value
		err := decoder.Decode(&value)
		*values = append(*values, value)
		return err
	})
}

// eachMember calls read, which must take one value from the decoder, for each member of the next object. A null has none.
func eachMember(decoder *json.Decoder, read func(name string) error) error {
	start, err := decoder.Token()
	if err != nil || start == nil {
		return err
	}
	if start != json.Delim('{') {
		return errNotObject
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if err := read(name); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
