package audit

import (
	"math"
	"slices"
)

// A step is a change of level that lasts. Until it has lasted, nothing tells it from an incident.
const (
	// riseDays is how long a rise must last: into a third week, so that a replay of two is high throughout.
	riseDays = 15
	// fallDays is longer, as a holiday season can last three weeks, and the return from it must not be high.
	fallDays = daysAfter
	// weeksBeforeStep is how many weeks before a step must differ from those after, so that the end of an incident is no step.
	weeksBeforeStep = 3
	// neededSinceStep is how many comparable days a rise has left behind it when it is first believed.
	neededSinceStep = riseDays / 7
)

// withinSteps leaves out the comparable days that lie across a step from day.
func (b *baseline) withinSteps(comparables neighbours, day calendarDay, growth, leastChange float64) neighbours {
	first, last := day.Date, day.Date
	if before := comparables[0]; len(before) > 0 {
		first = before[0].date
	}
	if after := comparables[1]; len(after) > 0 {
		last = after[len(after)-1].date
	}
	kept := comparables
	for i := firstFrom(b.all, first); i < len(b.all) && b.all[i].date <= last; i++ {
		if !b.startsStep(i, growth, leastChange) {
			continue
		}
		if start := b.all[i].date; start <= day.Date {
			kept[0] = between(kept[0], start, day.Date)
		} else {
			kept[1] = between(kept[1], day.Date, start)
		}
	}
	if kept.len() < neededSinceStep {
		return comparables
	}
	return kept
}

// startsStep reports whether the level jumps on the reference day at index i, so that
// every week from then on is clear of every week before by at least half of the jump.
func (b *baseline) startsStep(i int, growth, leastChange float64) bool {
	start := b.all[i].date
	own := b.all[i].weekly.log - growth
	if math.IsNaN(own) || math.Abs(own) <= leastChange {
		return false
	}
	direction, lasts := 1.0, riseDays
	if own < 0 {
		direction, lasts = -1, fallDays
	}
	if b.all[len(b.all)-1].date < start+Date(lasts)-1 {
		return false
	}
	// Weeks count from start. Levels are relative to the week before it, and rise in the step's direction.
	level := func(week int) float64 { return direction * (b.weekLevel(start-7, week+1) - growth*float64(week+1)) }
	jump := level(0)
	jumped := func(day referenceDay) bool { return direction*(day.weekly.log-growth) > jump/2 }
	// Each of a step's first seven days is off from a week before. Only the first is its start.
	if math.IsNaN(jump) || jump <= leastChange || !jumped(b.all[i]) || b.changedBefore(i, jumped) {
		return false
	}
	lowestAfter, highestBefore := jump, 0.0
	for week := 1; 7*week < lasts; week++ {
		lowestAfter = min(lowestAfter, level(week))
	}
	for week := -weeksBeforeStep; week < -1; week++ {
		highestBefore = max(highestBefore, level(week))
	}
	return lowestAfter-highestBefore > max(leastChange, jump/2)
}

// changedBefore applies a test to the last day with a weekly change in the week before the one at index i.
func (b *baseline) changedBefore(i int, test func(referenceDay) bool) bool {
	for _, day := range slices.Backward(b.all[max(0, i-7):i]) {
		if !math.IsNaN(day.weekly.log) {
			return test(day)
		}
	}
	return false
}

// weekLevel compares each of the seven days from a date with the day some weeks later.
// It returns the log of the median ratio, or NaN if no pair has rows.
func (b *baseline) weekLevel(from Date, weeks int) float64 {
	ratios := make([]float64, 0, 7)
	shift := Date(7 * weeks)
	for _, day := range between(b.all, from, from+7) {
		other := between(b.all, day.date+shift, day.date+shift+1)
		if len(other) > 0 && day.rows > 0 && other[0].rows > 0 {
			ratios = append(ratios, other[0].rows/day.rows)
		}
	}
	if len(ratios) == 0 {
		return math.NaN()
	}
	return math.Log(quantile(ratios, 0.5))
}
