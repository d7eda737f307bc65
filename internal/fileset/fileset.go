// Package fileset turns a file, a glob or a folder into a list of data files of one kind.
//
// It expands patterns itself because DuckDB would read the name x[1].csv as a pattern.
package fileset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/safefile"
	"github.com/unreplay/unreplay/internal/words"
)

// Kind is a family of file formats that can be read together.
type Kind string

// The kinds of data file.
const (
	Delimited Kind = "CSV"
	JSON      Kind = "JSON"
	Parquet   Kind = "Parquet"
)

// KindOf tells a file's kind from its extension. It returns "" for any other file.
func KindOf(path string) Kind {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".tsv", ".tab":
		return Delimited
	case ".json", ".jsonl", ".ndjson":
		return JSON
	case ".parquet", ".pq":
		return Parquet
	}
	return ""
}

// File is one data file.
type File struct {
	Path string
	// Folders are the name=value folders between the source's root and the file. They are part
	// of each row: equal records under region=eu and region=us are different rows.
	Folders []Folder
}

// Folder is one name=value folder.
type Folder struct{ Name, Value string }

// Set is the files of a source, in the order that gives their rows a position.
type Set struct {
	Kind  Kind
	Files []File
	// Ignored lists what the source matched that may hold rows, but is hidden or of no known kind.
	Ignored []string
}

// Paths returns the path of each file.
func (s Set) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, file := range s.Files {
		paths[i] = file.Path
	}
	return paths
}

// Expand lists the files of source. A path that exists is never read as a pattern.
func Expand(source string) (Set, error) {
	root, pattern := split(source)
	if pattern == "" {
		return single(source)
	}
	if _, err := os.Stat(filepath.Join(root, "_delta_log")); err == nil {
		return Set{}, fault.Inputf("%s is a Delta Lake table, whose folder also holds replaced files that would look like copies; export the table and audit the export", root)
	}
	names, err := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	if err != nil {
		if !doublestar.ValidatePattern(pattern) {
			return Set{}, noMatch(source)
		}
		return Set{}, fault.Reading(source, err)
	}
	slices.Sort(names)
	var set Set
	seen := map[string]bool{}
	for _, name := range names {
		path := filepath.Join(root, filepath.FromSlash(name))
		// A file that is also reached through a link would have every row repeated.
		switch target := safefile.Real(path); {
		case seen[target]:
		case !isHidden(name, pattern):
			seen[target] = true
			if err := set.add(File{path, folders(name)}); err != nil {
				return Set{}, err
			}
		case KindOf(name) != "":
			set.Ignored = append(set.Ignored, path)
		}
	}
	if len(set.Files) == 0 {
		return Set{}, noMatch(source)
	}
	return set, nil
}

// Covers reports whether writing path would change what source reads.
func Covers(source, path string) bool {
	root, pattern := split(source)
	if pattern == "" {
		return safefile.Same(source, path)
	}
	if name, err := filepath.Rel(safefile.Real(root), safefile.Real(path)); err == nil && filepath.IsLocal(name) {
		name = filepath.ToSlash(name)
		if matched, _ := doublestar.Match(pattern, name); matched && KindOf(name) != "" && !isHidden(name, pattern) {
			return true
		}
	}
	set, _ := Expand(source)
	return slices.ContainsFunc(set.Files, func(file File) bool { return safefile.Same(file.Path, path) })
}

func (s *Set) add(file File) error {
	switch kind := KindOf(file.Path); {
	case isCompressed(file.Path):
		return compressed(file.Path)
	case kind == "":
		s.Ignored = append(s.Ignored, file.Path)
	case s.Kind != "" && kind != s.Kind:
		return fault.Inputf("%s is %s and %s is %s; choose one kind with a quoted pattern such as '%s'",
			s.Files[0].Path, s.Kind, file.Path, kind, filepath.Join(filepath.Dir(file.Path), "*"+filepath.Ext(file.Path)))
	default:
		s.Kind, s.Files = kind, append(s.Files, file)
	}
	return nil
}

// split divides source into the folder that exists and a pattern below it, which is empty for a plain file.
func split(source string) (root, pattern string) {
	info, err := os.Stat(source)
	if err == nil && info.IsDir() {
		return source, "**"
	}
	if err == nil || !strings.ContainsAny(source, "*?[{") {
		return "", ""
	}
	root, pattern = filepath.Dir(source), filepath.Base(source)
	for {
		if _, err := os.Stat(root); err == nil || root == filepath.Dir(root) {
			return root, pattern
		}
		root, pattern = filepath.Dir(root), filepath.Base(root)+"/"+pattern
	}
}

func single(path string) (Set, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Set{}, Missing(path, err)
	case !info.Mode().IsRegular():
		return Set{}, fault.Inputf("%s is not a regular file; save the data to a file first", path)
	case isCompressed(path):
		return Set{}, compressed(path)
	case KindOf(path) == "":
		return Set{}, fault.Inputf("cannot tell what kind of file %s is: its name must end in .csv, .tsv, .jsonl, .ndjson, .json, .parquet or .duckdb", path)
	}
	return Set{Kind: KindOf(path), Files: []File{{Path: path}}}, nil
}

// isHidden reports the files that writers leave beside data, such as _SUCCESS and
// .part-0.crc, unless the pattern asks for names like that.
func isHidden(name, pattern string) bool {
	for _, mark := range []string{"/.", "/_"} {
		if strings.Contains("/"+pattern, mark) {
			continue
		}
		for part := range strings.SplitSeq(name, "/") {
			isData := mark == "/_" && (strings.Contains(part, "=") || KindOf(part) != "")
			if strings.HasPrefix("/"+part, mark) && !isData {
				return true
			}
		}
	}
	return false
}

func isCompressed(path string) bool {
	return slices.Contains([]string{".gz", ".zst", ".bz2", ".xz", ".zip"}, strings.ToLower(filepath.Ext(path)))
}

func compressed(path string) error {
	return fault.Inputf("%s is compressed; unpack it first", path)
}

func folders(name string) []Folder {
	var found []Folder
	parts := strings.Split(name, "/")
	for _, part := range parts[:len(parts)-1] {
		if name, value, ok := strings.Cut(part, "="); ok && name != "" {
			found = append(found, Folder{name, value})
		}
	}
	return found
}

func noMatch(source string) error {
	return fault.Inputf("%s holds or matches no CSV, TSV, JSON or Parquet file", source)
}

// Missing explains why path could not be found, with the near name if there is one.
func Missing(path string, cause error) error {
	entries, _ := os.ReadDir(filepath.Dir(path))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	err := fault.Reading(path, cause)
	if near, ok := words.Nearest(filepath.Base(path), names); ok && errors.Is(cause, fs.ErrNotExist) {
		return fmt.Errorf("%w. Did you mean %s?", err, filepath.Join(filepath.Dir(path), near))
	}
	return err
}
