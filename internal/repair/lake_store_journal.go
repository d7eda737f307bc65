package repair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// A store has no lock, and a run cannot tell whether the last one is dead. So the later run takes over by writing the journal,
// on condition that it is the one which it read, and each run makes sure that the journal is its own before each change.

var errTakenOver = fmt.Errorf("another run of this plan has taken over; once that has ended, %w", errCutOff)

func (s *lakeStore) lock(context.Context, *dedupe.InPlace) (func(), error) { return func() {}, nil }

func (s *lakeStore) create() error { return nil }

func (s *lakeStore) journalPath() string { return s.folder + "/journal" }

func (s *lakeStore) readJournal(ctx context.Context, planID string) (journal, error) {
	for attempt := 1; ; attempt++ {
		found, err := s.readJournalOnce(ctx, planID)
		if !errors.Is(err, objects.ErrChanged) || attempt == readAttempts {
			return found, err
		}
	}
}

func (s *lakeStore) readJournalOnce(ctx context.Context, planID string) (journal, error) {
	object, err := s.store.Stat(ctx, s.journalPath())
	if errors.Is(err, fs.ErrNotExist) {
		return journal{}, nil
	}
	if err != nil {
		return journal{}, err
	}
	var data bytes.Buffer
	if err := s.store.ReadRange(ctx, object, 0, min(object.Size, MaxSavedSize), &data); err != nil {
		return journal{}, err
	}
	s.stored = object
	s.journal, err = decodeJournal(data.Bytes(), object.URL, planID)
	return s.journal, err
}

func (s *lakeStore) writeJournal(ctx context.Context, entry journal) error {
	entry.Run, entry.Attempt = s.run, cmp.Or(s.journal.Attempt, s.run)
	data, err := entry.encode()
	if err != nil {
		return err
	}
	var written objects.Object
	if s.stored.URL == "" {
		written, err = s.store.Create(ctx, s.journalPath(), bytes.NewReader(data), objects.Properties{})
	} else {
		written, err = s.store.Replace(ctx, s.stored, bytes.NewReader(data), objects.Properties{})
	}
	switch {
	case errors.Is(err, objects.ErrChanged):
		return errTakenOver
	case errors.Is(err, objects.ErrUnsupported):
		return s.ignoresConditions()
	case err != nil:
		return err
	}
	s.journal, s.stored = entry, written
	return nil
}

// own takes the journal over, or makes sure that no other run has.
func (s *lakeStore) own(ctx context.Context) error {
	if s.journal.Run != s.run {
		return s.writeJournal(ctx, s.journal)
	}
	now, err := s.store.Stat(ctx, s.journalPath())
	if errors.Is(err, fs.ErrNotExist) || (err == nil && now.Version != s.stored.Version) {
		return errTakenOver
	}
	return err
}

// probe tries writes that must fail. A large upload goes in parts and has its conditions elsewhere, so it is tried too if one is to come.
func (s *lakeStore) probe(ctx context.Context, lake *dedupe.InPlace) error {
	progress.Step(ctx, "Check that the store keeps to the conditions of a write")
	var none objects.Properties
	url := s.part(0, ".probe")
	stale, err := s.store.Create(ctx, url, strings.NewReader("first"), none)
	if err == nil {
		_, err = s.store.Replace(ctx, stale, strings.NewReader("second"), none)
	}
	if errors.Is(err, objects.ErrUnsupported) {
		return s.ignoresConditions()
	}
	if err != nil {
		return err
	}
	forbidden := []func() (objects.Object, error){
		func() (objects.Object, error) { return s.store.Create(ctx, url, strings.NewReader("third"), none) },
		func() (objects.Object, error) { return s.store.Replace(ctx, stale, strings.NewReader("fourth"), none) },
	}
	// A rewrite may be somewhat larger than its original.
	if slices.ContainsFunc(lake.Files, func(file dedupe.PlannedFile) bool { return file.Removed > 0 && file.Size > objects.InParts/4 }) {
		forbidden = append(forbidden, func() (objects.Object, error) {
			return s.store.Replace(ctx, stale, bytes.NewReader(make([]byte, objects.InParts)), none)
		})
	}
	for _, write := range forbidden {
		switch _, err := write(); {
		case err == nil, errors.Is(err, objects.ErrSuperseded), errors.Is(err, objects.ErrUnsupported):
			return s.ignoresConditions()
		case !errors.Is(err, objects.ErrChanged):
			return err
		}
	}
	return s.checkDefaults(ctx, url)
}

// checkDefaults refuses a bucket that locks each new object, as undo could not replace a rewrite there.
func (s *lakeStore) checkDefaults(ctx context.Context, newObject string) error {
	properties, err := s.store.Properties(ctx, newObject)
	if err == nil && properties.Unkept != "" {
		bucket, _ := objects.Split(newObject)
		return fault.Refusedf("each new object in %s gets %s, so the repair could not be undone; %s", bucket, properties.Unkept, orCleanedFile)
	}
	return err
}

func (s *lakeStore) ignoresConditions() error {
	return fault.Refusedf("the store of %s does not keep to the conditions of a write, so a writer's rows could be overwritten; %s",
		s.folder, orCleanedFile)
}

// dismantle leaves a quarantine alone if it read no journal, as another run may have begun one since.
func (s *lakeStore) dismantle(ctx context.Context) error {
	if s.stored.URL == "" {
		return nil
	}
	if err := s.own(ctx); err != nil {
		return err
	}
	left, err := s.store.List(ctx, s.folder+"/"+s.journal.Attempt+"/")
	if err != nil {
		return err
	}
	err = s.each(ctx, len(left), func(ctx context.Context, i int) error {
		if url := left[i].URL; strings.HasSuffix(url, markPart) || strings.HasSuffix(url, ".probe") {
			return s.store.Delete(ctx, url)
		}
		return nil
	})
	if err == nil {
		err = s.store.DeleteVersion(ctx, s.stored)
	}
	// S3 may answer so to a delete that is repeated, as its reply was lost. If the journal is another run's, that run clears it away.
	if err != nil && !errors.Is(err, objects.ErrChanged) {
		return err
	}
	s.journal, s.stored = journal{}, objects.Object{}
	return nil
}

func (s *lakeStore) isLeft(ctx context.Context) bool {
	left, _ := s.store.List(ctx, s.folder+"/") // It only decides a note.
	return slices.ContainsFunc(left, func(object objects.Object) bool { return object.Size > 0 })
}
