package audit

import (
	"math"
	"slices"
	"time"
)

// peakMonths is how many other months are asked whether a day is a peak, and neededPeaks how many must say so:
// once is an incident, and with three, one month in which it fell on a holiday is outvoted.
const peakMonths, neededPeaks = 3, 2

// monthPlaces is where a day lies in its month, in each way that monthly work is scheduled. A way that does not apply is 0.
type monthPlaces [3]int8

const (
	byNumber = iota
	// byDaysLeft counts back through the last week, and byWorkingDay is 1 on the first working day and -1 on the last.
	byDaysLeft
	byWorkingDay
)

func placesOf(date Date) monthPlaces {
	start := date.Start(time.UTC)
	year, month, number := start.Date()
	left := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day() - number
	places := monthPlaces{byNumber: int8(number)}
	if left < 7 {
		places[byDaysLeft] = int8(left + 1)
	}
	switch day := start.Weekday(); {
	case day == time.Saturday || day == time.Sunday:
	case number == 1 || day == time.Monday && number <= 3:
		places[byWorkingDay] = 1
	case left == 0 || day == time.Friday && left <= 2:
		places[byWorkingDay] = -1
	}
	return places
}

// monthlyPeak is the factor by which the same place in other months stood above its weekday, or 1 if it did not.
func (b *baseline) monthlyPeak(day calendarDay, growth, leastChange float64) float64 {
	// Earlier months come first, as a range reads those and not the later ones.
	earlier := between(b.all, day.Date-daysBefore, day.Date)
	later := between(b.all, day.Date+1, day.Date+daysBefore)
	peak := 1.0
	for way, place := range placesOf(day.Date) {
		if place == 0 {
			continue
		}
		factors := make([]float64, 0, peakMonths)
		for _, side := range [][]referenceDay{earlier, later} {
			for i := range side {
				if side[i].places[way] == place && len(factors) < peakMonths {
					factors = append(factors, b.aboveWeekday(side[i], growth))
				}
			}
		}
		slices.Sort(factors)
		if len(factors) >= neededPeaks {
			peak = max(peak, factors[len(factors)-neededPeaks])
		}
	}
	if math.Log(peak) <= leastChange {
		return 1
	}
	return peak
}

// aboveWeekday is a day's rows as a multiple of its weekday's, or 1 if those are not known or are none.
func (b *baseline) aboveWeekday(day referenceDay, growth float64) float64 {
	others := b.nearest(b.byWeekday[weekday(day.date)], day.date, day.era, comparableDays/2)
	if others.len() < neededWeekdays {
		return 1
	}
	if usual := others.median(day.date, growth); usual > 0 {
		return day.rows / usual
	}
	return 1
}
