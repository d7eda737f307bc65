package discover

import (
	"cmp"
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

// keysLike estimates how many of the table's conflicting keys are like so many of the groups that were read.
func (c conflicts) keysLike(groups int) float64 {
	return float64(c.totals.ConflictingKeys) * float64(groups) / float64(len(c.mixed)+len(c.alike))
}

// areSeparateEvents reports that the key is shared by design: by versions, snapshots, or the rows of one parent.
func (c conflicts) areSeparateEvents() bool {
	n := c.totals
	if c.keysLike(len(c.mixed)) > 0.1*float64(n.DuplicatedKeys) {
		return true
	}
	// A replay repeats some keys, or all of them once. Snapshots and visits repeat many keys many times.
	manyTimes := 2*n.DuplicatedKeys >= n.DistinctKeys && n.SurplusRows-n.Copies >= 2*n.ConflictingKeys && n.Rows >= fewestRows
	manyKeys := 10*n.DuplicatedKeys >= 3*n.DistinctKeys && n.Rows != 2*n.DistinctKeys && n.Rows >= fewestRows
	hasNewTime := slices.Contains(c.written, c.time) && !c.role(c.time).MayDiffer()
	return (manyTimes && !c.isLoadedAgain()) || (manyKeys && hasNewTime && !c.isLoadedAgain())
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

// numbersRows reports a column that counts up from 0 or 1 within nearly every group, as a line number or a version does.
func (t *table) numbersRows(groups [][]record, name string) bool {
	if !t.profiles[name].isSmallNumber() {
		return false
	}
	counted := 0
	for _, group := range groups {
		most := 0
		for _, r := range group {
			number, _ := strconv.Atoi(r[name]) // What is no number counts as 0.
			most = max(most, number)
		}
		if most-int(t.profiles[name].least)+1 == countDistinct(group, name) {
			counted++
		}
	}
	return 10*counted >= 9*len(groups)
}
