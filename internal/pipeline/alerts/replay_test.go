package alerts

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/ui/layout"
)

// start is where promtool's tests begin.
var start = time.Unix(0, 0).UTC()

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

// series reads a point a minute from runs like "4x10 ?x3": 4 for ten minutes, then unknown for three.
// A run like "0@25" is one point at that minute.
func series(runs string) (points []audit.Point) {
	at := 0
	for run := range strings.FieldsSeq(runs) {
		text, times, isRun := strings.Cut(run, "x")
		count, _ := strconv.Atoi(times)
		if !isRun {
			text, times, _ = strings.Cut(run, "@")
			at, _ = strconv.Atoi(times)
			count = 1
		}
		var value *float64
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			value = &n
		}
		for range count {
			points, at = append(points, audit.Point{Time: minute(at), Value: value}), at+1
		}
	}
	return points
}

type runs map[audit.Metric]string

func (r runs) history() audit.History {
	h := audit.History{}
	for metric, text := range r {
		h[metric] = series(text)
	}
	return h
}

func replayOf(s *Set, h audit.History) *Replay {
	return s.Replay(h, history.Evidence{History: h}, time.Time{}, time.UTC)
}

// brief spells an outcome's firings in minutes: "15-20 false, 40-60+ real".
func (o outcome) brief() string {
	var parts []string
	for _, f := range o.Firings {
		parts = append(parts, fmt.Sprintf("%.0f-%.0f%s %s", f.FiredAt.Sub(start).Minutes(), f.Until.Sub(start).Minutes(),
			map[bool]string{true: "+"}[f.Open], map[bool]string{true: "false", false: "real"}[f.FalseAlarm]))
	}
	if o.Status != fired {
		parts = append(parts, string(o.Status))
	}
	return strings.Join(parts, ", ")
}

func TestReplay(t *testing.T) {
	const age, size, low, gone = 0, 1, 2, 3
	for name, c := range map[string]struct {
		runs runs
		rule int
		want string
	}{
		"at the threshold":           {runs{audit.Backlog: "100000x30"}, size, "never_fired"},
		"clears as the wait ends":    {runs{audit.Backlog: "0x5 100001x5 0x5"}, size, "never_fired"},
		"outlasts the wait":          {runs{audit.Backlog: "0x5 100001x6 0x5"}, size, "10-11 false"},
		"still firing":               {runs{audit.Backlog: "0x5 100001x6"}, size, "10-10+ false"},
		"a dip starts it again":      {runs{audit.Backlog: "2e5x4 0x1 2e5x4 0x1"}, size, "never_fired"},
		"unknown starts it again":    {runs{audit.Backlog: "2e5x4 ?x1 2e5x4 0x1"}, size, "never_fired"},
		"a reading holds":            {runs{audit.Workers: "4@0 0@10 4@70"}, low, "15-70 real"},
		"nothing after the last":     {runs{audit.Workers: "4@0 0@10", audit.Backlog: "0x60"}, low, "never_fired"},
		"unknown is not zero":        {runs{audit.Workers: "4x10 ?x60 4x10"}, low, "never_fired"},
		"a restart is a false alarm": {runs{audit.Workers: "4x10 0x8 4x30 0x20 4x5"}, low, "15-18 false, 53-68 real"},
		"vCPUs stand in":             {runs{audit.VCPUs: "8x10 0x20 8x5"}, low, "15-30 real"},
		"two metrics fire once":      {runs{audit.Workers: "4x10 0x20 4x5", audit.VCPUs: "8x11 0x20 8x4"}, low, "15-31 real"},
		"a metric is lacking":        {runs{audit.Backlog: "0x30"}, age, "not_replayed"},
		"a metric is all unknown":    {runs{audit.Workers: "?x30", audit.Backlog: "0x30"}, gone, "not_replayed"},
		"a gap":                      {runs{audit.Workers: "4x10 ?x30 4x10"}, gone, "20-40 false"},
		"a short gap":                {runs{audit.Workers: "4x10 ?x10 4x10"}, gone, "never_fired"},
		"zero is not absent":         {runs{audit.Workers: "0x60"}, gone, "never_fired"},
		"not armed before a reading": {runs{audit.Workers: "?x30 4x10"}, gone, "never_fired"},
		"vCPUs fill a gap":           {runs{audit.Workers: "4x10 ?x30 4x10", audit.VCPUs: "8x50"}, gone, "never_fired"},
		"the series just ends":       {runs{audit.Workers: "4x10", audit.Backlog: "0x60"}, gone, "20-59+ false"},
		"a log of changes ends":      {runs{audit.Workers: "4@0 2@5", audit.Backlog: "0x60"}, gone, "never_fired"},
		"only in the drain": {runs{audit.Workers: "4x5 0x20 4x60", audit.Backlog: "0x5 9e4x25 2e5x10 0x15 2e5x10 0x20"}, size,
			"35-40 real, 60-65 false"},
		"a seek":                 {runs{audit.BacklogAgeSeconds: "2x10 9e4x10 2x10"}, age, "15-20 real"},
		"a seek that shows late": {runs{audit.Seeks: "1@10", audit.Backlog: "0@0 ?@1 2e5@14 2e5@30"}, size, "19-30+ real"},
		"twice in one stall":     {runs{audit.Workers: "0x60 4x1", audit.Backlog: "2e5x10 ?x10 2e5x10 0x31"}, size, "5-10 real, 25-30 real"},
	} {
		o := replayOf(newSet(t, DefaultLimits(), named, nil, nil), c.runs.history()).Rules[c.rule]
		if got := o.brief(); got != c.want || o.FalseAlarms != strings.Count(c.want, "false") {
			t.Errorf("%s: %s is %q with %d false alarms, want %q", name, o.ID, got, o.FalseAlarms, c.want)
		}
	}
}

func TestReplaySaysWhatIsCaughtAndMissed(t *testing.T) {
	limits := DefaultLimits()
	limits.WorkersFor = 30 * time.Minute
	s := newSet(t, limits, named, nil, nil)
	got := replayOf(s, runs{audit.Workers: "4x10 0x60 4x30 0x20 4x10", audit.Backlog: "0x20 2e5x50 0x60"}.history()).catches()
	want := "The stall at 1970-01-01 01:40 would have been missed. " +
		"The stall at 1970-01-01 00:10 would have been caught after 15 min, by backlog_size."
	if strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAYearIsQuickAndFitsAScreen(t *testing.T) {
	const hours = 365 * 24
	h := runs{audit.Workers: strings.Repeat("4x10 0x20 4x30 ", hours),
		audit.Backlog: strings.Repeat("0x10 50x20 0x10 2e5x10 0x10 ", hours)}.history()
	s := newSet(t, DefaultLimits(), named, nil, nil)
	began := time.Now()
	result := Result{Set: s, Replay: replayOf(s, h)}
	var view layout.Screen
	result.screen(&view)
	screen := view.Render(layout.Style{})
	if took := time.Since(began); took > 10*time.Second {
		t.Errorf("it took %s", took)
	}
	size, low := result.Replay.Rules[1], result.Replay.Rules[2]
	if size.FalseAlarms != hours || len(low.Firings) != hours || low.FalseAlarms != 0 {
		t.Errorf("got %d false alarms of the backlog, and %d in %d firings of the workers", size.FalseAlarms, low.FalseAlarms, len(low.Firings))
	}
	if strings.Count(screen, "\n") > 60 || !strings.Contains(screen, "17,510 more firings") {
		t.Errorf("the screen is\n%s", screen)
	}
}
