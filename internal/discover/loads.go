package discover

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/unreplay/unreplay/internal/discover/loader"
)

// nearbyRows is how far apart by a serial number two rows can be, and still have been written together.
const nearbyRows = 20

// isLoadedAgain reports that all of the table is there twice, or several times over within hours, and unchanged.
func (c conflicts) isLoadedAgain() bool {
	n := c.totals
	isTwice := n.Rows == 2*n.DistinctKeys
	hasTime := false
	for _, name := range c.written {
		p := c.profiles[name]
		if p.shape == moment && (p.isDate || (!isTwice && c.spansManyLoads(name))) {
			return false
		}
		hasTime = hasTime || p.shape == moment
	}
	return isTwice || (hasTime && len(c.mixed) == 0 && n.DuplicatedKeys == n.DistinctKeys && n.Rows%n.DistinctKeys == 0)
}

// spansManyLoads reports times that are too many, or too far apart, to be the retries of one load.
// The first rows of a large table may all be of one load, so the repeated rows are looked at too.
func (c conflicts) spansManyLoads(name string) bool {
	isSpread := func(p profile) bool { return p.span() > 6*3600 || p.distinct > 5 }
	return isSpread(c.profiles[name]) || slices.ContainsFunc(c.alike, func(group []record) bool { return isSpread(newProfile(name, group)) })
}

// cameAsBlock reports that most alike rows lie one distance apart by a serial number, as a stretch that was written again does.
func (c conflicts) cameAsBlock() bool {
	return slices.ContainsFunc(c.written, func(name string) bool {
		distances := map[int]int{}
		for _, group := range c.alike {
			first, firstErr := strconv.Atoi(group[0][name])
			second, secondErr := strconv.Atoi(group[1][name])
			if distance := max(first-second, second-first); firstErr == nil && secondErr == nil && distance > len(group) {
				distances[distance]++
			}
		}
		// Rows that lie just a few apart, again and again, are the steps of their events and no stretch.
		maps.DeleteFunc(distances, func(distance, groups int) bool { return distance < min(groups, nearbyRows) })
		most := slices.Max(append(slices.Collect(maps.Values(distances)), 0))
		return c.origin(name) == rowID && most >= 3 && 10*most >= 8*len(c.alike)
	})
}

// cameInOneLoad reports that most alike rows were written together.
func (c conflicts) cameInOneLoad() bool {
	return 2*c.countTogether() > len(c.alike) && !c.cameAsBlock()
}

// countTogether counts the alike groups that were written within a minute, and within a few rows, of each other.
func (c conflicts) countTogether() (groups int) {
	for _, group := range c.alike {
		if !slices.ContainsFunc(c.written, func(name string) bool { return c.showsAnotherLoad(name, group[0], group[len(group)-1]) }) {
			groups++
		}
	}
	return groups
}

// looksResent reports one stretch of events that is there again with a column or two changed, which versions would not be.
func (c conflicts) looksResent() bool {
	changed := where(c.content(), func(name string) bool { return shareDiffering(c.mixed, name) > 0.2 })
	kept := distinct(except(c.content(), changed), c.ownTime())
	isFew := 3*c.totals.DuplicatedKeys <= c.totals.DistinctKeys
	resent := slices.DeleteFunc(slices.Clone(c.mixed),
		func(group []record) bool { return countDistinct(group, kept...) > 1 })
	return isFew && len(changed) <= 2 && len(kept) >= 2 && 10*len(resent) >= 8*len(c.mixed) && c.coverStretch(resent)
}

// coverStretch reports groups that are a good part of all the events of their time.
func (c conflicts) coverStretch(groups [][]record) bool {
	if len(c.ownTime()) == 0 || len(groups) < fewestRows {
		return false
	}
	p := c.profiles[c.time]
	resolution := 1.0
	if p.isDate {
		resolution = secondsPerDay
	}
	usual := float64(len(c.records)) / (p.span() + resolution)
	return c.keysLike(len(groups))/(secondsSpanned(groups, c.time)+resolution) >= usual/2
}

// secondsSpanned is how far apart the groups' latest times lie.
func secondsSpanned(groups [][]record, name string) float64 {
	latest := make([]float64, len(groups))
	for i, group := range groups {
		for _, r := range group {
			seconds, _ := readTime(r[name])
			latest[i] = max(latest[i], seconds)
		}
	}
	return slices.Max(latest) - slices.Min(latest)
}

func (c conflicts) showsAnotherLoad(name string, a, b record) bool {
	switch p := c.profiles[name]; {
	case a[name] == b[name]:
		return false
	case p.shape == moment:
		first, _ := readTime(a[name])
		second, _ := readTime(b[name])
		return math.Abs(second-first) >= 60
	case c.origin(name) != rowID:
		return true
	case p.shape == integer:
		first, _ := strconv.ParseFloat(a[name], 64)
		second, _ := strconv.ParseFloat(b[name], 64)
		return math.Abs(second-first) > nearbyRows
	}
	return false
}

// areEqualParts reports alike rows that are written together as a rule: in any number, as the tickets of an order are, or
// among other rows of their parent that are not repeated, as two of a thing are in a basket.
func (c conflicts) areEqualParts() bool {
	n := c.totals
	inAnyNumber := 4*n.DuplicatedKeys >= n.DistinctKeys && 10*n.SurplusRows >= 13*n.DuplicatedKeys
	partly, wholly := 0, 0
	for _, siblings := range groupBy(c.records, c.key[:1]) {
		sizes := slices.Collect(maps.Values(groupSizes(siblings, c.key)))
		switch {
		case len(sizes) == 1 || slices.Max(sizes) == 1:
		case slices.Min(sizes) == 1:
			partly++
		default:
			wholly++
		}
	}
	inBaskets := 20*n.DuplicatedKeys >= n.DistinctKeys && partly >= max(fewestRows, 2*wholly)
	// Equal rows with one line number are one line.
	hasPlace := slices.ContainsFunc(c.key, func(name string) bool {
		return c.role(name) == loader.Position || c.numbersRows(slices.Collect(maps.Values(groupBy(c.records, c.key[:1]))), name)
	})
	return c.cameInOneLoad() && (inAnyNumber || inBaskets) && !hasPlace
}

// cameApart reports a column that shows most groups to have been written at several times.
func (c conflicts) cameApart(groups [][]record, name string) bool {
	apart := 0
	for _, group := range groups {
		if slices.ContainsFunc(group, func(r record) bool { return c.showsAnotherLoad(name, group[0], r) }) {
			apart++
		}
	}
	return 2*apart > len(groups)
}
