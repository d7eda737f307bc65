package audit

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	// Rows may be this late before they are missed: those of a stream, of a batch, and of a table that is loaded in whole days.
	streamGrace   = 2 * time.Hour
	batchGrace    = 12 * time.Hour
	wholeDayGrace = 36 * time.Hour
	// longestSilence is how much of a silence is compared with other weeks. It holds two runs of a weekly batch.
	longestSilence = 2 * hoursInWeek
	// longWeekend is how long a table must be silent if it has not yet lived through those days of the week.
	longWeekend = 3 * hoursInDay
	// gapHistory is how many hours on either side of a hole show how common holes are.
	gapHistory = 4 * hoursInWeek
	// strayHoles of those may be outages themselves. A hole is rare if bursts would leave one like it on this share of days.
	strayHoles = 2
	rareHoles  = 0.002

	checkAge = "age"
)

// silenceFindings reports a table that has stopped receiving rows, and the hours in which it received none.
func (t *Table) silenceFindings(in Input, c calendar, options Options) (found []Finding) {
	if t.TimeColumn == "" {
		if options.MaxAge > 0 {
			t.skip(checkAge, "there is no time column")
		}
		return nil
	}
	r := newRhythm(c)
	witness := witness{in.History, in.History.episodes(), teller{c.zone}}
	if stale, ok := t.staleFinding(in, r, options, witness); ok {
		found = append(found, stale)
	}
	if options.Checks == DuplicatesOnly && !options.Watched {
		return found
	}
	if holes := r.silentHours(c); len(holes) > 0 {
		found = append(found, silentHoursFinding(holes, r, c, witness))
	}
	return found
}

func (t *Table) staleFinding(in Input, r rhythm, options Options, witness witness) (Finding, bool) {
	now := options.Now
	if convention.IsPast(in.Range.To, DateOf(now)) {
		if options.MaxAge > 0 {
			t.skip(checkAge, "the range ends before yesterday, so the newest row may lie outside it")
		}
		return Finding{}, false
	}
	var f Finding
	age := now.Sub(r.newest)
	newest := fmt.Sprintf("The newest row is from %s %s, %s ago", witness.clock(r.newest), witness.zone, spellAge(age))
	switch {
	case options.MaxAge > 0 && r.newest.IsZero():
		message := "No row has a time in the days that were read, and --max-age is " + words.Period(options.MaxAge) + "."
		f = newError("stale", message, "Check that the pipeline is running.")
	case options.MaxAge > 0 && age > options.MaxAge:
		f = newError("stale", fmt.Sprintf("%s, and --max-age is %s.%s", newest, words.Period(options.MaxAge), witness.of(span{r.newest, now})),
			"Check that the pipeline is running. "+afterDrain)
	case options.MaxAge == 0 && options.Watched && r.isOverdue(now, in.Delay):
		f = newWarning("stale", fmt.Sprintf("%s, which is longer than the table's rhythm explains.%s", newest, witness.of(span{r.newest, now})),
			"Check that the pipeline is running. "+afterDrain+" If it is loaded less often than that, say how old it may be with --max-age.")
	default:
		return f, false
	}
	f.Count = 1
	return f, true
}

const afterDrain = "When a backlog drains it may bring copies, so audit again after that."

func spellAge(age time.Duration) string {
	if days := int(age.Hours() / hoursInDay); days >= 3 {
		return words.Days(days)
	}
	return words.Duration(age)
}

// isOverdue reports that rows should have come since the newest, and have had time to arrive.
func (r rhythm) isOverdue(now time.Time, delay *time.Duration) bool {
	if !r.hasMany {
		return false
	}
	silence := stretch{r.life.until, hourOf(now.Add(-r.grace(now.Location(), delay)))}
	silence.until = min(silence.until, silence.from+longestSilence)
	if silence.length() <= 0 {
		return false
	}
	// A young table has no long stretch to compare with, and of some tables only whole days are counted.
	start := stretch{silence.from, min(silence.until, silence.from+longWeekend)}
	wholeDays := stretch{firstHour((silence.from - 1).date() + 1), firstHour(silence.until.date())}
	for _, s := range []stretch{silence, start, wholeDays} {
		if s.length() > 0 && len(r.usual(s)) > 0 {
			knowsWeek := len(r.around(s, hoursInWeek, 1)) > 0
			return (knowsWeek || silence.length() >= longWeekend) && r.surprise(s) >= leastSurprise && !r.isHabit(silence)
		}
	}
	return false
}

// awaits reports a day after the newest row, whose first rows are known to take longer than this to arrive.
func (in Input) awaits(date Date, now time.Time) bool {
	if in.Delay == nil || now.Sub(date.Start(now.Location())) > *in.Delay+streamGrace {
		return false
	}
	return !slices.ContainsFunc(in.Days, func(day DayCount) bool { return day.Date >= date && day.Date <= DateOf(now) })
}

// grace is how late the table's rows may be. Rows that end with their day may have been loaded as a whole day, at any time in the next.
func (r rhythm) grace(zone *time.Location, delay *time.Duration) time.Duration {
	restOfDay := stretch{r.life.until, firstHour(DateOf(r.newest) + 1)}
	grace := streamGrace
	if !r.isStream {
		grace = batchGrace
	}
	isBareDate := r.newest.Equal(DateOf(r.newest).Start(zone))
	switch {
	case delay != nil:
		return grace + *delay
	case isBareDate || (r.isStream && (restOfDay.length() == 0 || r.usualRows(restOfDay) < busyRows)):
		return wholeDayGrace
	}
	return grace
}

// silentHours lists the holes on the audited days that are too long, in hours that are too busy, to be ordinary.
func (r rhythm) silentHours(c calendar) (silent []stretch) {
	if !r.isStream {
		return nil
	}
	for _, hole := range r.holes {
		if len(c.auditedIn(hole)) == 0 || r.surprise(hole) < leastSurprise || r.isShiftedRest(hole) {
			continue
		}
		hole = r.trimmed(hole, c.zone)
		if hole.length() > 0 && len(c.auditedIn(hole)) > 0 && r.surprise(hole)*r.level(hole) >= leastSurprise && !r.isHabit(hole) {
			silent = append(silent, hole)
		}
	}
	return silent
}

// isShiftedRest reports a usual rest that begins or ends an hour off, as it does for weeks after the clocks change in another zone.
func (r rhythm) isShiftedRest(hole stretch) bool {
	const edgeShare = 0.8
	for _, rest := range []stretch{{hole.from + 1, hole.until}, {hole.from, hole.until - 1}} {
		if rest.length() > 0 && len(r.usual(rest)) > 0 && r.usualRows(rest) <= (1-edgeShare)*r.usualRows(hole) {
			return true
		}
	}
	return false
}

// level is how busy the rest of a hole's day was, as a share of what is usual and at most 1. A holiday's night is emptier than others.
func (r rhythm) level(hole stretch) float64 {
	var rows, usual float64
	date := hole.from.date()
	for _, rest := range []stretch{{max(r.life.from, firstHour(date)), hole.from}, {hole.until, min(r.life.until, firstHour(date+1))}} {
		if rest.length() > 0 {
			count, _ := r.rows(rest)
			rows += count
			usual += r.usualRows(rest)
		}
	}
	return min(1, (rows+1)/(usual+1))
}

// isHabit reports a table whose rows come in bursts, so that a hole of that length is to be expected now and then. Bursts leave
// many single hours empty and outages do not, so those alone give the chance of an empty hour, of which they are half or more.
func (r rhythm) isHabit(hole stretch) bool {
	near := stretch{max(r.life.from, hole.from-gapHistory), min(r.life.until, hole.until+gapHistory)}
	busy := max(leastSurprise, r.usualRows(hole)/float64(4*hole.length()))
	single := 0
	for _, other := range r.holes {
		isNear := other != hole && other.from >= near.from && other.until <= near.until
		if isNear && other.length() == 1 && (r.usual(other) == nil || r.usualRows(other) >= busy) {
			single++
		}
	}
	chance := 2 * float64(max(0, single-strayHoles)) / float64(near.length())
	return hoursInDay*math.Pow(chance, float64(hole.length())) > rareHoles
}

// auditedIn lists the audited days that a stretch touches.
func (c calendar) auditedIn(s stretch) (dates []Date) {
	for date := s.from.date(); firstHour(date) < s.until; date++ {
		if c.audited(date) {
			dates = append(dates, date)
		}
	}
	return dates
}

func silentHoursFinding(holes []stretch, r rhythm, c calendar, witness witness) Finding {
	var dates []Date
	for _, hole := range holes {
		dates = append(dates, c.auditedIn(hole)...)
	}
	latest := holes[len(holes)-1]
	message := fmt.Sprintf("No rows %s, where about %s are usual.", witness.during(latest.span(c.zone)), whole(r.usualRows(latest)))
	message += witness.of(latest.span(c.zone))
	dates = slices.Compact(dates)
	if len(holes) > 1 {
		message += fmt.Sprintf(" That is the latest of %s such holes, from %s on.", words.Number(len(holes)), dates[0])
	}
	f := newWarning("silent_hours", message, "Find out whether those rows are still on their way or were lost. "+afterDrain)
	f.Count, f.Days = int64(len(dates)), dates
	return f
}
