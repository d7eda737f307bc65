package audit

import (
	"math"
	"slices"
	"time"
)

// This file reads the backlog's age, which real exporters report late, in steps and with noise.

const (
	// shortestJump is more than the sampling and the delay of a metric can account for.
	shortestJump = 10 * time.Minute
	// longestRepeat is how stale a reading is taken to be, at most, if it repeats the one before.
	longestRepeat = 15 * time.Minute
	// An age may be off by one part in ageError.
	ageError = 10
	// movedOn is how much later the oldest waiting message must be for the one before it to count as gone.
	movedOn = time.Hour
	// sureReadings is how many readings in a row it takes to show that, as a lone one may be wrong.
	sureReadings = 2
)

// publishTime is when the oldest waiting message was published, given a reading of its age.
// It stands still in a stall, moves back at a seek, and otherwise keeps up with the clock.
func publishTime(age Point) time.Time {
	const century = 100 * 365 * 24 * 3600
	return age.Time.Add(-time.Duration(math.Min(*age.Value, century) * float64(time.Second)))
}

func isYoung(age Point) bool { return *age.Value < shortestJump.Seconds() }

// ageJumps says of each known reading whether messages came back just before it:
// its oldest message is older than any that has waited since the backlog last moved on.
func ageJumps(ages []Point) []bool {
	jumped := make([]bool, len(ages))
	var oldest time.Time
	var stale time.Duration
	moves := 0
	for i, age := range ages {
		if i == 0 {
			oldest = publishTime(age)
			continue
		}
		before := ages[i-1]
		step := age.Time.Sub(before.Time)
		repeats := *age.Value == *before.Value
		jumped[i] = oldest.Sub(publishTime(age)) > max(shortestJump+stale, min(step/2, movedOn), before.Time.Sub(oldest)/ageError)
		stale = min(stale+step, longestRepeat)
		if !repeats {
			stale = 0
		}
		switch {
		case isYoung(age) || (!repeats && publishTime(age).Sub(oldest) > movedOn):
			moves++
		case !repeats:
			moves = 0
		}
		if moves >= sureReadings || publishTime(age).Before(oldest) {
			oldest = publishTime(age)
		}
	}
	return jumped
}

// withoutDips drops the readings that fall below a climb which soon goes on where it left off.
func withoutDips(ages []Point) []Point {
	kept := make([]Point, 0, len(ages))
	for i := 0; i < len(ages); i++ {
		top := ages[i]
		kept = append(kept, top)
		if isYoung(top) {
			continue
		}
		soon := max(i+sureReadings+2, i+len(within(ages[i:], span{top.Time, top.Time.Add(2 * longestRepeat)})))
		next := ages[i+1 : min(soon, len(ages))]
		back := slices.IndexFunc(next, func(p Point) bool { return *p.Value >= *top.Value })
		if back > 0 && publishTime(next[back]).Sub(publishTime(top)).Abs() <= max(2*longestRepeat, top.Time.Sub(publishTime(top))/ageError) {
			i += back
		}
	}
	return kept
}
