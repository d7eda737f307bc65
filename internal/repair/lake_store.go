package repair

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/objects"
)

// This file keeps the slots of a repair in an object store.
//
// A store cannot exchange two objects. So a slot is two that never change, the new file and a copy of the original, and both are
// read back before anything is replaced. The slot counts as holding whichever of them the lake does not. If a writer has since
// put something else in the lake, a mark that is made just before the replacement tells whether the repair came first.

// lakeStore is a plan's quarantine in an object store. No name in it ends as a data file's does.
type lakeStore struct {
	reach
	folder string
	// run is in each journal that this run writes.
	run string
	// journal is the last that was read or written, and stored is its version. That has no URL if there is none.
	journal journal
	stored  objects.Object
}

// The endings of a slot's objects.
const newPart, heldPart, markPart = ".new", ".held", ".taken"

// part lies in a folder of the attempt's own, so that a run which has been overtaken cannot touch the slots of a later one.
func (s *lakeStore) part(number int, ending string) string {
	return fmt.Sprintf("%s/%s/%06d%s", s.folder, s.journal.Attempt, number, ending)
}

func (s *lakeStore) draft(ctx context.Context, number int, original dedupe.File, write func(*os.File) error) (string, rewrite, error) {
	path, entry := s.part(number, newPart), rewrite{Held: s.part(number, heldPart)}
	live, err := s.read(ctx, original.Path)
	if err != nil {
		return path, entry, err
	}
	if !live.is(original) {
		return path, entry, hasJustChanged(live.Path)
	}
	properties, err := s.propertiesToKeep(ctx, live.Path, orCleanedFile)
	if err != nil {
		return path, entry, err
	}
	entry.File, err = s.keep(ctx, path, properties, write)
	entry.Path = original.Path
	if err == nil {
		_, err = s.keep(ctx, entry.Held, properties, s.download(ctx, live))
	}
	if lost := s.own(ctx); errors.Is(lost, errCutOff) {
		// Whoever took over may have cleared the drafts away before these were there.
		return path, entry, fault.Both(lost, errors.Join(s.store.Delete(ctx, entry.Held), s.store.Delete(ctx, path)))
	}
	return path, entry, err
}

func hasJustChanged(url string) error {
	return fault.Refusedf("%s has just changed; wait until its writer has finished, and run dedupe plan again", url)
}

// propertiesToKeep refuses an object that a new one could not stand in for.
func (r reach) propertiesToKeep(ctx context.Context, url, advice string) (objects.Properties, error) {
	properties, err := r.store.Properties(ctx, url)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return properties, hasJustChanged(url)
	case err == nil && properties.Unkept != "":
		return properties, fault.Refusedf("%s has %s, which a rewrite could not keep; %s", url, properties.Unkept, advice)
	}
	return properties, err
}

// download writes a version to a file, and fails unless those are the bytes that were digested.
func (s *lakeStore) download(ctx context.Context, from version) func(*os.File) error {
	return func(out *os.File) error {
		found, err := s.copyObject(ctx, from.object(), from.Size, out)
		if errors.Is(err, objects.ErrChanged) || (err == nil && !from.is(found)) {
			return hasJustChanged(from.Path)
		}
		return err
	}
}

// spool passes what write makes to use, through a temporary file.
func spool(write func(*os.File) error, use func(path string, content objects.Content) error) error {
	out, err := os.CreateTemp("", "unreplay-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary file: %w; set TMPDIR to a writable folder", err)
	}
	defer func() { _ = os.Remove(out.Name()) }() // It is only temporary.
	defer out.Close()
	err = write(out)
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == out.Name() {
		err = fault.Writing("a temporary file", err)
	}
	if err != nil {
		return err
	}
	info, err := out.Stat()
	if err != nil {
		return err
	}
	return use(out.Name(), io.NewSectionReader(out, 0, info.Size()))
}

// keep makes an object of the quarantine, as well protected as the file that it is kept for.
func (s *lakeStore) keep(ctx context.Context, url string, like objects.Properties, write func(*os.File) error,
) (file dedupe.File, err error) {
	err = spool(write, func(path string, content objects.Content) error {
		if file, err = describeFile(ctx, path, math.MaxInt64); err != nil {
			return err
		}
		object, err := s.store.Create(ctx, url, content, like.Protection())
		if err == nil {
			s.remember(object, file) // The store has read it back.
		}
		return err
	})
	return file, err
}

func (s *lakeStore) readSlot(ctx context.Context, file standing) (version, error) {
	if s.journal.Attempt == "" {
		return version{}, nil
	}
	if s.journal.Phase == drafting {
		return s.read(ctx, s.part(file.number, newPart))
	}
	isTaken := file.live.is(file.rewritten)
	if !isTaken && !file.live.is(file.File) {
		mark, err := s.read(ctx, s.part(file.number, markPart))
		if err != nil {
			return version{}, err
		}
		isTaken = mark.exists()
	}
	if isTaken {
		return s.read(ctx, s.part(file.number, heldPart))
	}
	return s.read(ctx, s.part(file.number, newPart))
}

// isAtRest has nothing to ask. An object is never open, and its replacement is conditional.
func (s *lakeStore) isAtRest(version) bool { return true }

// clearSlot deletes last the object by which the slot was found spare, so that a run which is cut off finds it so again.
func (s *lakeStore) clearSlot(ctx context.Context, file standing, isSpare bool) error {
	if !isSpare {
		return nil
	}
	if err := s.own(ctx); err != nil {
		return err
	}
	other := s.part(file.number, heldPart)
	if file.held.Path == other {
		other = s.part(file.number, newPart)
	}
	if err := s.store.Delete(ctx, other); err != nil {
		return err
	}
	return s.store.Delete(ctx, file.held.Path)
}
