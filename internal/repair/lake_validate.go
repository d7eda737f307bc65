package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// validate counts the copies in the whole source as it is now, new files included.
func (l *lakeRun) validate(ctx context.Context) (dedupe.Outcome, error) {
	state, err := l.state(ctx)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	outcome := l.outcome(dedupe.ActionValidate, state, fmt.Sprintf("The repair holds, and no copy is left in %s.", l.Range))
	reader, err := l.driver.Open(ctx, l.Origin, l.Rule)
	if err != nil {
		return outcome, err
	}
	defer reader.Close()
	if _, err := recount(ctx, reader, l.Plan, &outcome); err != nil {
		return outcome, err
	}
	if files, ok := reader.(engine.Incomplete); ok && len(files.Unread()) > 0 {
		outcome.Notes = append(outcome.Notes, "These may hold rows, and were not read: "+words.List(files.Unread(), 3)+".")
	}
	left := fmt.Sprintf("Its range has %s.", words.Copies(outcome.Copies))
	switch {
	case l.journal.Phase.holdsOriginals():
		return outcome, l.judgeQuarantine(ctx, &outcome)
	case state == dedupe.StateNotApplied:
		outcome.Message = "The plan has not been applied. " + left
	case state == dedupe.StateUndone:
		outcome.Message = fmt.Sprintf("The plan was undone %s. %s", when(*l.LastChange()), left)
	case l.Removal.Rows > 0:
		outcome.Notes = append(outcome.Notes, "The quarantine was purged or moved, so the repair cannot be undone.")
	}
	return outcome, nil
}

// judgeQuarantine adds how far the files have been replaced, whether undo could put them back, and whether rows are stranded.
func (l *lakeRun) judgeQuarantine(ctx context.Context, outcome *dedupe.Outcome) error {
	files, err := l.survey(ctx)
	if err != nil {
		return err
	}
	replaced := filesWhere(files, standing.isReplaced)
	if l.journal.Phase != applied {
		outcome.Message = fmt.Sprintf("A run was cut off, with %s of %s rewritten. Run dedupe apply to finish the repair, "+
			"or dedupe undo to put the originals back.", words.Number(len(replaced)), words.Count(len(l.journal.Rewrites), "file", "files"))
	}
	intact := !slices.ContainsFunc(replaced, func(file standing) bool { return !file.held.is(file.File) })
	outcome.Proofs = append(outcome.Proofs, dedupe.Proof{
		Name: sqlgen.CheckQuarantineIntact, Claim: "the quarantine holds the original of each rewritten file", Passed: intact,
	})
	if i := slices.IndexFunc(files, standing.hasStrangeSlot); i >= 0 {
		outcome.State = dedupe.StateUnsound
		outcome.Message = fmt.Sprintf("The repair does not hold. %s is no longer what it took from %s, and may have rows that readers miss. "+
			"If a writer still had the file open, dedupe undo puts it back with those rows.", files[i].held.Path, files[i].Path)
		return nil
	}
	for _, file := range replaced {
		if err := l.checkRestorable(ctx, file); fault.KindOf(err) == fault.Refused {
			outcome.Notes = append(outcome.Notes, "Undo will refuse: "+err.Error()+".")
			break
		}
	}
	orphans, err := l.countOrphans(ctx, files)
	if err != nil {
		return err
	}
	outcome.Proofs = append(outcome.Proofs, dedupe.Proof{
		Name: sqlgen.CheckOriginalsPresent, Claim: "every event in the quarantine is still in the source", Passed: orphans == 0,
	})
	if orphans > 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("Files have been deleted or changed since the repair, and %s now only in "+
			"the quarantine, so purge will refuse.", words.Count(orphans, "event is", "events are")))
		return nil
	}
	needed, err := l.countNeededByStream(ctx, files)
	if needed > 0 && err == nil {
		outcome.State = dedupe.StateUnsound
		outcome.Proofs = append(outcome.Proofs, sqlgen.Judged(sqlgen.CheckOnlyCopiesRemoved, false))
		outcome.Message = fmt.Sprintf("The repair does not hold. Changes have landed since, and the stream now needs %s that it removes. "+
			"Run dedupe undo, and make a new plan.", words.Rows(needed))
	}
	return err
}

// countOrphans counts the events that the quarantine has and the source has not. It reads rows only if a file has changed.
// One that has only grown counts too, as its last line may have been written on.
func (l *lakeRun) countOrphans(ctx context.Context, files []standing) (int64, error) {
	var originals []fileset.File
	allKept := true
	for _, file := range files {
		allKept = allKept && (file.live.is(file.File) || file.live.is(file.rewritten))
		if file.held.is(file.File) {
			original := fileset.Below(l.InPlace.Root, file.Path)
			original.Path = file.held.Path
			originals = append(originals, original)
		}
	}
	if allKept || len(originals) == 0 {
		return 0, nil
	}
	progress.Step(ctx, "Look for the quarantine's events in the source")
	set, err := l.reach.look(ctx).Expand(l.Source)
	if err != nil {
		return 0, err
	}
	first := len(set.Files)
	set.Files = append(set.Files, originals...)
	both, err := l.driver.OpenSet(ctx, l.Origin, l.Rule, set)
	if err != nil {
		return 0, err
	}
	defer both.Close()
	source, err := collect.BindPlan(ctx, both, l.Rule, dedupe.ActionValidate)
	if err != nil {
		return 0, err
	}
	extents, err := both.Extents(ctx)
	if err != nil {
		return 0, err
	}
	return engine.SelectOne[int64](ctx, both, source.OnlyFrom(extents[first], l.Conflicts))
}
