package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// A folder has no transaction. What makes each step safe is that a row which stays is in both versions of its file,
// so any mixture of originals and rewritten files has every event.

// lakeRun is one action on files that are repaired in place.
type lakeRun struct {
	PlanFile
	driver engine.FilesDriver
	actor  string
	reach  reach
	keeper keeper
	// seen is the latest look at the source's folders.
	seen    fileset.Place
	journal journal
	// savedReceipts is how many the plan's file has.
	savedReceipts int
	// touched is set once this run has left the lake other than it found it.
	touched bool
}

func (r Repairer) runOnLake(ctx context.Context, action dedupe.Action, file PlanFile) (dedupe.Outcome, error) {
	driver, err := driverOf[engine.FilesDriver](r.Drivers, file.Origin)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	l := &lakeRun{PlanFile: file, driver: driver, actor: r.Actor, reach: reachOf(driver, file.Source)}
	l.keeper, l.seen = keeperOf(l.reach, file.InPlace), l.reach.look(ctx)
	unlock, err := l.keeper.lock(ctx, file.InPlace)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	defer unlock()
	if err := l.recall(ctx); err != nil {
		return dedupe.Outcome{}, err
	}
	act := map[dedupe.Action]func(context.Context) (dedupe.Outcome, error){
		dedupe.ActionApply: l.apply, dedupe.ActionUndo: l.undo, dedupe.ActionPurge: l.purge, dedupe.ActionValidate: l.validate,
	}[action]
	if action != dedupe.ActionValidate {
		if err := l.finishLastRun(ctx); err != nil {
			return dedupe.Outcome{}, err
		}
	}
	outcome, err := act(ctx)
	outcome.Changed = outcome.Changed || l.touched
	if l.journal.Phase.holdsOriginals() {
		outcome.QuarantineDir = l.InPlace.QuarantineDir
	}
	return outcome, err
}

// recall reads what earlier runs left, one of which may have ended while this one waited.
func (l *lakeRun) recall(ctx context.Context) (err error) {
	l.reloadReceipts()
	l.savedReceipts = len(l.Receipts)
	l.journal, err = l.keeper.readJournal(ctx, l.ID)
	if l.journal.Phase != "" {
		l.Receipts = l.journal.Receipts
	}
	return err
}

// finishLastRun does whatever a run that was cut off left undone, short of replacing files.
func (l *lakeRun) finishLastRun(ctx context.Context) error {
	if l.journal.Phase.holdsOriginals() {
		return l.copyReceipts(ctx)
	}
	return l.clear(ctx)
}

// standing is one of a plan's files as it is now.
type standing struct {
	dedupe.PlannedFile
	number int
	// live is at its path. For a file that loses rows, held is in its slot, and rewritten is its new content.
	live, held version
	rewritten  dedupe.File
}

// isReplaced reports that the file's original has left the lake.
func (s standing) isReplaced() bool {
	return s.Removed > 0 && !s.held.is(s.rewritten) && !s.live.is(s.File)
}

// hasStrangeSlot reports that the slot holds something that this repair neither wrote nor took.
func (s standing) hasStrangeSlot() bool {
	return s.held.exists() && !s.held.is(s.rewritten) && !s.held.is(s.File)
}

// keepsItsRows reports whether the file still has each row that the plan leaves in it.
func (s standing) keepsItsRows(ctx context.Context) (bool, error) {
	if s.isReplaced() {
		return s.live.begins(ctx, s.rewritten)
	}
	return s.live.begins(ctx, s.File)
}

// survey reads each of the plan's files, and its slot.
func (l *lakeRun) survey(ctx context.Context) (files []standing, err error) {
	progress.Step(ctx, "Compare the files with the plan")
	rewritten := map[string]dedupe.File{}
	for _, file := range l.journal.Rewrites {
		rewritten[file.Path] = file.File
	}
	files = make([]standing, len(l.InPlace.Files))
	err = l.reach.each(ctx, len(files), func(ctx context.Context, number int) (err error) {
		planned := l.InPlace.Files[number]
		file := standing{PlannedFile: planned, number: number, rewritten: rewritten[planned.Path]}
		file.live, err = l.reach.read(ctx, planned.Path)
		if err == nil && planned.Removed > 0 {
			file.held, err = l.keeper.readSlot(ctx, file)
		}
		files[number] = file
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// lookAgain renews what is known of the source's folders.
func (l *lakeRun) lookAgain(ctx context.Context) fileset.Place {
	l.seen = l.reach.look(ctx)
	return l.seen
}

func filesWhere(files []standing, test func(standing) bool) []standing {
	return slices.DeleteFunc(slices.Clone(files), func(file standing) bool { return !test(file) })
}

func losesRows(file standing) bool { return file.Removed > 0 }

// state says where the plan stands. With no quarantine the receipts do, unless the originals are plainly back.
func (l *lakeRun) state(ctx context.Context) (dedupe.State, error) {
	last := l.LastChange()
	switch {
	case l.journal.Phase == applied || l.Removal.Rows == 0:
		return dedupe.StateApplied, nil
	case l.journal.Phase.holdsOriginals() || last == nil:
		return dedupe.StateNotApplied, nil
	case last.Action == dedupe.ActionUndo:
		return dedupe.StateUndone, nil
	}
	files, err := l.survey(ctx)
	if slices.ContainsFunc(files, standing.isReplaced) {
		return dedupe.StateApplied, err
	}
	return dedupe.StateNotApplied, err
}

// describeChange says what has become of a file that is no longer as expected.
func describeChange(live version) string {
	if !live.exists() {
		return fmt.Sprintf("%s is gone", live.Path)
	}
	return fmt.Sprintf("%s has changed", live.Path)
}
