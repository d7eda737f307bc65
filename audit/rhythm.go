package audit

import (
	"math"
	"slices"
	"time"
)

// A stretch of hours with no rows is judged by what the same hours of the week held in other weeks.
const (
	hoursInDay  = 24
	hoursInWeek = 7 * hoursInDay
	// rhythmDays is how many days before a range are counted for its rhythm, where the baseline does not count them anyway.
	rhythmDays = (comparableDays + 1) * 7
	// leastSurprise is minus the log of the chance that the hours are empty in the ordinary way: about 1 in 8,000.
	leastSurprise = 9
	// A stream has rows in this many hours of a usual day. Fewer are a batch, which may run early or late.
	streamHours = 6
	// busyRows is the fewest rows at which an hour is seldom empty by chance.
	busyRows = 5
)

// hour counts the hours on the zone's clock from 1970-01-01.
type hour int

func hourOf(t time.Time) hour { return firstHour(DateOf(t)) + hour(t.Hour()) }

func firstHour(d Date) hour { return hour(d) * hoursInDay }

func (h hour) date() Date { return Date(math.Floor(float64(h) / hoursInDay)) }

func (h hour) start(zone *time.Location) time.Time {
	day := h.date().Start(time.UTC)
	return time.Date(day.Year(), day.Month(), day.Day(), int(h-firstHour(h.date())), 0, 0, 0, zone)
}

// stretch is the hours from one up to, but without, another.
type stretch struct{ from, until hour }

func (s stretch) length() int { return int(s.until - s.from) }

func (s stretch) moved(hours int) stretch {
	return stretch{s.from + hour(hours), s.until + hour(hours)}
}

func (s stretch) span(zone *time.Location) span { return span{s.from.start(zone), s.until.start(zone)} }

// rhythm is a table's rows by the hour.
type rhythm struct {
	days map[Date]calendarDay
	// life runs from the hour of the first row to that of the newest, both included.
	life stretch
	// newest is the time of the newest row, leaving out those dated after today.
	newest time.Time
	// holes are the stretches of empty hours within its life.
	holes []stretch
	// isStream is set if rows come through the day. hasMany is set if a usual day with rows has many.
	isStream, hasMany bool
}

func newRhythm(c calendar) rhythm {
	r := rhythm{days: map[Date]calendarDay{}}
	var activeHours, rows []float64
	for _, day := range c.days {
		r.days[day.Date] = day
		if day.Rows == 0 || day.Date > c.today {
			continue
		}
		if r.newest.IsZero() {
			r.life.from = hourOf(day.First.In(c.zone))
		}
		r.newest = day.Last.In(c.zone)
		r.life.until = hourOf(r.newest) + 1
		rows = append(rows, float64(day.Rows))
		if day.Hours != nil {
			activeHours = append(activeHours, float64(len(slices.DeleteFunc(slices.Clone(day.Hours), func(n int64) bool { return n == 0 }))))
		}
	}
	r.holes = r.findHoles(c.days)
	r.isStream = len(activeHours) > 0 && quantile(activeHours, 0.5) >= streamHours
	r.hasMany = len(rows) > 0 && quantile(rows, 0.5) >= manyRows
	return r
}

// rows counts a stretch. It returns false if that is not known, or lies outside the table's life.
func (r rhythm) rows(s stretch) (sum float64, ok bool) {
	if s.from < r.life.from || s.until > r.life.until {
		return 0, false
	}
	for date := s.from.date(); firstHour(date) < s.until; date++ {
		day, isKnown := r.days[date]
		from, until := max(0, s.from-firstHour(date)), min(hoursInDay, s.until-firstHour(date))
		switch {
		case isKnown && (day.Rows == 0 || until-from == hoursInDay):
			sum += float64(day.Rows)
		case day.Hours == nil:
			return 0, false
		default:
			for _, rows := range day.Hours[from:until] {
				sum += float64(rows)
			}
		}
	}
	return sum, true
}

// around counts up to limit of the nearest stretches that lie a number of steps from s, and do not overlap it.
func (r rhythm) around(s stretch, step, limit int) (counts []float64) {
	nearest := (s.length() + step - 1) / step
	for steps := nearest; steps < nearest+limit; steps++ {
		for _, other := range []stretch{s.moved(-steps * step), s.moved(steps * step)} {
			if rows, ok := r.rows(other); ok && len(counts) < limit {
				counts = append(counts, rows)
			}
		}
	}
	return counts
}

// usual returns what the stretch held in other weeks. With too few of those it is other days, unless one of those weeks had nothing.
func (r rhythm) usual(s stretch) []float64 {
	weeks := r.around(s, hoursInWeek, comparableDays)
	if len(weeks) >= neededWeekdays {
		return weeks
	}
	if days := r.around(s, hoursInDay, fallbackDays); len(days) >= neededDays && !slices.Contains(weeks, 0) {
		return days
	}
	return nil
}

// usualRows is the median of usual, or 0.
func (r rhythm) usualRows(s stretch) float64 {
	if counts := r.usual(s); len(counts) > 0 {
		return quantile(counts, 0.5)
	}
	return 0
}

// surprise is minus the log of the chance that a stretch is empty, by a negative binomial with the usual counts' median and spread.
// It is 0 if more than a quarter of them are empty too.
func (r rhythm) surprise(s stretch) float64 {
	counts := r.usual(s)
	if len(counts) == 0 {
		return 0
	}
	median := quantile(counts, 0.5)
	// The lowest quarter may be holidays and outages. What a replay or a rush adds says nothing of how low the count can go.
	counts = counts[len(counts)/4:]
	if counts[0] == 0 {
		return 0
	}
	var shortfall float64
	for _, count := range counts {
		shortfall += math.Pow(max(0, median-count), 2)
	}
	dispersion := 2 * shortfall / float64(len(counts)-1) / median
	if dispersion <= 1 {
		return median
	}
	return median * math.Log(dispersion) / (dispersion - 1)
}

// findHoles makes a day with no rows at all no part of one, as that is a finding of its own.
func (r rhythm) findHoles(days []calendarDay) (holes []stretch) {
	for _, day := range days {
		for i, rows := range day.Hours {
			h := firstHour(day.Date) + hour(i)
			switch last := len(holes) - 1; {
			case rows != 0 || h < r.life.from || h >= r.life.until:
			case last >= 0 && holes[last].until == h:
				holes[last].until++
			default:
				holes = append(holes, stretch{h, h + 1})
			}
		}
	}
	return holes
}

// trimmed leaves out the hours at either end that are usually empty, and one that the clock skipped.
func (r rhythm) trimmed(s stretch, zone *time.Location) stretch {
	isQuiet := func(h hour) bool { return hourOf(h.start(zone)) != h || r.usualRows(stretch{h, h + 1}) == 0 }
	for s.length() > 0 && isQuiet(s.from) {
		s.from++
	}
	for s.length() > 0 && isQuiet(s.until-1) {
		s.until--
	}
	return s
}
