// Package safefile writes files that appear whole or not at all.
//
// The usual atomic-write libraries only replace; a cleaned file must never do that, and
// DuckDB has to write some drafts itself, by name.
package safefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/unreplay/unreplay/internal/fault"
)

// Draft is a file in the making, in a private folder beside its target.
type Draft struct {
	// Path is where to write. It has the target's base name, and does not exist yet.
	Path   string
	target string
}

const draftPrefix = ".unreplay-"

// IsDraftFolder reports a folder that NewDraft made, which a killed run leaves behind.
func IsDraftFolder(entry fs.DirEntry) bool {
	return entry.IsDir() && strings.HasPrefix(entry.Name(), draftPrefix)
}

// NewDraft prepares to write target. The caller must call Discard.
func NewDraft(target string) (*Draft, error) {
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		return nil, fault.Writing(target, syscall.EISDIR)
	}
	folder := filepath.Join(filepath.Dir(target), draftPrefix+rand.Text()[:8])
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, fault.Writing(target, err)
	}
	return &Draft{Path: filepath.Join(folder, filepath.Base(target)), target: target}, nil
}

// Discard removes whatever was not published.
func (d *Draft) Discard() { _ = os.RemoveAll(filepath.Dir(d.Path)) }

// Replace publishes the draft over any file at the target.
func (d *Draft) Replace() error { return d.publish(os.Rename) }

// Create publishes the draft. If the target exists, it fails with fs.ErrExist.
func (d *Draft) Create() error {
	return d.publish(func(draft, target string) error {
		err := os.Link(draft, target)
		if err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		// Some file systems have no hard links.
		if Exists(target) {
			return fs.ErrExist
		}
		return os.Rename(draft, target)
	})
}

func (d *Draft) publish(move func(draft, target string) error) error {
	if err := flush(d.Path, os.O_RDWR); err != nil {
		return fault.Writing(d.target, err)
	}
	if err := move(d.Path, d.target); err != nil {
		return fault.Writing(d.target, err)
	}
	SyncFolder(filepath.Dir(d.target))
	return nil
}

// SyncFolder makes a folder's names outlast a power cut, on a system that can.
func SyncFolder(path string) { _ = flush(path, os.O_RDONLY) }

func flush(path string, mode int) error {
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Write replaces the file at path with data. It keeps the file's permissions and follows a link.
// A device or a pipe, such as /dev/stdout, is written to directly.
func Write(path string, data []byte) error {
	stream, err := NewStream(path)
	if err != nil {
		return err
	}
	defer stream.Discard()
	if _, err := stream.Write(data); err != nil {
		return err
	}
	return stream.Publish()
}

// CheckWritable reports, before long or irreversible work, whether Write is likely to succeed.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && isStream(info) {
		return nil
	}
	draft, err := NewDraft(followLink(path))
	if err == nil {
		draft.Discard()
	}
	return err
}

// Exists reports whether anything is at path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// FreeName returns path if nothing is there, and otherwise the first that is free of plan-2.json, plan-3.json and so on.
func FreeName(path string) string {
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension)
	for n := 2; Exists(path); n++ {
		path = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	return path
}

// Same reports whether two paths name one file, which need not exist yet.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB) && !isStream(infoA)
	}
	return Real(a) == Real(b)
}

// Real returns the absolute form of path with links followed as far as it exists.
func Real(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

func followLink(path string) string {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return Real(path)
	}
	return path
}

func isStream(info fs.FileInfo) bool { return !info.Mode().IsRegular() && !info.IsDir() }
