package fileset

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/fileio/safefile"
)

var scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+://`)

// IsURL reports whether a source starts with a scheme.
func IsURL(source string) bool { return scheme.MatchString(source) }

// The functions below are those of path/filepath, for a URL as well. A key is never cleaned, as a//b and a/b are two objects.

// Clean leaves a URL as it is, but for the slash that may end a folder's.
func Clean(path string) string {
	if IsURL(path) {
		return strings.TrimSuffix(path, "/")
	}
	return filepath.Clean(path)
}

// Abs is Clean for a URL.
func Abs(path string) (string, error) {
	if IsURL(path) {
		return Clean(path), nil
	}
	return filepath.Abs(path)
}

// Real is where a path's links lead. A store has none.
func Real(path string) string {
	if IsURL(path) {
		return Clean(path)
	}
	return safefile.Real(path)
}

// Dir of a bucket is the bucket.
func Dir(path string) string {
	if !IsURL(path) {
		return filepath.Dir(path)
	}
	if last := strings.LastIndex(path, "/"); last >= len(scheme.FindString(path)) {
		return path[:last]
	}
	return path
}

// Join puts a name, which may have slashes, below a folder.
func Join(folder, name string) string {
	if IsURL(folder) {
		return folder + "/" + name
	}
	return filepath.Join(folder, filepath.FromSlash(name))
}

// Within names a path from a folder, with slashes, and reports whether it is that folder or lies below it.
func Within(folder, path string) (name string, inside bool) {
	if IsURL(folder) {
		name, inside = strings.CutPrefix(path+"/", folder+"/")
		return cmp.Or(strings.TrimSuffix(name, "/"), "."), inside
	}
	name, err := filepath.Rel(folder, path)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}
