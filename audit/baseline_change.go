package audit

import "math"

// Growth and noise are both read from how days differ from the same day a week before. A step or a
// replay, however long, disturbs a week of those changes at each end, so their medians stay put.
const (
	// deviations is how many standard deviations are unusual. It is the customary limit for scores made from
	// medians, and normal noise passes it upwards once in 4,000 days.
	deviations = 3.5
	// leastRatio is the smallest departure that is ever reported, however steady the table.
	// Real days stray further than normal noise would, and less than a quarter is seldom worth a look.
	leastRatio = 1.25

	// For normal noise, half of all values are within halfWithin standard deviations, and three quarters within mostWithin.
	halfWithin, mostWithin = 0.6745, 1.1503
	// missVariance is that of a day about the median of the comparable days, in units of one day's variance.
	missVariance = 1 + math.Pi/2/comparableDays
	// chanceDeviation is the standard deviation of a Poisson count's root, whatever its size.
	chanceDeviation = 0.5
)

// root puts a count on Anscombe's scale.
func root(rows float64) float64 { return math.Sqrt(rows + 0.375) }

// change is how a day differs from an earlier one: as the log of their ratio, which is NaN if either
// is empty, and as the distance between their roots. Both are NaN if there is no earlier day.
type change struct{ log, root float64 }

// changeFrom compares the day with the last of earlier, if that lies lag days before it.
func (d referenceDay) changeFrom(earlier []referenceDay, lag Date) change {
	c := change{math.NaN(), math.NaN()}
	if len(earlier) == 0 || earlier[len(earlier)-1].date != d.date-lag {
		return c
	}
	was := earlier[len(earlier)-1].rows
	c.root = math.Abs(root(d.rows) - root(was))
	if d.rows > 0 && was > 0 {
		c.log = math.Log(d.rows / was)
	}
	return c
}

// changes lists their changes over a lag of 7 days or 1, but for the change from date.
func (n neighbours) changes(date, lag Date) (logs, roots []float64) {
	logs, roots = make([]float64, 0, n.len()), make([]float64, 0, n.len())
	for _, side := range n {
		for i := range side {
			c := side[i].weekly
			if lag == 1 {
				c = side[i].daily
			}
			if side[i].date == date+lag || math.IsNaN(c.root) {
				continue
			}
			roots = append(roots, c.root)
			if !math.IsNaN(c.log) {
				logs = append(logs, c.log)
			}
		}
	}
	return logs, roots
}

// weeklyGrowth is the median of the weekly changes, if rises and falls are too uneven for chance, and else 0.
// This is the difference-sign test: with no trend, rises less falls has a variance of a third of their number.
func weeklyGrowth(logs []float64) float64 {
	var balance float64
	for _, change := range logs {
		if change != 0 {
			balance += math.Copysign(1, change)
		}
	}
	if math.Abs(balance) <= deviations*math.Sqrt(float64(len(logs))/3) {
		return 0
	}
	return quantile(logs, 0.5)
}

// allowed turns the standard deviation of a change, which holds the noise of two days, into the departure allowed of one.
func allowed(deviation float64) float64 { return deviations * deviation * math.Sqrt(missVariance/2) }

// allowedRatio is the factor by which a day may be off, given the changes around it, which it overwrites.
func allowedRatio(logs []float64, growth float64) float64 {
	if len(logs) == 0 {
		return leastRatio
	}
	for i := range logs {
		logs[i] = math.Abs(logs[i] - growth)
	}
	// The departure is applied to the count's root. Applied to its log, it would be too wide where the noise is chance.
	ofRoot := 1 + allowed(quantile(logs, 0.5)/halfWithin)/2
	return max(leastRatio, ofRoot*ofRoot)
}

// allowedChance is how far a day's root may be off by chance. A table that is steadier than chance, such as
// one row a day, is allowed less. Small counts often do not change at all, so the median would be too few.
func allowedChance(roots []float64, rows float64) float64 {
	deviation := chanceDeviation * math.Sqrt2
	if len(roots) > 0 && rows > 0 {
		deviation = min(deviation, quantile(roots, 0.75)/mostWithin)
	}
	return allowed(deviation)
}
