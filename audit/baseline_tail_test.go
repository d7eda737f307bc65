package audit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// A noise draws the log of the factor on one day's rows.
type noise func(*rand.Rand) float64

// Each has a narrow middle and a long upper tail, which is what misleads a standard deviation.
var heavyTails = map[string]noise{
	"exponential": func(r *rand.Rand) float64 { return 0.2 * r.ExpFloat64() },
	"student's t": func(r *rand.Rand) float64 {
		return 0.1 * r.NormFloat64() / math.Sqrt((r.ExpFloat64()+r.ExpFloat64())/2)
	},
	"spikes": spikes,
}

// spikes lifts one day in five by about a half.
func spikes(r *rand.Rand) float64 {
	if r.IntN(5) == 0 {
		return 0.2 + 0.25*r.ExpFloat64()
	}
	return 0.04 * r.NormFloat64()
}

func noisy(seed uint64, days int, draw noise) func(int) int64 {
	random, rows := rand.New(rand.NewPCG(seed, 1)), make([]int64, days)
	for day := range rows {
		rows[day] = int64(100 * float64(weekly(day)) * math.Exp(draw(random)))
	}
	return func(day int) int64 { return rows[day] }
}

func TestHeavyTailsAreSeldomHigh(t *testing.T) {
	const days, first, flood = 1100, 100, 500
	for name, draw := range heavyTails {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range *seeds {
				in := input(days, except(noisy(seed, days, draw), flood, flood, 1000*weekly(flood)), none)
				for how, got := range map[string]audit.Table{"in hindsight": analyze(in), "nightly": nightly(in, first, days-1)} {
					high := slices.DeleteFunc(daysJudged(got, audit.VolumeHigh), func(day int) bool { return day < first })
					t.Logf("seed %d, %s: %d other days of %d are high", seed, how, len(high)-1, days-first)
					if !slices.Contains(high, flood) || len(high)-1 > (days-first)/100 {
						t.Errorf("seed %d, %s: got high %v; want day %d, and at most 1%% of the others", seed, how, high, flood)
					}
				}
			}
		})
	}
}

// spiky has 1,000 rows a day, and 1,400 on every fifth, so that its tail reaches to about 3,300.
func spiky(day int) int64 {
	if day%5 == 0 {
		return 1400
	}
	return 1000
}

func TestSpikesExcuseOnlyWhatNothingRepeatedExplains(t *testing.T) {
	const day = 141
	for name, test := range map[string]struct {
		count    audit.DayCount
		want     audit.Explanation
		examined bool
	}{
		"a usual spike":      {audit.DayCount{Rows: 2000}, "", true},
		"one with a copy":    {audit.DayCount{Rows: 2000, Copies: 1}, "", true},
		"a flood":            {audit.DayCount{Rows: 4000}, audit.ByTraffic, true},
		"copies":             {audit.DayCount{Rows: 2000, Copies: 1000}, audit.ByCopies, false},
		"copies of a spike":  {audit.DayCount{Rows: 4000, Copies: 2000}, audit.ByCopies, true},
		"new keys":           {audit.DayCount{Rows: 2000, Rekeyed: 1000}, audit.ByRekeyed, false},
		"differing payloads": {audit.DayCount{Rows: 2000, ConflictRows: 1000}, audit.ByConflicts, false},
	} {
		in := input(day+1, except(spiky, day, day, test.count.Rows-test.count.Copies), except(none, day, day, test.count.Copies))
		in.Days[day].Rekeyed, in.Days[day].ConflictRows = test.count.Rekeyed, test.count.ConflictRows
		in.Range = audit.Range{From: new(date(day)), To: new(date(day))}
		got := analyze(in)
		excused := strings.Contains(got.Baseline, "spikes")
		if judged := got.Days[0]; judged.ExplainedBy != test.want || (judged.Volume == audit.VolumeNormal) != (test.want == "") ||
			excused != (test.want == "") {
			t.Errorf("%s: got %+v from %q, want it explained by %q", name, judged, got.Baseline, test.want)
		}
		if days := (audit.Options{Now: monday.AddDate(1, 0, 0)}).DaysToExplain(in); (len(days) > 0) != test.examined {
			t.Errorf("%s: repeats are to be counted on %v", name, days)
		}
	}
}

func TestTodayWithAUsualSpikeStaysPartial(t *testing.T) {
	const today = 141
	options := audit.Options{Now: monday.AddDate(0, 0, today).Add(20 * time.Hour)}
	if got := audit.Analyze(input(today+1, except(spiky, today, today, 2000), none), options).Days[today]; got.Volume != audit.VolumePartial {
		t.Errorf("got %+v", got)
	}
}

func TestWhatIsNoTail(t *testing.T) {
	const days = 150
	random := rand.New(rand.NewPCG(1, 1))
	for name, in := range map[string]audit.Input{
		"copies on every fifth day": input(days, except(func(int) int64 { return 1000 }, 142, 142, 2000),
			func(day int) int64 { return spiky(day) - 1000 }),
		"five earlier weeks with a replay": input(days, except(func(day int) int64 {
			return weekly(day) * int64(where(2, func(day int) bool { return day > 50 && day%17 < 2 })(day))
		}, 142, 142, 2000), none),
		"erratic and nearly empty weekends": input(days, except(func(day int) int64 {
			if day%7 >= 5 {
				return int64(1000 * math.Exp(random.NormFloat64()))
			}
			return 100_000
		}, 142, 142, 200_000), none),
	} {
		if !slices.Contains(daysJudged(analyze(in), audit.VolumeHigh), 142) {
			t.Errorf("%s hide a doubled day", name)
		}
	}
}

// alone audits one day as the program does: with the days that are asked for, and the copies of only those that are said to matter.
func alone(whole audit.Input, day int, options audit.Options) audit.Day {
	in := whole
	in.Range, in.Days = audit.Range{From: new(date(day)), To: new(date(day))}, nil
	rows, copies := options.ReferenceRanges(in.Range)
	for _, count := range whole.Days {
		holds := func(r audit.Range) bool { return r.Contains(count.Date) }
		if !holds(in.Range) && !slices.ContainsFunc(copies, holds) {
			count.Copies, count.Unchecked = 0, true
		}
		if holds(in.Range) || slices.ContainsFunc(rows, holds) {
			in.Days = append(in.Days, count)
		}
	}
	more := options.DaysToCheck(in)
	for i, count := range in.Days {
		if slices.Contains(more, count.Date) {
			in.Days[i] = whole.Days[count.Date-date(0)]
		}
	}
	return audit.Analyze(in, options).Days[0]
}

func TestTheTailIsTheSameAloneAndInAWholeAudit(t *testing.T) {
	const days = 400
	options := audit.Options{Now: monday.AddDate(2, 0, 0)}
	// Three days in twenty are lifted by a half or more. The rest are equal, so that only the tail can differ.
	spiked := noisy(1, days, func(r *rand.Rand) float64 { return float64(r.IntN(20)/17) * (0.4 + 0.4*r.ExpFloat64()) })
	// Monday 203 is doubled. Copies on the other weekdays look like spikes until they are counted.
	doubled := except(func(int) int64 { return 1000 }, 203, 203, 2000)
	copies := func(day int) int64 { return (spiky(day) - 1000) * int64(min(1, day%7)) }
	for name, in := range map[string]audit.Input{"spikes": input(days, spiked, none), "copies": input(days, doubled, copies)} {
		whole := audit.Analyze(in, options)
		if len(daysJudged(whole, audit.VolumeHigh)) == 0 {
			t.Errorf("%s: no day is high", name)
		}
		for day, want := range whole.Days {
			got := alone(in, day, options)
			// In a table's first months, only a whole audit can learn a monthly peak, from the later ones.
			if learnt := day < 14*7 && *got.Expected < *want.Expected; got.Volume != want.Volume && !learnt {
				t.Errorf("%s: %s is %s alone, and %s in the whole", name, got.Date, got.Volume, want.Volume)
			}
		}
	}
}
