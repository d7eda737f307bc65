package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (l *lakeRun) purge(ctx context.Context) (dedupe.Outcome, error) {
	state, err := l.state(ctx)
	outcome := l.outcome(dedupe.ActionPurge, state,
		fmt.Sprintf("There is no quarantine at %s, so there is nothing to purge. Nothing was changed.", l.InPlace.QuarantineDir))
	if err != nil || !l.journal.Phase.holdsOriginals() {
		return outcome, err
	}
	if err := l.checkPurge(ctx); err != nil {
		return outcome, err
	}
	receipt := dedupe.Receipt{Action: dedupe.ActionPurge, At: now(), By: l.actor, Proofs: []dedupe.Proof{}}
	err = l.close(context.WithoutCancel(ctx), purging, receipt)
	outcome.Changed = !l.journal.Phase.holdsOriginals()
	outcome.Message = fmt.Sprintf("Deleted the originals in %s. The repair can no longer be undone.", l.InPlace.QuarantineDir)
	outcome.Notes = l.leftovers(ctx)
	return outcome, err
}

func (l *lakeRun) checkPurge(ctx context.Context) error {
	files, err := l.survey(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(files, standing.hasStrangeSlot); i >= 0 {
		return fault.Refusedf("%s is no longer what the repair took from %s, and may hold rows that are nowhere else; "+
			"look at it and move it away, and purge again", files[i].held.Path, files[i].Path)
	}
	// No receipt describes a half-done run. One that can be neither finished nor undone has only purge to end it.
	if l.journal.Phase != applied && l.checkAllRestorable(ctx, files) == nil {
		return fault.Refusedf("a run was cut off, and a purge would leave it half done for good; run dedupe apply or dedupe undo first")
	}
	err = l.checkNothingStranded(ctx, files)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w; try dedupe undo to put the originals back, or if nobody needs them, delete %s yourself",
			err, l.InPlace.QuarantineDir)
	}
	return err
}

// checkNothingStranded refuses while the quarantine has a row that the source needs.
func (l *lakeRun) checkNothingStranded(ctx context.Context, files []standing) error {
	orphans, err := l.countOrphans(ctx, files)
	if err != nil {
		return err
	}
	if orphans > 0 {
		return fault.Refusedf("%s now only in the quarantine, as files have been deleted or changed since the repair",
			words.Count(orphans, "event is", "events are"))
	}
	needed, err := l.countNeededByStream(ctx, files)
	if err != nil || needed == 0 {
		return err
	}
	return fault.Refusedf("changes have landed since the repair, and the stream now needs %s that it removed", words.Rows(needed))
}
