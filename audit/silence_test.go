package audit

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// feedStart is a Monday.
var feedStart = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

func afterStart(days, hours float64) time.Time {
	return feedStart.Add(time.Duration((24*days + hours) * float64(time.Hour)))
}

// arrivals draws the times of rows that come at random, at a rate an hour that is steady for each half hour.
func arrivals(random *rand.Rand, from, until time.Time, rate func(time.Time) float64) (times []time.Time) {
	const step = 30 * time.Minute
	for start := from; start.Before(until); start = start.Add(step) {
		perHour := rate(start)
		for hours := random.ExpFloat64() / perHour; hours < step.Hours(); hours += random.ExpFloat64() / perHour {
			times = append(times, start.Add(time.Duration(hours*float64(time.Hour))))
		}
	}
	return times
}

// inputOf counts ascending times.
func inputOf(times []time.Time, zone *time.Location) Input {
	in := Input{Rule: Rule{TimeColumn: "at", Key: []string{"id"}}, Totals: Totals{Rows: int64(len(times))}}
	var nextDay time.Time
	for _, at := range times {
		local := at.In(zone)
		if len(in.Days) == 0 || !at.Before(nextDay) {
			in.Days = append(in.Days, DayCount{Date: DateOf(local), First: at, Hours: make([]int64, 24)})
			nextDay = (DateOf(local) + 1).Start(zone)
		}
		day := &in.Days[len(in.Days)-1]
		day.Rows++
		day.Hours[local.Hour()]++
		day.Last = at
	}
	return in
}

func without(times []time.Time, from, until time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(times), func(at time.Time) bool { return !at.Before(from) && at.Before(until) })
}

func findingOf(t Table, code string) (Finding, bool) {
	i := slices.IndexFunc(t.Findings, func(f Finding) bool { return f.Code == code })
	if i < 0 {
		return Finding{}, false
	}
	return t.Findings[i], true
}

func when(condition bool, rate float64) float64 {
	if condition {
		return rate
	}
	return 0
}

func isWeekday(at time.Time) bool {
	return at.Weekday() != time.Saturday && at.Weekday() != time.Sunday
}

func steady(time.Time) float64 { return 40 }

var healthyFeeds = map[string]func(time.Time) float64{
	"steady":        steady,
	"weekdays only": func(at time.Time) float64 { return when(isWeekday(at), 40) },
	"office hours":  func(at time.Time) float64 { return when(isWeekday(at) && at.Hour() >= 9 && at.Hour() < 17, 100) },
	"quiet nights":  func(at time.Time) float64 { return 0.3 + when(at.Hour() >= 7, 60) },
	"daily batch":   func(at time.Time) float64 { return when(at.Hour() == 2, 500) },
	"wandering batch": func(at time.Time) float64 {
		return when(at.Hour() == 2+at.YearDay()*at.YearDay()%7, 500)
	},
	"weekly batch":  func(at time.Time) float64 { return when(at.Weekday() == time.Monday && at.Hour() == 2, 500) },
	"monthly batch": func(at time.Time) float64 { return when(at.Day() == 1 && at.Hour() == 2, 500) },
	"a trickle":     func(time.Time) float64 { return 0.5 },
	"lookup table":  func(at time.Time) float64 { return 0.005 + when(at.Equal(feedStart), 400) },
	"bursts": func(at time.Time) float64 {
		return when(rand.New(rand.NewPCG(uint64(at.Unix()), 1)).IntN(2) == 0, 100)
	},
}

func TestAHealthyRhythmIsNeverAFinding(t *testing.T) {
	for name, rate := range healthyFeeds {
		all := arrivals(rand.New(rand.NewPCG(1, 0)), feedStart, afterStart(84, 0), rate)
		for now := afterStart(2, 1); now.Before(afterStart(84, 0)); now = now.Add(17 * time.Hour) {
			landed, _ := slices.BinarySearchFunc(all, now, time.Time.Compare)
			in := inputOf(all[:landed], time.UTC)
			table := Analyze(in, Options{Now: now, Watched: true, Checks: DuplicatesOnly})
			if len(table.Findings) > 0 {
				t.Errorf("%s, at %s: %s", name, now.Format("Mon 01-02 15:04"), table.Findings[0].Message)
				break
			}
		}
	}
}

func TestAFeedThatStopsIsStale(t *testing.T) {
	noDelay, aDay := new(time.Minute), new(24*time.Hour)
	for name, test := range map[string]struct {
		feed       string
		stops, now time.Time
		delay      *time.Duration
		want       bool
	}{
		"for an hour":                     {"steady", afterStart(60, 10), afterStart(60, 11), nil, false},
		"for five hours":                  {"steady", afterStart(60, 10), afterStart(60, 15), nil, true},
		"for ten days":                    {"steady", afterStart(60, 0), afterStart(70, 0), nil, true},
		"for longer than it ran":          {"steady", afterStart(9, 0), afterStart(400, 0), nil, true},
		"a young table":                   {"steady", afterStart(10, 10), afterStart(10, 18), nil, true},
		"whole days, before today's load": {"steady", afterStart(60, 0), afterStart(61, 3), nil, false},
		"whole days, with a load missed":  {"steady", afterStart(60, 0), afterStart(61, 15), nil, true},
		"at midnight, known to stream":    {"steady", afterStart(60, 0), afterStart(60, 6), noDelay, true},
		"known to be loaded daily":        {"steady", afterStart(60, 3), afterStart(61, 2), aDay, false},
		"a weekday feed on Monday":        {"office hours", afterStart(61, 0), afterStart(63, 15), noDelay, true},
		"a batch that missed a day":       {"daily batch", afterStart(60, 0), afterStart(60, 18), nil, true},
		"a weekly batch that missed":      {"weekly batch", afterStart(60, 0), afterStart(65, 0), nil, true},
		"a lookup table, years on":        {"lookup table", afterStart(60, 0), afterStart(900, 0), nil, false},
	} {
		in := inputOf(arrivals(rand.New(rand.NewPCG(2, 0)), feedStart, test.stops, healthyFeeds[test.feed]), time.UTC)
		in.Delay = test.delay
		f, isStale := findingOf(Analyze(in, Options{Now: test.now, Watched: true}), "stale")
		if isStale != test.want || (isStale && f.Severity != SeverityWarning) {
			t.Errorf("%s: got %+v, want stale to be %v", name, f, test.want)
		}
		if f, isStale := findingOf(Analyze(in, Options{Now: test.now}), "stale"); isStale {
			t.Errorf("%s: a table that nobody watches got %+v", name, f)
		}
	}
}

func TestMaxAgeIsAPromiseThatARowFromTheFutureDoesNotKeep(t *testing.T) {
	in := inputOf([]time.Time{afterStart(0, 10), afterStart(9000, 0)}, time.UTC)
	for age, want := range map[time.Duration]bool{5 * time.Hour: true, 7 * time.Hour: false} {
		f, isStale := findingOf(Analyze(in, Options{Now: afterStart(0, 16), MaxAge: age}), "stale")
		if isStale != want || (isStale && f.Severity != SeverityError) {
			t.Errorf("with --max-age %s: got %+v", age, f)
		}
	}
}

func TestSilenceIsSetBesideTheHistory(t *testing.T) {
	stops, now := afterStart(60, 10), afterStart(60, 20)
	in := inputOf(arrivals(rand.New(rand.NewPCG(3, 0)), feedStart, stops, steady), time.UTC)
	readings := func(before, after float64) []Point {
		return []Point{{afterStart(50, 0), &before}, {stops, &before}, {stops.Add(time.Minute), &after}, {now, &after}}
	}
	for want, history := range map[string]History{
		"The history agrees. There were no workers": {Workers: readings(4, 0)},
		"agrees: the backlog grew to 9,000":         {Workers: readings(4, 4), Backlog: readings(10, 9000)},
		"shows no stall then":                       {Workers: readings(4, 4), Backlog: readings(10, 0)},
		"too few readings":                          {Workers: readings(4, 4)[:2]},
	} {
		in.History = history
		f, _ := findingOf(Analyze(in, Options{Now: now, Watched: true}), "stale")
		if !strings.Contains(f.Message, want) || !strings.Contains(f.NextStep, "may bring copies") {
			t.Errorf("got %+v, want %q", f, want)
		}
	}
}

func TestAHoleIsToldOnTheZonesClock(t *testing.T) {
	zone, _ := time.LoadLocation("America/New_York")
	// The clocks skip an hour on 8 March, which is no hole.
	start, end := time.Date(2026, 1, 5, 0, 0, 0, 0, zone), time.Date(2026, 4, 1, 0, 0, 0, 0, zone)
	times := arrivals(rand.New(rand.NewPCG(4, 0)), start, end, steady)
	times = without(times, time.Date(2026, 3, 20, 22, 0, 0, 0, zone), time.Date(2026, 3, 21, 2, 0, 0, 0, zone))
	f, _ := findingOf(Analyze(inputOf(times, zone), Options{Now: end}), "silent_hours")
	if !strings.HasPrefix(f.Message, "No rows from 2026-03-20 22:00 to 2026-03-21 02:00 America/New_York (4 h)") || len(f.Days) != 2 {
		t.Errorf("got %+v", f)
	}
}

// thinnedTaxi has a row for one passenger in so many.
func thinnedTaxi(t *testing.T, random *rand.Rand, oneIn float64) []time.Time {
	t.Helper()
	file, err := os.Open(testenv.Shared(t, "series/nab_nyc_taxi.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	perHour := map[string]float64{}
	for _, record := range records[1:] {
		passengers, _ := strconv.ParseFloat(record[1], 64)
		perHour[record[0]] = 2 * passengers / oneIn
	}
	first, _ := time.Parse(time.DateTime, records[1][0])
	last, _ := time.Parse(time.DateTime, records[len(records)-1][0])
	return arrivals(random, first, last.Add(time.Minute), func(at time.Time) float64 { return perHour[at.Format(time.DateTime)] })
}

// Each day from the fifth week on is given a hole that starts at any minute from 08:00 to 17:00, and is judged the next morning.
func TestThreeHourHolesInTheTaxiSeries(t *testing.T) {
	for _, oneIn := range []float64{300, 1000, 3000} {
		random := rand.New(rand.NewPCG(5, uint64(oneIn)))
		times := thinnedTaxi(t, random, oneIn)
		whole := inputOf(times, time.UTC)
		isFlagged := func(i int, day DayCount) bool {
			in := whole
			in.Days = append(slices.Clone(whole.Days[:i]), day)
			in.Range = Range{&day.Date, &day.Date}
			_, found := findingOf(Analyze(in, Options{Now: (day.Date + 1).Start(time.UTC), Checks: DuplicatesOnly, Watched: true}), "silent_hours")
			return found
		}
		var tried, caught, alarms float64
		for i := 28; i < len(whole.Days); i++ {
			day := whole.Days[i]
			first, _ := slices.BinarySearchFunc(times, day.First, time.Time.Compare)
			from := day.Date.Start(time.UTC).Add(8*time.Hour + time.Duration(random.IntN(9*60))*time.Minute)
			holed := inputOf(without(times[first:first+int(day.Rows)], from, from.Add(3*time.Hour)), time.UTC)
			tried++
			caught += when(isFlagged(i, holed.Days[0]), 1)
			alarms += when(isFlagged(i, day), 1)
		}
		inHindsight, _ := findingOf(Analyze(whole, Options{Now: feedStart}), "silent_hours")
		alarmShare := math.Max(alarms/tried, float64(inHindsight.Count)/float64(len(whole.Days)))
		t.Logf("one in %v, %d rows a day: caught %v of %v; flagged %v untouched nightly, and %v of %d in hindsight",
			oneIn, len(times)/len(whole.Days), caught, tried, alarms, inHindsight.Days, len(whole.Days))
		if caught < 0.95*tried || alarmShare > 0.01 {
			t.Errorf("one in %v: too few holes were caught, or too many untouched days flagged", oneIn)
		}
	}
}

func TestFrequentOutagesDoNotHideEachOther(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 0))
	times := thinnedTaxi(t, random, 1000)
	var holed []Date
	for date := DateOf(times[0]) + 2; date < DateOf(times[len(times)-1]); date += 4 {
		from := date.Start(time.UTC).Add(8*time.Hour + time.Duration(random.IntN(9*60))*time.Minute)
		times = without(times, from, from.Add(3*time.Hour))
		holed = append(holed, date)
	}
	f, _ := findingOf(Analyze(inputOf(times, time.UTC), Options{Now: feedStart}), "silent_hours")
	missed := slices.DeleteFunc(slices.Clone(holed), func(date Date) bool { return slices.Contains(f.Days, date) })
	if 20*len(missed) > len(holed) {
		t.Errorf("of %d holes, it missed those on %v", len(holed), missed)
	}
}

func TestAClockChangeElsewhereIsNoHole(t *testing.T) {
	zone, _ := time.LoadLocation("America/New_York")
	for name, rate := range map[string]func(time.Time) float64{
		"office hours":     func(at time.Time) float64 { return healthyFeeds["office hours"](at.In(zone)) },
		"every four hours": func(at time.Time) float64 { return when(at.In(zone).Hour()%4 == 0, 100) },
	} {
		// The clocks change on 1 November and 14 March.
		for _, now := range []time.Time{afterStart(160, 6), afterStart(293, 6)} {
			times := arrivals(rand.New(rand.NewPCG(5, 0)), now.AddDate(0, 0, -70), now, rate)
			if f, isFound := findingOf(Analyze(inputOf(times, time.UTC), Options{Now: now}), "silent_hours"); isFound {
				t.Errorf("%s: %s", name, f.Message)
			}
			times = without(times, now.Add(-89*time.Hour), now.Add(-84*time.Hour))
			if _, isFound := findingOf(Analyze(inputOf(times, time.UTC), Options{Now: now}), "silent_hours"); !isFound {
				t.Errorf("%s: five empty hours before %s were missed", name, now)
			}
		}
	}
}
