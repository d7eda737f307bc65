package audit_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// Times in these tests are hours since day 0.
func hour(h float64) time.Time { return monday.Add(time.Duration(math.Round(h*3600)) * time.Second) }

// series has a reading every two minutes for 30 days. A negative one is unknown.
func series(value func(hour float64) float64) (points []audit.Point) {
	for step := range 30 * 24 * 30 {
		point := audit.Point{Time: monday.Add(time.Duration(step) * 2 * time.Minute)}
		if v := value(float64(step) / 30); v >= 0 {
			point.Value = &v
		}
		points = append(points, point)
	}
	return points
}

// during is inside(share of the way through) between two hours, and outside at other times.
func during(from, to, outside float64, inside func(share float64) float64) []audit.Point {
	return series(func(hour float64) float64 {
		if hour >= from && hour < to {
			return inside((hour - from) / (to - from))
		}
		return outside
	})
}

func level(from, to, outside, inside float64) []audit.Point {
	return during(from, to, outside, func(float64) float64 { return inside })
}

func idle(from, to float64) []audit.Point { return level(from, to, 4, 0) }

func rising(from, to, peak float64) []audit.Point {
	return during(from, to, 0, func(share float64) float64 { return share * peak })
}

func falling(from, to, peak float64) []audit.Point {
	return during(from, to, 0, func(share float64) float64 { return (1 - share) * peak })
}

func once(at float64) []audit.Point { return []audit.Point{{Time: hour(at), Value: new(1.0)}} }

// withCopies is 30 days of a table, with 2,000 copies spread evenly between each pair of hours.
func withCopies(history audit.History, hours ...float64) audit.Input {
	var bursts []audit.Burst
	byDay := map[int]int64{}
	for pair := range slices.Chunk(hours, 2) {
		const pieces = 100
		for i, width := 0.0, (pair[1]-pair[0])/pieces; i < pieces; i++ {
			start := pair[0] + i*width
			bursts = append(bursts, audit.Burst{Date: date(int(start / 24)), Copies: 20, First: hour(start),
				Last: hour(start + width).Add(-time.Second)})
			byDay[int(start/24)] += 20
		}
	}
	in := input(30, func(int) int64 { return 5000 }, func(day int) int64 { return byDay[day] })
	in.Bursts, in.History = bursts, history
	return in
}

func describe(c audit.Cause) string { return fmt.Sprint(c.Kind, " ", c.Match, " ", c.Contributing) }

func TestCause(t *testing.T) {
	const (
		workers, backlog, age = audit.Workers, audit.Backlog, audit.BacklogAgeSeconds
		unknown               = "unknown none []"
	)
	days, burst := []float64{240, 288}, []float64{250, 250.1}
	ageing := func(pace float64) []audit.Point { return rising(242, 286, 44*3600*pace) }
	for name, test := range map[string]struct {
		copies         []float64
		history        audit.History
		want, evidence string
	}{
		"no history": {days, nil, unknown, "--history"},

		"no workers": {days, audit.History{workers: idle(242, 286), backlog: rising(242, 286, 2000)}, "stall strong []", "(44 h)"},
		"no vCPUs":   {days, audit.History{audit.VCPUs: idle(242, 286)}, "stall weak []", "no workers from 2026-06-11 02:00"},
		"no job": {days, audit.History{workers: level(242, 286, 4, -1), audit.Jobs: level(242, 286, 1, 0)},
			"stall weak []", "(44 h)"},
		"an ageing backlog": {days, audit.History{age: ageing(1), backlog: rising(242, 286, 2300)}, "stall strong []",
			"climbed with the clock from 2026-06-11 02:00"},
		"a backlog too large": {days, audit.History{workers: idle(242, 286), backlog: rising(242, 286, 2500)}, "stall weak []", "second write"},
		"no backlog figure":   {days, audit.History{workers: idle(242, 286)}, "stall weak []", "no backlog figure"},
		"most of the times":   {days, audit.History{workers: idle(242, 275), backlog: rising(242, 275, 2000)}, "stall weak []", "covers 68.8%"},
		"an age that is read every 6 minutes": {days,
			audit.History{age: during(242, 286, 0, func(share float64) float64 { return math.Floor(share*440+1e-6) * 360 })},
			"stall weak []", "climbed with the clock"},
		"an age with a stray dip": {days, audit.History{age: series(func(h float64) float64 {
			if h < 242 || h >= 286 || h == 260 {
				return 0
			}
			return (h - 242) * 3600
		})}, "stall weak []", "climbed with the clock"},
		"an age that is read every 15 minutes": {days,
			audit.History{age: during(242, 286, 0, func(share float64) float64 { return math.Floor(share*176+1e-6) * 900 })},
			"stall weak []", "climbed with the clock"},
		"an age that sticks for hours": {days, audit.History{workers: idle(242, 286), age: during(242, 286, 0, func(share float64) float64 {
			return map[bool]float64{true: 0.5, false: share}[share > 0.5 && share < 0.6] * 44 * 3600
		})}, "stall weak []", "no workers"},
		"a noisy age": {days, audit.History{backlog: rising(242, 286, 2000), age: during(242, 286, 0, func(share float64) float64 {
			return max(0, share*44*3600+200*math.Sin(share*1e5))
		})}, "stall strong []", "climbed with the clock"},
		"workers that flap": {days, audit.History{backlog: rising(242, 286, 2000), workers: during(242, 286, 4, func(share float64) float64 {
			return map[bool]float64{true: 1}[math.Mod(share, 0.25) > 0.24]
		})}, "stall strong []", "backlog is over 99.9% of their number"},
		"a request that brought nothing back": {days,
			audit.History{audit.Seeks: once(290), workers: idle(242, 286), backlog: rising(242, 286, 2000), age: ageing(1)},
			"stall strong [seek]", "Contributing, seek"},
		"two jobs for a part of it": {days, audit.History{workers: idle(242, 286), audit.Jobs: level(270, 288, 1, 2)},
			"stall weak []", "covers only 37.5%"},

		"no work to do":         {days, audit.History{workers: idle(242, 286), backlog: level(0, 0, 0, 0)}, unknown, "shows no stall"},
		"few of the times":      {days, audit.History{workers: idle(242, 246), backlog: rising(242, 246, 2000)}, unknown, "covers only 8.3%"},
		"a stall on other days": {days, audit.History{workers: idle(100, 144), backlog: rising(100, 144, 2000)}, unknown, "shows no stall"},
		"no drain":              {days, audit.History{workers: idle(242, 999)}, unknown, "does not show it ending"},
		"a slow consumer":       {days, audit.History{age: ageing(0.1)}, unknown, "no workers, backlog, jobs and seeks readings at all"},
		"a gap": {days, audit.History{workers: level(242, 286, 4, -1)}, unknown,
			"no workers readings from 2026-06-11 02:00 to 2026-06-12 22:00"},
		"a gap after a zero": {days, audit.History{workers: during(242, 286, 4, func(share float64) float64 { return -share })},
			unknown, "that time is unknown"},
		"workers end at zero": {days, audit.History{workers: idle(242, 286)[:242*30+1], audit.Jobs: level(290, 291, 1, 0),
			backlog: rising(242, 286, 2000)}, unknown, "that time is unknown"},
		"a gap while a job ran": {days, audit.History{workers: level(242, 286, 4, -1), audit.Jobs: level(0, 0, 1, 1)}, unknown,
			"that time is unknown"},

		"a jump": {days, audit.History{age: falling(288, 290, 48*3600), backlog: falling(288, 290, 2000)},
			"seek strong []", "messages came back from 2026-06-11 00:00"},
		"a request and a jump": {days, audit.History{audit.Seeks: once(287.95), age: falling(288, 290, 48*3600),
			backlog: falling(288, 290, 9000)}, "seek weak []", "A seek was requested at 2026-06-12 23:57"},
		"a request alone": {days, audit.History{audit.Seeks: once(289)}, "seek weak []", "No jump"},
		"a jump across a gap": {days, audit.History{age: series(func(h float64) float64 {
			return map[bool]float64{true: -1}[h > 280 && h < 288] + map[bool]float64{true: 48 * 3600}[h == 288]
		})}, "seek weak []", "jumped"},
		"a seek after a stall": {days, audit.History{audit.Seeks: once(287), workers: idle(242, 286),
			backlog: rising(242, 286, 2000)}, "seek weak [stall]", "Contributing, stall: There were no workers"},
		"a short jump":         {days, audit.History{audit.Seeks: once(288), age: falling(288, 290, 3600)}, unknown, "covers only"},
		"a seek before":        {days, audit.History{audit.Seeks: once(200), age: falling(200, 202, 48*3600)}, unknown, "shows no stall"},
		"a request long after": {days, audit.History{audit.Seeks: once(500)}, unknown, "shows no stall"},
		"no seeks":             {days, audit.History{audit.Seeks: level(0, 0, 0, 0)}, unknown, "shows no stall"},

		"two jobs": {days, audit.History{audit.Jobs: level(240, 288, 1, 2)}, "overlap weak []",
			"2 jobs ran at once from 2026-06-11 00:00 to 2026-06-13 00:00"},
		"two jobs on other days": {days, audit.History{audit.Jobs: level(100, 148, 1, 2)}, unknown, "shows no stall"},
		"two jobs at a new start": {burst, audit.History{audit.Jobs: level(250, 250.2, 1, 2), audit.Replacements: once(250)},
			"overlap weak [restart]", "The job was replaced"},

		"workers lost": {burst, audit.History{workers: idle(250.1, 250.2)}, "restart weak []",
			"Workers fell from 4 to 0 at 2026-06-11 10:06 UTC, and were back after 6 min."},
		"one worker lost":         {burst, audit.History{workers: level(250, 251, 4, 3)}, "restart weak []", "from 4 to 3"},
		"a job replaced":          {burst, audit.History{audit.Replacements: once(250.2)}, "restart weak []", "replaced at 2026-06-11 10:12"},
		"a restart hours away":    {burst, audit.History{workers: idle(255, 255.1)}, unknown, "shows no stall"},
		"a restart in a long run": {days, audit.History{workers: idle(250, 250.1)}, unknown, "shows no stall"},
		"a burst in a long stall": {burst, audit.History{workers: idle(250, 260)}, "stall weak []", "(10 h)"},
		"scaling all day": {days, audit.History{workers: series(func(h float64) float64 { return 3 + float64(int(h*3)%2) })},
			unknown, "shows no stall"},
	} {
		t.Run(name, func(t *testing.T) {
			cause := analyze(withCopies(test.history, test.copies...)).Incidents[0].Cause
			if got, evidence := describe(cause), strings.Join(cause.Evidence, " "); got != test.want || !strings.Contains(evidence, test.evidence) {
				t.Errorf("got %s: %s\nwant %s, mentioning %q", got, evidence, test.want, test.evidence)
			}
		})
	}
}

func causes(t audit.Table) (all []string) {
	for _, incident := range t.Incidents {
		all = append(all, describe(incident.Cause))
	}
	return all
}

func TestEachIncidentHasItsOwnCause(t *testing.T) {
	history := audit.History{audit.Workers: idle(100, 140), audit.Backlog: rising(100, 140, 2000), audit.Jobs: level(400, 420, 1, 2)}
	got := causes(analyze(withCopies(history, 100, 140, 400, 420, 600, 610)))
	if want := []string{"stall strong []", "overlap weak []", "unknown none []"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTrickleDoesNotSwallowAStall(t *testing.T) {
	in := input(30, weekly, except(func(int) int64 { return 3 }, 10, 11, 1000))
	in.History = audit.History{audit.Workers: idle(242, 286), audit.Backlog: rising(242, 286, 2000)}
	if got, want := causes(analyze(in)), []string{"stall strong []", "chronic none []"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTrickleDoesNotSwallowAShortBurst(t *testing.T) {
	for length, want := range map[time.Duration][]string{5 * time.Minute: {"restart weak []", "chronic none []"},
		20 * time.Hour: {"chronic none []"}} {
		in := input(30, weekly, except(func(int) int64 { return 50 }, 10, 10, 150))
		in.Bursts[10].First, in.Bursts[10].Last = hour(242), hour(242).Add(length)
		in.History = audit.History{audit.Replacements: once(242)}
		if got := causes(analyze(in)); !slices.Equal(got, want) {
			t.Errorf("within %v: got %q, want %q", length, got, want)
		}
	}
}

func TestStallWithNoCopies(t *testing.T) {
	const day = 24 * time.Hour
	capped := during(100, 340, 0, func(share float64) float64 { return min(share*240, 168) * 3600 })
	for name, test := range map[string]struct {
		history    audit.History
		retention  time.Duration
		code, says string
	}{
		"late": {audit.History{audit.Workers: idle(100, 144), audit.Backlog: rising(100, 145, 2000)}, 0, "late_data",
			"About 1,999 messages arrived late"},
		"still going": {audit.History{audit.Workers: idle(700, 999)}, 0, "late_data", "Get the pipeline running before 2026-07-07 04:00"},
		"past 7 days": {audit.History{audit.Workers: idle(100, 292)}, 0, "possible_loss",
			"assumed (give --retention). Messages published from 2026-06-05 04:00 to about 2026-06-06 04:00"},
		"an age at its cap":  {audit.History{audit.BacklogAgeSeconds: capped}, 0, "possible_loss", "to about 2026-06-08 03:58"},
		"a longer retention": {audit.History{audit.Workers: idle(100, 292)}, 14 * day, "late_data", "Its rows arrived late"},
		"a shorter one":      {audit.History{audit.Workers: idle(100, 144)}, day, "possible_loss", "the retention of 1 day."},
		"nothing waited":     {audit.History{audit.Workers: idle(100, 144), audit.Backlog: level(0, 0, 0, 0)}, 0, "", ""},
		"a gap":              {audit.History{audit.Workers: level(100, 300, 4, -1)}, 0, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := withCopies(test.history)
			in.Retention = test.retention
			table, got, said := analyze(in), "", ""
			for _, finding := range table.Findings {
				got, said = got+finding.Code, finding.Message+" "+finding.NextStep
			}
			if got != test.code || !strings.Contains(said, test.says) || len(table.Incidents) > 0 {
				t.Errorf("got %q: %s\nwant %q, mentioning %q", got, said, test.code, test.says)
			}
		})
	}
}

func TestKeptHistoryIsShortAndKeepsPeaksAndGaps(t *testing.T) {
	table := analyze(withCopies(audit.History{audit.Backlog: series(func(hour float64) float64 {
		return map[float64]float64{260: 1e6, 270: -1e6}[hour] + hour
	})}, 240, 288))
	kept := table.History[audit.Backlog]
	if len(kept) > 300 || !slices.ContainsFunc(kept, func(p audit.Point) bool { return p.Value != nil && *p.Value > 1e6 }) ||
		!slices.ContainsFunc(kept, func(p audit.Point) bool { return p.Value == nil }) {
		t.Errorf("kept %d points; want few, with the peak and the gap among them", len(kept))
	}
	var sum int64
	for _, copies := range table.Incidents[0].Timeline.Copies {
		sum += copies
	}
	if sum != 2000 {
		t.Errorf("the timeline holds %d copies, want 2000", sum)
	}
}
