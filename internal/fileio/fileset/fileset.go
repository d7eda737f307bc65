// Package fileset turns a file, a glob or a folder into a list of data files of one kind.
//
// It expands patterns itself because DuckDB would read the name x[1].csv as a pattern.
package fileset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// File is one data file.
type File struct {
	Path string
	// Label, if set, is what messages call the file.
	Label string
	// Folders are the name=value folders between the source's root and the file. They are part
	// of each row: equal records under region=eu and region=us are different rows.
	Folders []Folder
	place   Place
}

// Name is what messages call the file.
func (f File) Name() string { return cmp.Or(f.Label, f.Path) }

// Folder is one name=value folder.
type Folder struct{ Name, Value string }

// Set is the files of a source, in the order that gives their rows a position.
type Set struct {
	Kind  Kind
	Files []File
	// Unread lists what the source matched that may hold rows, but is hidden, or not of the set's kind.
	Unread []string
}

// Paths returns the path of each file.
func (s Set) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, file := range s.Files {
		paths[i] = file.Path
	}
	return paths
}

// Expand lists the files of a source on a disk.
func Expand(source string) (Set, error) { return Place{}.Expand(source) }

// Expand lists the files of source. A path that exists is never read as a pattern.
func (p Place) Expand(source string) (Set, error) {
	set, err := p.expand(source)
	return set, cmp.Or(p.Err(), err)
}

func (p Place) expand(source string) (Set, error) {
	root, pattern := p.split(source)
	if pattern == "" {
		return p.single(source)
	}
	plain := p.plainFolders()
	if err := plain.check(root); err != nil {
		return Set{}, err
	}
	names, err := p.glob(root, pattern)
	if err != nil {
		if !doublestar.ValidatePattern(pattern) {
			return Set{}, noMatch(source)
		}
		return Set{}, p.missing(source, err)
	}
	slices.Sort(names)
	var files []File
	var hidden []string
	seen := map[string]bool{}
	for _, name := range names {
		path := Join(root, name)
		if isHidden(name, pattern) {
			if hiddenMayHoldRows(name) && !p.isEmpty(path) {
				hidden = append(hidden, path)
			}
			continue
		}
		if err := plain.check(path); err != nil {
			return Set{}, err
		}
		// A file that is also reached through a link would have every row repeated.
		target := Real(path)
		if !seen[target] {
			files = append(files, File{Path: path, Folders: folders(name), place: p})
		}
		seen[target] = true
	}
	p.readAhead(files)
	set, err := choose(files, pattern)
	if err != nil {
		return Set{}, err
	}
	if len(set.Files) == 0 {
		return Set{}, p.nothingToRead(source, set.Unread)
	}
	set.Unread = append(set.Unread, slices.DeleteFunc(hidden, func(path string) bool { return seen[Real(path)] })...)
	slices.Sort(set.Unread)
	return set, set.checkListedOnce()
}

// nothingToRead says what a source holds instead of files that can be read.
func (p Place) nothingToRead(source string, unread []string) error {
	for _, path := range unread {
		if err := (File{Path: path, place: p}).refuseAvroAndORC(); err != nil {
			return err
		}
	}
	if len(unread) > 0 {
		return fmt.Errorf("%w, only %s", noMatch(source), words.List(unread, 3))
	}
	return noMatch(source)
}

// checkListedOnce refuses a file beside its own compressed form, as gzip --keep leaves it. Each of its rows would look like a copy.
func (s Set) checkListedOnce() error {
	seen := map[string]string{}
	for _, file := range s.Files {
		name := unpackedName(file.Path)
		if twin, ok := seen[name]; ok {
			return fault.Inputf("%s and %s look like one file, packed and unpacked; move one away, or choose with a quoted pattern such as '%s'",
				twin, file.Path, Join(Dir(twin), "*"+Ext(twin)))
		}
		seen[name] = file.Path
	}
	return nil
}

func asksForGenericExt(pattern string) bool {
	extensions := strings.FieldsFunc(innerExt(pattern), func(r rune) bool { return strings.ContainsRune(".{,}", r) })
	return slices.ContainsFunc(extensions, func(ext string) bool { return hasGenericExt("." + ext) })
}

// Covers reports whether writing path would change what source reads.
func Covers(source, path string) bool {
	if IsURL(source) {
		return false
	}
	root, pattern := Place{}.split(source)
	if pattern == "" {
		return safefile.Same(source, path)
	}
	set, _ := Expand(source)
	if name, err := filepath.Rel(safefile.Real(root), safefile.Real(path)); err == nil && filepath.IsLocal(name) {
		name = filepath.ToSlash(name)
		takesGeneric := innerExt(name) == "" || asksForGenericExt(pattern) || slices.ContainsFunc(set.Paths(), hasGenericExt)
		isData := KindOf(name) != "" || (hasGenericExt(name) && takesGeneric)
		if matched, _ := doublestar.Match(pattern, name); matched && isData && !isHidden(name, pattern) {
			return true
		}
	}
	return slices.ContainsFunc(set.Files, func(file File) bool { return safefile.Same(file.Path, path) })
}

// split divides source into the folder that exists and a pattern below it, which is empty for a plain file.
func (p Place) split(source string) (root, pattern string) {
	if p.tree != nil {
		source = Clean(source)
	}
	info, err := p.Stat(source)
	if err == nil && info.IsDir() {
		return source, "**"
	}
	if err == nil || !strings.ContainsAny(source, "*?[{") {
		return "", ""
	}
	root, pattern = Dir(source), filepath.Base(source)
	for {
		if _, err := p.Stat(root); err == nil || root == Dir(root) {
			return root, pattern
		}
		root, pattern = Dir(root), filepath.Base(root)+"/"+pattern
	}
}

func (p Place) single(path string) (Set, error) {
	info, err := p.Stat(path)
	switch {
	case err != nil:
		return Set{}, p.missing(path, err)
	case !info.Mode().IsRegular():
		return Set{}, fault.Inputf("%s is not a regular file; save the data to a file first", path)
	}
	if err := p.plainFolders().check(path); err != nil {
		return Set{}, err
	}
	if err := checkCompression(path); err != nil {
		return Set{}, err
	}
	file := File{Path: path, place: p}
	kind, err := file.kind()
	if err != nil {
		return Set{}, err
	}
	if kind != "" {
		return Set{Kind: kind, Files: []File{file}}, nil
	}
	last := ", .parquet or .duckdb"
	if p.tree != nil {
		last = " or .parquet, and a database must be downloaded first"
	}
	return Set{}, fault.Inputf("cannot tell what kind of file %s is: "+
		"its name must end in .csv, .tsv, .txt, .jsonl, .ndjson, .json%s", path, last)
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
