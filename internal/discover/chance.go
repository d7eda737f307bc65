package discover

import (
	"math"
	"slices"

	"github.com/unreplay/unreplay/audit"
)

// Where a key is made of content, equal rows may be separate events that happen to be alike. This file weighs that.

// chanceVerdict is what the number of equal rows says.
type chanceVerdict int

const (
	beyondChance chanceVerdict = iota
	perhapsChance
	likeChance
)

// weighChance compares an audit's copies with the equal rows that separate events would give.
func (t *table) weighChance(result audit.Table) chanceVerdict {
	compared := where(except(t.names, result.DeliveryColumns), func(name string) bool { return t.profiles[name].distinct > 1 })
	copies, rows := float64(result.Totals.Copies), float64(result.Totals.Rows)
	switch {
	case len(t.records) < 2:
		return perhapsChance
	case len(compared) == 0 && len(result.DeliveryColumns) > 0:
		return likeChance // Nothing is left that could tell rows apart.
	case len(compared) == 0:
		return perhapsChance
	}
	// Separate events with one key would mostly differ in the rest of the row, and show as conflicts.
	if agree := t.chanceThatRestAgrees(result.Key, compared); agree <= 0.5 && math.Pow(agree, copies) < 0.01 {
		if expected := float64(result.Totals.ConflictingKeys) * agree / (1 - agree); copies > 5*expected {
			return beyondChance
		}
	}
	if isConcentrated(result) || t.isLoadedTwice(result) {
		return beyondChance
	}
	// Pairs grow with the square of the rows, unless rows can only meet those that are near them in time.
	scale := rows / float64(len(t.records))
	if len(t.ownTime()) == 0 || t.spansItsTime(result) {
		scale *= scale
	}
	expected := t.expectedEqualPairs(compared)
	// Columns that follow from the key, as a price does from a product, never differ alone and so would hide near misses.
	if len(except(result.Key, t.names)) == 0 && t.followFrom(result.Key, compared) {
		expected = max(expected, t.expectedEqualPairs(result.Key))
	}
	expected *= max(1, scale)
	switch {
	case expected < 0.1:
		return beyondChance // With more, a repair might well remove an event that is only alike.
	case copies < expected/8-3:
		return beyondChance // So few can only mean that the key does identify a row.
	case copies > 3*expected+3 || expected < 1 || hasPeak(result):
		return perhapsChance
	}
	return likeChance
}

// chanceThatRestAgrees is how often rows whose keys differ in just one part agree in all their other columns.
func (t *table) chanceThatRestAgrees(key, compared []string) float64 {
	rest := except(compared, key)
	if len(rest) == 0 || len(except(key, t.names)) > 0 {
		return 1
	}
	most := 0.0
	for _, part := range key {
		others := except(key, []string{part})
		near := countEqualPairs(t.records, others...) - countEqualPairs(t.records, key...)
		agreeing := countEqualPairs(t.records, distinct(others, rest)...) - countEqualPairs(t.records, distinct(key, rest)...)
		if near >= fewestRows {
			most = max(most, (agreeing+1)/near)
		}
	}
	if most == 0 {
		return 1
	}
	return most
}

// followFrom reports that each of the other columns is settled by some one part of a key.
func (t *table) followFrom(key, compared []string) bool {
	return !slices.ContainsFunc(except(compared, key), func(name string) bool {
		return !slices.ContainsFunc(key, func(part string) bool { return countDistinct(t.records, part, name) == t.profiles[part].distinct })
	})
}

// expectedEqualPairs goes by near misses: the pairs that differ in one column alone, and the chance that it too would agree.
// That allows for columns that depend on each other.
func (t *table) expectedEqualPairs(compared []string) float64 {
	compared = compared[:min(len(compared), 2*mostDimensions)]
	equal := countEqualPairs(t.records, compared...)
	expected := 0.0
	for _, name := range compared {
		nearMisses := countEqualPairs(t.records, except(compared, []string{name})...) - equal
		chance := min(chanceOfEqual(t.records, name), 0.9)
		expected = max(expected, nearMisses*chance/(1-chance))
	}
	return expected
}

// spansItsTime reports that the sample is spread over the table's days, as that of a shuffled table is.
func (t *table) spansItsTime(result audit.Table) bool {
	return t.profiles[t.time].span()/secondsPerDay+1 >= 0.8*float64(len(result.Days))
}

// isLoadedTwice reports that nearly every row is there twice, which chance would not do so evenly.
func (t *table) isLoadedTwice(result audit.Table) bool {
	n := result.Totals
	return n.DuplicatedKeys == n.DistinctKeys && n.Copies%max(1, n.DistinctKeys) == 0 && n.DistinctKeys >= 3
}

// isConcentrated reports copies that all lie on a few days which are full of them, as a replay's do and chance's do not.
// A replay may cover little of its first and last days.
func isConcentrated(result audit.Table) bool {
	isFull := func(i int) bool {
		return i >= 0 && i < len(result.Days) && result.Days[i].Copies > 0 && 6*result.Days[i].Copies >= result.Days[i].Rows
	}
	var copies, originals int64
	var days, stretches, lastDay int
	for i, day := range result.Days {
		if day.Copies > 0 && (isFull(i-1) || isFull(i) || isFull(i+1)) {
			if days == 0 || i-lastDay > 2 {
				stretches++
			}
			lastDay = i
			days++
			copies += day.Copies
			originals += day.Rows - day.Copies
		}
	}
	n := result.Totals
	// In a table with a few rows a day, one chance twin fills its day.
	isBulk := copies >= int64(max(fewestRows, 5*stretches))
	return isBulk && copies == n.Copies && 2*days <= len(result.Days) && 3*originals <= n.Rows-n.Copies
}

// hasPeak reports a day on which far more rows repeat than on the others, as where a replay lies among rows that are alike by chance.
func hasPeak(result audit.Table) bool {
	usual := float64(result.Totals.Copies) / float64(result.Totals.Rows)
	return slices.ContainsFunc(result.Days, func(day audit.Day) bool {
		expected := usual * float64(day.Rows)
		return float64(day.Copies) > 1.5*expected+6*math.Sqrt(expected)+5
	})
}
