package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/unreplay/unreplay/internal/fault"
)

// Concurrency is how many requests are made at once. Each may hold 8 MiB.
const Concurrency = 16

// Mirror keeps local copies of objects. A copy's name is a number, so any key will do, and it stays the version that was first fetched.
//
// A Parquet copy may have holes, which read as zeros. A column chunk is there whole or not at all, and no page header is zeros,
// so a reader that strays into a hole fails. It must not cache what it read ahead: turn DuckDB's enable_external_file_cache off.
// After a fetch has failed, the copies are not to be read.
type Mirror struct {
	store  *Store
	folder string
	// fetching makes fetches take turns, and naming guards the list of copies.
	fetching, naming sync.Mutex
	copies           []*localCopy
	byURL            map[string]*localCopy
}

type localCopy struct {
	// object has only its URL until the file is made.
	object Object
	path   string
	// missing are the parts not yet fetched, in order. It means nothing until begun is set.
	missing []extent
	begun   bool
}

// extent is a run of an object's bytes. Those of a Parquet column say which chunk they belong to.
type extent struct {
	start, end int64
	chunk      *Chunk
}

// NewMirror keeps its copies in folder, which must exist and be private. The caller removes it.
func NewMirror(store *Store, folder string) *Mirror {
	return &Mirror{store: store, folder: folder, byURL: map[string]*localCopy{}}
}

// Path is where the copy of an object lies, once something of it has been fetched.
func (m *Mirror) Path(url string) string { return m.copyOf(url).path }

func (m *Mirror) copyOf(url string) *localCopy {
	m.naming.Lock()
	defer m.naming.Unlock()
	if m.byURL[url] == nil {
		m.byURL[url] = &localCopy{object: Object{URL: url}, path: filepath.Join(m.folder, fmt.Sprintf("%07d.object", len(m.copies)))}
		m.copies = append(m.copies, m.byURL[url])
	}
	return m.byURL[url]
}

// Reword puts URLs in place of the paths of copies, in a text such as DuckDB's error.
func (m *Mirror) Reword(text string) string {
	m.naming.Lock()
	defer m.naming.Unlock()
	paths := regexp.MustCompile(regexp.QuoteMeta(m.folder+string(filepath.Separator)) + `(\d+)\.object`)
	return paths.ReplaceAllStringFunc(text, func(path string) string {
		if number, err := strconv.Atoi(paths.FindStringSubmatch(path)[1]); err == nil && number < len(m.copies) {
			return m.copies[number].object.URL
		}
		return path
	})
}

// FetchWhole completes the copies of objects of any kind. As in the other fetches, an object may be given by its URL alone,
// which costs one more request, and nothing is fetched twice.
func (m *Mirror) FetchWhole(ctx context.Context, list []Object) error {
	whole := func(_ context.Context, c *localCopy) ([]extent, error) { return []extent{{end: c.object.Size}}, nil }
	return m.fetch(ctx, list, whole, func(extent) bool { return true })
}

// HasHoles reports whether any copy that was begun is incomplete.
func (m *Mirror) HasHoles() bool {
	m.fetching.Lock()
	defer m.fetching.Unlock()
	m.naming.Lock()
	defer m.naming.Unlock()
	for _, c := range m.copies {
		if len(c.missing) > 0 {
			return true
		}
	}
	return false
}

// layout writes what a new copy starts with, and returns what it lacks.
type layout func(context.Context, *localCopy) ([]extent, error)

func (m *Mirror) fetch(ctx context.Context, list []Object, lay layout, wanted func(extent) bool) error {
	m.fetching.Lock()
	defer m.fetching.Unlock()
	copies, err := m.begin(ctx, list, lay)
	if err != nil {
		return err
	}
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(Concurrency)
	left := map[*localCopy][]extent{}
	for _, c := range copies {
		var chosen []extent
		for _, part := range c.missing {
			if wanted(part) {
				chosen = append(chosen, part)
			} else {
				left[c] = append(left[c], part)
			}
		}
		for _, run := range coalesce(chosen) {
			requests.Go(func() error { return m.fetchRun(ctx, c, run) })
		}
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	for _, c := range copies {
		c.missing = left[c]
	}
	return nil
}

// begin makes the copies that are new, and returns each of the list's once.
func (m *Mirror) begin(ctx context.Context, list []Object, lay layout) ([]*localCopy, error) {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(Concurrency)
	var copies []*localCopy
	seen := map[*localCopy]bool{}
	for _, object := range list {
		c := m.copyOf(object.URL)
		if !seen[c] {
			seen[c] = true
			copies = append(copies, c)
			requests.Go(func() error { return m.beginCopy(ctx, c, object, lay) })
		}
	}
	return copies, requests.Wait()
}

func (m *Mirror) beginCopy(ctx context.Context, c *localCopy, object Object, lay layout) (err error) {
	if c.begun {
		if object.Version != "" && object.Version != c.object.Version {
			return changed(object.URL)
		}
		return nil
	}
	if object.Version == "" {
		if object, err = m.store.Stat(ctx, object.URL); err != nil {
			return err
		}
	}
	c.object.Size, c.object.Version = object.Size, object.Version
	if err := os.WriteFile(c.path, nil, 0o600); err != nil {
		return noRoom(c, err)
	}
	c.missing, err = lay(ctx, c)
	c.begun = err == nil
	return err
}

// coalesce cuts extents into runs for one request each. It bridges a gap only if that adds little to what is fetched.
func coalesce(extents []extent) [][]extent {
	var runs [][]extent
	var run []extent
	for _, whole := range extents {
		for start := whole.start; start < whole.end; start += pieceSize {
			part := extent{start: start, end: min(start+pieceSize, whole.end)}
			if len(run) > 0 && (part.end-run[0].start > pieceSize || part.start-run[len(run)-1].end > (part.end-part.start)/8) {
				runs, run = append(runs, run), nil
			}
			run = append(run, part)
		}
	}
	if len(run) > 0 {
		runs = append(runs, run)
	}
	return runs
}

func (m *Mirror) fetchRun(ctx context.Context, c *localCopy, run []extent) error {
	start := run[0].start
	content, err := m.readRange(ctx, c, start, run[len(run)-1].end)
	if err != nil {
		return err
	}
	// The gaps are dropped, as they could be the start of a chunk whose end stays a hole.
	for _, part := range run {
		if err := c.writeAt(content[part.start-start:part.end-start], part.start); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) readRange(ctx context.Context, c *localCopy, start, end int64) ([]byte, error) {
	var content bytes.Buffer
	err := m.store.ReadRange(ctx, c.object, start, end-start, &content)
	return content.Bytes(), err
}

func (c *localCopy) writeAt(content []byte, offset int64) error {
	file, err := os.OpenFile(c.path, os.O_WRONLY, 0)
	if err != nil {
		return noRoom(c, err)
	}
	_, err = file.WriteAt(content, offset)
	return noRoom(c, errors.Join(err, file.Close()))
}

func noRoom(c *localCopy, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fault.Writing("a temporary copy of "+c.object.URL, failure.Err)
	}
	return err
}
