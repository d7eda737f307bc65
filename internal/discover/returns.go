package discover

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// An order that goes from paid to hold and back within a day has two equal rows, if its only time is a date.
// This file finds the keys under which such a return would pass for a copy.

// stateName matches a state, even one that is stored as a number or an id.
var stateName = regexp.MustCompile(`(?i)status|state|stage|phase`)

// doubtOfReturn is the doubt that an inferred key is open to if a separate event could have it again, with nothing else to differ in.
func (s *search) doubtOfReturn(t *trial, delivery []string) (sentence string, found bool) {
	if t.declared || s.isID(t) || len(except(t.key, s.names)) > 0 {
		return "", false
	}
	isOrdered := slices.ContainsFunc(t.key, func(name string) bool { return s.isOwnMoment(name) || s.isPlaceIn(t.key, name) })
	recurring := where(t.key, s.canRecur)
	if isOrdered || len(recurring) == 0 {
		return "", false
	}
	compared := where(except(s.names, delivery), func(name string) bool { return s.profiles[name].distinct > 1 })
	if s.chanceThatRestAgrees(t.key, compared) <= 0.5 {
		return "", false
	}
	return fmt.Sprintf("The key rests on %s, which a separate event can have again, as when a status returns within a day.",
		words.List(recurring, 5)), true
}

// canRecur reports a date, or a value that is no id.
func (t *table) canRecur(name string) bool {
	if p := t.profiles[name]; p.shape == moment {
		return p.isDate
	}
	return t.rankAsDimension(name) > 0 || stateName.MatchString(name)
}

// isOwnMoment reports a time so fine that nearly every different row has its own.
func (t *table) isOwnMoment(name string) bool {
	p := t.profiles[name]
	return p.shape == moment && !p.isDate && t.mayIdentify(name, 0.9)
}

// isPlaceIn reports a column that numbers the rows which share the rest of a key, as a line number does.
func (t *table) isPlaceIn(key []string, name string) bool {
	if t.role(name) == loader.Position {
		return true
	}
	groups := slices.Collect(maps.Values(groupBy(t.records, except(key, []string{name}))))
	return !stateName.MatchString(name) && t.numbersRows(groups, name)
}

// showsReplay reports copies that returns would not give: a block, the whole table, or a few days with one that is there twice over.
// An outage can send many rows back to an earlier state on one day, but each of those leaves a row between that is not repeated.
func (s *search) showsReplay(t *trial) bool {
	result := t.audited.Table
	isDoubled := func(day audit.Day) bool { return day.Copies > 0 && 100*day.Copies >= 45*day.Rows }
	return t.asBlock || s.isLoadedTwice(result) || (isConcentrated(result) && slices.ContainsFunc(result.Days, isDoubled))
}
