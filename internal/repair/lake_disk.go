package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// This file has every operation by which a repair in place changes a disk.
//
// Each file to rewrite has one slot in the quarantine. The slot first holds the new file, and one exchange of names both
// publishes that and keeps the original. Undo is the same exchange. So nothing in the lake is ever overwritten or deleted.

// lakeDisk is a plan's quarantine folder. No name in it ends as a data file's does.
type lakeDisk struct{ folder string }

func (d lakeDisk) journalPath() string { return filepath.Join(d.folder, "journal") }
func (d lakeDisk) slot(number int) string {
	return filepath.Join(d.folder, fmt.Sprintf("%06d.held", number))
}

// version is a file as it was when it was read. If it was missing, it has only a path.
type version struct {
	dedupe.File
	info fs.FileInfo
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
	return version{file, info}, err
}

func isLargerNow(file dedupe.File) bool {
	info, err := os.Stat(file.Path)
	return err == nil && info.Size() > file.Size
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
	begins, _, err := stillBegins(ctx, file)
	return begins, err
}

// isAt reports whether path has this very file, untouched, and with no writer that could still add to it.
func (v version) isAt(path string) bool {
	if safefile.IsOpenToWrite(path) {
		return false
	}
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(v.info, now) && now.Size() == v.info.Size() && now.ModTime().Equal(v.info.ModTime())
}

// lockFolders holds the folders of some files. Plans with a file in common so take turns, however their sources are spelled.
func lockFolders(ctx context.Context, root string, paths []string) (unlock func(), err error) {
	folders := []string{safefile.Real(root)}
	for _, path := range paths {
		folders = append(folders, filepath.Dir(safefile.Real(path)))
	}
	slices.Sort(folders) // In one order, no two runs can wait for each other.
	var held []func()
	unlock = func() {
		for _, release := range held {
			release()
		}
	}
	for _, folder := range slices.Compact(folders) {
		release, err := safefile.LockFolder(ctx, folder)
		if err != nil {
			unlock()
			return nil, err
		}
		held = append(held, release)
	}
	return unlock, nil
}

// create makes the folder, which only its owner may enter.
func (d lakeDisk) create() error {
	err := os.MkdirAll(filepath.Dir(d.folder), 0o777)
	if err == nil {
		err = os.MkdirAll(d.folder, 0o700)
	}
	if err == nil {
		err = os.Chmod(d.folder, 0o700)
	}
	if err != nil {
		return fmt.Errorf("%w; plan again with another --quarantine-dir", fault.Writing(d.folder, err))
	}
	safefile.SyncFolder(filepath.Dir(d.folder))
	return nil
}

// draft fills an empty slot with the file that is to replace the one at path, and gives it that one's owner and permissions.
func (d lakeDisk) draft(number int, path string, write func(*os.File) error) error {
	slot := d.slot(number)
	out, err := os.OpenFile(slot, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fault.Writing(slot, err)
	}
	defer out.Close()
	err = write(out)
	if err == nil {
		if err := safefile.CopyAccess(path, slot); err != nil {
			return fault.Refusedf("the owner and permissions of %s cannot be kept (%w); run this as its owner", path, err)
		}
		err = out.Sync()
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == slot {
		return fault.Writing(slot, err)
	}
	return err
}

// exchange trades a file for what its slot holds, unless the file is no longer the version given.
// A writer may come between the check and the exchange, so it checks again what it took, and gives that back if need be.
func (d lakeDisk) exchange(ctx context.Context, number int, live version) error {
	slot := d.slot(number)
	overtaken := fault.Refusedf("%s has just changed, or is open for writing; wait until its writer has finished", live.Path)
	if !live.isAt(live.Path) {
		return overtaken
	}
	progress.Step(ctx, "Replace "+live.Path)
	switch err := safefile.Exchange(slot, live.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return overtaken
	case errors.Is(err, errors.ErrUnsupported):
		return cannotExchange(live.Path)
	case err != nil:
		return fault.Writing(live.Path, err)
	}
	defer safefile.SyncFolder(d.folder)
	defer safefile.SyncFolder(filepath.Dir(live.Path))
	progress.Step(ctx, "Check what was at "+live.Path)
	if live.isAt(slot) {
		return nil
	}
	if err := safefile.Exchange(slot, live.Path); err != nil {
		return fmt.Errorf("%s changed as it was replaced, and what it held is now in %s: %w", live.Path, slot, err)
	}
	return overtaken
}

// checksumOf is where Hadoop keeps a file's checksum. It refuses to read a file that no longer matches, and reads one that has none.
func checksumOf(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".crc")
}

// keepChecksum moves a file's checksum, if it has one, to the quarantine.
func (d lakeDisk) keepChecksum(number int, path string) error {
	if err := os.Rename(checksumOf(path), d.slot(number)+".crc"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Writing(checksumOf(path), err)
	}
	return nil
}

// settleChecksum puts a kept checksum back if it still matches and none has taken its place, and otherwise deletes it.
func (d lakeDisk) settleChecksum(number int, path string, matches bool) error {
	kept := d.slot(number) + ".crc"
	if !matches || !safefile.Exists(kept) || safefile.Exists(checksumOf(path)) {
		return remove(kept)
	}
	if err := os.Rename(kept, checksumOf(path)); err != nil {
		return fault.Writing(checksumOf(path), err)
	}
	return nil
}

func (d lakeDisk) discard(number int) error { return remove(d.slot(number)) }

// dismantle removes the journal, with any draft of it that a killed run left, and then the folder unless it holds something else.
func (d lakeDisk) dismantle() error {
	entries, _ := os.ReadDir(d.folder) // It may be gone.
	for _, entry := range entries {
		if safefile.IsDraftFolder(entry) {
			_ = os.RemoveAll(filepath.Join(d.folder, entry.Name())) // What stays is reported with the folder.
		}
	}
	if err := remove(d.journalPath()); err != nil {
		return err
	}
	_ = os.Remove(d.folder) // It fails, as it should, unless the folder is empty.
	return nil
}

func remove(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Writing(path, err)
	}
	return nil
}
