package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/internal/discover/loader"
)

// A time may tell today's rows apart by luck, and one day two events will have the same. This file puts an id into such a key.

// owner is the column that best says whose event a row is, or empty.
func (t *table) owner(delivery []string) string {
	isOwner := func(name string) bool { return loader.IsIDName(name) && t.origin(name) == ofEvent }
	return cmp.Or(where(except(t.dimensions(), delivery), isOwner)...)
}

// byParent turns a time and a line number into the id of what the lines belong to and that number, if those do as well.
func (t *table) byParent(key []string, target int) []string {
	owner := t.owner(nil)
	if owner == "" || len(key) != 2 || key[0] != t.time || key[1] == owner {
		return key
	}
	byOwner := []string{owner, key[1]}
	hasOneTime := countDistinct(t.records, owner, t.time) == t.profiles[owner].distinct
	if hasOneTime && t.isPlaceIn(byOwner, key[1]) && t.identifies(byOwner, target) {
		return byOwner
	}
	return key
}

// addOwner lengthens a key that rests on a time. Where no key conflicts and every row has one, that changes no count.
func (s *search) addOwner(t *trial) {
	restsOnTime := slices.Contains(t.key, s.time) && (len(t.key) == 1 || !s.profiles[s.time].isDate)
	owner := s.owner(s.rule(t, t.delivery).DeliveryColumns)
	if !t.isContent || !restsOnTime || owner == "" || slices.Contains(t.key, owner) {
		return
	}
	if t.audited != nil && t.audited.Table.Totals.ConflictingKeys+t.audited.Table.Totals.KeylessRows > 0 {
		return
	}
	t.key = slices.Concat([]string{owner}, t.key)
	t.notes = append(t.notes, fmt.Sprintf("Two events can have one %s, so %s is part of the key.", s.time, owner))
}
