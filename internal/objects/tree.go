package objects

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"gocloud.dev/blob"
)

// Tree shows the stores as folders and files, for package fileset. It remembers every answer, so it serves one look at a source.
// A name that is both a folder and an object is the folder, as writers mark folders with empty objects.
type Tree struct {
	// ctx is held because the rules for folders, like a disk, take none.
	ctx   context.Context
	store *Store
	mutex sync.Mutex
	// listings have all the objects under some prefixes, and stats the answers about other names.
	listings map[string][]Object
	stats    map[string]func() (fs.FileInfo, error)
	heads    map[string][]byte
	failure  error
}

// Tree starts a look at the stores, whose requests end with ctx.
func (s *Store) Tree(ctx context.Context) *Tree {
	return &Tree{
		ctx: ctx, store: s, listings: map[string][]Object{}, stats: map[string]func() (fs.FileInfo, error){}, heads: map[string][]byte{},
	}
}

// Err is the first failure, other than that something is not there or may not be seen.
func (t *Tree) Err() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.failure
}

func (t *Tree) note(err error) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.failure == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		t.failure = err
	}
	return err
}

// Stat describes a folder or an object. The Sys of an object is its Object.
func (t *Tree) Stat(url string) (fs.FileInfo, error) {
	if list, covered := t.listing(url); covered {
		return find(list, url)
	}
	t.mutex.Lock()
	if t.stats[url] == nil {
		t.stats[url] = sync.OnceValues(func() (fs.FileInfo, error) { return t.ask(url) })
	}
	stat := t.stats[url]
	t.mutex.Unlock()
	info, err := stat()
	return info, t.note(err)
}

func (t *Tree) listing(url string) ([]Object, bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for prefix, list := range t.listings {
		if strings.HasPrefix(url, prefix) {
			return list, true
		}
	}
	return nil, false
}

// under returns the part of a sorted list whose URLs start with prefix.
func under(list []Object, prefix string) []Object {
	first, _ := slices.BinarySearchFunc(list, Object{URL: prefix}, byURL)
	count, _ := slices.BinarySearchFunc(list[first:], prefix, func(object Object, prefix string) int {
		if strings.HasPrefix(object.URL, prefix) {
			return -1
		}
		return 1
	})
	return list[first : first+count]
}

func byURL(a, b Object) int { return strings.Compare(a.URL, b.URL) }

func find(list []Object, url string) (fs.FileInfo, error) {
	i, isObject := slices.BinarySearchFunc(list, Object{URL: url}, byURL)
	switch {
	// An object that holds something is not hidden by a folder of its name, or its rows would go unchecked.
	case len(under(list, url+"/")) > 0 && (!isObject || list[i].Size == 0):
		return entry{Object{URL: url}, true}, nil
	case isObject:
		return list[i].Info(), nil
	}
	return nil, fs.ErrNotExist
}

func (t *Tree) ask(url string) (fs.FileInfo, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	_, key := Split(url)
	holdsAny, listErr := t.store.holdsAny(t.ctx, url+"/")
	switch {
	case listErr == nil && (holdsAny || key == ""):
		return entry{Object{URL: url}, true}, nil
	case listErr != nil && (key == "" || !errors.Is(listErr, fs.ErrPermission)):
		return nil, listErr
	}
	object, err := t.store.Stat(t.ctx, url)
	switch {
	case err == nil:
		return object.Info(), nil
	case listErr != nil:
		return nil, listErr
	}
	return nil, err
}

func (s *Store) holdsAny(ctx context.Context, prefix string) (bool, error) {
	bucket, key, err := s.locate(ctx, prefix)
	if err != nil {
		return false, err
	}
	page, _, err := bucket.portable().ListPage(ctx, blob.FirstPageToken, 1, listOptions(bucket, key, ""))
	return len(page) > 0, explain(ctx, bucket, "list", prefix, err)
}

// Glob lists only the keys that start as the pattern does.
func (t *Tree) Glob(root, pattern string) ([]string, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, doublestar.ErrBadPattern
	}
	prefix := root + "/" + pattern[:strings.IndexAny(pattern+"*", `*?[{\`)]
	list, err := t.store.List(t.ctx, prefix)
	if err != nil {
		return nil, t.note(err)
	}
	slices.SortFunc(list, byURL)
	t.mutex.Lock()
	t.listings[prefix] = list
	t.mutex.Unlock()
	var names []string
	for _, object := range list {
		name := strings.TrimPrefix(object.URL, root+"/")
		isMarker := object.Size == 0 && (strings.HasSuffix(object.URL, "/") || len(under(list, object.URL+"/")) > 0)
		if !isMarker && (pattern == "**" || doublestar.MatchUnvalidated(pattern, name)) {
			names = append(names, name)
		}
	}
	return names, nil
}

// ReadDir lists what lies directly in a folder.
func (t *Tree) ReadDir(url string) ([]fs.DirEntry, error) {
	list, covered := t.listing(url + "/")
	if !covered {
		if err := t.Err(); err != nil {
			return nil, err
		}
		var err error
		if list, err = t.store.ListFolder(t.ctx, url+"/"); err != nil {
			return nil, t.note(err)
		}
		slices.SortFunc(list, byURL)
	}
	var entries []fs.DirEntry
	seen := map[string]bool{"": true}
	for _, object := range under(list, url+"/") {
		name, _, _ := strings.Cut(strings.TrimPrefix(object.URL, url+"/"), "/")
		if info, err := find(list, url+"/"+name); err == nil && !seen[name] {
			seen[name] = true
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	return entries, nil
}

// headSize is how much of an object's start is remembered, as telling its kind reads that more than once.
const headSize = 4096

// Open is for reading the start of an object, as each read beyond it is a request.
func (t *Tree) Open(url string) (io.ReadSeekCloser, error) {
	info, err := t.Stat(url)
	if err != nil {
		return nil, err
	}
	object, _ := info.Sys().(Object)
	return opened{io.NewSectionReader(treeFile{t, object}, 0, object.Size)}, nil
}

type opened struct{ io.ReadSeeker }

func (opened) Close() error { return nil }

type treeFile struct {
	*Tree
	object Object
}

func (f treeFile) ReadAt(into []byte, offset int64) (int, error) {
	f.mutex.Lock()
	head := f.heads[f.object.URL]
	f.mutex.Unlock()
	if offset == 0 && len(into) <= len(head) {
		return copy(into, head), nil
	}
	var content bytes.Buffer
	if err := f.store.ReadRange(f.ctx, f.object, offset, int64(len(into)), &content); err != nil {
		return 0, f.note(err)
	}
	if offset == 0 && len(into) <= headSize {
		f.mutex.Lock()
		f.heads[f.object.URL] = content.Bytes()
		f.mutex.Unlock()
	}
	return copy(into, content.Bytes()), nil
}

// Info describes the object as a file, whose Sys is the Object.
func (o Object) Info() fs.FileInfo { return entry{object: o} }

type entry struct {
	object   Object
	isFolder bool
}

func (e entry) Name() string       { return path.Base(e.object.URL) }
func (e entry) Size() int64        { return e.object.Size }
func (e entry) ModTime() time.Time { return e.object.Modified }
func (e entry) IsDir() bool        { return e.isFolder }
func (e entry) Sys() any           { return e.object }

func (e entry) Mode() fs.FileMode {
	if e.isFolder {
		return fs.ModeDir
	}
	return 0
}
