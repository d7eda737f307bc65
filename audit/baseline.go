package audit

import (
	"math"
	"slices"
	"sort"
)

// A day is expected to hold the median of the nearest comparable days, counted without their
// copies. It is unusual when it is further from that than the days around it are from theirs.
const (
	// comparableDays is how many days of the same weekday are used: two months, so that one bad week is outvoted.
	comparableDays = 8
	// neededWeekdays is the fewest whose median survives one bad week.
	neededWeekdays = 3
	// fallbackDays and neededDays play the same parts when the history is too short for weekdays.
	fallbackDays = 14
	neededDays   = 4
	// spreadDays is how many neighbours show how much days ordinarily stray.
	spreadDays = 56

	// leastRatio is the smallest departure that is ever reported, however steady the table.
	leastRatio = 1.25
	// spreadLimit is how many times the median departure makes an unusual one.
	spreadLimit = 6
	// chanceLimit bounds the allowance for small counts, as a rootDistance.
	chanceLimit = 1.9
)

// ReferenceRanges returns the days outside asked whose counts the baseline needs.
func (o Options) ReferenceRanges(asked Range) []Range {
	if asked.IsWhole() || o.Checks == DuplicatesOnly {
		return nil
	}
	var before, after Date = 7 * comparableDays, 7 * comparableDays / 2
	var ranges []Range
	if o.ExpectedDailyRows > 0 || !o.Baseline.IsWhole() {
		// Only to see whether the data starts or ends inside the range.
		before, after = 1, 1
	}
	if !o.Baseline.IsWhole() {
		ranges = append(ranges, o.Baseline)
	}
	if asked.From != nil {
		ranges = append(ranges, Range{new(*asked.From - before), new(*asked.From - 1)})
	}
	if today := DateOf(o.Now); asked.To != nil && *asked.To < today {
		ranges = append(ranges, Range{new(*asked.To + 1), new(min(*asked.To+after, today))})
	}
	return ranges
}

// expectation is what one day should hold.
type expectation struct {
	rows float64
	// comparables is how many days rows is the median of, and byWeekday whether they share the day's weekday.
	comparables int
	byWeekday   bool
	// ratio and chance are the departures allowed, as a factor and as a rootDistance.
	ratio, chance float64
}

// verdict judges a count. It must be unusual both in proportion and beyond chance.
func (e expectation) verdict(rows float64) Volume {
	switch {
	case rootDistance(rows, e.rows) <= e.chance:
		return VolumeNormal
	case rows > e.rows*e.ratio:
		return VolumeHigh
	case rows < e.rows/e.ratio:
		return VolumeLow
	}
	return VolumeNormal
}

// rootDistance compares counts on Anscombe's scale, where chance alone has a standard deviation of 0.5 at any size.
func rootDistance(a, b float64) float64 { return math.Abs(math.Sqrt(a+0.375) - math.Sqrt(b+0.375)) }

// baseline holds the days that others may be compared with.
type baseline struct {
	all       []referenceDay
	byWeekday [7][]referenceDay
	// fixed is set if the user chose the period, in which case all of it is used.
	fixed bool
}

type referenceDay struct {
	calendarDay
	// strayRatio and strayRoot are the day's own departure from its expectation; NaN if it has none.
	strayRatio, strayRoot float64
}

func newBaseline(c calendar, period Range) baseline {
	b := baseline{fixed: !period.IsWhole()}
	inOutage := outages(c.days)
	for i, day := range c.days {
		if day.era > 0 && !day.partial && !inOutage[i] && period.Contains(day.Date) {
			b.all = append(b.all, referenceDay{calendarDay: day})
			b.byWeekday[weekday(day.Date)] = append(b.byWeekday[weekday(day.Date)], referenceDay{calendarDay: day})
		}
	}
	for i, day := range b.all {
		b.all[i].strayRatio, b.all[i].strayRoot = math.NaN(), math.NaN()
		if e, ok := b.center(day.calendarDay); ok {
			b.all[i].strayRoot = rootDistance(day.clean(), e.rows)
			if e.rows > 0 && day.clean() > 0 {
				b.all[i].strayRatio = math.Abs(math.Log(day.clean() / e.rows))
			}
		}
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
func (b baseline) expect(day calendarDay) (expectation, bool) {
	e, ok := b.center(day)
	if !ok {
		return e, false
	}
	var ratios, roots []float64
	for _, other := range b.nearest(b.all, day, spreadDays) {
		ratios, roots = append(ratios, other.strayRatio), append(roots, other.strayRoot)
	}
	ratios, roots = slices.DeleteFunc(ratios, math.IsNaN), slices.DeleteFunc(roots, math.IsNaN)
	e.ratio, e.chance = leastRatio, chanceLimit
	if len(ratios) > 0 {
		e.ratio = max(leastRatio, math.Exp(spreadLimit*quantile(ratios, 0.5)))
	}
	if len(roots) > 0 && e.rows > 0 {
		// A table that is steadier than chance, such as one row a day, gets a smaller allowance.
		e.chance = min(chanceLimit, 4*quantile(roots, 0.75))
	}
	return e, true
}

func (b baseline) center(day calendarDay) (expectation, bool) {
	e := expectation{byWeekday: true}
	others := b.nearest(b.byWeekday[weekday(day.Date)], day, comparableDays)
	if len(others) < neededWeekdays {
		e.byWeekday, others = false, b.nearest(b.all, day, fallbackDays)
	}
	if e.comparables = len(others); !e.byWeekday && len(others) < neededDays {
		return e, false
	}
	counts := make([]float64, len(others))
	for i, other := range others {
		counts[i] = other.clean()
	}
	e.rows = quantile(counts, 0.5)
	return e, true
}

// nearest picks up to limit of the ascending days around day, never day itself. Earlier days win ties.
func (b baseline) nearest(days []referenceDay, day calendarDay, limit int) []referenceDay {
	if b.fixed {
		limit = max(limit, longestGap)
	}
	after := sort.Search(len(days), func(i int) bool { return days[i].Date >= day.Date })
	before := after - 1
	if after < len(days) && days[after].Date == day.Date {
		after++
	}
	usable := func(i int) bool { return i >= 0 && i < len(days) && (b.fixed || days[i].era == day.era) }
	var picked []referenceDay
	for len(picked) < limit && (usable(before) || usable(after)) {
		if usable(before) && (!usable(after) || day.Date-days[before].Date <= days[after].Date-day.Date) {
			picked, before = append(picked, days[before]), before-1
		} else {
			picked, after = append(picked, days[after]), after+1
		}
	}
	return picked
}

func weekday(d Date) int { return (int(d)%7 + 7) % 7 }

// quantile sorts values, which must not be empty, and interpolates between them.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	position := q * float64(len(values)-1)
	low, high := values[int(math.Floor(position))], values[int(math.Ceil(position))]
	return low + (high-low)*(position-math.Floor(position))
}
