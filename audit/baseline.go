package audit

import (
	"math"
	"slices"
	"sort"
)

// A day is expected to hold the median of the nearest days of its weekday, counted without their copies.
// That is then corrected for steady growth, a lasting step and a monthly peak, each in its own file.
// How far a day may stray is read from the table's noise, and upwards also from its spikes.
//
// Outside the audited range, copies may be known only for those nearest days: see DaysToCheck. Growth and
// noise are medians of ratios, which one replay on other days moves at its two ends and no more.
const (
	// comparableDays is how many days of the same weekday are used: two months, so that one bad week is outvoted.
	comparableDays = 8
	// neededWeekdays is the fewest whose median survives one bad week.
	neededWeekdays = 3
	// fallbackDays and neededDays play the same parts when the history is too short for weekdays.
	fallbackDays = 14
	neededDays   = 4

	// daysBefore and daysAfter are read around a range: three month ends, and half of the comparable days.
	daysBefore = 14 * 7
	daysAfter  = comparableDays / 2 * 7
)

// baseline holds the days that others may be compared with.
type baseline struct {
	all       []referenceDay
	byWeekday [7][]referenceDay
	// fixed is set if the user chose the period, in which case all of it is used, and its level is taken as it is.
	fixed bool
}

// referenceDay is a whole day outside any outage.
type referenceDay struct {
	date Date
	era  int
	// rows leaves out the copies.
	rows float64
	// weekly and daily are its changes from a week before and from the day before.
	weekly, daily change
	places        monthPlaces
}

func newBaseline(c calendar, period Range) baseline {
	b := baseline{all: make([]referenceDay, 0, len(c.days)), fixed: !period.IsWhole()}
	for i := range b.byWeekday {
		b.byWeekday[i] = make([]referenceDay, 0, len(c.days)/7+1)
	}
	inOutage := outages(c.days)
	for i, day := range c.days {
		if day.era == 0 || day.partial || inOutage[i] || !period.Contains(day.Date) {
			continue
		}
		same := &b.byWeekday[weekday(day.Date)]
		r := referenceDay{date: day.Date, era: day.era, rows: day.originals(), places: placesOf(day.Date)}
		r.weekly = r.changeFrom(*same, 7)
		r.daily = r.changeFrom(b.all, 1)
		b.all = append(b.all, r)
		*same = append(*same, r)
	}
	return b
}

// outages marks each week or more of empty days that follows a week of mostly busy ones.
// Left in, a long outage would become the baseline and pass as normal.
func outages(days []calendarDay) []bool {
	marked := make([]bool, len(days))
	for start := 0; start < len(days); start++ {
		end := start
		for end < len(days) && days[end].Rows == 0 {
			end++
		}
		busy := 0
		for _, day := range days[max(0, start-7):start] {
			if day.Rows > 0 {
				busy++
			}
		}
		for i := start; i < end && end-start >= 7 && busy >= 4; i++ {
			marked[i] = true
		}
		start = end
	}
	return marked
}

// expect returns what day should hold. If there is too little history it returns false,
// and only the number of comparable days is set.
func (b *baseline) expect(day calendarDay) (expectation, bool) {
	comparables, byWeekday := b.comparables(day)
	if !byWeekday {
		return expectOfAnyWeekday(day, comparables)
	}
	nearby := b.nearest(b.all, day.Date, day.era, daysBefore)
	logs, roots := nearby.changes(day.Date, 7)
	growth := weeklyGrowth(logs)
	e := expectation{byWeekday: true, comparables: comparables.len(), ratio: allowedRatio(logs, growth)}
	plain := comparables.median(day.Date, 0)
	if b.fixed {
		growth = 0
	} else {
		comparables = b.withinSteps(comparables, day, growth, e.leastChange())
	}
	e.rows = comparables.median(day.Date, growth)
	e.least = min(e.rows, plain)
	peak := b.monthlyPeak(day, growth, e.leastChange())
	e.rows *= peak
	e.peak = peak > 1
	e.chance = allowedChance(roots, e.least)
	e.corrected = e.rows != plain
	// The tail is slow to read, and matters to no other day.
	if e.verdict(float64(day.Rows)) == VolumeHigh {
		e.tail = b.tailRatio(day, e.rows)
	}
	return e, true
}

// comparables returns the days that set a day's level, and whether they share its weekday.
func (b *baseline) comparables(day calendarDay) (neighbours, bool) {
	if same := b.nearest(b.byWeekday[weekday(day.Date)], day.Date, day.era, comparableDays); same.len() >= neededWeekdays {
		return same, true
	}
	return b.nearest(b.all, day.Date, day.era, fallbackDays), false
}

func expectOfAnyWeekday(day calendarDay, others neighbours) (expectation, bool) {
	e := expectation{comparables: others.len()}
	if others.len() < neededDays {
		return e, false
	}
	logs, roots := others.changes(day.Date, 1)
	e.rows = others.median(day.Date, 0)
	e.least = e.rows
	e.ratio = allowedRatio(logs, 0)
	e.chance = allowedChance(roots, e.rows)
	return e, true
}

// neighbours is the reference days before one day and those after it, both ascending.
type neighbours [2][]referenceDay

func (n neighbours) len() int { return len(n[0]) + len(n[1]) }

// median is their median rows, each carried to date at a weekly growth. There must be some.
func (n neighbours) median(date Date, growth float64) float64 {
	counts := make([]float64, 0, comparableDays)
	for _, side := range n {
		for _, day := range side {
			counts = append(counts, day.rows*math.Exp(growth*float64(date-day.date)/7))
		}
	}
	return quantile(counts, 0.5)
}

// nearest picks up to limit of the ascending days around date, never date itself. Earlier days win ties.
func (b *baseline) nearest(days []referenceDay, date Date, era, limit int) neighbours {
	if b.fixed {
		limit = max(limit, longestGap)
	}
	before, after := firstFrom(days, date), firstFrom(days, date+1)
	first, end := before, after
	usable := func(i int) bool { return i >= 0 && i < len(days) && (b.fixed || days[i].era == era) }
	for range limit {
		if usable(first-1) && (!usable(end) || date-days[first-1].date <= days[end].date-date) {
			first--
		} else if usable(end) {
			end++
		}
	}
	return neighbours{days[first:before], days[after:end]}
}

// firstFrom is the index of the first of the ascending days that is not before date.
func firstFrom(days []referenceDay, date Date) int {
	return sort.Search(len(days), func(i int) bool { return days[i].date >= date })
}

// between is those of the ascending days from one date up to, but without, another.
func between(days []referenceDay, from, until Date) []referenceDay {
	return days[firstFrom(days, from):firstFrom(days, until)]
}

func weekday(d Date) int { return (int(d)%7 + 7) % 7 }

// quantile sorts values, which must not be empty, and interpolates between them.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	position := q * float64(len(values)-1)
	low := values[int(math.Floor(position))]
	high := values[int(math.Ceil(position))]
	return low + (high-low)*(position-math.Floor(position))
}
