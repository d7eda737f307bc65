package fileset_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
)

const (
	csv  = "event_id,page\na,/x\n"
	json = `{"event_id":"a"}`
	avro = "Obj\x01\x04\x16avro.schema"
	orc  = "ORC\x11\x00\x00\x0a\x06"
)

// inFolder moves to a new folder with these files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func wantRefused(t *testing.T, source, mention string) {
	t.Helper()
	_, err := fileset.Expand(source)
	if fault.KindOf(err) != fault.Input || !strings.Contains(err.Error(), mention) {
		t.Errorf("%s: got %v, want an error with %q", source, err, mention)
	}
}

func wantFiles(t *testing.T, source, read, unread string) {
	t.Helper()
	set, err := fileset.Expand(source)
	gotRead := filepath.ToSlash(strings.Join(set.Paths(), " "))
	gotUnread := filepath.ToSlash(strings.Join(set.Unread, " "))
	if err != nil || gotRead != read || gotUnread != unread {
		t.Errorf("%s: read %q and left %q (%v), want %q and %q", source, gotRead, gotUnread, err, read, unread)
	}
}

func TestManagedFoldersAreRefusedFromAnyDirection(t *testing.T) {
	for mark, format := range map[string]string{
		"metadata/00001-9f2c-41.metadata.json": "Iceberg",
		"metadata/v2.gz.metadata.json":         "Iceberg",
		"metadata/v2.metadata.json.gz":         "Iceberg",
		"metadata/current.metadata.json":       "Iceberg",
		"metadata/version-hint.text":           "Iceberg",
		".hoodie/hoodie.properties":            "Hudi",
		"_delta_log/0.json":                    "Delta",
		"_spark_metadata/0":                    "Spark's file sink",
	} {
		t.Run(mark, func(t *testing.T) {
			inFolder(t, map[string]string{
				"lake/t/" + mark: `{"format-version":2}`, "lake/t/data/day=1/a.csv": csv, "lake/plain/b.tsv": csv, "links/c.csv": csv,
			})
			for _, source := range []string{"lake", "lake/**/*.csv", "lake/t", "lake/t/data", "lake/t/data/day=1/a.csv", "l*/*/*/*/*"} {
				wantRefused(t, source, format)
			}
			wantFiles(t, "lake/**/*.tsv", "lake/plain/b.tsv", "")
			if os.Symlink("../lake/t/data/day=1", "links/day") == nil {
				for _, source := range []string{"links", "links/day", "links/day/a.csv"} {
					wantRefused(t, source, format)
				}
			}
			t.Chdir("lake/t/data/day=1")
			for _, source := range []string{".", "a.csv", "*.csv"} {
				wantRefused(t, source, format)
			}
		})
	}
}

func TestAFolderCalledMetadataIsOrdinary(t *testing.T) {
	inFolder(t, map[string]string{"a.csv": csv, "metadata/b.csv": csv, "metadata/a.csv.metadata.json": `{"owner":"us"}`})
	wantFiles(t, "**/*.csv", "a.csv metadata/b.csv", "")
}

func TestWhichFilesAreRead(t *testing.T) {
	inFolder(t, map[string]string{
		"c/0.csv": csv, "c/bare": csv, "c/packed.gz": gzipped(csv), "c/my.stream-1-2026-09-07-10-05-00-ab": csv,
		"c/json": json, "c/prose": "Ask the data team.\n", "c/1.txt": csv, "c/2.avro": avro, "c/orc": orc, "c/3.xml": "<a/>",
		"c/_temporary/4.csv": csv, "c/_old/5": csv,
		"c/README": "Events\n", "c/LICENSE.txt": "MIT\n", "c/_SUCCESS": "{}", "c/.0.csv.crc": "crc", "c/empty": "",
		"c/notes.md": "# Notes\n", "c/.git/HEAD": "ref\n",
		"j/1": json, "j/2.gz": gzipped(json), "j/README.txt": "Events\n", "j/todo": "Later\n",
	})
	wantFiles(t, "c", "c/0.csv c/bare c/my.stream-1-2026-09-07-10-05-00-ab c/packed.gz",
		"c/1.txt c/2.avro c/3.xml c/_old/5 c/_temporary/4.csv c/json c/orc c/prose")
	wantFiles(t, "c/*.{csv,txt}", "c/0.csv c/1.txt", "")
	wantFiles(t, "j", "j/1 j/2.gz", "j/todo")
	if !fileset.Covers("c", "c/cleaned") || !fileset.Covers("c", "c/cleaned.gz") || fileset.Covers("c/*.csv", "c/cleaned") {
		t.Error("a new file with no extension joins a folder, and not a pattern that leaves it out")
	}
}

func TestAvroAndORCAreNamed(t *testing.T) {
	inFolder(t, map[string]string{
		"a/0.avro": "?", "a/_SUCCESS": "", "o/000000_0": orc, "x.parquet": avro, "x.ORC": "?", "ids": "ORCID,n\n1,2\n",
	})
	for source, format := range map[string]string{
		"a": "Avro", "a/0.avro": "Avro", "x.parquet": "Avro", "o": "ORC", "o/000000_0": "ORC", "x.ORC": "ORC",
	} {
		wantRefused(t, source, "is an "+format+" file")
	}
	wantFiles(t, "ids", "ids", "")
}
