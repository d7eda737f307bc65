package discover

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// table is what is known of a table before any audit: its catalog, its names, and how its first rows behave.
type table struct {
	sample
	name     string
	keys     engine.Keys
	loaders  loader.Table
	profiles map[string]profile
	// loadedAt is the column that dbt takes for when a row landed, or empty.
	loadedAt string
	// time is the likeliest column for the event's time, or empty. byTime is the sample in its order.
	time   string
	byTime []record
	// origins caches origin.
	origins map[string]origin
}

func newTable(name string, rows sample, keys engine.Keys, loadedAt string) *table {
	t := &table{
		sample: rows, name: name, keys: keys, loaders: loader.Recognize(rows.names),
		profiles: map[string]profile{}, origins: map[string]origin{},
	}
	if i := words.Match(loadedAt, rows.names); i >= 0 && loadedAt != "" {
		t.loadedAt = rows.names[i]
	}
	for _, name := range rows.names {
		t.profiles[name] = newProfile(name, rows.records)
	}
	t.time = t.chooseTime()
	seconds := map[string]float64{}
	for _, r := range rows.records {
		seconds[r[t.time]], _ = readTime(r[t.time])
	}
	t.byTime = slices.SortedStableFunc(slices.Values(rows.records), func(a, b record) int {
		return cmp.Compare(seconds[a[t.time]], seconds[b[t.time]])
	})
	return t
}

// isWhole reports that the sample is all of the table.
func (t *table) isWhole() bool { return len(t.records) < sampleRows }

// hasSign reports a column that holds only 1 and -1, as that of a change stream does.
func (t *table) hasSign() bool {
	return slices.ContainsFunc(t.names, func(name string) bool {
		isSign := func(r record) bool { return r[name] == "1" || r[name] == "-1" }
		return t.profiles[name].shape == integer && !slices.ContainsFunc(t.records, func(r record) bool { return !isSign(r) })
	})
}

// named returns the columns that have one of some names, or are members with one, in the order of the names.
func (t *table) named(wanted ...string) (found []string) {
	for _, want := range wanted {
		found = append(found, where(t.names, func(name string) bool {
			return strings.EqualFold(strings.TrimSpace(name[strings.LastIndex(name, ".")+1:]), want)
		})...)
	}
	return found
}

// role is what a column means, by the catalog or else by its name.
func (t *table) role(name string) loader.Role {
	if slices.Contains(t.keys.Generated, name) {
		return loader.RowID
	}
	// dbt's freshness is often measured by the event's own time, which is no loader's.
	if name == t.loadedAt && len(t.withShape(moment)) > 1 && t.loaders.Role(name) == loader.Unknown && !contentName.MatchString(name) {
		return loader.Arrival
	}
	return t.loaders.Role(name)
}

// namedDelivery lists what the loader or the table itself is known to write, with the arrivals first.
func (t *table) namedDelivery() []string {
	arrivals := where(t.names, func(name string) bool { return t.role(name) == loader.Arrival })
	return distinct(t.loaders.With(loader.Arrival), arrivals, t.loaders.With(loader.Delivery, loader.RowID), t.keys.Generated)
}

func (t *table) withShape(wanted shape) []string {
	return where(t.names, func(name string) bool { return t.profiles[name].shape == wanted })
}

// chooseTime prefers a usual name. Otherwise it takes the earliest of the times that vary most, as a loader's come later.
// A loader's own time is the last resort.
func (t *table) chooseTime() string {
	isUsable := func(name string) bool {
		p := t.profiles[name]
		mayBeTime := p.shape == moment || len(t.records) == 0
		return mayBeTime && 2*p.filled >= len(t.records)
	}
	times := where(t.names, func(name string) bool { return isUsable(name) && (len(t.records) > 0 || loader.IsTimeName(name)) })
	own := where(times, func(name string) bool { return !t.role(name).MayDiffer() })
	usual := distinct(t.loaders.Times, t.named(convention.DefaultTimeColumn, "event_time", "occurred_at", "timestamp"),
		t.loaders.With(loader.ValidFrom))
	usual = where(usual, func(name string) bool { return slices.Contains(own, name) })
	if len(usual) > 0 {
		return usual[0]
	}
	if len(own) == 0 {
		return cmp.Or(distinct(where(t.namedDelivery(), func(name string) bool { return slices.Contains(times, name) }), times)...)
	}
	if closed := where(own, func(name string) bool { return !t.profiles[name].isOpenEnded(len(t.records)) }); len(closed) > 0 {
		own = closed
	}
	mostVaried := slices.MaxFunc(own, func(a, b string) int { return t.profiles[a].distinct - t.profiles[b].distinct })
	varied := where(own, func(name string) bool {
		p := t.profiles[name]
		// A day is the time of a table of days, however many load times it has.
		isOwnDay := p.isDate && len(own) == 2 && t.isRecent(name, mostVaried) && !t.isDayOf(name, mostVaried)
		return 5*p.distinct >= t.profiles[mostVaried].distinct || isOwnDay
	})
	return slices.MinFunc(varied, func(a, b string) int { return cmp.Compare(t.profiles[a].mean, t.profiles[b].mean) })
}

// isRecent reports a time that is on average within a week of another.
func (t *table) isRecent(name, other string) bool {
	return t.profiles[other].mean-t.profiles[name].mean < 7*86400
}

// isDayOf reports a date that merely repeats the day of a time which is spread over that day.
func (t *table) isDayOf(date, time string) bool {
	hours := map[int]bool{}
	for _, r := range t.records {
		day, _ := readTime(r[date])
		moment, _ := readTime(r[time])
		if hour := int((moment - day) / 3600); hour > -14 && hour < 24+14 {
			hours[hour] = true
		}
	}
	return len(hours) >= 6
}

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
	`(?i)updated|modified|changed|valid|effective|snapshot|as_?of|(^|[_.])(start|end)|occurred|event|line|item|step|version|revision`)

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
	isRising := p.shape == integer && (rises(t.records, name) || rises(t.byTime, name))
	// A load's value does not come back once the load is over, as that of a shop does in a table that is sorted by day and shop.
	isBatched := min(countRuns(t.records, name), countRuns(t.byTime, name)) <= min(2*p.distinct, rows/2)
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

// content lists the columns that a second delivery would surely leave as they are.
func (t *table) content() []string {
	return where(t.names, func(name string) bool { return t.origin(name) == ofEvent })
}

// settled is the content without the times of updates, which some loaders stamp anew.
func (t *table) settled() []string {
	return where(t.content(), func(name string) bool { return name == t.time || !loader.IsUpdateName(name) })
}

// parents lists the marks that so few rows share that they may as well be the ids of orders as of loads.
func (t *table) parents() []string {
	return where(t.names, func(name string) bool {
		p := t.profiles[name]
		return t.origin(name) == loadMark && !loadName.MatchString(name) && p.filled < 20*p.distinct && 10*p.distinct < 9*p.filled
	})
}

// suspects lists all that a loader might write, which is everything but the content, the event's time and the ids of parents.
func (t *table) suspects() []string {
	return except(t.names, t.content(), t.ownTime(), t.parents())
}

// ownTime is the event's time, as a list that is empty if the time may just be that of a load or two.
func (t *table) ownTime() []string {
	if t.time == "" || t.role(t.time).MayDiffer() || (t.profiles[t.time].distinct <= 3 && !t.profiles[t.time].isDate) {
		return nil
	}
	return []string{t.time}
}
