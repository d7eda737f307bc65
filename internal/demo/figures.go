package demo

import (
	"math"
	"math/rand/v2"
	"time"
)

// The reference incident at full size.
const (
	fullOriginals = 47_382_419
	seed          = 20260907
)

var (
	firstDay = time.Date(2026, time.June, 12, 0, 0, 0, 0, time.UTC)
	lastDay  = time.Date(2026, time.October, 14, 0, 0, 0, 0, time.UTC)

	stallStart = time.Date(2026, time.September, 7, 3, 14, 0, 0, time.UTC)
	stallEnd   = time.Date(2026, time.September, 9, 21, 15, 0, 0, time.UTC)
	drained    = time.Date(2026, time.September, 9, 23, 45, 0, 0, time.UTC)

	// knownOriginals is the days whose figures are given, without their copies.
	knownOriginals = map[string]int64{
		"2026-09-04": 407_221, "2026-09-05": 394_882, "2026-09-06": 201_447,
		"2026-09-07": 413_467, "2026-09-08": 365_959, "2026-09-09": 468_467, "2026-09-10": 421_334,
	}
	// rhythm is each weekday's share, from Sunday.
	rhythm = [7]float64{0.49, 1, 0.97, 1.05, 1.02, 0.99, 0.95}
)

// day is one day of events.
type day struct {
	start     time.Time
	originals int64
}

// replayed reports whether each of the day's events was written twice.
func (d day) replayed() bool {
	return d.start.Before(drained) && d.start.Add(24*time.Hour).After(stallStart)
}

// days spreads the other rows over the other days by the weekly rhythm, with a little noise, and then scales every day.
func days(scale float64) []day {
	random := rand.New(rand.NewPCG(seed, 0))
	var all []day
	var weights []float64
	var weight float64
	remaining := int64(fullOriginals)
	for start := firstDay; !start.After(lastDay); start = start.AddDate(0, 0, 1) {
		known := knownOriginals[start.Format(time.DateOnly)]
		share := 0.0
		if known == 0 {
			share = rhythm[start.Weekday()] * (0.95 + 0.1*random.Float64())
		}
		all = append(all, day{start, known})
		weights = append(weights, share)
		remaining -= known
		weight += share
	}
	for i := range all {
		if weights[i] > 0 {
			// Each day takes its share of what is left, so rounding cannot change the total.
			all[i].originals = int64(math.Round(float64(remaining) * weights[i] / weight))
			remaining -= all[i].originals
			weight -= weights[i]
		}
		all[i].originals = int64(math.Round(float64(all[i].originals) * scale))
	}
	return all
}

func copies(all []day) (total int64) {
	for _, d := range all {
		if d.replayed() {
			total += d.originals
		}
	}
	return total
}
