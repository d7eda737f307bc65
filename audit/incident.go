package audit

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/words"
)

const (
	// A trickle needs this many days to be seen, and is a smaller share of the rows than trickleCeiling.
	trickleDays    = 5
	trickleCeiling = 0.15
	// standOut is how many times the background rate a day's copies must be, beyond chance.
	standOut = 3
	// burstStandOut is enough where one hour, less its share of the trickle, holds half of the extra copies.
	burstStandOut = 1.5
)

// listIncidents groups the copies of the range by day. Only the chronic entry gets its cause here.
func (t *Table) listIncidents(in Input, c calendar) {
	background := backgroundRate(in.Days)
	t.Incidents = append(t.Incidents, findIncidents(in, c, background)...)
	// Beside a trickle, copies on the next day say nothing.
	if background == 0 {
		t.noteCutIncidents(in, c)
	}
}

func findIncidents(in Input, c calendar, background float64) []Incident {
	var marked []Date
	for _, day := range in.Days {
		usual, copies := background*float64(day.Rows-day.Copies), float64(day.Copies)
		exceeds := func(times float64) bool { return copies > times*usual+4*math.Sqrt(usual) }
		if c.audited(day.Date) && (exceeds(standOut) ||
			(exceeds(burstStandOut) && !c.dateOnly && 2*busiestHour(burstsIn(in.Bursts, Range{&day.Date, &day.Date})) >= copies-usual+usual/12)) {
			marked = append(marked, day.Date)
		}
	}
	var incidents []Incident
	for _, run := range runs(marked) {
		incidents = append(incidents, newIncident(burstsIn(in.Bursts, run), in, c))
	}
	trickle := slices.DeleteFunc(slices.Clone(in.Bursts), func(b Burst) bool {
		_, found := slices.BinarySearch(marked, b.Date)
		return found
	})
	if len(trickle) > 0 {
		chronic := newIncident(trickle, in, c)
		chronic.Cause = Cause{Kind: CauseChronic, Match: MatchNone, Evidence: []string{
			fmt.Sprintf("Most days have some copies, usually %s of their rows.", words.Percent(background, 1+background)),
			"A steady trickle is what retried writes look like. It will return after a repair unless the sink dedupes by key.",
		}, Contributing: []CauseKind{}}
		incidents = append(incidents, chronic)
	}
	return incidents
}

// noteCutIncidents says where the range ends in the middle of an incident, as far as the days counted for the baseline show.
func (t *Table) noteCutIncidents(in Input, c calendar) {
	for _, day := range in.Days {
		if day.Copies > 0 && !c.audited(day.Date) && slices.ContainsFunc(t.Incidents, func(i Incident) bool { return day.Date == i.From-1 || day.Date == i.To+1 }) {
			t.Notes = append(t.Notes, fmt.Sprintf("%s, just outside the range, has copies too. Widen the range to count and repair the whole incident.", day.Date))
		}
	}
}

// busiestHour returns the most copies that ordered bursts have within an hour.
func busiestHour(bursts []Burst) float64 {
	var most, held int64
	first := 0
	for i, burst := range bursts {
		for held += burst.Copies; first <= i && burst.Last.Sub(bursts[first].First) > time.Hour; first++ {
			held -= bursts[first].Copies
		}
		most = max(most, held)
	}
	return float64(most)
}

// backgroundRate returns the copies per original of a steady trickle, or 0 if there is none.
// It leans towards the quieter days, so that a long incident does not become the background.
func backgroundRate(days []DayCount) float64 {
	var rates []float64
	for _, day := range days {
		if day.Copies > 0 {
			rates = append(rates, float64(day.Copies)/math.Max(1, float64(day.Rows-day.Copies)))
		}
	}
	mostDays := 2*len(rates) > len(days)
	rates = slices.DeleteFunc(rates, func(rate float64) bool { return rate/(1+rate) >= trickleCeiling })
	if !mostDays || len(rates) < trickleDays {
		return 0
	}
	return quantile(rates, 0.4)
}

// burstsIn returns those of the ordered bursts that fall in the closed range days.
func burstsIn(bursts []Burst, days Range) []Burst {
	byDate := func(b Burst, date Date) int { return int(b.Date - date) }
	start, _ := slices.BinarySearchFunc(bursts, *days.From, byDate)
	end, _ := slices.BinarySearchFunc(bursts, *days.To+1, byDate)
	return bursts[start:end]
}

func newIncident(bursts []Burst, in Input, c calendar) Incident {
	first, last := bursts[0], bursts[len(bursts)-1]
	incident := Incident{From: first.Date, To: last.Date, FirstCopyTime: first.First.In(c.zone), LastCopyTime: last.Last.In(c.zone)}
	for _, burst := range bursts {
		incident.Copies += burst.Copies
	}
	if landed := burstsIn(in.Arrivals, Range{&incident.From, &incident.To}); len(landed) > 0 {
		all := span{landed[0].First, landed[0].Last}
		for _, burst := range landed {
			all = all.joined(span{burst.First, burst.Last})
		}
		incident.FirstArrival, incident.LastArrival = all.start.In(c.zone), all.end.In(c.zone)
	}
	rowsToday := slices.ContainsFunc(in.Days, func(day DayCount) bool { return day.Date == c.today })
	incident.Ongoing = (incident.From <= c.today && incident.To >= c.today) || (incident.To == c.today-1 && !rowsToday)
	return incident
}
