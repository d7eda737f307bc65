package discover

import (
	"cmp"
	"slices"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
)

// chooseTime prefers a usual name. Otherwise it takes the earliest of the times that vary most, as a loader's come later.
// A loader's own time is the last resort, and the times of things are never taken.
func (t *table) chooseTime(ofThings []string) string {
	isUsable := func(name string) bool {
		p := t.profiles[name]
		mayBeTime := p.shape == moment || len(t.records) == 0
		return mayBeTime && 2*p.filled >= len(t.records)
	}
	times := where(except(t.names, ofThings), func(name string) bool {
		return isUsable(name) && (len(t.records) > 0 || loader.IsTimeName(name))
	})
	own := where(times, func(name string) bool { return !t.role(name).MayDiffer() })
	usual := distinct(t.loaders.Times, t.named(convention.DefaultTimeColumn, "event_time", "occurred_at", "timestamp"),
		t.loaders.With(loader.ValidFrom))
	usual = where(usual, func(name string) bool { return slices.Contains(own, name) })
	if len(usual) > 0 {
		return usual[0]
	}
	if len(own) == 0 {
		return cmp.Or(distinct(where(t.namedDelivery(), func(name string) bool { return slices.Contains(times, name) }), times)...)
	}
	if closed := where(own, func(name string) bool { return !t.profiles[name].isOpenEnded(len(t.records)) }); len(closed) > 0 {
		own = closed
	}
	// A date of birth is the earliest time in its table, and not that of the event.
	latest := slices.MaxFunc(own, func(a, b string) int { return cmp.Compare(t.profiles[a].mean, t.profiles[b].mean) })
	own = where(own, func(name string) bool { return t.profiles[latest].mean-t.profiles[name].mean < 10*365*secondsPerDay })
	mostVaried := slices.MaxFunc(own, func(a, b string) int { return t.profiles[a].distinct - t.profiles[b].distinct })
	varied := where(own, func(name string) bool {
		p := t.profiles[name]
		// A day is the time of a table of days, however many load times it has.
		repeatsDayOf := func(time string) bool { return t.isDayOf(name, time) }
		isOwnDay := p.isDate && t.isRecent(name, mostVaried) && !slices.ContainsFunc(own, repeatsDayOf)
		return 5*p.distinct >= t.profiles[mostVaried].distinct || isOwnDay
	})
	return slices.MinFunc(varied, func(a, b string) int { return cmp.Compare(t.profiles[a].mean, t.profiles[b].mean) })
}

// isRecent reports a time that is on average within a week of another.
func (t *table) isRecent(name, other string) bool {
	return t.profiles[other].mean-t.profiles[name].mean < 7*secondsPerDay
}

// isDayOf reports a date that merely repeats the day of a time which is spread over that day.
func (t *table) isDayOf(date, time string) bool {
	hours := map[int]bool{}
	for _, r := range t.records {
		day, _ := readTime(r[date])
		moment, _ := readTime(r[time])
		if hour := int((moment - day) / 3600); hour > -14 && hour < 24+14 {
			hours[hour] = true
		}
	}
	return len(hours) >= 6
}

// ownTime is the event's time, as a list that is empty if the time may just be that of a load or two.
func (t *table) ownTime() []string {
	if t.time == "" || t.role(t.time).MayDiffer() || (t.profiles[t.time].distinct <= 3 && !t.profiles[t.time].isDate) {
		return nil
	}
	return []string{t.time}
}
