package audit

import (
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	longestGap = convention.LongestGap
	// edgeSlack is how far from midnight the data may start or end for its day to count as whole.
	edgeSlack = time.Hour
)

// calendar is every day that is known about, empty ones too.
type calendar struct {
	days     []calendarDay
	asked    Range
	selected []Range
	today    Date
	zone     *time.Location
	// dateOnly is set if every time is midnight, so that times say nothing within a day.
	dateOnly bool
	omitted  int
}

type calendarDay struct {
	DayCount
	// era numbers the stretches of data. It is 0 before the first row.
	era     int
	partial bool
}

// originals is the day's rows without their copies.
func (d calendarDay) originals() float64 { return float64(d.Rows - d.Copies) }

// audited reports whether a day is one of those asked about, and not just read for the baseline.
func (c calendar) audited(day Date) bool {
	return c.asked.Contains(day) && (c.selected == nil || slices.ContainsFunc(c.selected, func(r Range) bool { return r.Contains(day) }))
}

func newCalendar(in Input, now time.Time) calendar {
	counts := in.Days
	asked := in.Range
	c := calendar{asked: asked, selected: in.Selected, today: DateOf(now), zone: now.Location()}
	c.dateOnly = !slices.ContainsFunc(counts, func(d DayCount) bool {
		return !c.isMidnight(d.First) || !c.isMidnight(d.Last)
	})
	known := make(map[Date]calendarDay, len(counts))
	fill := func(from, to Date, era int) {
		for date := from; date <= to; date++ {
			if _, ok := known[date]; !ok {
				known[date] = calendarDay{DayCount: DayCount{Date: date}, era: era}
			}
		}
	}
	era := 0
	for i, count := range counts {
		starts := i == 0 || count.Date-counts[i-1].Date > longestGap
		ends := i == len(counts)-1 || counts[i+1].Date-count.Date > longestGap
		switch {
		case !starts:
			fill(counts[i-1].Date, count.Date-1, era)
		case i > 0 && asked.Contains(count.Date-1):
			c.omitted += int(count.Date - counts[i-1].Date - 1)
		}
		if starts {
			era++
		}
		lateStart := count.First.Sub(count.Date.Start(c.zone)) > edgeSlack
		earlyEnd := (count.Date + 1).Start(c.zone).Sub(count.Last) > edgeSlack
		known[count.Date] = calendarDay{count, era, !c.dateOnly && (starts && lateStart || ends && earlyEnd)}
	}
	if asked.To != nil && len(counts) > 0 {
		last := counts[len(counts)-1].Date
		fill(last, min(*asked.To, last+longestGap), era)
	}
	if asked.From != nil && asked.To != nil {
		fill(*asked.From, *asked.To, 0)
		c.omitted = 0
	} else if asked.From != nil && len(counts) > 0 {
		fill(max(*asked.From, counts[0].Date-longestGap), counts[0].Date, 0)
	}
	c.days = make([]calendarDay, 0, len(known))
	for _, date := range slices.Sorted(maps.Keys(known)) {
		day := known[date]
		day.partial = day.partial || date >= c.today || in.awaits(date, now)
		c.days = append(c.days, day)
	}
	return c
}

func (c calendar) isMidnight(t time.Time) bool {
	hour, minute, second := t.In(c.zone).Clock()
	return hour+minute+second == 0
}

// listDays fills in the days of the range, not yet judged, and closes the range's open ends.
func (t *Table) listDays(c calendar) {
	for _, day := range c.days {
		if c.audited(day.Date) {
			t.Days = append(t.Days, Day{Date: day.Date, Rows: day.Rows, Copies: day.Copies, Volume: VolumeUnknown,
				Rekeyed: day.Rekeyed, ConflictRows: day.ConflictRows, LateRows: day.LateRows, Measures: day.Measures})
		}
	}
	if len(t.Days) > 0 && t.Range.From == nil {
		t.Range.From = new(t.Days[0].Date)
	}
	if len(t.Days) > 0 && t.Range.To == nil {
		t.Range.To = new(t.Days[len(t.Days)-1].Date)
	}
	if c.omitted > 0 {
		t.Notes = append(t.Notes, words.Number(int64(c.omitted))+" empty days in gaps of more than a year are not listed or judged.")
	}
}
