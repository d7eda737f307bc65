package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
)

func TestIncidents(t *testing.T) {
	trickle := func(day int) int64 { return int64(3 + day%4) }
	for name, test := range map[string]struct {
		copies func(int) int64
		want   []string
	}{
		"none":                   {none, nil},
		"one copy":               {except(none, 9, 9, 1), []string{"9-9 1 unknown"}},
		"a clean day between":    {except(except(none, 9, 10, 50), 12, 12, 50), []string{"9-10 100 unknown", "12-12 50 unknown"}},
		"a trickle":              {trickle, []string{"0-39 180 chronic"}},
		"an incident on trickle": {except(trickle, 8, 11, 900), []string{"8-11 3600 unknown", "0-39 162 chronic"}},
		"a long one on trickle":  {except(trickle, 8, 39, 900), []string{"8-39 28800 unknown", "0-7 36 chronic"}},
		"everything twice":       {func(int) int64 { return 1000 }, []string{"0-39 40000 unknown"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, i := range analyze(input(40, func(int) int64 { return 1000 }, test.copies)).Incidents {
				got = append(got, fmt.Sprintf("%d-%d %d %s", i.From-date(0), i.To-date(0), i.Copies, i.Cause.Kind))
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

// series has a reading every ten minutes for 20 days, given the hours since day 0. A negative reading is left out.
func series(value func(hour float64) float64) (points []audit.Point) {
	for step := range 20 * 24 * 6 {
		if v := value(float64(step) / 6); v >= 0 {
			points = append(points, audit.Point{Time: monday.Add(time.Duration(step) * 10 * time.Minute), Value: &v})
		}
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

func TestCause(t *testing.T) {
	// The incident is 2,000 copies on days 10 and 11: the hours 240 to 288.
	idle := func(from, to float64) []audit.Point { return during(from, to, 4, func(float64) float64 { return 0 }) }
	backlog := func(from, to, peak float64) []audit.Point {
		return during(from, to, 0, func(share float64) float64 { return share * peak })
	}
	age := func(pace float64) []audit.Point {
		return during(242, 286, 2, func(share float64) float64 { return share * 44 * 3600 * pace })
	}
	for name, test := range map[string]struct {
		history        audit.History
		want, evidence string
	}{
		"no history":            {nil, "unknown none", "--history"},
		"no workers":            {audit.History{audit.Workers: idle(242, 286), audit.Backlog: backlog(242, 286, 2000)}, "stall strong", "(44 h)"},
		"an ageing backlog":     {audit.History{audit.BacklogAgeSeconds: age(1), audit.Backlog: backlog(242, 286, 2300)}, "stall strong", "climbed with the clock"},
		"a backlog too large":   {audit.History{audit.Workers: idle(242, 286), audit.Backlog: backlog(242, 286, 2500)}, "stall weak", "second write"},
		"no backlog figure":     {audit.History{audit.Workers: idle(242, 286)}, "stall weak", "no backlog figure"},
		"most of the times":     {audit.History{audit.Workers: idle(242, 275), audit.Backlog: backlog(242, 275, 2000)}, "stall weak", "covers 68.8%"},
		"few of the times":      {audit.History{audit.Workers: idle(242, 246), audit.Backlog: backlog(242, 246, 2000)}, "unknown none", "covers only 8.3%"},
		"a stall on other days": {audit.History{audit.Workers: idle(100, 144), audit.Backlog: backlog(100, 144, 2000)}, "unknown none", "shows no stall"},
		"no drain":              {audit.History{audit.Workers: idle(242, 999)}, "unknown none", "does not show it ending"},
		"a slow consumer":       {audit.History{audit.BacklogAgeSeconds: age(0.1)}, "unknown none", "no workers and backlog readings at all"},
		"a gap":                 {audit.History{audit.Workers: during(242, 286, 4, func(float64) float64 { return -1 })}, "unknown none", "that time is unknown"},
		"a gap after a zero": {audit.History{audit.Workers: during(242, 286, 4, func(share float64) float64 { return -share })},
			"unknown none", "no workers readings from 2026-06-11 02:10"},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(20, weekly, except(none, 10, 11, 1000))
			in.History = test.history
			cause := analyze(in).Incidents[0].Cause
			if got, evidence := fmt.Sprint(cause.Kind, " ", cause.Match), strings.Join(cause.Evidence, " "); got != test.want || !strings.Contains(evidence, test.evidence) {
				t.Errorf("got %s: %s\nwant %s, mentioning %q", got, evidence, test.want, test.evidence)
			}
		})
	}
}

func TestKeptHistoryIsShortAndKeepsThePeak(t *testing.T) {
	in := input(20, weekly, except(none, 10, 11, 1000))
	in.History = audit.History{audit.Backlog: series(func(hour float64) float64 {
		if hour == 260 {
			return 1e6
		}
		return hour
	})}
	kept := analyze(in).History[audit.Backlog]
	if len(kept) > 150 || !slices.ContainsFunc(kept, func(p audit.Point) bool { return *p.Value == 1e6 }) {
		t.Errorf("kept %d points; want few, with the peak among them", len(kept))
	}
}
