package icebergtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// table is a table's metadata, and the file that holds it.
type table struct {
	metadata     Object
	folder, file string
	version      int
}

func (t *table) reply() json.RawMessage {
	return encode(Object{"metadata-location": "file://" + t.file, "metadata": t.metadata, "config": Object{}})
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func number(value any) int64 {
	n, _ := strconv.ParseInt(fmt.Sprint(value), 10, 64) // What is absent counts as 0.
	return n
}

func objectOf(value any) Object {
	if object, ok := value.(Object); ok {
		return object
	}
	return Object{}
}

func listOf(value any) []any {
	list, _ := value.([]any) // What is absent is empty.
	return append([]any{}, list...)
}

var fieldID = regexp.MustCompile(`"(?:id|element-id|key-id|value-id|field-id)":(\d+)`)

func lastID(value any, least int64) int64 {
	for _, match := range fieldID.FindAllStringSubmatch(string(encode(value)), -1) {
		least = max(least, number(match[1]))
	}
	return least
}

// create keeps the field ids that it is given.
func (c *Catalog) create(name []string, request Object) *table {
	for depth := 1; depth < len(name); depth++ {
		c.namespaces[strings.Join(name[:depth], separator)] = true
	}
	properties, schema := objectOf(request["properties"]), objectOf(request["schema"])
	version := cmp.Or(number(properties["format-version"]), 2)
	delete(properties, "format-version")
	schema["schema-id"] = 0
	spec := Object{"spec-id": 0, "fields": listOf(objectOf(request["partition-spec"])["fields"])}
	t := &table{folder: filepath.Join(c.Folder, strconv.Itoa(len(c.tables))+"-"+uuid.NewString()[:8], name[len(name)-1])}
	t.save(Object{
		"format-version": version, "table-uuid": uuid.NewString(), "location": "file://" + t.folder, "properties": properties,
		"last-sequence-number": 0, "next-row-id": 0, "last-column-id": lastID(schema, 0), "last-partition-id": lastID(spec, 999),
		"current-schema-id": 0, "schemas": []any{schema}, "default-spec-id": 0, "partition-specs": []any{spec},
		"default-sort-order-id": 0, "sort-orders": []any{Object{"order-id": 0, "fields": []any{}}},
		"refs": Object{}, "snapshots": []any{}, "snapshot-log": []any{},
	})
	c.tables[strings.Join(name, separator)] = t
	return t
}

func (t *table) save(metadata Object) {
	metadata["last-updated-ms"] = time.Now().UnixMilli()
	data := encode(metadata)
	t.metadata = decode(data)
	t.file = filepath.Join(t.folder, "metadata", fmt.Sprintf("%05d-%s.metadata.json", t.version, uuid.NewString()))
	t.version++
	if err := cmp.Or(os.MkdirAll(filepath.Dir(t.file), 0o750), os.WriteFile(t.file, data, 0o600)); err != nil {
		panic(err)
	}
}

// required gives the member of a requirement, and that of the metadata which must equal it.
var required = map[string][2]string{
	"assert-table-uuid": {"uuid", "table-uuid"}, "assert-current-schema-id": {"current-schema-id", "current-schema-id"},
	"assert-default-spec-id":            {"default-spec-id", "default-spec-id"},
	"assert-last-assigned-field-id":     {"last-assigned-field-id", "last-column-id"},
	"assert-last-assigned-partition-id": {"last-assigned-partition-id", "last-partition-id"},
}

func (t *table) commit(request Object) (status int, problem string) {
	m := decode(encode(t.metadata))
	request = decode(encode(request))
	for _, item := range listOf(request["requirements"]) {
		wanted := objectOf(item)
		members, isPlain := required[wanted["type"].(string)]
		want, got := wanted[members[0]], m[members[1]]
		if !isPlain {
			want, got = wanted["snapshot-id"], objectOf(objectOf(m["refs"])[fmt.Sprint(wanted["ref"])])["snapshot-id"]
		}
		if want != got {
			return http.StatusConflict, fmt.Sprintf("%v does not hold", wanted)
		}
	}
	for _, item := range listOf(request["updates"]) {
		if problem := update(m, objectOf(item)); problem != "" {
			return http.StatusBadRequest, problem
		}
	}
	t.save(m)
	return http.StatusOK, ""
}

func update(m, change Object) (problem string) {
	add := func(list string, item any) { m[list] = append(listOf(m[list]), item) }
	// -1 stands for the one that was added last.
	choose := func(member, list, id string) {
		if m[member] = change[id]; number(change[id]) == -1 {
			m[member] = objectOf(listOf(m[list])[len(listOf(m[list]))-1])[id]
		}
	}
	switch change["action"] {
	case "add-schema":
		add("schemas", change["schema"])
		m["last-column-id"] = lastID(change["schema"], number(m["last-column-id"]))
	case "set-current-schema":
		choose("current-schema-id", "schemas", "schema-id")
	case "add-spec":
		add("partition-specs", change["spec"])
		m["last-partition-id"] = lastID(change["spec"], number(m["last-partition-id"]))
	case "set-default-spec":
		choose("default-spec-id", "partition-specs", "spec-id")
	case "upgrade-format-version":
		m["format-version"] = change["format-version"]
	case "set-properties":
		maps.Copy(objectOf(m["properties"]), objectOf(change["updates"]))
	case "add-snapshot":
		snapshot := objectOf(change["snapshot"])
		if number(m["format-version"]) > 1 && number(snapshot["sequence-number"]) <= number(m["last-sequence-number"]) {
			return "the sequence number has been used"
		}
		m["last-sequence-number"] = number(snapshot["sequence-number"])
		m["next-row-id"] = number(m["next-row-id"]) + number(snapshot["added-rows"])
		add("snapshots", snapshot)
	case "set-snapshot-ref":
		name := change["ref-name"].(string)
		delete(change, "action")
		delete(change, "ref-name")
		objectOf(m["refs"])[name] = change
		if name == "main" {
			m["current-snapshot-id"] = change["snapshot-id"]
			add("snapshot-log", Object{"snapshot-id": change["snapshot-id"], "timestamp-ms": timeOf(m, change["snapshot-id"])})
		}
	case "remove-snapshot-ref":
		delete(objectOf(m["refs"]), change["ref-name"].(string))
	case "remove-snapshots":
		for _, list := range []string{"snapshots", "snapshot-log"} {
			m[list] = slices.DeleteFunc(listOf(m[list]), func(item any) bool {
				return slices.Contains(listOf(change["snapshot-ids"]), objectOf(item)["snapshot-id"])
			})
		}
	default:
		return fmt.Sprintf("the stand-in does not know %v", change["action"])
	}
	return ""
}

// timeOf is a snapshot's own time if it is the newest, and otherwise now.
func timeOf(m Object, id any) int64 {
	if snapshots := listOf(m["snapshots"]); objectOf(snapshots[len(snapshots)-1])["snapshot-id"] == id {
		return number(objectOf(snapshots[len(snapshots)-1])["timestamp-ms"])
	}
	return time.Now().UnixMilli()
}
