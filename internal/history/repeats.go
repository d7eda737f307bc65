package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file undoes the ways in which Prometheus and its exporters repeat a reading.

const (
	// lookback is how long a query goes on giving the last sample of a series that ended unmarked, as the exporter's do.
	lookback = 5 * time.Minute
	// coarsestStep is the longest time between samples that is taken for a step, and not for a silence between events.
	coarsestStep = time.Hour
)

// rises counts each event once, whether samples repeat a count of events or keep a running total, as aggregate-deltas does.
// A count that falls, or follows a silence, has begun again.
func rises(samples []audit.Point) []audit.Point {
	samples = known(samples)
	silence := sameEvent
	if step := MedianStep(samples); step <= coarsestStep {
		silence = max(silence, step*3/2)
	}
	events := slices.Clone(samples)
	for i := 1; i < len(samples); i++ {
		before, now := samples[i-1], samples[i]
		if now.Time.Sub(before.Time) <= silence && *now.Value >= *before.Value {
			events[i].Value = new(*now.Value - *before.Value)
		}
	}
	return events
}

// undoLookback takes a second job that lasts no longer than the lookback for one that took over from the first.
func (e *Evidence) undoLookback() {
	jobs := e.History[audit.Jobs]
	var replacements []audit.Point
	for i := 1; i < len(jobs); i++ {
		before := jobs[i-1].Value
		if before == nil || *before == 0 || !isKnown(jobs[i]) || *jobs[i].Value <= *before {
			continue
		}
		end := i + slices.IndexFunc(jobs[i:], func(p audit.Point) bool { return !isKnown(p) || *p.Value <= *before })
		if end < i || jobs[end-1].Time.Sub(jobs[i].Time) > lookback {
			continue
		}
		replacements = append(replacements, pointAt(jobs[i].Time, 1))
		for during := i; during < end; during++ {
			jobs[during].Value = before
		}
	}
	if len(replacements) > 0 {
		e.add(audit.Replacements, replacements)
		e.Notes = append(e.Notes, fmt.Sprintf("Prometheus repeats a series for %s after it ends, "+
			"so a second job that lasted no longer was read as a replacement.", words.Duration(lookback)))
	}
}
