package repair

import (
	"context"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// Two plans with different rules may each remove the row that the other leaves, and no condition on one object prevents that.
// So a run first records that it is applying, and then reads the journals beside its own. Of two runs, the later sees the other.

func (s *lakeStore) checkAlone(ctx context.Context, lake *dedupe.InPlace) error {
	progress.Step(ctx, "Look for any other repair of these files")
	planned := map[string]dedupe.File{}
	for _, file := range lake.Files {
		planned[file.Path] = file.File
	}
	prefix := fileset.Join(fileset.Dir(s.folder), convention.QuarantineFolderPrefix)
	beside, err := s.store.ListFolder(ctx, prefix)
	if err != nil {
		return err
	}
	return s.each(ctx, len(beside), func(ctx context.Context, i int) error {
		folder, isFolder := strings.CutSuffix(beside[i].URL, "/")
		if !isFolder || folder == s.folder {
			return nil
		}
		theirs, err := s.journalIn(ctx, folder, strings.TrimPrefix(folder, prefix))
		// No run goes on from a damaged journal.
		if err != nil && fault.KindOf(err) != fault.Refused {
			return err
		}
		return checkNoClash(theirs, planned)
	})
}

// checkNoClash refuses if another plan may yet replace one of the files, as this plan knows it.
func checkNoClash(theirs journal, planned map[string]dedupe.File) error {
	if theirs.Phase != applying {
		return nil
	}
	for _, their := range theirs.Rewrites {
		if ours, isShared := planned[their.Path]; isShared && ours.SHA256 != their.SHA256 {
			return fault.Refusedf("plan %s is rewriting %s, or was cut off while it did; "+
				"let it end, or run dedupe apply or dedupe undo on that plan, and then try again", theirs.PlanID, their.Path)
		}
	}
	return nil
}

// journalIn reads a journal without taking it for this run's.
func (s *lakeStore) journalIn(ctx context.Context, folder, planID string) (journal, error) {
	other := lakeStore{reach: s.reach, folder: folder}
	return other.readJournal(ctx, planID)
}
