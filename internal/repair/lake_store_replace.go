package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// This file has the only writes to the objects of a lake. Each is conditional on the version that was read.

// publish holds the original itself while it replaces it, in case another run clears the quarantine away meanwhile.
func (s *lakeStore) publish(ctx context.Context, file standing) error {
	original, err := s.read(ctx, s.part(file.number, heldPart))
	if err != nil {
		return err
	}
	if !original.is(file.File) {
		return fault.Refusedf("%s, which the quarantine kept for %s; run dedupe plan again", describeChange(original), file.Path)
	}
	return spool(s.download(ctx, original), func(_ string, content objects.Content) error {
		mark := s.part(file.number, markPart)
		if _, err := s.store.Create(ctx, mark, strings.NewReader(file.Path), objects.Properties{}); err != nil {
			return err
		}
		written, err := s.replace(ctx, file, orCleanedFile)
		switch lost := s.own(ctx); {
		case errors.Is(lost, errTakenOver):
			return fault.Both(lost, s.standDown(ctx, mark, written, content))
		case lost != nil:
			return fault.Both(err, lost)
		case fault.KindOf(err) == fault.Refused:
			return fault.Both(err, s.store.Delete(ctx, mark))
		}
		return err
	})
}

// standDown takes back a write that may have landed after another run's undo. One that goes on with the apply needs it to stay.
func (s *lakeStore) standDown(ctx context.Context, mark string, written objects.Object, original objects.Content) error {
	theirs, err := s.journalIn(ctx, s.folder, s.journal.PlanID)
	if err == nil && theirs.Attempt == s.journal.Attempt && (theirs.Phase == applying || theirs.Phase == applied) {
		return nil
	}
	purged := theirs.Phase == purging
	if written.URL != "" && !purged {
		properties, err := s.store.Properties(ctx, written.URL)
		if err == nil {
			_, err = s.store.Replace(ctx, written, original, properties)
		}
		if err != nil {
			return err
		}
	}
	return s.store.Delete(ctx, mark)
}

// restore leaves the original in the quarantine unless it has read it back from the lake.
func (s *lakeStore) restore(ctx context.Context, file standing) error {
	written, err := s.replace(ctx, file, "run dedupe undo when it no longer has")
	lost := s.own(ctx)
	if errors.Is(lost, errTakenOver) {
		return lost
	}
	if err := cmp.Or(err, lost); err != nil {
		return err
	}
	if written.URL == "" {
		return fault.Refusedf("%s did not read back as its original, as a writer or the store has changed it. The original is kept as %s",
			file.Path, file.held.Path)
	}
	return s.store.Delete(ctx, s.part(file.number, markPart))
}

// replace writes what the slot holds over the version that was read, with the properties which that has now.
// It returns no object if a writer has already replaced that in turn.
func (s *lakeStore) replace(ctx context.Context, file standing, advice string) (written objects.Object, err error) {
	properties, err := s.propertiesToKeep(ctx, file.Path, advice)
	if err != nil {
		return written, err
	}
	err = spool(s.download(ctx, file.held), func(_ string, content objects.Content) error {
		if err := s.own(ctx); err != nil {
			return err
		}
		progress.Step(ctx, "Replace "+file.Path)
		written, err = s.store.Replace(ctx, file.live.object(), content, properties)
		switch {
		case err == nil:
			s.remember(written, file.held.File)
		case errors.Is(err, objects.ErrSuperseded):
			return nil
		case errors.Is(err, objects.ErrChanged):
			return hasJustChanged(file.Path)
		case !errors.Is(err, fs.ErrPermission):
			return fmt.Errorf("%w. It may or may not have been replaced, and is whole either way; %w", err, errCutOff)
		}
		return err
	})
	return written, err
}
