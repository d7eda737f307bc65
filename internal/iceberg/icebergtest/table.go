package icebergtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	format "github.com/apache/iceberg-go"
	"github.com/google/uuid"
)

// Table writes to a table of the catalog, as another engine would. A failure is a panic.
type Table struct {
	catalog *Catalog
	*table
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

// Create makes a table from the JSON of a request to create one.
func (c *Catalog) Create(request string, name ...string) Table {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return Table{c, c.create(name, decode([]byte(request)))}
}

// Register adds a table that already has its files.
func (c *Catalog) Register(metadataFile string, name ...string) Table {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	metadata := decode(must(os.ReadFile(metadataFile)))
	registered := c.create(name, Object{})
	registered.folder = strings.TrimPrefix(metadata["location"].(string), "file://")
	registered.save(metadata)
	return Table{c, registered}
}

// NewPath is a free name in the table's folder for data.
func (t Table) NewPath() string {
	must(0, os.MkdirAll(filepath.Join(t.folder, "data"), 0o750))
	return filepath.Join(t.folder, "data", uuid.NewString()+".parquet")
}

// Folder is the table's.
func (t Table) Folder() string { return t.folder }

// Metadata returns the table's metadata, and the file that holds it.
func (t Table) Metadata() (Object, string) {
	t.catalog.mutex.Lock()
	defer t.catalog.mutex.Unlock()
	return t.metadata, t.file
}

// Update commits updates, each given as JSON.
func (t Table) Update(updates ...string) {
	t.catalog.mutex.Lock()
	defer t.catalog.mutex.Unlock()
	t.apply(decode([]byte(`{"updates": [` + strings.Join(updates, ",") + `]}`)))
}

func (t Table) apply(request Object) {
	if status, problem := t.commit(request); status != http.StatusOK {
		panic(problem)
	}
}

// File is a data file or a delete file to add.
type File struct {
	// Scheme goes before Path in the manifest, and is file:// unless it is set.
	Scheme, Path string
	Rows         int64
	Content      format.ManifestEntryContent
	// Partition is by the ids of the current spec's fields.
	Partition map[int]any
	// Format is Parquet unless it is set, and Describe may say more of the file.
	Format   format.FileFormat
	Describe func(*format.DataFileBuilder)
}

// Change is a snapshot to commit.
type Change struct {
	Files []File
	// Replaces leaves out all that the ref held. Ref is main unless it is set.
	Replaces bool
	Ref      string
	// Summary adds to the snapshot's, and At replaces its time.
	Summary map[string]string
	At      time.Time
}

func snapshotOf(m Object, ref string) Object {
	for _, item := range listOf(m["snapshots"]) {
		if objectOf(item)["snapshot-id"] == objectOf(objectOf(m["refs"])[ref])["snapshot-id"] {
			return objectOf(item)
		}
	}
	return nil
}

func open(location any) *bytes.Reader {
	return bytes.NewReader(must(os.ReadFile(strings.TrimPrefix(location.(string), "file://"))))
}

func (t Table) put(content *bytes.Buffer) string {
	path := filepath.Join(t.folder, "metadata", uuid.NewString()+".avro")
	must(0, os.WriteFile(path, content.Bytes(), 0o600))
	return "file://" + path
}

// Commit returns the id of the new snapshot.
func (t Table) Commit(change Change) int64 {
	t.catalog.mutex.Lock()
	defer t.catalog.mutex.Unlock()
	ref, version := cmp.Or(change.Ref, "main"), int(number(t.metadata["format-version"]))
	id, sequence := rand.Int64(), number(t.metadata["last-sequence-number"])+1
	summary := map[string]string{"operation": "append"}
	maps.Copy(summary, change.Summary)
	snapshot := Object{"snapshot-id": id, "timestamp-ms": cmp.Or(change.At, time.Now()).UnixMilli(), "summary": summary,
		"schema-id": t.metadata["current-schema-id"]}
	if version > 1 {
		snapshot["sequence-number"] = sequence
	}
	manifests := append(t.writeManifest(id, change.Files, format.ManifestContentData),
		t.writeManifest(id, change.Files, format.ManifestContentDeletes)...)
	if parent := snapshotOf(t.metadata, ref); parent != nil && ref == "main" {
		snapshot["parent-snapshot-id"] = parent["snapshot-id"]
		if !change.Replaces {
			manifests = append(manifests, must(format.ReadManifestList(open(parent["manifest-list"])))...)
		}
	}
	var list bytes.Buffer
	must(0, format.WriteManifestList(version, &list, id, nil, &sequence, 0, manifests))
	snapshot["manifest-list"] = t.put(&list)
	kind := map[bool]string{true: "branch", false: "tag"}[ref == "main"]
	t.apply(Object{"updates": []any{Object{"action": "add-snapshot", "snapshot": snapshot},
		Object{"action": "set-snapshot-ref", "ref-name": ref, "type": kind, "snapshot-id": id}}})
	return id
}

func (t Table) writeManifest(snapshotID int64, files []File, content format.ManifestContent) []format.ManifestFile {
	var schema format.Schema
	var spec format.PartitionSpec
	must(0, json.Unmarshal(encode(listOf(t.metadata["schemas"])[number(t.metadata["current-schema-id"])]), &schema))
	must(0, json.Unmarshal(encode(listOf(t.metadata["partition-specs"])[number(t.metadata["default-spec-id"])]), &spec))
	var written bytes.Buffer
	var writer *format.ManifestWriter
	for _, file := range files {
		if (file.Content == format.EntryContentData) != (content == format.ManifestContentData) {
			continue
		}
		if writer == nil {
			version := int(number(t.metadata["format-version"]))
			writer = must(format.NewManifestWriter(version, &written, spec, &schema, snapshotID, format.WithManifestWriterContent(content)))
		}
		builder := must(format.NewDataFileBuilder(spec, file.Content, cmp.Or(file.Scheme, "file://")+file.Path,
			cmp.Or(file.Format, format.ParquetFile), file.Partition, nil, nil, file.Rows, must(os.Stat(file.Path)).Size()))
		if file.Describe != nil {
			file.Describe(builder)
		}
		must(0, writer.Add(format.NewManifestEntry(format.EntryStatusADDED, &snapshotID, nil, nil, builder.Build())))
	}
	if writer == nil {
		return nil
	}
	must(0, writer.Close())
	return []format.ManifestFile{must(writer.ToManifestFile(t.put(&written), int64(written.Len())))}
}

// Entries returns those of a ref's snapshot, the deleted ones too, or false if there is no such ref.
func (t Table) Entries(ref string) (entries []format.ManifestEntry, exists bool) {
	metadata, _ := t.Metadata()
	snapshot := snapshotOf(metadata, ref)
	if snapshot == nil {
		return nil, false
	}
	for _, manifest := range must(format.ReadManifestList(open(snapshot["manifest-list"]))) {
		entries = append(entries, must(format.ReadManifest(manifest, open(manifest.FilePath()), false))...)
	}
	return entries, true
}

// Manifests returns those of the main branch.
func (t Table) Manifests() []format.ManifestFile {
	metadata, _ := t.Metadata()
	return must(format.ReadManifestList(open(snapshotOf(metadata, "main")["manifest-list"])))
}

// Reader is DuckDB's FROM for a ref's live data files, by their columns' names and with no deletes. It is empty if there are none.
func (t Table) Reader(ref string) string {
	entries, _ := t.Entries(ref)
	var paths []string
	for _, entry := range entries {
		if entry.Status() != format.EntryStatusDELETED && entry.DataFile().ContentType() == format.EntryContentData {
			paths = append(paths, "'"+strings.TrimPrefix(entry.DataFile().FilePath(), "file://")+"'")
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("read_parquet([%s], union_by_name = true)", strings.Join(paths, ", "))
}
