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

// monday is day 0 of every test.
var monday = time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)

func date(day int) audit.Date { return audit.DateOf(monday) + audit.Date(day) }

// input is a table whose days have the given originals and copies, spread from midnight to midnight.
func input(days int, originals, copies func(day int) int64) audit.Input {
	in := audit.Input{Rule: audit.Rule{Key: []string{"event_id"}, TimeColumn: "event_timestamp", TZ: "UTC"}}
	for day := range days {
		start := monday.AddDate(0, 0, day)
		count := audit.DayCount{Date: date(day), Rows: originals(day) + copies(day), Copies: copies(day), First: start,
			Last: start.Add(24*time.Hour - time.Second)}
		if count.Rows > 0 {
			in.Days = append(in.Days, count)
		}
		if count.Copies > 0 {
			in.Bursts = append(in.Bursts, audit.Burst{Date: count.Date, Copies: count.Copies, First: count.First, Last: count.Last})
		}
		in.Totals.Rows, in.Totals.Copies = in.Totals.Rows+count.Rows, in.Totals.Copies+count.Copies
	}
	return in
}

func none(int) int64 { return 0 }

func weekly(day int) int64 {
	if day%7 >= 5 {
		return 300
	}
	return 1000
}

// except is usual, but for value on the days from first to last.
func except(usual func(int) int64, first, last int, value int64) func(int) int64 {
	return func(day int) int64 {
		if day >= first && day <= last {
			return value
		}
		return usual(day)
	}
}

func analyze(in audit.Input) audit.Table {
	return audit.Analyze(in, audit.Options{Now: monday.AddDate(30, 0, 0)})
}

func daysJudged(t audit.Table, volume audit.Volume) (days []int) {
	for _, day := range t.Days {
		if day.Volume == volume {
			days = append(days, int(day.Date-date(0)))
		}
	}
	return days
}

func codes(t audit.Table) string {
	var found []string
	for _, finding := range t.Findings {
		found = append(found, finding.Code)
	}
	return strings.Join(found, " ")
}

func through(first, last int) (days []int) {
	for day := first; day <= last; day++ {
		days = append(days, day)
	}
	return days
}

func TestVolume(t *testing.T) {
	steady := func(int) int64 { return 1000 }
	random := rand.New(rand.NewPCG(1, 1))
	handful := make([]int64, 140)
	for range 4 * len(handful) {
		handful[random.IntN(len(handful))]++
	}
	for name, test := range map[string]struct {
		originals, copies func(int) int64
		high, low         []int
		codes             string
	}{
		"a weekly rhythm":           {weekly, none, nil, nil, ""},
		"a weekend at weekday rate": {except(weekly, 40, 40, 1000), none, []int{40}, nil, "volume_high"},
		"copies explain it":         {weekly, except(none, 42, 44, 1000), through(42, 44), nil, "copies"},
		"copies explain only part":  {except(weekly, 42, 42, 2000), except(none, 42, 42, 500), []int{42}, nil, "copies volume_high"},
		"one bad week":              {except(weekly, 42, 48, 5000), none, through(42, 48), nil, "volume_high"},
		"two months of copies":      {steady, except(none, 30, 90, 1000), through(30, 90), nil, "copies"},
		"a holiday":                 {except(weekly, 42, 42, 400), none, nil, []int{42}, "volume_low"},
		"a silent day":              {except(weekly, 42, 42, 0), none, nil, []int{42}, "silent_day"},
		"a silence of ten weeks":    {except(steady, 35, 104, 0), none, nil, through(35, 104), "silent_day"},
		"closed at weekends":        {func(d int) int64 { return weekly(d) / 1000 * 1000 }, none, nil, nil, ""},
		"sixfold growth a year":     {func(d int) int64 { return int64(float64(weekly(d)) * math.Pow(1.005, float64(d))) }, none, nil, nil, ""},
		"a handful of rows a day":   {func(d int) int64 { return handful[d] }, none, nil, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := analyze(input(140, test.originals, test.copies))
			high, low := daysJudged(got, audit.VolumeHigh), daysJudged(got, audit.VolumeLow)
			if !slices.Equal(high, test.high) || !slices.Equal(low, test.low) || codes(got) != test.codes {
				t.Errorf("got high %v, low %v and findings %q; want %v, %v and %q", high, low, codes(got), test.high, test.low, test.codes)
			}
		})
	}
}

func TestADayIsNotItsOwnBaseline(t *testing.T) {
	got := analyze(input(5, func(day int) int64 { return []int64{100, 200, 9000, 300, 400}[day] }, none))
	if expected := got.Days[2].Expected; expected == nil || *expected != 250 || !strings.Contains(got.Baseline, "all days") {
		t.Errorf("got %+v from %q, want 250 expected from all the other days", got.Days[2], got.Baseline)
	}
}

func TestPartialDays(t *testing.T) {
	in := input(42, except(except(weekly, 0, 0, 100), 41, 41, 10), none)
	in.Days[0].First, in.Days[41].Last = in.Days[0].First.Add(20*time.Hour), in.Days[41].First.Add(time.Hour)
	if got := analyze(in); !slices.Equal(daysJudged(got, audit.VolumePartial), []int{0, 41}) || codes(got) != "" {
		t.Errorf("where the data starts and ends: got partial %v and findings %q", daysJudged(got, audit.VolumePartial), codes(got))
	}

	options := audit.Options{Now: monday.AddDate(0, 0, 42).Add(6 * time.Hour)}
	for rows, want := range map[int64]audit.Volume{10: audit.VolumePartial, 1000: audit.VolumePartial, 2000: audit.VolumeHigh} {
		if got := audit.Analyze(input(43, except(weekly, 42, 42, rows), none), options).Days[42].Volume; got != want {
			t.Errorf("today with %d rows is %s, want %s", rows, got, want)
		}
	}
}

func TestDaysBeforeTheFirstRowAreNotSilent(t *testing.T) {
	in := input(42, weekly, none)
	in.Range = audit.Range{From: new(date(-3)), To: new(date(43))}
	got := analyze(in)
	if unknown, low := daysJudged(got, audit.VolumeUnknown), daysJudged(got, audit.VolumeLow); !slices.Equal(unknown,
		through(-3, -1)) || !slices.Equal(low, through(42, 43)) {
		t.Errorf("got unknown %v and low %v", unknown, low)
	}
}
