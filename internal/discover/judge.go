package discover

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const noTimeInCommon = "They have no time in common, so they could be separate events or snapshots that are alike."

// outcome is how a trial ended. A greater one is the better answer.
type outcome int

const (
	// unfit is a key that is mostly empty, or does not tell different rows apart.
	unfit outcome = iota
	alikeByChance
	// fits is a key with no copies.
	fits
	// doubtful has copies that may be separate events, and repeats has copies that cannot well be.
	doubtful
	changeStream
	repeats
)

// judge says what a trial's counts mean. If they have copies, it has been audited.
func (s *search) judge(t *trial, n audit.Totals) outcome {
	isID := len(t.key) == 1 && !convention.IsWholeRow(t.key) && s.profiles[t.key[0]].shape != moment && !t.isContent
	isID = isID || s.loaders.IdentifiesMessage(t.key)
	switch {
	case t.declared && t.namesEvent && n.Copies == 0:
		return fits
	case t.declared && t.namesEvent:
		return repeats
	case t.keepsConflicts && n.ConflictingKeys > n.Copies:
		t.notes = append(t.notes, "A few keys came again with other content, as corrections would, or copies that a loader has marked.")
		return doubtful
	case 2*n.KeylessRows > n.Rows, n.ConflictingKeys > 0 && n.Copies == 0 && !t.namesEvent:
		return unfit
	case n.Copies == 0:
		return fits
	case t.equalParts && !isConcentrated(t.audited.Table):
		t.notes = append(t.notes, "Equal rows are common and are written together, as the tickets of one order are.")
		return alikeByChance
	case !isID && !t.declared && !t.asBlock:
		switch s.weighChance(t.audited.Table) {
		case likeChance:
			t.notes = append(t.notes, fmt.Sprintf("%s another's content, about as many as chance would give.",
				words.Count(n.Copies, "row repeats", "rows repeat")))
			return alikeByChance
		case perhapsChance:
			t.doubts = append(t.doubts, "The rows are so plain that some would be alike by chance.")
		case beyondChance:
		}
	}
	if len(t.doubts) > 0 && !isConcentrated(t.audited.Table) {
		t.notes = append(t.notes, t.doubts...)
		return doubtful
	}
	return repeats
}

// doubtsAbout gives the readings on which rows that differ only in a loader's columns are separate events.
func (s *search) doubtsAbout(t *trial, c conflicts) (doubts []string) {
	isInsideEvent := len(t.key) == 1 && strings.Contains(t.key[0], ".")
	if t.namesEvent || isInsideEvent || s.loaders.IdentifiesMessage(t.key) {
		return nil
	}
	hasNewTime := slices.ContainsFunc(c.written, func(name string) bool { return s.profiles[name].shape == moment })
	byKnownLoader := !slices.ContainsFunc(c.written, func(name string) bool { return s.loaders.Writer(name) == "" })
	isSecondLoad := c.isLoadedAgain()
	if hasNewTime && c.keptTime() == "" && !byKnownLoader && !isSecondLoad {
		doubts = append(doubts, noTimeInCommon)
	}
	if slices.ContainsFunc(c.written, loader.IsUpdateName) && !isSecondLoad && (len(c.mixed) > 0 || len(c.alike) < fewestRows) {
		doubts = append(doubts, "They could be updates that changed nothing.")
	}
	if 2*c.totals.DuplicatedKeys > c.totals.DistinctKeys && s.restsOnGuess(c.written) {
		doubts = append(doubts, "Most rows are there again under another number, which could be a part's or a tenant's as well as a load's.")
	}
	if c.counter != "" {
		doubts = append(doubts, fmt.Sprintf("%s counts them, as it would count attempts or instalments.", c.counter))
	}
	if c.cameInOneLoad() && !isSecondLoad {
		doubts = append(doubts, "They were written together, so they could be equal parts of one whole, such as two tickets of one order.")
	}
	return doubts
}

// restsOnGuess reports columns of which one is taken for a load's by its values alone, with no time or name to bear that out.
func (s *search) restsOnGuess(written []string) bool {
	marks := where(written, func(name string) bool { return s.origin(name) != rowID })
	return len(marks) > 0 && !slices.ContainsFunc(marks, func(name string) bool {
		return s.origin(name) != loadMark || loadName.MatchString(name) || writerName.MatchString(name)
	})
}
