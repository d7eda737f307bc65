package discover

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/loader"
)

// conflicts is the rows of some keys that have more than one payload.
type conflicts struct {
	*table
	key    []string
	totals audit.Totals
	// mixed are the groups of rows that differ in content, and alike those that differ only in what a loader might write.
	mixed, alike [][]record
	// written lists the columns in which the alike groups differ.
	written []string
	// counter is the one of those that numbers the rows of a key, if any does.
	counter string
	// ranAgain is set if they differ in the number of a load that was run again.
	ranAgain bool
}

func (t *table) sortConflicts(key []string, groups [][]record, totals audit.Totals) conflicts {
	c := conflicts{table: t, key: key, totals: totals}
	others := except(t.names, key)
	content := where(others, func(name string) bool { return t.origin(name) == ofEvent && shareDiffering(groups, name) > 0 })
	content = where(content, func(name string) bool { return !t.isPartition(name, groups) && !t.followsLoad(name) })
	if len(content) == 1 && 3*totals.DuplicatedKeys <= totals.DistinctKeys && t.isRerun(content[0], groups) {
		c.ranAgain, content = true, nil
	}
	c.ranAgain = c.ranAgain || shareDiffering(groups, t.reruns...) >= 0.9
	if counters := where(others, func(name string) bool { return c.countsAttempts(groups, name) }); len(except(content, counters)) == 0 {
		c.counter, content = cmp.Or(counters...), nil
	}
	// A time of update that nearly always changes alone is stamped by whatever writes the rows.
	if rest := except(content, where(content, loader.IsUpdateName)); shareDiffering(groups, rest...) <= 0.1 {
		content = rest
	}
	for _, group := range groups {
		// Rows that seem equal differ in something that the sample left out.
		if countDistinct(group, content...) > 1 || countDistinct(group, others...) == 1 {
			c.mixed = append(c.mixed, group)
		} else {
			c.alike = append(c.alike, group)
		}
	}
	c.written = where(others, func(name string) bool { return shareDiffering(c.alike, name) > 0 })
	return c
}

// countsAttempts reports a number with no telling name that counts the rows of a few keys, which have one time and came apart.
func (c conflicts) countsAttempts(groups [][]record, name string) bool {
	isNamed := c.role(name) != loader.Unknown || contentName.MatchString(name) || loader.IsRevisionName(name) || loadName.MatchString(name)
	if isNamed || 3*c.totals.DuplicatedKeys > c.totals.DistinctKeys || !c.numbersRows(groups, name) || c.isPartition(name, groups) {
		return false
	}
	cameLater := slices.ContainsFunc(c.suspects(), func(other string) bool {
		return c.profiles[other].shape == moment && c.cameApart(groups, other)
	})
	return cameLater && len(c.ownTime()) > 0 && shareDiffering(groups, c.time) == 0 && shareDiffering(groups, name) >= 0.9
}

// isPartition reports a small number that is spread evenly and has offsets of its own, in rows that have one time.
func (t *table) isPartition(name string, groups [][]record) bool {
	p := t.profiles[name]
	if !p.isSmallNumber() || p.least != 0 || t.role(name) != loader.Unknown || contentName.MatchString(name) || len(t.ownTime()) == 0 {
		return false
	}
	hasOffset := slices.ContainsFunc(t.withShape(integer), func(other string) bool {
		return t.origin(other) == loadMark && countDistinct(t.records, name, other) == len(t.records)
	})
	isEven := chanceOfEqual(t.records, name) < 1.2/float64(p.distinct)
	return hasOffset && isEven && shareDiffering(groups, t.time) == 0
}

// shareDiffering is the share of the groups whose rows differ in any of some columns.
func shareDiffering(groups [][]record, names ...string) float64 {
	differing := 0
	for _, group := range groups {
		if countDistinct(group, names...) > 1 {
			differing++
		}
	}
	return float64(differing) / float64(max(1, len(groups)))
}

// keptTime is a time of the event's own that the alike rows share, or empty.
func (c conflicts) keptTime() string {
	for _, name := range distinct(c.ownTime(), c.withShape(moment)) {
		if !slices.Contains(c.written, name) && !c.role(name).MayDiffer() && c.profiles[name].distinct > 1 {
			return name
		}
	}
	return ""
}

// areSeparateEvents reports that the key is shared by design: by versions, snapshots, or the rows of one parent.
func (c conflicts) areSeparateEvents() bool {
	n := c.totals
	mixedKeys := float64(n.ConflictingKeys) * float64(len(c.mixed)) / float64(len(c.mixed)+len(c.alike))
	if mixedKeys > 0.1*float64(n.DuplicatedKeys) {
		return true
	}
	// A replay repeats some keys, or all of them once. Snapshots and visits repeat many keys many times.
	manyTimes := 2*n.DuplicatedKeys >= n.DistinctKeys && n.SurplusRows-n.Copies >= 2*n.ConflictingKeys && n.Rows >= fewestRows
	manyKeys := 10*n.DuplicatedKeys >= 3*n.DistinctKeys && n.Rows != 2*n.DistinctKeys && n.Rows >= fewestRows
	hasNewTime := slices.Contains(c.written, c.time) && !c.role(c.time).MayDiffer()
	return (manyTimes && !c.isLoadedAgain()) || (manyKeys && hasNewTime && !c.isLoadedAgain())
}

// isLoadedAgain reports that all of the table is there twice, or several times over within hours, and unchanged.
func (c conflicts) isLoadedAgain() bool {
	n := c.totals
	isTwice := n.Rows == 2*n.DistinctKeys
	hasTime := false
	for _, name := range c.written {
		p := c.profiles[name]
		if p.shape == moment && (p.isDate || (!isTwice && (p.most-p.least > 6*3600 || p.distinct > 5))) {
			return false
		}
		hasTime = hasTime || p.shape == moment
	}
	return isTwice || (hasTime && len(c.mixed) == 0 && n.DuplicatedKeys == n.DistinctKeys && n.Rows%n.DistinctKeys == 0)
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
		most := slices.Max(append(slices.Collect(maps.Values(distances)), 0))
		return c.origin(name) == rowID && most >= 3 && 10*most >= 8*len(c.alike)
	})
}

// areVersions reports a column that numbers or dates the versions of nearly every conflicting key.
func (c conflicts) areVersions() bool {
	return slices.ContainsFunc(c.names, func(name string) bool {
		isNamed := loader.IsRevisionName(name) || loader.IsUpdateName(name) || c.role(name) == loader.ValidFrom
		return shareDiffering(c.mixed, name) >= 0.9 && (isNamed || (len(c.mixed) >= 3 && c.numbersRows(c.mixed, name)))
	})
}

// areSteps reports that many keys have several events, each at a time of its own, as an email has its delivery and its opening.
func (c conflicts) areSteps() bool {
	return 10*c.totals.ConflictingKeys >= c.totals.DistinctKeys && shareDiffering(c.mixed, c.ownTime()...) >= 0.9
}

// mayHideCopies reports that a column may be a loader's, and that versions are too rare to show that it is not.
func (c conflicts) mayHideCopies(name string) bool {
	isEventTime := slices.Contains(c.ownTime(), name)
	isParent := slices.Contains(c.parents(), name) && len(c.alike) == 0 && len(c.key) > 1
	return c.origin(name) != ofEvent && !isEventTime && !isParent && 20*c.totals.ConflictingKeys < c.totals.DistinctKeys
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

// cameInOneLoad reports that most alike rows were written within a minute, and within a few rows, of each other.
func (c conflicts) cameInOneLoad() bool {
	together := 0
	for _, group := range c.alike {
		if !slices.ContainsFunc(c.written, func(name string) bool { return c.showsAnotherLoad(name, group[0], group[len(group)-1]) }) {
			together++
		}
	}
	return 2*together > len(c.alike) && !c.cameAsBlock()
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
		return math.Abs(second-first) > 20
	}
	return false
}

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

// numbersRows reports a column that counts up from 0 or 1 within nearly every group, as a line number or a version does.
func (c conflicts) numbersRows(groups [][]record, name string) bool {
	if !c.profiles[name].isSmallNumber() {
		return false
	}
	counted := 0
	for _, group := range groups {
		most := 0
		for _, r := range group {
			number, _ := strconv.Atoi(r[name]) // What is no number counts as 0.
			most = max(most, number)
		}
		if most-int(c.profiles[name].least)+1 == countDistinct(group, name) {
			counted++
		}
	}
	return 10*counted >= 9*len(groups)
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
