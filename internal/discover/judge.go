package discover

import (
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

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
	switch {
	case t.declared && t.namesEvent && n.Copies == 0:
		return fits
	case t.declared && t.namesEvent:
		return repeats
	case t.keepsConflicts && n.ConflictingKeys > n.Copies:
		t.notes = append(t.notes, "Some keys came again with other content, as corrections would, or copies that a loader has marked.")
		return doubtful
	case 2*n.KeylessRows > n.Rows, n.ConflictingKeys > 0 && n.Copies == 0 && !t.namesEvent:
		return unfit
	case n.Copies == 0:
		return fits
	}
	return s.judgeCopies(t)
}

// isID reports a key that is one id, or a message's place in its queue.
func (s *search) isID(t *trial) bool {
	isSingle := len(t.key) == 1 && !convention.IsWholeRow(t.key) && s.profiles[t.key[0]].shape != moment && !t.isContent
	return isSingle || s.loaders.IdentifiesMessage(t.key)
}

// judgeCopies says whether the copies under an inferred key could be separate events.
func (s *search) judgeCopies(t *trial) outcome {
	switch {
	case t.equalParts && !isConcentrated(t.audited.Table):
		t.notes = append(t.notes, "Equal rows are common and are written together, as the tickets of one order are.")
		return alikeByChance
	case !s.isID(t) && !t.declared && !t.asBlock:
		switch s.weighChance(t.audited.Table) {
		case likeChance:
			t.notes = append(t.notes, fmt.Sprintf("%s another's content, about as many as chance would give.",
				words.Count(t.audited.Table.Totals.Copies, "row repeats", "rows repeat")))
			return alikeByChance
		case perhapsChance:
			t.doubts = append(t.doubts, doubt{sentence: "The rows are so plain that some would be alike by chance."})
		case beyondChance:
		}
	}
	if convention.IsWholeRow(t.key) && !t.asBlock && !s.isLoadedTwice(t.audited.Table) {
		t.doubts = append(t.doubts, doubt{sentence: "With no id, they could be separate events that are alike."})
	}
	if sentence, found := s.doubtOfReturn(t, t.audited.Table.DeliveryColumns); found && !s.showsReplay(t) {
		t.doubts = append(t.doubts, doubt{sentence, true})
	}
	verdict := repeats
	for _, d := range t.doubts {
		if d.isFirm || !isConcentrated(t.audited.Table) {
			t.notes = append(t.notes, d.sentence)
			verdict = doubtful
		}
	}
	return verdict
}
