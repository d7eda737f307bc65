package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// track is one line of a timeline: a value for each step, which is NaN where it is unknown.
type track struct {
	label string
	steps []float64
	// most is the value of a full block, and scale spells it.
	most  float64
	scale string
}

// timeline draws the history and the copies on one time axis. It is empty if the incident has no timeline.
func timeline(t audit.Table, incident audit.Incident) string {
	view := incident.Timeline
	if view == nil || len(view.Copies) == 0 || !view.To.After(view.From) {
		return ""
	}
	tracks := historyTracks(t.History, view)
	if len(tracks) == 0 {
		return ""
	}
	copies := track{label: "Copies", most: float64(slices.Max(view.Copies))}
	for _, n := range view.Copies {
		copies.steps = append(copies.steps, float64(n))
	}
	copies.scale = compact(copies.most)

	var drawn string
	legend := "· none"
	for _, track := range append(tracks, copies) {
		drawn += track.String() + "\n"
		if slices.ContainsFunc(track.steps, math.IsNaN) {
			legend = "· none  ? unknown"
		}
	}
	zone := zoneOf(t)
	step := view.To.Sub(view.From) / time.Duration(len(view.Copies))
	axis := ""
	for column := 0; column+tickWidth <= len(view.Copies); column += tickWidth {
		axis += fmt.Sprintf("%-*s", tickWidth, view.From.Add(time.Duration(column)*step).In(zone).Format("└01-02 15:04"))
	}
	legend = fmt.Sprintf("%s a column (%s)  %s  █ the figure at right", words.Duration(step), zone, legend)
	return drawn + labelled("", strings.TrimSpace(axis)) + "\n" + labelled("", legend)
}

// tickWidth is the columns between two times on the axis.
const tickWidth = 16

func labelled(label, text string) string { return fmt.Sprintf("%-9s%s", label, text) }

func historyTracks(history audit.History, view *audit.Timeline) []track {
	read := func(label string, metric audit.Metric, pick func(a, b float64) float64) track {
		t := sample(history[metric], view, pick, metric != audit.Seeks && metric != audit.RewoundOffsets)
		t.label, t.scale = label, compact(t.most)
		return t
	}
	// Workers show each step's fewest, so that a brief loss is seen.
	workers := read("Workers", audit.Workers, math.Min)
	if workers.isUnknown() {
		workers = read("vCPUs", audit.VCPUs, math.Min)
	}
	tracks := []track{workers}
	if jobs := read("Jobs", audit.Jobs, math.Max); jobs.most > 1 || slices.Contains(jobs.steps, 0) {
		tracks = append(tracks, jobs)
	}
	if seeks := read("Seeks", audit.Seeks, math.Max); seeks.most > 0 {
		tracks = append(tracks, seeks)
	}
	if stalled := read("Stalled", audit.StalledPartitions, math.Max); stalled.most > 0 {
		tracks = append(tracks, stalled)
	}
	if rewound := read("Rewound", audit.RewoundOffsets, math.Max); rewound.most > 0 {
		tracks = append(tracks, rewound)
	}
	backlog := read("Backlog", audit.Backlog, math.Max)
	if backlog.isUnknown() {
		backlog = read("Age", audit.BacklogAgeSeconds, math.Max)
		backlog.scale = roughly(backlog.most)
	}
	return slices.DeleteFunc(append(tracks, backlog), track.isUnknown)
}

func (t track) isUnknown() bool {
	return !slices.ContainsFunc(t.steps, func(v float64) bool { return !math.IsNaN(v) })
}

// sample picks among the readings of each step. Unless they hold until the next, a step with none is 0.
func sample(points []audit.Point, view *audit.Timeline, pick func(a, b float64) float64, holds bool) track {
	t := track{steps: make([]float64, len(view.Copies))}
	step := max(1, view.To.Sub(view.From)/time.Duration(len(t.steps)))
	if holds {
		t.steps = slices.Repeat([]float64{math.NaN()}, len(t.steps))
	}
	for i, point := range points {
		until := point.Time
		if holds && i+1 < len(points) {
			until = points[i+1].Time.Add(-1)
		}
		if point.Value == nil || until.Before(view.From) {
			continue
		}
		last := min(until.Sub(view.From)/step, time.Duration(len(t.steps)-1))
		for column := max(0, point.Time.Sub(view.From)/step); column <= last; column++ {
			t.most = max(t.most, *point.Value)
			if math.IsNaN(t.steps[column]) {
				t.steps[column] = *point.Value
			}
			t.steps[column] = pick(t.steps[column], *point.Value)
		}
	}
	return t
}

func (t track) String() string {
	blocks := []rune("▁▂▃▄▅▆▇█")
	drawn := make([]rune, len(t.steps))
	for i, value := range t.steps {
		switch {
		case math.IsNaN(value):
			drawn[i] = '?'
		case value <= 0:
			drawn[i] = '·'
		default:
			drawn[i] = blocks[max(0, int(math.Ceil(value/t.most*float64(len(blocks))))-1)]
		}
	}
	return labelled(t.label, string(drawn)+" "+t.scale)
}

// compact spells a number in at most six characters.
func compact(n float64) string {
	if n < 10_000 {
		return words.Number(int64(math.Round(n)))
	}
	value, prefix := humanize.ComputeSI(n * 1.0005) // So that 999,999 is 1M.
	return fmt.Sprintf("%.3g%s", value/1.0005, prefix)
}

// roughly spells seconds in their largest unit.
func roughly(seconds float64) string {
	switch {
	case seconds >= 3600:
		return compact(seconds/3600) + " h"
	case seconds >= 60:
		return compact(seconds/60) + " min"
	}
	return compact(seconds) + " s"
}
