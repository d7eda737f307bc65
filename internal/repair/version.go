package repair

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/objects"
)

// version is a file as it was when it was read. If it was missing, it has only a path.
type version struct {
	dedupe.File
	info fs.FileInfo
	from reach
}

func (v version) exists() bool { return v.info != nil }

// is compares content alone.
func (v version) is(file dedupe.File) bool { return v.exists() && v.SHA256 == file.SHA256 }

// begins reports whether the file has that content, whatever has been appended to it.
func (v version) begins(ctx context.Context, file dedupe.File) (bool, error) {
	if v.Size <= file.Size {
		return v.is(file), nil
	}
	file.Path = v.Path
	return v.from.stillBegins(ctx, file)
}

// object is for a version that exists in a store.
func (v version) object() objects.Object {
	object, _ := v.info.Sys().(objects.Object)
	return object
}

func readVersion(ctx context.Context, path string) (version, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return version{File: dedupe.File{Path: path}}, nil
	}
	if err != nil {
		return version{}, fault.Reading(path, err)
	}
	file, err := describeFile(ctx, path, math.MaxInt64)
	return version{File: file, info: info}, err
}

// isAt reports whether path has this very file, untouched, and with no writer that could still add to it.
func (v version) isAt(path string) bool {
	if safefile.IsOpenToWrite(path) {
		return false
	}
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(v.info, now) && now.Size() == v.info.Size() && now.ModTime().Equal(v.info.ModTime())
}
