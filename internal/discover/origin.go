package discover

import (
	"maps"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/internal/discover/loader"
)

// origin says why a column might differ between two deliveries of one event.
type origin int

const (
	// ofEvent is a column that would not.
	ofEvent origin = iota
	// knownName is a name that a loader is known to use.
	knownName
	// rowID has a new value in every row.
	rowID
	// loadMark is the same for the rows of one load, or grows as they are loaded.
	loadMark
	// timestamp is any time that is filled in. Which of them is a loader's shows only where rows repeat.
	timestamp
)

// contentName matches names that belong to the event, however their values behave.
var contentName = regexp.MustCompile(
	`(?i)updated|modified|changed|valid|effective|snapshot|as_?of|(^|[_.])(start|end)|occurred|event|line|item|step|version|revision|` +
		`tenant|mandt|client|company|region|country|status|state|(^|[_.])part($|_)`)

// writerName matches the names of who or what loaded a row.
var writerName = regexp.MustCompile(`(?i)^_*((written|imported|loaded|ingested|inserted|synced|consumed)[_ ]?by|` +
	`(source|src|import|input)[_ ]?file([_ ]?name)?|(etl|elt|dwh?|load|loader|ingest|import)[_ ]?(user|host|job|run|file|source|worker))$`)

// loadName matches the ids that may be a load's. Any other id that repeats is that of a parent or an owner.
var loadName = regexp.MustCompile(`(?i)batch|load|run|job|sync|file|import|export|extract|ingest|etl|dag|invocation|execution|^_`)

func (t *table) origin(name string) origin {
	known, ok := t.origins[name]
	if !ok {
		known = t.findOrigin(name)
		t.origins[name] = known
	}
	return known
}

func (t *table) findOrigin(name string) origin {
	p, role, rows := t.profiles[name], t.role(name), len(t.records)
	isID := p.shape == code || p.shape == integer
	switch {
	case role == loader.RowID:
		return rowID
	case role.MayDiffer():
		return knownName
	case role == loader.Unknown && writerName.MatchString(name):
		return loadMark
	case role != loader.Unknown || contentName.MatchString(name):
		return ofEvent
	case p.shape == moment && !p.isOpenEnded(rows):
		return timestamp
	case rows < fewestRows || !isID || p.filled < rows:
		return ofEvent
	}
	return t.originOfID(name)
}

// originOfID goes by the values of a code or an integer that is in every row.
func (t *table) originOfID(name string) origin {
	p, rows := t.profiles[name], len(t.records)
	isRising := p.shape == integer && (rises(t.records, name) || rises(t.byTime, name))
	// A load's value does not come back once the load is over, as that of a shop does in a table that is sorted by day and shop.
	runs := min(countRuns(t.records, name), countRuns(t.byTime, name))
	isBatched := runs <= rows/2 && (runs <= 2*p.distinct || t.isShortLived(name))
	switch {
	case p.distinct == rows && (p.shape == code || p.isDense() || isRising || p.least >= 1e9):
		return rowID
	case loader.IsIDName(name) && !loadName.MatchString(name):
		return ofEvent
	case isRising || isBatched:
		return loadMark
	}
	return ofEvent
}

// isShortLived reports a column most of whose values last for a small part of the table's time.
func (t *table) isShortLived(name string) bool {
	first, last := map[string]int{}, map[string]int{}
	for i, r := range t.byTime {
		if _, seen := first[r[name]]; !seen {
			first[r[name]] = i
		}
		last[r[name]] = i
	}
	brief := 0
	for value := range first {
		if 4*(last[value]-first[value]) < len(t.byTime) {
			brief++
		}
	}
	return len(t.ownTime()) > 0 && 10*brief >= 8*len(first)
}

// markReruns finds the numbers of loads among the content, where the sample has a load that was run again.
func (t *table) markReruns() {
	content := distinct(t.settled(), t.ownTime(), t.parents())
	suspects := where(content, func(name string) bool {
		return t.mayNumberLoads(name) && 10*t.profiles[name].distinct <= len(t.records)
	})
	for _, name := range suspects[:min(len(suspects), mostDimensions)] {
		rest := except(content, []string{name})
		groups := slices.Collect(maps.Values(groupBy(t.records, rest)))
		groups = slices.DeleteFunc(groups, func(group []record) bool { return countDistinct(group, name) == 1 })
		// All the rows of a load that was run again are among the groups.
		repeated := groupSizes(slices.Concat(groups...), []string{name})
		isWholeLoad := false
		for value, rows := range groupSizes(t.records, []string{name}) {
			isWholeLoad = isWholeLoad || 10*repeated[value] >= 9*rows
		}
		if len(rest) >= 3 && isWholeLoad && t.isRerun(name, groups) {
			t.origins[name] = loadMark
			t.reruns = append(t.reruns, name)
		}
	}
}

func (t *table) mayNumberLoads(name string) bool {
	p := t.profiles[name]
	isOwnerID := loader.IsIDName(name) && !loadName.MatchString(name)
	return (p.shape == code || p.shape == integer) && t.role(name) == loader.Unknown && !contentName.MatchString(name) && !isOwnerID
}

// isRerun reports a column of many values, a few of which are all that tells apart many rows that are otherwise equal.
func (t *table) isRerun(name string, groups [][]record) bool {
	rows := slices.Concat(groups...)
	values := countDistinct(rows, name)
	fewValues := 3*values <= t.profiles[name].distinct && 10*values <= len(rows)
	// A commonest value, such as a quantity of 1, would be in many groups by chance.
	isEven := chanceOfEqual(t.records, name) < 3/float64(t.profiles[name].distinct)
	// A load covers a short stretch of time. Where there is no time to show that, loads must at least be numbered.
	isLoad := t.isShortLived(name) || (len(t.ownTime()) == 0 && t.profiles[name].shape == integer)
	return t.mayNumberLoads(name) && isLoad && fewValues && isEven && len(groups) >= fewestRows && shareDiffering(groups, name) >= 0.9
}

// followsLoad reports a column that has one value in each load and the same in most, as the name of who ran it has.
func (t *table) followsLoad(name string) bool {
	p := t.profiles[name]
	if t.role(name) != loader.Unknown || contentName.MatchString(name) || p.distinct < 2 || chanceOfEqual(t.records, name) < 0.5 {
		return false
	}
	return slices.ContainsFunc(t.suspects(), func(load string) bool {
		loads := t.profiles[load].distinct
		return loads >= 3*p.distinct && 5*loads <= len(t.records) && countDistinct(t.records, load, name) == loads
	})
}

// content lists the columns that a second delivery would surely leave as they are.
func (t *table) content() []string {
	return where(t.names, func(name string) bool { return t.origin(name) == ofEvent })
}

// settled is the content without the times of updates, which some loaders stamp anew.
func (t *table) settled() []string {
	return where(t.content(), func(name string) bool { return name == t.time || !loader.IsUpdateName(name) })
}

// parents lists the marks that may as well be the ids of orders as of loads: those that few rows share, and in a table
// with no time those that it is merely sorted by.
func (t *table) parents() []string {
	return where(except(t.names, t.reruns), func(name string) bool {
		p := t.profiles[name]
		isParent := p.filled < 20*p.distinct || (len(t.ownTime()) == 0 && p.distinct >= fewestRows)
		return t.origin(name) == loadMark && !loadName.MatchString(name) && isParent && 10*p.distinct < 9*p.filled
	})
}

// suspects lists all that a loader might write, which is everything but the content, the event's time and the ids of parents.
func (t *table) suspects() []string {
	return except(t.names, t.content(), t.ownTime(), t.parents())
}
