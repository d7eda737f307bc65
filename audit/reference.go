package audit

import "slices"

// Looking for copies costs several times more than counting rows, so outside a range it is done only where it matters.

// ReferenceRanges returns the days outside asked whose rows Analyze needs, and those that are likely to need their copies
// counted too. The ranges may overlap each other and asked.
func (o Options) ReferenceRanges(asked Range) (rows, copies []Range) {
	if asked.IsWhole() {
		return nil, nil
	}
	if (o.Watched || o.MaxAge > 0) && asked.From != nil {
		rows = append(rows, Range{new(*asked.From - rhythmDays), new(*asked.From - 1)})
	}
	if today := DateOf(o.Now); (o.Watched || o.MaxAge > 0) && asked.To != nil && *asked.To == today-1 {
		rows = append(rows, Range{&today, &today})
	}
	if o.Checks == DuplicatesOnly {
		return rows, nil
	}
	var before, after Date = daysBefore, daysAfter
	if o.ExpectedDailyRows > 0 || !o.Baseline.IsWhole() {
		// Only to see whether the data starts or ends inside the range.
		before, after = 1, 1
	}
	if !o.Baseline.IsWhole() {
		rows = append(rows, o.Baseline)
		copies = append(copies, o.Baseline)
	}
	today := DateOf(o.Now)
	last := today
	if asked.To != nil {
		last = *asked.To
	}
	if asked.From != nil {
		rows = append(rows, Range{new(*asked.From - before), new(*asked.From - 1)})
		judged := min(last, *asked.From+6, today)
		if judged == today && o.Now.Hour() < 12 {
			judged--
		}
		for ago := Date(7); ago <= min(before, 7*comparableDays) && judged >= *asked.From; ago += 7 {
			copies = append(copies, Range{new(*asked.From - ago), new(judged - ago)})
		}
	}
	if last < today {
		rows = append(rows, Range{new(last + 1), new(min(last+after, today))})
		first := last - 6
		if asked.From != nil {
			first = max(first, *asked.From)
		}
		for on := Date(7); on <= after; on += 7 {
			copies = append(copies, Range{new(first + on), new(min(last+on, today))})
		}
	}
	return rows, copies
}

// DaysToCheck returns those of the input's Unchecked days whose copies matter after all, in order. Those are the days that
// set the baseline's level. They are all the days if the range has copies, if copies recur, if a peak is expected,
// or if the table's spikes decide a day, as a trickle must then be told from an incident, and copies from noise, a peak or a spike.
func (o Options) DaysToCheck(in Input) []Date {
	var unchecked, withCopies []Date
	for _, day := range in.Days {
		if day.Unchecked {
			unchecked = append(unchecked, day.Date)
		} else if day.Copies > 0 {
			withCopies = append(withCopies, day.Date)
		}
	}
	if len(unchecked) == 0 || (len(withCopies) > 0 && withCopies[len(withCopies)-1]-withCopies[0] >= 7) {
		return unchecked
	}
	c := newCalendar(in, o.Now)
	b := newBaseline(c, o.Baseline)
	compared := map[Date]bool{}
	for _, day := range c.days {
		if !c.audited(day.Date) {
			continue
		}
		e, _ := b.expect(day)
		if day.Copies > 0 || e.peak || e.tail > e.ratio {
			return unchecked
		}
		// A day that is not over is judged only if it is high, and one that is not half full is far from that.
		if day.Date >= c.today && 2*float64(day.Rows) < e.rows {
			continue
		}
		comparables, _ := b.comparables(day)
		for _, other := range slices.Concat(comparables[:]...) {
			compared[other.date] = o.ExpectedDailyRows == 0
		}
	}
	return slices.DeleteFunc(unchecked, func(date Date) bool { return !compared[date] })
}
