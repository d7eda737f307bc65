package discover

import (
	"slices"

	"github.com/unreplay/unreplay/internal/discover/loader"
)

// A snapshot of stock has the day it was taken, and may have the day on which each item was listed.
// Only the first says when a row was written. This file tells the two apart.

// mayDescribeThing reports a time that could belong to what the rows are about, while a later one dates the rows.
func (t *table) mayDescribeThing(name, later string) bool {
	p, q := t.profiles[name], t.profiles[later]
	switch {
	case p.shape != moment || q.shape != moment || q.isOpenEnded(len(t.records)) || p.mean >= q.mean:
		return false
	case loader.IsSnapshotName(later):
		return true
	}
	// Things are mostly older than their first snapshot. A forecast is not older than the first day that it covers.
	isOlder := p.mean < q.least && p.distinct > 3
	// The due dates of a schedule reach far beyond the days on which it was drawn up, and each is that of a few things only.
	isSchedule := q.span() > 2*p.span() && p.distinct*q.distinct > 2*len(t.records)
	return isOlder && !isSchedule
}

// describesThing reports a time that stays the same for a thing which the sample shows again and again at a later time.
func (t *table) describesThing(name, later string) bool {
	if !t.mayDescribeThing(name, later) || t.profiles[later].span() < secondsPerDay {
		return false
	}
	return slices.ContainsFunc(t.names, func(thing string) bool {
		things := t.profiles[thing].distinct
		if t.profiles[thing].shape == moment || countDistinct(t.records, thing, name) > things {
			return false
		}
		sightings := countDistinct(t.records, thing, later)
		// Twice is how a table that was loaded again looks, unless the things have changed. The sample may end in the second snapshot.
		endsInSecond := !t.isWhole() && t.profiles[later].isDate && t.profiles[later].distinct <= 3 && !t.mayIdentify(thing, 0.9)
		return (sightings >= 3*things || (endsInSecond && sightings > things)) && 2*sightings > len(t.records)
	})
}

// markTimesOfThings makes content of the times that describe a thing, and returns them.
func (t *table) markTimesOfThings() []string {
	times := where(t.withShape(moment), func(name string) bool { return !t.role(name).MayDiffer() })
	ofThings := where(times, func(name string) bool {
		return slices.ContainsFunc(times, func(later string) bool { return t.describesThing(name, later) })
	})
	for _, name := range ofThings {
		t.origins[name] = ofEvent
	}
	return ofThings
}

// takeTimeFromKey gives a trial the time of its snapshots, if its key has one. The first rows of a large table cannot show that
// time for what it is, as they are all of one snapshot or two.
func (s *search) takeTimeFromKey(t *trial) {
	i := slices.IndexFunc(t.key, func(later string) bool { return s.mayDescribeThing(t.time, later) })
	if i >= 0 && !s.TimeGiven {
		t.time = t.key[i]
	}
}
