package audit

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// Incident is a run of days whose copies stand out, or the steady trickle on the other days.
type Incident struct {
	From   Date  `json:"from"`
	To     Date  `json:"to"`
	Copies int64 `json:"copies"`
	// FirstCopyTime and LastCopyTime are read from the time column.
	FirstCopyTime time.Time `json:"first_copy_time"`
	LastCopyTime  time.Time `json:"last_copy_time"`
	// FirstArrival and LastArrival are when the copies landed, if the arrival column says.
	FirstArrival time.Time `json:"first_arrival,omitzero"`
	LastArrival  time.Time `json:"last_arrival,omitzero"`
	// Ongoing means the copies reach today, or reach yesterday and nothing has landed since.
	Ongoing bool  `json:"ongoing"`
	Cause   Cause `json:"cause"`
	// Pattern is set if the rows show one.
	Pattern *Pattern `json:"pattern,omitempty"`
	// Timeline is kept for the largest incidents, if there is a history to set it beside.
	Timeline *Timeline `json:"timeline,omitempty"`
}

// Timeline is the table's copies in equal steps, over an incident and the episodes that line up with it.
type Timeline struct {
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Copies []int64   `json:"copies"`
}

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
	var marked []Date
	for _, day := range in.Days {
		if c.audited(day.Date) && standsOut(day, background, in.Bursts, c) {
			marked = append(marked, day.Date)
		}
	}
	for _, run := range runs(marked) {
		t.Incidents = append(t.Incidents, newIncident(burstsIn(in.Bursts, *run.From, *run.To), in, c))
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
		t.Incidents = append(t.Incidents, chronic)
	}
	// Beside a trickle, copies on the next day say nothing.
	if background == 0 {
		t.noteCutIncidents(in, c)
	}
}

// standsOut reports whether a day has more copies than the trickle accounts for.
func standsOut(day DayCount, background float64, bursts []Burst, c calendar) bool {
	copies := float64(day.Copies)
	usual := background * float64(day.Rows-day.Copies)
	exceeds := func(times float64) bool { return copies > times*usual+4*math.Sqrt(usual) }
	inOneHour := 2*busiestHour(burstsIn(bursts, day.Date, day.Date)) >= copies-usual+usual/12
	return exceeds(standOut) || (exceeds(burstStandOut) && !c.dateOnly && inOneHour)
}

// noteCutIncidents says where the range ends in the middle of an incident, as far as the days counted for the baseline show.
func (t *Table) noteCutIncidents(in Input, c calendar) {
	for _, day := range in.Days {
		adjoins := func(i Incident) bool { return day.Date == i.From-1 || day.Date == i.To+1 }
		if day.Copies > 0 && !c.audited(day.Date) && slices.ContainsFunc(t.Incidents, adjoins) {
			const note = "%s, just outside the range, has copies too. Widen the range to count and repair the whole incident."
			t.Notes = append(t.Notes, fmt.Sprintf(note, day.Date))
		}
	}
}

// busiestHour returns the most copies that ordered bursts have within an hour.
func busiestHour(bursts []Burst) float64 {
	var most, held int64
	first := 0
	for i, burst := range bursts {
		held += burst.Copies
		for ; first <= i && burst.Last.Sub(bursts[first].First) > time.Hour; first++ {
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

// burstsIn returns those of the ordered bursts that fall on the days from first to last.
func burstsIn(bursts []Burst, first, last Date) []Burst {
	byDate := func(b Burst, date Date) int { return int(b.Date - date) }
	start, _ := slices.BinarySearchFunc(bursts, first, byDate)
	end, _ := slices.BinarySearchFunc(bursts, last+1, byDate)
	return bursts[start:end]
}

func byFirstTime(a, b Burst) int { return a.First.Compare(b.First) }

func newIncident(bursts []Burst, in Input, c calendar) Incident {
	first, last := bursts[0], bursts[len(bursts)-1]
	incident := Incident{From: first.Date, To: last.Date, FirstCopyTime: first.First.In(c.zone), LastCopyTime: last.Last.In(c.zone)}
	for _, burst := range bursts {
		incident.Copies += burst.Copies
	}
	if landed := burstsIn(in.Arrivals, incident.From, incident.To); len(landed) > 0 {
		incident.FirstArrival = slices.MinFunc(landed, byFirstTime).First.In(c.zone)
		incident.LastArrival = slices.MaxFunc(landed, func(a, b Burst) int { return a.Last.Compare(b.Last) }).Last.In(c.zone)
	}
	rowsToday := slices.ContainsFunc(in.Days, func(day DayCount) bool { return day.Date == c.today })
	incident.Ongoing = (incident.From <= c.today && incident.To >= c.today) || (incident.To == c.today-1 && !rowsToday)
	return incident
}
