package audit

import (
	"maps"
	"math"
	"slices"
)

// Page views and foot traffic jump far more often than normal noise would. How far is read from each week's largest rise
// above its weekday's median. The median of those is the table's habit, and an incident moves only the weeks that it touches.
//
// Allowing for spikes trades doubled days for false alarms. Nightly, on one Wikipedia page's views, it takes the doubled days that are high
// from 48% to 22%, and the false alarms from 10.0% to 3.5%. Only replays that repeat no key or payload are lost by it. It was chosen on
// that series, foot traffic, Bitcoin transactions and bicycle rides, and then run once on five others.
const (
	// neededWeeks is the fewest whose median survives a replay of a fortnight, which touches three.
	neededWeeks = 7
	// rareDays is how seldom a day should pass the line if the logs of the rises have an exponential tail: once in two years.
	rareDays = 730
)

// tailReach is that line as a multiple of a usual week's largest rise, about 3.5. Half of all days rise, and those that rise
// by more than x fall off as exp(-x). A usual week's largest is the x that none of seven days passes in half of all weeks.
var tailReach = math.Log(0.5*rareDays) / math.Log(0.5/(1-math.Pow(0.5, 1.0/7)))

// tailRatio is the factor by which the table's own spikes may lift a day above its expected rows. It is 1 if none are known.
func (b *baseline) tailRatio(day calendarDay, expected float64) float64 {
	history := b.around(day)
	largest := map[Date]float64{}
	for _, other := range history.all {
		// Week 0 is the six days on either side. They may be of the same incident, which must not excuse itself.
		week := (other.date - day.Date) / 7
		if rise, known := history.rise(other, expected); known && week != 0 {
			largest[week] = max(largest[week], rise)
		}
	}
	if len(largest) < neededWeeks {
		return 1
	}
	return math.Exp(tailReach * quantile(slices.Collect(maps.Values(largest)), 0.5))
}

// around holds the other days that any audit of day reads, so that its tail is the same whatever the range.
// The two outermost are left out, as a range cannot tell whether they are whole.
func (b *baseline) around(day calendarDay) baseline {
	days := neighbours{between(b.all, day.Date-daysBefore+1, day.Date), between(b.all, day.Date+1, day.Date+daysAfter)}
	if b.fixed {
		days = b.nearest(b.all, day.Date, day.era, longestGap)
	}
	history := baseline{all: slices.Concat(days[:]...)}
	for _, other := range history.all {
		same := &history.byWeekday[weekday(other.date)]
		*same = append(*same, other)
	}
	return history
}

// rise is the log of the factor by which a day stood above its weekday, as it bears on a day that expects so many rows.
// It is 0 where chance could have brought it, which is allowed for already.
func (b *baseline) rise(day referenceDay, expected float64) (rise float64, known bool) {
	others := b.nearest(b.byWeekday[weekday(day.date)], day.date, day.era, comparableDays)
	if others.len() < neededWeekdays {
		return 0, false
	}
	usual := others.median(day.date, 0)
	if usual == 0 || root(day.rows)-root(usual) <= allowed(chanceDeviation*math.Sqrt2) {
		return 0, true
	}
	// A few more rows are a large factor on a quiet Sunday, and say nothing of a busy Monday.
	return math.Log1p((day.rows - usual) / max(usual, expected/2)), true
}
