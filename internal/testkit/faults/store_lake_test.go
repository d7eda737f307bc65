//go:build unix && heavy

package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
)

// shelf is where a lake's files lie: on a disk, or in an object store.
type shelf interface {
	// root is the program's source.
	root() string
	// put adds a file, which takes its name once it is whole.
	put(name string, content []byte)
	// files gives the content of each by its name, and passes over none.
	files() map[string]string
	// quarantined names whatever lies in a quarantine, or is one.
	quarantined() []string
}

// lake is files of one format, which are repaired in place.
type lake struct {
	format
	shelf
	t     *trial
	parts int
	// loaded has the rows of each content that has been seen, as most reads meet the same files again.
	loaded map[string][]row
}

func (f format) newLake(t *trial, shelf shelf, parts int, rows []row) *lake {
	l := &lake{format: f, shelf: shelf, t: t, parts: parts, loaded: map[string][]row{}}
	l.replace(rows)
	return l
}

func (l *lake) source(string) []string { return []string{l.root(), "--in-place"} }

func (l *lake) partName(number int) string { return fmt.Sprintf("part-%02d%s", number, l.extension) }

func (l *lake) add(name string, rows []row) {
	path := filepath.Join(l.t.TempDir(), name)
	l.t.must(l.save(l.t.T, path, rows))
	content, err := os.ReadFile(path)
	l.t.must(err)
	l.put(name, content)
}

func (l *lake) replace(rows []row) {
	for i, part := range slices.Collect(slices.Chunk(rows, len(rows)/l.parts+1)) {
		l.add(l.partName(i), part)
	}
}

func (l *lake) write(w write) ([]row, error) {
	l.add(w.target.key+l.extension, []row{w.target})
	return []row{w.target}, nil
}

// read fails on any file that is not whole.
func (l *lake) read(string) (found contents) {
	files := l.files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		found.table = append(found.table, l.rowsOf(files[name])...)
	}
	return found
}

func (l *lake) rowsOf(content string) []row {
	if rows, isLoaded := l.loaded[content]; isLoaded {
		return rows
	}
	path := filepath.Join(l.t.TempDir(), "read"+l.extension)
	l.t.must(os.WriteFile(path, []byte(content), 0o600))
	rows, err := l.load(l.t.T, path)
	l.t.must(err)
	l.loaded[content] = rows
	return rows
}

// folderShelf is a folder within the trial's own.
type folderShelf struct{ t *trial }

func newFolderShelf(t *trial) folderShelf {
	s := folderShelf{t}
	t.must(os.Mkdir(s.root(), 0o755))
	return s
}

func (s folderShelf) root() string { return filepath.Join(s.t.folder, "lake") }

func (s folderShelf) put(name string, content []byte) {
	incoming := filepath.Join(s.t.folder, name)
	s.t.must(os.WriteFile(incoming, content, 0o644))
	s.t.must(os.Rename(incoming, filepath.Join(s.root(), name)))
}

func (s folderShelf) files() map[string]string {
	entries, err := os.ReadDir(s.root())
	s.t.must(err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(s.root(), entry.Name()))
		s.t.must(err)
		files[entry.Name()] = string(content)
	}
	return files
}

func (s folderShelf) quarantined() []string {
	names, err := fs.Glob(os.DirFS(s.t.folder), ".quarantine-*")
	s.t.must(err)
	return names
}

// bucketShelf is a prefix in a bucket of its own. The program reaches it through a proxy, and the trial directly.
type bucketShelf struct {
	t      *trial
	server objectstest.Server
	bucket string
	// meddle, if set, answers the program's requests.
	meddle atomic.Pointer[func(objectstest.Call)]
}

func newBucketShelf(t *trial, server objectstest.Server) *bucketShelf {
	s := &bucketShelf{t: t, server: server, bucket: server.NewBucket(t)}
	proxied := server.Behind(t, func(c objectstest.Call) {
		if meddle := s.meddle.Load(); meddle != nil {
			(*meddle)(c)
		} else {
			c.Pass()
		}
	})
	t.endpoint, t.env = proxied.Endpoint, proxied.Env()
	return s
}

func (s *bucketShelf) root() string { return s.bucket + "/lake" }

func (s *bucketShelf) put(name string, content []byte) { s.server.Put(s.t, s.root()+"/"+name, content) }

func (s *bucketShelf) files() map[string]string {
	list, err := s.server.Store.List(s.t.Context(), s.root()+"/")
	s.t.must(err)
	files := map[string]string{}
	for _, object := range list {
		content, err := s.server.Store.Read(s.t.Context(), object)
		for errors.Is(err, objects.ErrChanged) {
			object, err = s.server.Store.Stat(s.t.Context(), object.URL)
			s.t.must(err)
			content, err = s.server.Store.Read(s.t.Context(), object)
		}
		s.t.must(err)
		files[strings.TrimPrefix(object.URL, s.root()+"/")] = string(content)
	}
	return files
}

func (s *bucketShelf) quarantined() (urls []string) {
	list, err := s.server.Store.List(s.t.Context(), s.bucket+"/.")
	s.t.must(err)
	for _, object := range list {
		urls = append(urls, object.URL)
	}
	return urls
}
