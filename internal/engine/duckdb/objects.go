package duckdb

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file reads files that lie in an object store, through copies in the session's scratch folder.

// loginOrQuery matches a URL with a user before its bucket, or with settings after its key.
var loginOrQuery = regexp.MustCompile(`^\w+://[^/]*[@:]|\?[\w-]{3,}=`)

// isStored reports a source in an object store that is safe to show.
func (e Engine) isStored(source string) bool {
	return e.Objects != nil && objects.IsURL(source) && !loginOrQuery.MatchString(source) &&
		!words.HasSecretSetting(source) && strings.TrimRight(source, "\"' \t\r\n") == source
}

// ObjectStore is where a repair finds the files of s3:// and gs:// sources. It may be nil.
func (e Engine) ObjectStore() *objects.Store { return e.Objects }

func (e Engine) placeOf(ctx context.Context, source string) fileset.Place {
	if e.isStored(source) {
		return fileset.In(e.Objects.Tree(ctx))
	}
	return fileset.Place{}
}

// locateStored goes by the spelling alone. Once the files are open, they suggest a better name for the cleaned file.
func locateStored(source string) engine.Location {
	location := engine.Location{Name: fileset.Clean(source), CleanedFile: "cleaned.parquet"}
	if fileset.KindOf(source) != "" {
		location.CleanedFile = "cleaned" + fileset.Ext(source)
		if !strings.ContainsAny(source, "*?[{") {
			location.Name = path.Base(source)
		}
	}
	return location
}

// CleanedFile implements engine.Suggester.
func (f *files) CleanedFile() string {
	if f.mirror == nil {
		return ""
	}
	return "cleaned" + fileset.Ext(f.shown[0])
}

// LocalPaths completes any copies, and returns where the bytes of each of Paths lie on this machine.
func (f *files) LocalPaths(ctx context.Context) ([]string, error) {
	return f.set.Paths(), f.fetchAll(ctx)
}

// mirror is a session's copies of objects.
type mirror struct {
	*objects.Mirror
	// sparse are the Parquet objects, whose columns are fetched as queries need them.
	sparse []objects.Object
	// lists counts the variables that hold lists of copies.
	lists int
}

// startMirror readies the session to read objects through copies.
func (s *Session) startMirror(ctx context.Context, store *objects.Store) error {
	folder := filepath.Join(s.scratch, "objects")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	s.mirror = &mirror{Mirror: objects.NewMirror(store, folder)}
	// What DuckDB has read ahead may be a hole that is filled later.
	return s.Exec(ctx, "SET enable_external_file_cache = false")
}

// localize puts a copy in the place of each of the files that is an object. Only a Parquet copy may be sparse.
func (s *Session) localize(ctx context.Context, files []fileset.File, sparse bool) ([]fileset.File, error) {
	var list []objects.Object
	local := slices.Clone(files)
	for i, file := range files {
		if s.mirror == nil || !objects.IsURL(file.Path) {
			continue
		}
		object := objects.Object{URL: file.Path}
		if info := file.Listed(); info != nil {
			object, _ = info.Sys().(objects.Object)
		}
		list = append(list, object)
		local[i] = fileset.File{Path: s.mirror.Path(file.Path), Label: cmp.Or(file.Label, file.Path), Folders: file.Folders}
	}
	if len(list) == 0 {
		return local, nil
	}
	progress.Step(ctx, "Fetch from "+words.Count(len(list), "object", "objects"))
	if !sparse {
		return local, s.mirror.FetchWhole(ctx, list)
	}
	s.mirror.sparse = list
	return local, s.mirror.FetchFooters(ctx, list)
}

// fetchAll must come before whatever reads the copies other than by Query, or cannot be tried twice.
func (s *Session) fetchAll(ctx context.Context) error {
	if s.mirror == nil || !s.mirror.HasHoles() {
		return nil
	}
	return s.mirror.FetchWhole(ctx, s.mirror.sparse)
}

type reworded struct {
	error
	text string
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.error }

// withURLs makes an error name objects, and not their copies.
func (s *Session) withURLs(err error) error {
	if s.mirror == nil || err == nil {
		return err
	}
	return reworded{err, s.mirror.Reword(err.Error())}
}
