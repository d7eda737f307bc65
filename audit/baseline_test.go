package audit_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
)

var seeds = flag.Uint64("seeds", 2, "how many random tables of each shape the baseline is tried on")

const (
	// shapeDays runs from 1 June to 27 December.
	shapeDays = 210
	// settled is the first day with 4 weeks before it.
	settled = 28
)

// A shape is a factor on each day's usual rows.
type shape func(day int) float64

func times(factor float64, first, last int) shape {
	return where(factor, func(day int) bool { return day >= first && day <= last })
}

func where(factor float64, applies func(day int) bool) shape {
	return func(day int) float64 {
		if applies(day) {
			return factor
		}
		return 1
	}
}

func growth(aWeek float64) shape {
	return func(day int) float64 { return math.Pow(1+aWeek, float64(day)/7) }
}

func dayOfMonth(day int) int { return monday.AddDate(0, 0, day).Day() }
func monthEnd(day int) bool  { return dayOfMonth(day+1) == 1 }

func lastWorkingDay(day int) bool {
	return day%7 < 5 && monthEnd(day) || day%7 == 4 && (monthEnd(day+1) || monthEnd(day+2))
}

// shaped is the weekly rhythm, a hundred times over, with 4% of noise and the shapes.
func shaped(seed uint64, shapes []shape) func(int) int64 {
	random, rows := rand.New(rand.NewPCG(seed, 0)), make([]float64, shapeDays)
	for day := range rows {
		rows[day] = 100 * float64(weekly(day)) * math.Exp(0.04*random.NormFloat64())
		for _, shape := range shapes {
			rows[day] *= shape(day)
		}
	}
	return func(day int) int64 { return int64(rows[day]) }
}

// nightly audits each day alone on the morning after. Copies are known only on that day's weekday, as in such a run.
func nightly(in audit.Input, first, last int) (all audit.Table) {
	for day := first; day <= last; day++ {
		night := in
		night.Range, night.Days = audit.Range{From: new(date(day)), To: new(date(day))}, nil
		for _, count := range in.Days {
			if ago := date(day) - count.Date; ago >= 0 && ago <= 14*7 {
				if ago%7 != 0 || ago > 8*7 {
					count.Copies = 0
				}
				night.Days = append(night.Days, count)
			}
		}
		all.Days = append(all.Days, audit.Analyze(night, audit.Options{Now: monday.AddDate(0, 0, day+1).Add(time.Hour)}).Days...)
	}
	return all
}

func TestBaselineFollowsShapes(t *testing.T) {
	replay, stepUp, stepDown := times(2, 170, 172), times(2, 100, shapeDays), times(0.5, 100, shapeDays)
	replayed := through(170, 172)
	for name, test := range map[string]struct {
		shapes    []shape
		high, low []int
		// Nightly, a day before learnt may be judged otherwise, from the day on which the table changes.
		changes, learnt int
	}{
		"growth of 2% a week":  {shapes: []shape{growth(0.02), replay}, high: replayed},
		"growth of 5% a week":  {shapes: []shape{growth(0.05), replay}, high: replayed, learnt: 42},
		"growth of 15% a week": {shapes: []shape{growth(0.15), replay}, high: replayed, learnt: 42},
		"decline of 5% a week": {shapes: []shape{growth(-0.05), replay}, high: replayed, learnt: 42},
		"growth that stops": {shapes: []shape{func(day int) float64 { return growth(0.05)(min(day, 100)) }, replay},
			high: replayed, learnt: 42},
		"a step up":                {shapes: []shape{stepUp, times(2, 116, 118)}, high: through(116, 118), changes: 100, learnt: 114},
		"a step up by half":        {shapes: []shape{times(1.5, 100, shapeDays), replay}, high: replayed, changes: 100, learnt: 114},
		"a step up, while growing": {shapes: []shape{stepUp, growth(0.05), replay}, high: replayed, changes: 100, learnt: 114},
		"a step down":              {shapes: []shape{stepDown, times(2, 130, 132)}, high: through(130, 132), changes: 100, learnt: 127},
		"a doubled week":           {shapes: []shape{times(2, 100, 106)}, high: through(100, 106)},
		"a doubled fortnight":      {shapes: []shape{times(2, 100, 113)}, high: through(100, 113)},
		"a month-end peak":         {shapes: []shape{where(2, monthEnd), replay}, high: replayed, learnt: 61},
		"a peak doubled":           {shapes: []shape{where(2, monthEnd), times(2, 181, 183)}, high: through(181, 183), learnt: 61},
		"a peak of three days": {shapes: []shape{where(1.5, func(day int) bool { return dayOfMonth(day+3) <= 3 }), replay},
			high: replayed, learnt: 61},
		"a working day's peak": {shapes: []shape{where(3, lastWorkingDay), replay}, high: replayed, learnt: 61},
		"a peak on the 15th": {shapes: []shape{where(2, func(day int) bool { return dayOfMonth(day) == 15 }), replay},
			high: replayed, learnt: 45},
		"a replay a month before": {shapes: []shape{times(2, 139, 141), replay}, high: append(through(139, 141), replayed...)},
		"a replay a week before":  {shapes: []shape{times(2, 161, 167), replay}, high: append(through(161, 167), replayed...)},
		"a holiday":               {shapes: []shape{times(0.3, 163, 163), replay}, high: replayed, low: []int{163}},
		"a fortnight's holiday":   {shapes: []shape{times(0.5, 147, 162), replay}, high: replayed, low: through(147, 162)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range *seeds {
				in := input(shapeDays, shaped(seed, test.shapes), none)
				check := func(how string, got audit.Table, excused func(int) bool) {
					high, low := slices.DeleteFunc(daysJudged(got, audit.VolumeHigh),
						excused), slices.DeleteFunc(daysJudged(got, audit.VolumeLow), excused)
					if !slices.Equal(high, test.high) || !slices.Equal(low, test.low) {
						t.Errorf("seed %d, %s: got high %v and low %v", seed, how, high, low)
					}
				}
				check("in hindsight", analyze(in), func(int) bool { return false })
				check("nightly", nightly(in, settled, shapeDays-1), func(day int) bool { return day >= test.changes && day < test.learnt })
			}
		})
	}
}

// Nightly, a long replay looks like a step on the weekdays whose copies are not known.
func TestUnknownCopiesDoNotRaiseTheBaseline(t *testing.T) {
	rows := shaped(1, nil)
	got := nightly(input(shapeDays, rows, func(day int) int64 { return rows(day) * int64(times(2, 100, 180)(day)-1) }), settled, shapeDays-1)
	if high, low := daysJudged(got, audit.VolumeHigh), daysJudged(got, audit.VolumeLow); !slices.Equal(high, through(100, 180)) || low != nil {
		t.Errorf("got high %v and low %v", high, low)
	}
	for i, day := range got.Days {
		if usual := 100 * weekly(settled+i); math.Abs(float64(*day.Expected)/float64(usual)-1) > 0.1 {
			t.Errorf("%s expects %d rows, want about %d", day.Date, *day.Expected, usual)
		}
	}
}

func TestChanceIsNoAlarm(t *testing.T) {
	const days = 1000
	for _, mean := range []float64{0.5, 2, 5, 20, 100} {
		random, rows := rand.New(rand.NewPCG(1, uint64(mean))), make([]int64, days)
		for at := random.ExpFloat64() / mean; at < days; at += random.ExpFloat64() / mean {
			rows[int(at)]++
		}
		// Far more than chance could bring.
		const flood = 500
		rows[flood] = int64(3*mean + 20)
		in := input(days, func(day int) int64 { return rows[day] }, none)
		for how, got := range map[string]audit.Table{"in hindsight": analyze(in), "nightly": nightly(in, settled, days-1)} {
			high, low := daysJudged(got, audit.VolumeHigh), daysJudged(got, audit.VolumeLow)
			if !slices.Contains(high, flood) || len(high)-1+len(low) > days/200 {
				t.Errorf("%g rows a day, %s: got high %v and low %v; want day %d, and at most 0.5%% of the others", mean, how, high, low, flood)
			}
		}
	}
}

func TestCorrectionsAreSaidAndAFixedPeriodHasNone(t *testing.T) {
	in := input(shapeDays, shaped(1, []shape{growth(0.05)}), none)
	if got := analyze(in).Baseline; !strings.Contains(got, "allows for growth") {
		t.Errorf("a growing table's baseline is %q", got)
	}
	got := audit.Analyze(in, audit.Options{Now: monday.AddDate(1, 0, 0), Baseline: audit.Range{From: new(date(0)), To: new(date(55))}})
	if early, late := got.Days[70], got.Days[203]; *early.Expected != *late.Expected || late.Volume != audit.VolumeHigh ||
		strings.Contains(got.Baseline, "growth") {
		t.Errorf("against a fixed period, got %+v and %+v from %q", early, late, got.Baseline)
	}
}
