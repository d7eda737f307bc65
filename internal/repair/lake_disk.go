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
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// This file has every operation by which a repair in place changes a disk.
//
// One exchange of names both publishes a new file and keeps the original. Undo is the same exchange.
// So nothing in the lake is ever overwritten or deleted.

// lakeDisk is a plan's quarantine folder. No name in it ends as a data file's does.
type lakeDisk struct{ folder string }

func (d lakeDisk) journalPath() string { return filepath.Join(d.folder, "journal") }
func (d lakeDisk) slot(number int) string {
	return filepath.Join(d.folder, fmt.Sprintf("%06d.held", number))
}

func (lakeDisk) isAtRest(found version) bool { return found.isAt(found.Path) }

func (d lakeDisk) readSlot(ctx context.Context, file standing) (version, error) {
	return readVersion(ctx, d.slot(file.number))
}

func (d lakeDisk) readJournal(_ context.Context, planID string) (journal, error) {
	if !safefile.Exists(d.journalPath()) {
		return journal{}, nil
	}
	data, err := textfile.ReadSmall(d.journalPath(), MaxSavedSize)
	if err != nil {
		return journal{}, err
	}
	return decodeJournal(data, d.journalPath(), planID)
}

func (d lakeDisk) writeJournal(_ context.Context, entry journal) error {
	data, err := entry.encode()
	if err != nil {
		return err
	}
	return safefile.Write(d.journalPath(), data)
}

// lock holds the folders of the plan's files. Plans with a file in common so take turns, however their sources are spelled.
func (lakeDisk) lock(ctx context.Context, lake *dedupe.InPlace) (unlock func(), err error) {
	progress.Step(ctx, "Wait for any other repair of these files")
	folders := []string{safefile.Real(lake.Root)}
	for _, file := range lake.Files {
		folders = append(folders, filepath.Dir(safefile.Real(file.Path)))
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

func (lakeDisk) checkAlone(context.Context, *dedupe.InPlace) error { return nil }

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

// probe has nothing to try. A disk that cannot exchange two files says so.
func (lakeDisk) probe(context.Context, *dedupe.InPlace) error { return nil }

func (d lakeDisk) draft(ctx context.Context, number int, original dedupe.File, write func(*os.File) error) (string, rewrite, error) {
	slot := d.slot(number)
	if err := fillSlot(slot, original.Path, write); err != nil {
		return slot, rewrite{}, err
	}
	written, err := describeFile(ctx, slot, math.MaxInt64)
	written.Path = original.Path
	return slot, rewrite{File: written, Held: slot}, err
}

// fillSlot writes the file that is to replace the one at path, and gives it that one's owner and permissions.
func fillSlot(slot, path string, write func(*os.File) error) error {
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

func (d lakeDisk) publish(ctx context.Context, file standing) error {
	if err := d.keepChecksum(file.number, file.Path); err != nil {
		return err
	}
	return d.exchange(ctx, file.number, file.live)
}

func (d lakeDisk) restore(ctx context.Context, file standing) error {
	return d.exchange(ctx, file.number, file.live)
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
	return fileset.Join(fileset.Dir(path), "."+filepath.Base(path)+".crc")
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

func (d lakeDisk) clearSlot(_ context.Context, file standing, isSpare bool) error {
	if err := d.settleChecksum(file.number, file.Path, file.live.is(file.File)); err != nil || !isSpare {
		return err
	}
	return remove(d.slot(file.number))
}

func (d lakeDisk) isLeft(context.Context) bool { return safefile.Exists(d.folder) }

// dismantle removes the journal, with any draft of it that a killed run left, and then the folder unless it holds something else.
func (d lakeDisk) dismantle(context.Context) error {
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
