//go:build heavy

package duckdb_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
)

var gcsSuite = flag.Bool("gcs-suite", false, "also run the engine suite on CSV in Cloud Storage")

func TestHeavyObjectSuite(t *testing.T) {
	t.Run("s3", func(t *testing.T) { runObjectSuite(t, objectstest.StartS3(t), ".parquet", newParquetCodec(t)) })
	if *gcsSuite {
		t.Run("gs", func(t *testing.T) { runObjectSuite(t, objectstest.StartGCS(t), ".csv", csvCodec{}) })
	}
}

func runObjectSuite(suite *testing.T, server objectstest.Server, extension string, codec codec) {
	bucket := server.NewBucket(suite)
	var tables atomic.Int64
	var files sync.Map
	urls := regexp.MustCompile(bucket + `/\d+/events\.\w+`)
	enginetest.Run(suite, enginetest.Harness{
		Driver: duckdb.Files{Engine: duckdb.Engine{Objects: server.Store}}, EmptyIsNull: extension == ".csv", Trials: 2,
		// These differ from the others only in their rows, and run on the same format on a disk.
		Omits: []string{"BrokenStreams", "NullsOrderNothing", "OriginalAfterTheRange"},
		Local: func(text string) string {
			return urls.ReplaceAllStringFunc(text, func(url string) string {
				path, _ := files.Load(url)
				return fmt.Sprint(path)
			})
		},
		Create: func(t tester, folder string, events []event) enginetest.Store {
			store := objectStore{fileStore: fileStore{filepath.Join(folder, "events"+extension), codec}}
			store.url = fmt.Sprintf("%s/%d/events%s", bucket, tables.Add(1), extension)
			files.Store(store.url, store.path)
			store.put = func(content []byte) { server.Put(suite, store.url, content) }
			store.get = func() []byte { return server.Get(suite, store.url) }
			codec.write(t, store.path, events)
			store.upload(t)
			return store
		},
	})
}

// objectStore is one object. Its file is only the way there and back.
type objectStore struct {
	fileStore
	url string
	put func([]byte)
	get func() []byte
}

func (s objectStore) Origin() audit.Origin { return audit.Origin{Source: s.url} }

func (s objectStore) upload(t tester) {
	content, err := os.ReadFile(s.path)
	check(t, err)
	s.put(content)
}

func (s objectStore) Append(t tester, events []event) {
	s.fileStore.Append(t, events)
	s.upload(t)
}

func (s objectStore) Read(t tester, path string) ([]event, bool) {
	check(t, os.WriteFile(s.path, s.get(), 0o600))
	return s.fileStore.Read(t, path)
}
