// Package iceberg reads an Iceberg table's metadata, talks to its REST catalog and writes its snapshots. It reads no rows.
package iceberg

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	format "github.com/apache/iceberg-go"
)

const (
	newestFormat = 3
	mainBranch   = "main"

	mappingProperty    = "schema.name-mapping.default"
	encryptionProperty = "encryption.key-id"
)

// Metadata is what we need of a table's metadata file.
type Metadata struct {
	FormatVersion int               `json:"format-version"`
	UUID          string            `json:"table-uuid"`
	Location      string            `json:"location"`
	LastSequence  int64             `json:"last-sequence-number"`
	LastUpdated   int64             `json:"last-updated-ms"`
	Properties    map[string]string `json:"properties"`

	SchemaID int                    `json:"current-schema-id"`
	Schemas  []*format.Schema       `json:"schemas"`
	SpecID   int                    `json:"default-spec-id"`
	Specs    []format.PartitionSpec `json:"partition-specs"`

	SnapshotID  *int64         `json:"current-snapshot-id"`
	Snapshots   []*Snapshot    `json:"snapshots"`
	Refs        map[string]Ref `json:"refs"`
	SnapshotLog []struct {
		ID     int64 `json:"snapshot-id"`
		Millis int64 `json:"timestamp-ms"`
	} `json:"snapshot-log"`

	byID    map[int64]*Snapshot
	mapping format.NameMapping
}

// Snapshot is the table as one commit left it.
type Snapshot struct {
	ID           int64             `json:"snapshot-id"`
	ParentID     *int64            `json:"parent-snapshot-id,omitempty"`
	Sequence     int64             `json:"sequence-number,omitempty"`
	Millis       int64             `json:"timestamp-ms"`
	ManifestList string            `json:"manifest-list"`
	Summary      map[string]string `json:"summary"`
	SchemaID     int               `json:"schema-id"`
}

// Ref is a branch or a tag.
type Ref struct {
	SnapshotID     int64 `json:"snapshot-id"`
	MinSnapshots   int64 `json:"min-snapshots-to-keep"`
	MaxSnapshotAge int64 `json:"max-snapshot-age-ms"`
	MaxAge         int64 `json:"max-ref-age-ms"`
}

// parseMetadata reads a metadata file, which may be compressed.
func parseMetadata(data []byte) (*Metadata, error) {
	if unpacked, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		if data, err = io.ReadAll(unpacked); err != nil {
			return nil, err
		}
	}
	// The first format may have one schema and one spec in the place of their lists.
	var head struct {
		Version int             `json:"format-version"`
		Schema  json.RawMessage `json:"schema"`
		Spec    json.RawMessage `json:"partition-spec"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	if head.Version < 1 || head.Version > newestFormat {
		return nil, fmt.Errorf("it has format-version %d, and only 1 to %d can be read", head.Version, newestFormat)
	}
	m := &Metadata{byID: map[int64]*Snapshot{}}
	if err := json.Unmarshal(data, m); err != nil {
		return nil, err
	}
	if len(m.Schemas) == 0 && head.Schema != nil {
		m.Schemas = []*format.Schema{{}}
		if err := json.Unmarshal(head.Schema, m.Schemas[0]); err != nil {
			return nil, err
		}
		m.SchemaID = m.Schemas[0].ID
	}
	if len(m.Specs) == 0 && head.Spec != nil {
		if err := json.Unmarshal(fmt.Appendf(nil, `[{"spec-id": 0, "fields": %s}]`, head.Spec), &m.Specs); err != nil {
			return nil, err
		}
	}
	return m, m.index()
}

func (m *Metadata) index() error {
	if slices.Contains(m.Schemas, nil) || slices.Contains(m.Snapshots, nil) || m.Schema() == nil {
		return errors.New("it lacks a schema or a snapshot that it lists")
	}
	for _, snapshot := range m.Snapshots {
		m.byID[snapshot.ID] = snapshot
	}
	if main, found := m.Refs[mainBranch]; found {
		m.SnapshotID = &main.SnapshotID
	}
	if m.SnapshotID != nil && *m.SnapshotID == -1 {
		m.SnapshotID = nil
	}
	if m.SnapshotID != nil && m.Current() == nil {
		return fmt.Errorf("it lacks its current snapshot, %d", *m.SnapshotID)
	}
	if text := m.Properties[mappingProperty]; text != "" {
		if err := json.Unmarshal([]byte(text), &m.mapping); err != nil {
			return fmt.Errorf("its schema.name-mapping.default is damaged: %w", err)
		}
	}
	return nil
}

// Schema is the current one.
func (m *Metadata) Schema() *format.Schema { return m.schemaByID(m.SchemaID) }

func (m *Metadata) schemaByID(id int) *format.Schema {
	for _, schema := range m.Schemas {
		if schema.ID == id {
			return schema
		}
	}
	return nil
}

// Current is nil for a table that has never been written to.
func (m *Metadata) Current() *Snapshot {
	if m.SnapshotID == nil {
		return nil
	}
	return m.byID[*m.SnapshotID]
}

// Snapshot is nil for one that has expired.
func (m *Metadata) Snapshot(id int64) *Snapshot { return m.byID[id] }

// Spec returns a partition spec, past or present.
func (m *Metadata) Spec(id int) (format.PartitionSpec, error) {
	for _, spec := range m.Specs {
		if spec.ID() == id {
			return spec, nil
		}
	}
	return format.PartitionSpec{}, fmt.Errorf("the table's metadata lacks the partition spec %d", id)
}

// FieldPath returns the structs that lead to a field, and then the field. It also finds one that has been dropped.
func (m *Metadata) FieldPath(id int) []format.NestedField {
	for _, schema := range slices.Backward(append(slices.Clone(m.Schemas), m.Schema())) {
		if path := pathTo(id, schema.Fields()); path != nil {
			return path
		}
	}
	return nil
}

func pathTo(id int, fields []format.NestedField) []format.NestedField {
	for _, field := range fields {
		if field.ID == id {
			return []format.NestedField{field}
		}
		if inner, isStruct := field.Type.(*format.StructType); isStruct {
			if rest := pathTo(id, inner.FieldList); rest != nil {
				return append([]format.NestedField{field}, rest...)
			}
		}
	}
	return nil
}

// Identifier names the fields that the schema declares to identify a row.
func (m *Metadata) Identifier() (names []string) {
	for _, id := range m.Schema().IdentifierFieldIDs {
		if name, found := m.Schema().FindColumnName(id); found {
			names = append(names, name)
		}
	}
	return names
}

// Time is when the snapshot was made, by its writer's clock.
func (s *Snapshot) Time() time.Time { return time.UnixMilli(s.Millis).UTC() }
