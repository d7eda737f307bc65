package chart

import (
	"slices"

	"github.com/unreplay/unreplay/audit"
)

// series is one metric of the history, in a panel of its own.
type series struct {
	// name goes in a sentence, and title above the panel.
	name, title string
	levels      []level
}

// level is a value and the time for which it is known to hold.
type level struct {
	span
	value float64
}

// historySeries picks the metrics that have a reading on the axis.
func historySeries(history audit.History, axis span) []series {
	var all []series
	add := func(metric audit.Metric, name, title string, unit float64) bool {
		levels := levelsOf(history[metric], axis, unit)
		if len(levels) > 0 {
			all = append(all, series{name, title, levels})
		}
		return len(levels) > 0
	}
	if !add(audit.Backlog, "the backlog", "Backlog (messages)", 1) {
		add(audit.BacklogAgeSeconds, "the backlog's age", "Age of the backlog (minutes)", 60)
	}
	if !add(audit.Workers, "the workers", "Workers", 1) {
		add(audit.VCPUs, "the vCPUs", "vCPUs", 1)
	}
	// One job all along says nothing.
	if slices.ContainsFunc(levelsOf(history[audit.Jobs], axis, 1), func(l level) bool { return l.value != 1 }) {
		add(audit.Jobs, "the running jobs", "Jobs running", 1)
	}
	return all
}

// levelsOf holds each reading until the next. Nothing is known after the last.
func levelsOf(points []audit.Point, axis span, unit float64) []level {
	var levels []level
	for i, point := range points {
		held := span{max(axis.start, point.Time.Unix()), min(axis.end, points[min(i+1, len(points)-1)].Time.Unix())}
		if point.Value != nil && held.start <= held.end {
			levels = append(levels, level{held, max(0, *point.Value/unit)})
		}
	}
	return levels
}

// unbroken groups levels into runs with no gap.
func unbroken(levels []level) [][]level {
	var runs [][]level
	for i, l := range levels {
		if i == 0 || levels[i-1].end < l.start {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], l)
	}
	return runs
}

// gaps returns the parts of the axis that no level covers.
func gaps(levels []level, axis span) []span {
	var found []span
	from := axis.start
	for _, l := range append(slices.Clip(levels), level{span: span{axis.end, axis.end}}) {
		if l.start > from {
			found = append(found, span{from, l.start})
		}
		from = max(from, l.end)
	}
	return found
}

func highest(levels []level) (most float64) {
	for _, l := range levels {
		most = max(most, l.value)
	}
	return most
}
