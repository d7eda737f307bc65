package discover

import (
	"cmp"
	"slices"

	"github.com/unreplay/unreplay/internal/discover/loader"
)

// nextKeyColumn returns what best tells a key's separate events apart, and not a copy from its original. It is empty if nothing does.
func (c conflicts) nextKeyColumn() string {
	groups := c.mixed
	if len(groups) == 0 {
		groups = c.alike
	}
	usable := where(except(c.names, c.key), func(name string) bool { return c.origin(name) != rowID && shareDiffering(groups, name) > 0 })
	parted := map[string]float64{}
	for _, name := range usable {
		parted[name] = c.shareParted(groups, name)
	}
	isTime := func(name string) bool { return c.profiles[name].shape == moment }
	slices.SortStableFunc(usable, func(a, b string) int {
		if isTime(a) && isTime(b) {
			return cmp.Compare(c.profiles[a].mean, c.profiles[b].mean)
		}
		return cmp.Or(compareBools(isTime(a), isTime(b)), cmp.Compare(parted[b], parted[a]))
	})
	// Where a key has the event's time, its few separate events met by chance, and are no versions of each other.
	metByChance := slices.Contains(c.key, c.time) && len(c.mixed) > 0 && 5*c.totals.ConflictingKeys < c.totals.DistinctKeys
	if content := where(usable, func(name string) bool { return slices.Contains(c.settled(), name) }); metByChance && len(content) > 0 {
		usable = content
	}
	// A row can return to an earlier state, so a place or a time goes before a value. A load's time or number is the last resort.
	for _, suits := range []func(name string) bool{
		func(name string) bool { return c.role(name) == loader.ValidFrom || c.role(name) == loader.Position },
		func(name string) bool { return c.numbersRows(groups, name) },
		func(name string) bool {
			return isTime(name) && c.origin(name) != knownName && (name == c.time || c.cameApart(groups, name))
		},
		func(name string) bool { return c.origin(name) == ofEvent && c.rankAsDimension(name) == 0 },
		func(name string) bool { return c.origin(name) != ofEvent && c.cameApart(groups, name) },
	} {
		if i := slices.IndexFunc(usable, func(name string) bool { return parted[name] >= 0.9 && suits(name) }); i >= 0 {
			return usable[i]
		}
	}
	return cmp.Or(where(usable, func(name string) bool { return c.origin(name) == ofEvent || c.origin(name) == loadMark })...)
}

// mayHideCopies reports that a column may be a loader's, and that versions are too rare to show that it is not.
func (c conflicts) mayHideCopies(name string) bool {
	isEventTime := slices.Contains(c.ownTime(), name)
	isParent := slices.Contains(c.parents(), name) && len(c.alike) == 0 && len(c.key) > 1
	return c.origin(name) != ofEvent && !isEventTime && !isParent && 20*c.totals.ConflictingKeys < c.totals.DistinctKeys
}

// shareParted is the share of the pairs of different events, within the groups, that differ in a column.
func (c conflicts) shareParted(groups [][]record, name string) float64 {
	var pairs, unparted float64
	content := c.content()
	for _, group := range groups {
		pairs += countEqualPairs(group)
		unparted += countEqualPairs(group, name)
		// Rows of equal content may be copies, which a key must not part.
		if len(c.mixed) > 0 {
			pairs -= countEqualPairs(group, content...)
			unparted -= countEqualPairs(group, append(content, name)...)
		}
	}
	return 1 - unparted/max(1, pairs)
}

func compareBools(a, b bool) int {
	if a == b {
		return 0
	}
	if a {
		return 1
	}
	return -1
}
