package audit

import (
	"fmt"
	"math"
	"slices"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// expectation is what one day should hold.
type expectation struct {
	// rows is the number expected, and least is the same without what raised it. A day is low only against
	// least, so that growth that slows, a rise that ends or a peak that moves is no alarm.
	rows, least float64
	// comparables is how many days there were to compare with, and byWeekday whether they share the day's weekday.
	comparables int
	byWeekday   bool
	// corrected is set if rows is not simply their median, and peak if that is for a monthly peak.
	corrected, peak bool
	// ratio and chance are the departures allowed, as a factor and as a distance between roots.
	ratio, chance float64
	// tail is the factor up to which the table's own spikes go. It is 0 unless the day's verdict is high.
	tail float64
}

// verdict sets a count against the table's noise. It must be unusual both in proportion and beyond chance.
func (e expectation) verdict(rows float64) Volume {
	switch {
	case rows > e.rows*e.ratio && root(rows)-root(e.rows) > e.chance:
		return VolumeHigh
	case rows < e.least/e.ratio && root(e.least)-root(rows) > e.chance:
		return VolumeLow
	}
	return VolumeNormal
}

// isUsualSpike reports a count that the table's own spikes reach, though its noise may not.
func (e expectation) isUsualSpike(rows float64) bool { return rows <= e.rows*e.tail }

// leastChange is the log of the smallest step or peak that is allowed for. It is half of what
// makes a day unusual, as noise on top of any more would often cross the line.
func (e expectation) leastChange() float64 { return math.Log(e.ratio) / 2 }

// judgeVolume gives each listed day its expected rows and verdict, and says where they come from.
// It returns the days that stand above the noise with no repeats known to explain them.
func (t *Table) judgeVolume(c calendar, options Options) (unexplained []Date) {
	switch {
	case options.Checks == DuplicatesOnly:
		t.skip(checkVolume, "audit duplicates does not compare days with a baseline")
		return nil
	case t.TimeColumn == "":
		t.skip(checkVolume, "there is no "+convention.DefaultTimeColumn+" column; name the event time with --time-column")
		return nil
	case len(t.Days) == 0:
		t.skip(checkVolume, "no row has a readable time")
		return nil
	}
	b := newBaseline(c, options.Baseline)
	listed := slices.DeleteFunc(slices.Clone(c.days), func(day calendarDay) bool { return !c.audited(day.Date) })
	usualConflicts := t.usualConflictShare()
	var judged, fellBack, corrected, spikes, mostComparables int
	for i, day := range listed {
		e, ok := expectRows(b, day, options)
		mostComparables = max(mostComparables, e.comparables)
		if day.partial {
			t.Days[i].Volume = VolumePartial
		}
		if !ok {
			continue
		}
		t.Days[i].judge(e, len(t.Key) > 0, usualConflicts)
		if t.Days[i].ExplainedBy == ByTraffic && *t.Days[i].Expected > 0 {
			unexplained = append(unexplained, day.Date)
		}
		if t.Days[i].excuseSpike(e, day.partial) {
			spikes++
		}
		judged++
		if !e.byWeekday {
			fellBack++
		}
		if e.corrected {
			corrected++
		}
	}
	if judged == 0 {
		t.skip(checkVolume, fmt.Sprintf("too little history: %s to compare with, and %d are needed; --expected-daily-rows N judges without any",
			words.Count(int64(mostComparables), "whole day", "whole days"), neededDays))
		return nil
	}
	t.Baseline = describeBaseline(options, len(listed), judged, fellBack, corrected, spikes)
	return unexplained
}

// DaysToExplain returns the days on which to count ConflictRows and Rekeyed, in order: those that stand above the table's noise,
// and that nothing counted so far explains. Some may pass for the table's usual spikes, unless repeats are found on them.
func (o Options) DaysToExplain(in Input) []Date {
	t, c := Table{Rule: in.Rule}, newCalendar(in, o.Now)
	t.listDays(c)
	return t.judgeVolume(c, o)
}

// expectRows goes by the user's figure, if there is one.
func expectRows(b baseline, day calendarDay, options Options) (expectation, bool) {
	if given := float64(options.ExpectedDailyRows); given != 0 {
		return expectation{rows: given, least: given, byWeekday: true, ratio: leastRatio}, true
	}
	e, ok := b.expect(day)
	return e, ok && day.era > 0 // Nothing is expected of a table before its first row.
}

// usualConflictShare is the share of the rows that are a key's further payloads on a typical day. It is 0 for fewer than a week.
func (t Table) usualConflictShare() float64 {
	var shares []float64
	for _, day := range t.Days {
		if day.Rows > 0 {
			shares = append(shares, float64(day.ConflictRows)/float64(day.Rows))
		}
	}
	if len(shares) < 7 {
		return 0
	}
	slices.Sort(shares)
	return shares[len(shares)/2]
}

func (d *Day) judge(e expectation, keysChecked bool, usualConflicts float64) {
	d.Expected = new(int64(math.Round(e.rows)))
	verdict := e.verdict(float64(d.Rows))
	if verdict == VolumeHigh || d.Volume != VolumePartial {
		d.Volume = verdict
	}
	if d.Volume == VolumeHigh && keysChecked {
		d.ExplainedBy = d.explain(e, usualConflicts)
	}
}

// excuseSpike takes back a high verdict if the table's own spikes go as far, and reports whether it did.
// A day that repeats explain stays high, however spiky the table.
func (d *Day) excuseSpike(e expectation, partial bool) bool {
	if d.Volume != VolumeHigh || (d.ExplainedBy != ByTraffic && d.ExplainedBy != "") {
		return false
	}
	if !e.isUsualSpike(float64(d.Rows)) {
		if d.Copies > 0 && e.isUsualSpike(float64(d.Rows-d.Copies)) {
			d.ExplainedBy = ByCopies
		}
		return false
	}
	d.Volume, d.ExplainedBy = VolumeNormal, ""
	if partial {
		d.Volume = VolumePartial
	}
	return true
}

func (d Day) explain(e expectation, usualConflicts float64) Explanation {
	rows := float64(d.Rows - d.Copies)
	// Where rows repeat on any day, taking the repeats away leaves far too few.
	explains := func(repeats float64) bool {
		return repeats > 0 && 2*repeats >= rows-e.rows && rows-repeats >= 0.4*e.rows
	}
	switch {
	case e.verdict(rows) != VolumeHigh:
		return ByCopies
	case explains(float64(d.ConflictRows) - usualConflicts*rows):
		return ByConflicts
	case explains(float64(d.Rekeyed)):
		return ByRekeyed
	}
	return ByTraffic
}

// dropUnusedCounts keeps a day's repeats only where they explain it.
func (t *Table) dropUnusedCounts() {
	for i, day := range t.Days {
		if day.ExplainedBy != ByRekeyed {
			t.Days[i].Rekeyed = 0
		}
		if day.ExplainedBy != ByConflicts {
			t.Days[i].ConflictRows = 0
		}
	}
}

func describeBaseline(options Options, days, judged, fellBack, corrected, spikes int) string {
	if options.ExpectedDailyRows > 0 {
		return words.Rows(options.ExpectedDailyRows) + " a day, from --expected-daily-rows."
	}
	period := "nearby"
	if !options.Baseline.IsWhole() {
		period = "in " + options.Baseline.String()
	}
	text := fmt.Sprintf("The median of the same weekday %s, without copies.", period)
	short := fmt.Sprintf("the history is too short to compare weekdays (%d weeks are needed)", neededWeekdays+1)
	switch {
	case fellBack == judged:
		text = fmt.Sprintf("The median of all days %s, without copies: %s.", period, short)
	case fellBack > 0:
		text += fmt.Sprintf(" For %s it falls back to all days: %s.", words.Days(fellBack), short)
	}
	if corrected > 0 {
		text += fmt.Sprintf(" For %s it allows for growth, a step or a monthly peak.", words.Days(corrected))
	}
	if spikes > 0 {
		text += fmt.Sprintf(" For %s it allows for the spikes that this table often has.", words.Days(spikes))
	}
	if judged < days {
		text += fmt.Sprintf(" Too little history to judge %s.", words.Days(days-judged))
	}
	return text
}
