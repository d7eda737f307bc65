package discover

import (
	"cmp"
	"slices"
	"strings"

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
	loadedAt  string
	fileLines fileLines
	// time is the likeliest column for the event's time, or empty. byTime is the sample in its order.
	time   string
	byTime []record
	// origins caches origin.
	origins map[string]origin
	// reruns are the columns that the sample shows to number loads.
	reruns []string
}

func newTable(name string, rows sample, keys engine.Keys, loadedAt string) *table {
	t := &table{
		sample: rows, name: name, keys: keys, loaders: loader.Recognize(distinct(rows.names, outerNames(rows.names))),
		profiles: map[string]profile{}, origins: map[string]origin{},
	}
	if i := words.Match(loadedAt, rows.names); i >= 0 && loadedAt != "" {
		t.loadedAt = rows.names[i]
	}
	for _, name := range rows.names {
		t.profiles[name] = newProfile(name, rows.records)
	}
	t.fileLines = t.findFileLines()
	t.time = t.chooseTime(t.markTimesOfThings())
	seconds := map[string]float64{}
	for _, r := range rows.records {
		seconds[r[t.time]], _ = readTime(r[t.time])
	}
	t.byTime = slices.SortedStableFunc(slices.Values(rows.records), func(a, b record) int {
		return cmp.Compare(seconds[a[t.time]], seconds[b[t.time]])
	})
	t.markReruns()
	return t
}

// outerName is the column that holds a member.
func outerName(name string) string {
	outer, _, _ := strings.Cut(name, ".")
	return outer
}

func outerNames(names []string) (outer []string) {
	for _, name := range names {
		outer = append(outer, outerName(name))
	}
	return outer
}

// isWhole reports that the sample is all of the table.
func (t *table) isWhole() bool { return len(t.records) < sampleRows }

// hasSign reports a column that holds only 1 and -1, as that of a change stream does.
func (t *table) hasSign() bool {
	return slices.ContainsFunc(t.names, func(name string) bool {
		isSign := func(r record) bool { return r[name] == "1" || r[name] == "-1" }
		isNumber := t.profiles[name].shape == integer && !t.role(name).MayDiffer()
		return isNumber && !slices.ContainsFunc(t.records, func(r record) bool { return !isSign(r) })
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

// role is what a column means, by the catalog, by the files that it counts, or else by its name.
func (t *table) role(name string) loader.Role {
	switch {
	case slices.Contains(t.keys.Generated, name), name != "" && name == t.fileLines.line:
		return loader.RowID
	case name != "" && name == t.fileLines.file:
		return loader.Delivery
	}
	// dbt's freshness is often measured by the event's own time, which is no loader's.
	if name == t.loadedAt && len(t.withShape(moment)) > 1 && t.loaders.Role(name) == loader.Unknown && !contentName.MatchString(name) {
		return loader.Arrival
	}
	if t.loaders.Role(name) == loader.Unknown && t.loaders.Role(outerName(name)) == loader.Delivery {
		return loader.Delivery
	}
	return t.loaders.Role(name)
}

// namedDelivery lists what the loader or the table itself is known to write, with the arrivals first.
func (t *table) namedDelivery() []string {
	arrivals := where(t.names, func(name string) bool { return t.role(name) == loader.Arrival })
	others := where(t.names, func(name string) bool { return t.role(name).MayDiffer() })
	likeliestFirst := distinct(t.loaders.With(loader.Arrival), arrivals, t.loaders.With(loader.Delivery, loader.RowID), others)
	return distinct(where(likeliestFirst, func(name string) bool { return slices.Contains(t.names, name) }), t.keys.Generated)
}

func (t *table) withShape(wanted shape) []string {
	return where(t.names, func(name string) bool { return t.profiles[name].shape == wanted })
}
