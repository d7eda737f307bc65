package discover

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	// mostIDs bounds the single columns that are tried, and mostDimensions the columns that are combined.
	mostIDs, mostDimensions = 3, 10
)

// candidate is a key to try.
type candidate struct {
	key []string
	// evidence says why, in a sentence.
	evidence string
	// declared is set if the user, dbt or the catalog gave it.
	declared bool
	// namesEvent is set if it is said to identify an event, so that its conflicts are faults, and no other key need be tried.
	namesEvent bool
	// isContent is set if it is no id, but columns that happen to tell rows apart.
	isContent bool
	// where limits the rows of which it is said.
	where string
}

func spell(key []string) string { return strings.Join(key, " + ") }

// candidates lists what might identify an event, the likeliest first. It ends with a key that is made of content.
func (t *table) candidates() []candidate {
	var all []candidate
	for _, key := range t.keys.Declared {
		if len(except(key, t.namedDelivery())) == len(key) {
			all = append(all, candidate{key: key, evidence: fmt.Sprintf("The catalog declares %s as a key.", spell(key)), declared: true})
		}
	}
	all = append(all, t.ids()...)
	for _, key := range t.loaders.MessageKeys {
		all = append(all, candidate{key: key, evidence: fmt.Sprintf("The loader records each message's %s.", spell(key))})
	}
	return append(all, t.grain())
}

// ids lists the single columns that may be an event's own id: by name first, and then by their values.
func (t *table) ids() []candidate {
	eventNames := distinct(t.loaders.Keys, t.named(convention.DefaultKey), where(t.names, t.loaders.NamesEvent))
	likely := distinct(eventNames, t.ownIDs(), where(t.names, loader.IsEventIDName))
	// An email's message has many events, which only a time of their own would tell from copies.
	if len(t.ownTime()) == 0 {
		eventNames = except(eventNames, except(t.named("message_id", "messageid"), t.loaders.Keys))
	}
	var ids []candidate
	for _, name := range distinct(likely, t.withShape(code), t.withShape(integer), t.withShape(word)) {
		role := t.role(name)
		isFilled := 2*t.profiles[name].filled >= len(t.records)
		if !isFilled || (role != loader.Unknown && role != loader.Position) || len(ids) == mostIDs {
			continue
		}
		namesEvent := slices.Contains(eventNames, name)
		isNamed := slices.Contains(likely, name)
		switch {
		case namesEvent && (len(t.records) < fewestRows || t.mayIdentify(name, 0.5)), isNamed && len(t.records) < fewestRows:
			ids = append(ids, candidate{key: []string{name}, evidence: name + " is named as an id.", namesEvent: namesEvent})
		case (isNamed || t.looksLikeID(name)) && t.mayIdentify(name, 0.9):
			evidence := fmt.Sprintf("%s has a value of its own for nearly every different row%s.", name, t.amongSample())
			ids = append(ids, candidate{key: []string{name}, evidence: evidence})
		}
	}
	return ids
}

// ownIDs lists the columns that are named as the id of the table's own rows.
func (t *table) ownIDs() []string {
	return t.named(strings.TrimSuffix(t.name, "s")+"_id", "id", "uuid")
}

// looksLikeID tells an id from an amount, and takes words for one only in a table with no time, such as a list of countries.
func (t *table) looksLikeID(name string) bool {
	p := t.profiles[name]
	if p.shape == word {
		return len(t.ownTime()) == 0 && len(t.records) > 2
	}
	return p.shape == code || t.origin(name) != ofEvent || (p.isDense() && !p.isSmallNumber()) || p.least >= 1e9 ||
		(p.isDense() && len(t.records) >= fewestRows && 2*p.distinct >= len(t.records)) ||
		rises(t.records, name) || rises(t.byTime, name)
}

// mayIdentify reports a column that is there at most three times, and at least some share of whose values mean one content.
func (t *table) mayIdentify(name string, share float64) bool {
	filled := slices.DeleteFunc(slices.Clone(t.records), func(r record) bool { return r[name] == "" })
	values := countDistinct(filled, name)
	contents := countDistinct(filled, append(t.settled(), name)...)
	return 3*values >= len(filled) && float64(values) >= share*float64(contents)
}

// grain finds the fewest and coarsest columns that tell the sample's different rows apart, as a day, a shop and a product do.
func (t *table) grain() candidate {
	time := t.ownTime()
	target := countDistinct(t.records, distinct(t.settled(), time)...)
	if len(time) == 0 {
		target = countDistinct(t.records, distinct(t.settled(), t.parents())...)
	}
	if len(t.records) < fewestRows {
		return wholeRow()
	}
	// Where nearly every event has a time of its own, the rows that share one show what else is needed, and what a loader writes.
	if len(time) > 0 && !t.profiles[t.time].isDate && 10*t.profiles[t.time].distinct >= 9*target {
		evidence := fmt.Sprintf("Nearly every different row has its own %s%s.", t.time, t.amongSample())
		return candidate{key: time, isContent: true, evidence: evidence}
	}
	dimensions := t.dimensions()

	var best []string
	bestCost := math.Inf(1)
	// room is how many values the key could have. cost adds to that for each column, and more for one that is no id.
	var search func(key, rest []string, room, cost float64)
	search = func(key, rest []string, room, cost float64) {
		switch {
		case cost >= bestCost:
		case len(key) > 0 && room >= float64(target) && t.identifies(key, target):
			best, bestCost = key, cost
		case len(key) < len(time)+3:
			for i, name := range rest {
				values := float64(t.profiles[name].distinct)
				search(append(slices.Clone(key), name), rest[i+1:], room*values, cost*values*float64(2+6*t.rankAsDimension(name)))
			}
		}
	}
	times := float64(countDistinct(t.records, time...))
	search(time, dimensions, times, times)
	if best == nil {
		return wholeRow()
	}
	best = t.byParent(best, target)
	return candidate{key: best, isContent: true, evidence: fmt.Sprintf("%s tells the different rows apart%s.", spell(best), t.amongSample())}
}

// dimensions lists the columns that may be part of a grain, with the ids first.
func (t *table) dimensions() []string {
	dimensions := where(distinct(t.content(), t.parents()), func(name string) bool {
		p := t.profiles[name]
		return p.shape != decimal && p.distinct > 1 && name != t.time && !loader.IsUpdateName(name)
	})
	slices.SortStableFunc(dimensions, func(a, b string) int {
		return cmp.Or(cmp.Compare(t.rankAsDimension(a), t.rankAsDimension(b)), cmp.Compare(t.profiles[b].distinct, t.profiles[a].distinct))
	})
	return dimensions[:min(len(dimensions), mostDimensions)]
}

// amongSample ends a sentence that is true of the sample alone.
func (t *table) amongSample() string {
	if t.isWhole() {
		return ""
	}
	return ", among the first " + words.Rows(int64(len(t.records)))
}

// identifies reports a key that tells apart all the rows whose content differs, of which there are target.
func (t *table) identifies(key []string, target int) bool {
	values := countDistinct(t.records, key...)
	return values >= target && values == countDistinct(t.records, distinct(key, t.settled())...)
}

// rankAsDimension puts ids and codes before other columns.
func (t *table) rankAsDimension(name string) int {
	if loader.IsIDName(name) || t.profiles[name].shape == code || t.role(name) == loader.Position || t.origin(name) == loadMark {
		return 0
	}
	return 1
}

func wholeRow() candidate {
	return candidate{key: []string{convention.WholeRowKey}, evidence: "No columns identify a row, so whole rows are compared."}
}
