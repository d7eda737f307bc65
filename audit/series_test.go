package audit

import (
	"encoding/csv"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

var thorough = flag.Bool("thorough", false,
	"measure the baseline on all years of the public series, and judge again every day within reach of a run")

const (
	// runDays is how many days in a row are doubled.
	runDays = 3
	// reach is how far from a run a verdict can change: a day looks daysBefore away, to days that look a few weeks further.
	reach = daysBefore + 14
	// closeRatio is how far above expected a day must be for a run elsewhere to have a chance of making it high.
	closeRatio = 1.05
)

// series is real daily counts, with no day missing.
type series struct {
	first  Date
	counts []float64
}

// readSeries sums the last column of a public file by day, leaving out repeated lines. The first columns are the date.
func readSeries(t *testing.T, name, layout string, dateColumns int) series {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "series/"+name))
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(strings.ReplaceAll(string(text), "\r", "\n"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	sums, seen := map[Date]float64{}, map[string]bool{}
	for _, record := range records[1:] {
		when, err := time.Parse(layout, strings.Join(record[:dateColumns], " "))
		count, countErr := strconv.ParseFloat(record[len(record)-1], 64)
		if err != nil || countErr != nil {
			t.Fatal(record, err, countErr)
		}
		if line := strings.Join(record, ","); !seen[line] {
			sums[DateOf(when)], seen[line] = sums[DateOf(when)]+count, true
		}
	}
	dates := slices.Sorted(maps.Keys(sums))
	s := series{first: dates[0]}
	for date := s.first; date <= dates[len(dates)-1]; date++ {
		s.counts = append(s.counts, sums[date])
	}
	return s
}

func (s series) slice(from, until int) series {
	from, until = max(0, from), min(len(s.counts), until)
	return series{s.first + Date(from), s.counts[from:until]}
}

func (s series) years(first, last int) series {
	start := func(year int) int { return int(DateOf(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)) - s.first) }
	return s.slice(start(first), start(last+1))
}

func (s series) doubled(run int) series {
	s.counts = slices.Clone(s.counts)
	for day := run; day < run+runDays; day++ {
		s.counts[day] *= 2
	}
	return s
}

// input is a table with those rows and no key.
func (s series) input() Input {
	in := Input{Rule: Rule{TimeColumn: "day"}}
	for i, count := range s.counts {
		date := s.first + Date(i)
		in.Days = append(in.Days, DayCount{Date: date, Rows: int64(count), First: date.Start(time.UTC), Last: date.Start(time.UTC)})
	}
	return in
}

// A detector is given a series. It then says whether any one day is high, and whether it is even close to being so.
type detector func(series) func(day int) (high, isClose bool)

// ours is the baseline without the rest of an audit, which would take far longer. Nightly, it sees only the days read before a range.
func ours(nightly bool) detector {
	return func(s series) func(int) (bool, bool) {
		days := make([]calendarDay, len(s.counts))
		for i, count := range s.counts {
			days[i] = calendarDay{DayCount: DayCount{Date: s.first + Date(i), Rows: int64(count)}, era: 1}
		}
		var b baseline
		if !nightly {
			b = newBaseline(calendar{days: days}, Range{})
		}
		return func(i int) (bool, bool) {
			if nightly {
				b = newBaseline(calendar{days: days[max(0, i-daysBefore) : i+1]}, Range{})
			}
			e, ok := b.expect(days[i])
			high := ok && e.verdict(s.counts[i]) == VolumeHigh && !e.isUsualSpike(s.counts[i])
			return high, *thorough || s.counts[i] > closeRatio*e.rows
		}
	}
}

// zScore is a re-implementation, from a description, of the rule of Elementary's volume test: a day is high if it is over
// 3 standard deviations above the mean of the last 14 days, itself included. Those days are stride apart.
func zScore(stride int) detector {
	return func(s series) func(int) (bool, bool) {
		return func(day int) (bool, bool) {
			var n, sum, squares float64
			for i := day; i >= 0 && n < 14; i -= stride {
				n, sum, squares = n+1, sum+s.counts[i], squares+s.counts[i]*s.counts[i]
			}
			return n > 1 && s.counts[day]-sum/n > 3*math.Sqrt((squares-sum*sum/n)/(n-1)), true
		}
	}
}

// trials doubles runs in a series. Of the other days, it judges again only those within reach that were close to high.
type trials struct {
	series
	detect            detector
	wasHigh, wasClose []bool
}

func newTrials(s series, detect detector) trials {
	t, judge := trials{s, detect, make([]bool, len(s.counts)), make([]bool, len(s.counts))}, detect(s)
	for day := range s.counts {
		t.wasHigh[day], t.wasClose[day] = judge(day)
	}
	return t
}

// high says which days are high when the run that starts on a day is doubled.
func (t trials) high(run int) []bool {
	from, until := max(0, run-reach), min(len(t.counts), run+runDays+reach)
	offset := max(0, from-reach)
	judge, high := t.detect(t.doubled(run).slice(offset, until+reach)), slices.Clone(t.wasHigh)
	for day := from; day < until; day++ {
		if t.wasClose[day] || day >= run && day < run+runDays {
			high[day], _ = judge(day - offset)
		}
	}
	return high
}

// score is the percentages of doubled days and of untouched days that are high.
type score struct{ caught, alarms float64 }

func (s score) String() string { return fmt.Sprintf("%5.1f%% %5.2f%%", s.caught, s.alarms) }

// score doubles a run at every position from a day on, and counts the days from that one on.
func (t trials) score(first int) score {
	var runs, caught, alarms float64
	for run := first; run+runDays <= len(t.counts); run++ {
		runs++
		for day, high := range t.high(run) {
			switch {
			case !high || day < first:
			case day >= run && day < run+runDays:
				caught++
			default:
				alarms++
			}
		}
	}
	return score{100 * caught / runs / runDays, 100 * alarms / runs / float64(len(t.counts)-first-runDays)}
}

// checkShortcuts holds the verdicts of a few trials equal to those of real audits of the whole series.
func checkShortcuts(t *testing.T, hindsight, nightly trials) {
	t.Helper()
	now := time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)
	for run := 0; run+runDays <= len(hindsight.counts); run += len(hindsight.counts) / 5 {
		doubled, high, highNightly := hindsight.doubled(run), hindsight.high(run), nightly.high(run)
		for day, got := range Analyze(doubled.input(), Options{Now: now}).Days {
			if (got.Volume == VolumeHigh) != high[day] {
				t.Errorf("with a run at %d, an audit finds %s %s, and the trial differs", run, got.Date, got.Volume)
			}
			if day < run || day >= run+reach {
				continue
			}
			in := doubled.slice(day-daysBefore, day+1).input()
			in.Range = Range{&got.Date, &got.Date}
			if got := Analyze(in, Options{Now: now}).Days[0]; (got.Volume == VolumeHigh) != highNightly[day] {
				t.Errorf("with a run at %d, a nightly audit finds %s %s, and the trial differs", run, got.Date, got.Volume)
			}
		}
	}
}

// Three days in a row are doubled, at every position in turn, with no keys to give the copies away.
//
// The corrections for growth, steps and peaks, and the measure of noise, were settled on synthetic series and on the series that only
// -thorough runs. The 8 comparable days and the factor of 1.25 are older, and were already being tested on the others.
// The days that are missed are mostly holidays: one under 62.5% of its usual count is, when doubled, within that factor.
// The z-score only looks back, so it compares with the nightly figure. By weekday it cannot fire until the eleventh week.
func TestBaselineOnRealSeries(t *testing.T) {
	transit := readSeries(t, "cta_daily_boardings.csv", "01/02/2006", 1)
	births := readSeries(t, "us_births_2000_2014.csv", "2006 1 2", 3)
	taxi := readSeries(t, "nab_nyc_taxi.csv", time.DateTime, 1)
	required := score{caught: 96, alarms: 1}
	for _, test := range []struct {
		name string
		series
		// first is the first day that counts. The rest are the worst scores that pass.
		first              int
		onlyIfThorough     bool
		hindsight, nightly score
	}{
		{"transit 2001-2015", transit.years(2001, 2015), 0, true, required, required},
		{"births 2000-2010", births.years(2000, 2010), 0, true, required, required},
		// Ridership fell by four fifths in a week. For a month, a doubled day was still less than any before it.
		{"transit 2020-2021", transit.years(2019, 2021), 365, true, required, score{caught: 94, alarms: 1}},
		{"transit 2016-2019", transit.years(2016, 2019), 0, false, required, required},
		{"births 2011-2014", births.years(2011, 2014), 0, false, required, required},
		{"taxi", taxi, 0, false, required, required},
		{"taxi after 14 weeks", taxi, daysBefore, true, required, required},
	} {
		if test.onlyIfThorough && !*thorough {
			continue
		}
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			hindsight, nightly := newTrials(test.series, ours(false)), newTrials(test.series, ours(true))
			checkShortcuts(t, hindsight, nightly)
			inHindsight, atNight := hindsight.score(test.first), nightly.score(test.first)
			t.Logf("%s, caught and false: hindsight %v | nightly %v | z-score %v | z-score by weekday %v", test.name, inHindsight, atNight,
				newTrials(test.series, zScore(1)).score(test.first), newTrials(test.series, zScore(7)).score(test.first))
			if inHindsight.worseThan(test.hindsight) || atNight.worseThan(test.nightly) {
				t.Errorf("want at worst %v in hindsight and %v nightly", test.hindsight, test.nightly)
			}
		})
	}
}

// The collapse and its recovery, without the time that -thorough takes: only the doubled days are judged again.
func TestTransitIn2020And2021(t *testing.T) {
	t.Parallel()
	transit := readSeries(t, "cta_daily_boardings.csv", "01/02/2006", 1).years(2019, 2021)
	for nightly, worst := range map[bool]score{false: {caught: 96, alarms: 1}, true: {caught: 94, alarms: 1}} {
		trials := newTrials(transit, ours(nightly))
		clear(trials.wasClose)
		if got := trials.score(365); got.worseThan(worst) {
			t.Errorf("nightly %t: got %v, want at worst %v", nightly, got, worst)
		}
	}
}

func (s score) worseThan(other score) bool { return s.caught < other.caught || s.alarms > other.alarms }
