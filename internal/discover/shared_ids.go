package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
)

// A longer key tells any rows apart, and so would call amended rows, or ids that collide, clean.
// This file decides whether different rows share an id by design or by mistake.

// The shares of ids with different rows under which that is rare, a small part of the table, or at least not its rule.
const rareShare, smallShare, minorShare = 0.02, 0.1, 0.5

// areMistakes reports that a key of one id was meant to be unique.
func (c conflicts) areMistakes() bool {
	if len(c.mixed) == 0 || c.areVersions() || c.areNumbered() {
		return false
	}
	id := c.key[0]
	share := c.keysLike(len(c.mixed)) / float64(c.totals.DistinctKeys)
	switch {
	case share < rareShare && !c.hasEqualRows():
		return true
	case c.recordChanges():
		return false
	case c.isOwnID(id):
		isDesign := c.areParts() || (c.areSteps() && !c.areUnrelated())
		return share < smallShare || (share < minorShare && !isDesign)
	case loader.IsOwnerName(id) || slices.ContainsFunc(c.names, c.isOwnID):
		return false // It names what the rows belong to.
	}
	// Unrelated rows also share a host or an article by chance, so only a name can make them a collision.
	collide := loader.IsTransactionIDName(id) && c.areUnrelated()
	areAmended := len(c.ownTime()) > 0 && !c.profiles[c.time].isDate && c.haveOneTime() && !c.areParts()
	return share < smallShare && (collide || areAmended)
}

func (c conflicts) hasEqualRows() bool { return c.totals.Copies > 0 || len(c.alike) > 0 }

// isOwnID reports a column that is named as the id of one row of this table, and not of something that has several.
func (t *table) isOwnID(name string) bool {
	return t.loaders.NamesEvent(name) || slices.Contains(t.ownIDs(), name) || loader.IsIDOf(name, t.name)
}

// areNumbered reports that what tells the rows apart is their place, as a line number is.
func (c conflicts) areNumbered() bool {
	next := c.nextKeyColumn()
	return c.role(next) == loader.Position || c.numbersRows(c.mixed, next)
}

// recordChanges reports rows that each have an operation or a snapshot of their own, or a new state at a new time.
func (c conflicts) recordChanges() bool {
	return !c.changeOwner() && slices.ContainsFunc(c.names, func(name string) bool {
		isNewState := stateName.MatchString(name) && !c.haveOneTime()
		isNamed := c.role(name) == loader.State || loader.IsOperationName(name) || loader.IsSnapshotName(name)
		return (isNamed || isNewState) && shareDiffering(c.mixed, name) >= 0.9
	})
}

func (c conflicts) haveOneTime() bool { return shareDiffering(c.mixed, c.ownTime()...) <= 0.1 }

// areParts reports rows of one time and owner that each name another thing, as the products of an order do.
func (c conflicts) areParts() bool {
	namesThing := func(name string) bool {
		p := c.profiles[name]
		isFromCatalogue := (p.shape == word || p.shape == code) && p.distinct >= fewestRows && 2*p.distinct <= p.filled
		return (isFromCatalogue || loader.IsIDName(name) || loader.IsProductName(name)) && shareDiffering(c.mixed, name) >= 0.8
	}
	return c.haveOneTime() && !c.changeOwner() && slices.ContainsFunc(c.content(), namesThing)
}

func (c conflicts) changeOwner() bool {
	return slices.ContainsFunc(c.content(), func(name string) bool {
		return loader.IsOwnerName(name) && loader.IsIDName(name) && shareDiffering(c.mixed, name) >= 0.8
	})
}

// areUnrelated reports rows that have nothing in common but the id, as versions and steps would have.
func (c conflicts) areUnrelated() bool {
	others := except(distinct(c.content(), c.ownTime()), c.key)
	varied := where(others, func(name string) bool { return c.profiles[name].distinct >= fewestRows })
	isKept := func(name string) bool { return shareDiffering(c.mixed, name) <= 0.1 }
	return (len(varied) >= 3 || c.changeOwner()) && !slices.ContainsFunc(varied, isKept)
}

// findSharedID returns the table's own id, if the sample has it on too many different rows for it to have been tried as a key.
func (t *table) findSharedID() string {
	return cmp.Or(where(except(t.names, t.namedDelivery()), func(name string) bool {
		if !t.isOwnID(name) || t.mayIdentify(name, 0.9) {
			return false
		}
		n, groups := t.countRepeats([]string{name}, nil)
		return 2*n.KeylessRows <= n.Rows && len(groups) > 0 && t.sortConflicts([]string{name}, groups, n).areMistakes()
	})...)
}

// returnToSharedID makes an id that is shared by mistake the key again, so that its different rows are reported.
// The verdict on the equal rows stands, and the same columns are compared, so no row becomes a copy that was not one.
func (s *search) returnToSharedID(t *trial) {
	// Whole rows are never repaired, and must not become so by way of the id.
	mayKeepCopies := t.outcome == doubtful || (t.outcome == repeats && !convention.IsWholeRow(t.key))
	mayReturn := t.outcome == fits || (mayKeepCopies && !s.isID(t))
	if !mayReturn || t.declared || t.namesEvent {
		return
	}
	id := cmp.Or(s.sharedID, s.findSharedID())
	if id == "" || slices.Contains(t.delivery, id) {
		return
	}
	t.notes = append(t.notes, fmt.Sprintf("But %s alone should identify a row, so it stays the key, and its repeats are reported.", id))
	t.content = distinct(t.content, t.key)
	t.key, t.isContent, t.audited = []string{id}, false, nil
	t.outcome = max(t.outcome, doubtful)
}
