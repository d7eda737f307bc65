package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// mostRounds bounds the audits that one candidate may take, as its key grows and its loader's columns are found.
const mostRounds = 7

// trial is a candidate, as its audits have amended it.
type trial struct {
	candidate
	time     string
	delivery []string
	// content lists what has turned out to be no loader's, whatever its name.
	content []string
	outcome outcome
	// notes are what the audits showed.
	notes  []string
	doubts []doubt
	// equalParts is set if its copies are so common, and so close, that they are the table's way of counting.
	equalParts bool
	// asBlock is set if its copies came as one load or in their first order, which chance would not do.
	asBlock bool
	// keepsConflicts is set if a few keys have several payloads, and only what a loader might write would tell those apart.
	keepsConflicts bool
	// explain asks its audits to explain the conflicts, which costs more queries.
	explain bool
	// audited is nil until the amended candidate has been audited.
	audited *collect.Audited
}

// try audits by a candidate. Where its keys conflict, it adds to the key or to the delivery columns, and audits again.
func (s *search) try(ctx context.Context, c candidate) (*trial, error) {
	t := &trial{candidate: c, time: s.time, explain: s.hasSign()}
	switch {
	case convention.IsWholeRow(t.key):
		s.compareWholeRows(t)
	case t.namesEvent:
		t.delivery = s.namedDelivery()
	}
	for range mostRounds {
		s.takeTimeFromKey(t)
		n, groups, err := s.measure(ctx, t)
		if err != nil {
			return nil, err
		}
		if t.audited != nil && t.audited.Table.LooksLike.DiffColumn != "" {
			t.outcome = changeStream
			return t, nil
		}
		if s.allowForSnapshots(t, n) || (len(groups) > 0 && s.amend(t, s.sortConflicts(t.key, groups, n))) {
			t.audited = nil
			continue
		}
		if t.audited == nil && n.Copies > 0 {
			if err := s.audit(ctx, t); err != nil {
				return nil, err
			}
			n = t.audited.Table.Totals
		}
		t.outcome = s.judge(t, n)
		if t.outcome != alikeByChance || !s.takeBack(t) {
			break
		}
	}
	return t, nil
}

// allowForSnapshots stops going by the names of a trial's columns if most keys are there many times, as a replay would not have them.
// A key that dbt declares unique is trusted.
func (s *search) allowForSnapshots(t *trial, n audit.Totals) bool {
	manyTimes := 2*n.DuplicatedKeys >= n.DistinctKeys && n.Copies >= 3*max(1, n.DuplicatedKeys)
	if !manyTimes || !t.namesEvent || len(t.delivery) == 0 || s.DeliveryGiven || (t.declared && !s.KeyGiven) {
		return false
	}
	if s.KeyGiven {
		t.notes = append(t.notes, fmt.Sprintf("Most keys are there many times, as in snapshots, so %s is not set aside.",
			words.List(t.delivery, 3)))
		t.content = t.delivery
	} else {
		t.namesEvent = false
	}
	t.delivery = nil
	return true
}

// measure counts a trial's repeats, and gives the rows of some conflicting keys. It needs no audit if the sample is the whole table.
func (s *search) measure(ctx context.Context, t *trial) (audit.Totals, [][]record, error) {
	rule := s.rule(t, t.delivery)
	if s.isWhole() && !t.explain && rule.Where == "" && len(except(rule.Key, s.names)) == 0 {
		n, groups := s.countRepeats(rule.Key, rule.DeliveryColumns)
		return n, groups, nil
	}
	if err := s.audit(ctx, t); err != nil {
		return audit.Totals{}, nil, err
	}
	n := t.audited.Table.Totals
	if n.ConflictingKeys == 0 {
		return n, nil, nil
	}
	groups, err := readConflicts(ctx, s.reader, *t.audited)
	return n, groups, err
}

// amend changes a trial to account for its conflicts. It returns false if they are to stand.
func (s *search) amend(t *trial, c conflicts) bool {
	needsMore := c.areSeparateEvents() || (t.isContent && len(c.mixed) > 0)
	if t.namesEvent {
		needsMore = needsMore && !t.declared && (c.areVersions() || c.areSteps())
	}
	if needsMore {
		next := c.nextKeyColumn()
		isMistake := s.isID(t) && c.areMistakes()
		if isMistake && len(t.key) == 1 {
			s.sharedID = cmp.Or(s.sharedID, t.key[0])
		}
		// Equal rows are first judged under the longer key, which may show them to be separate events.
		keepsID := isMistake && !c.hasEqualRows()
		switch {
		case next == "" || len(t.key) >= 5:
			s.compareWholeRows(t)
			return true
		case c.mayHideCopies(next) || c.looksResent() || keepsID:
			t.keepsConflicts = true
		default:
			t.notes = append(t.notes, fmt.Sprintf("Different rows share %s, as versions or the parts of a whole do, so %s is part of the key.",
				spell(t.key), next))
			if c.mayReturn(next) {
				t.doubts = append(t.doubts, doubt{"Nothing orders the versions, so equal rows could be a return to an earlier state.", true})
			}
			t.key = append(slices.Clone(t.key), next)
			t.declared, t.namesEvent = false, false
			return true
		}
	}
	found := except(c.written, t.delivery, t.content)
	if len(found) == 0 || s.DeliveryGiven {
		return false
	}
	t.delivery = distinct(t.delivery, found)
	t.notes = append(t.notes, fmt.Sprintf("Rows with one key differ in %s, and are otherwise equal.", words.List(found, 6)))
	t.doubts = append(t.doubts, s.doubtsAbout(t, c)...)
	t.asBlock = c.ranAgain || c.cameAsBlock()
	t.equalParts = len(t.doubts) > 0 && c.areEqualParts()
	if kept := c.keptTime(); kept != "" && slices.Contains(found, t.time) && !s.TimeGiven {
		t.time = kept
	}
	return true
}

// compareWholeRows makes a trial one with no key. It sets aside all that a loader might write, if there are rows enough to tell.
func (s *search) compareWholeRows(t *trial) {
	t.candidate = wholeRow()
	t.delivery = distinct(s.namedDelivery(), where(s.names, func(name string) bool { return s.origin(name) == rowID }))
	if len(s.records) < fewestRows {
		return
	}
	guessed := except(s.suspects(), t.delivery)
	t.delivery = distinct(t.delivery, guessed)
	if slices.Contains(guessed, s.time) {
		t.doubts = append(t.doubts, doubt{sentence: noTimeInCommon})
	} else if s.restsOnGuess(guessed) {
		sentence := fmt.Sprintf("They may differ in %s, which only looks like a loader's.", words.List(guessed, 3))
		t.doubts = append(t.doubts, doubt{sentence: sentence})
	}
}

// takeBack makes content again of one column that was set aside on a guess, as it has turned out to part separate events.
func (s *search) takeBack(t *trial) bool {
	guessed := where(t.delivery, func(name string) bool { return s.origin(name) != rowID && s.loaders.Writer(name) == "" })
	if len(guessed) == 0 || s.DeliveryGiven {
		return false
	}
	name := slices.MaxFunc(guessed, func(a, b string) int { return s.profiles[a].distinct - s.profiles[b].distinct })
	if slices.Contains(guessed, t.time) {
		name = t.time
	}
	t.notes = append(t.notes, fmt.Sprintf("So they are separate events, and %s is part of them.", name))
	if !convention.IsWholeRow(t.key) {
		t.key = distinct(t.key, []string{name})
	}
	t.delivery = except(t.delivery, []string{name})
	t.content = append(t.content, name)
	t.doubts, t.equalParts, t.audited = nil, false, nil
	return true
}
