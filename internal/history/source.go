// Package history gathers what is known of a pipeline's backlog and workers over time: from files, Cloud Monitoring,
// Dataflow and Prometheus. Each gives series with their gaps marked, as only it knows what a missing point means.
package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Source is one place that keeps history.
type Source interface {
	// Name is what messages call it. It holds no secret.
	Name() string
	// Fetch returns what the source has of the period, and perhaps more. With an error it still returns what it got.
	Fetch(ctx context.Context, period Period) (Evidence, error)
}

// Period is the time that history is wanted for.
type Period struct {
	From, To time.Time
	// Now is the present, in the zone that messages give times in.
	Now time.Time
	// Incidents are when the copies to be explained begin, in order.
	Incidents []time.Time
}

// Evidence is what one source or several gave.
type Evidence struct {
	History  audit.History
	Problems []audit.HistoryProblem
	// Notes say how the history was read.
	Notes []string
	// Expires, unless zero, is when a source will begin to delete its readings of an incident.
	Expires time.Time

	// partitions are Kafka's. Gather turns them into metrics.
	partitions map[partitionID]partition
}

const (
	day = 24 * time.Hour
	// leadIn reaches the start of a stall, and followUp the latest seek that any retention allows.
	leadIn, followUp = 7 * day, 31 * day
	// longestPeriod bounds the calls that one audit makes.
	longestPeriod = 400 * day
)

// Recent is the period for a command that has no table: all that Cloud Monitoring keeps.
func Recent(now time.Time) Period {
	return Period{From: now.Add(-monitoringRetention).Truncate(time.Minute), To: now.Truncate(time.Minute), Now: now}
}

// PeriodOf is the period that can explain an audit: its incidents, and its last six weeks for stalls with no copies.
func PeriodOf(table audit.Table, now time.Time) Period {
	if table.Range.From == nil || table.Range.To == nil {
		return Recent(now)
	}
	p := Period{Now: now}
	end := earliest(now, (*table.Range.To + 1).Start(now.Location()))
	start := latest(table.Range.From.Start(now.Location()), end.Add(-monitoringRetention))
	for _, incident := range table.Incidents {
		if incident.Cause.Kind != audit.CauseChronic {
			p.Incidents = append(p.Incidents, incident.FirstCopyTime)
			start = earliest(start, latest(incident.FirstCopyTime, end.Add(-longestPeriod)))
		}
	}
	p.From = earliest(start, end).Add(-leadIn).Truncate(time.Minute)
	p.To = earliest(now, end.Add(followUp)).Truncate(time.Minute)
	return p
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }

func (p Period) clock(t time.Time) string { return words.Minute(t.In(p.Now.Location())) }

func (p Period) String() string {
	return fmt.Sprintf("from %s to %s %s", p.clock(p.From), p.clock(p.To), p.Now.Location())
}

// Gather asks each source in turn. An earlier one's readings stand, and later ones fill its gaps.
// A source that fails, or runs out of time, becomes a problem and stops nothing. Only an interrupt is an error.
func Gather(ctx context.Context, sources []Source, period Period) (Evidence, error) {
	all := Evidence{History: audit.History{}}
	for _, source := range sources {
		progress.Step(ctx, "Read the history from "+source.Name())
		got, err := source.Fetch(ctx, period)
		if errors.Is(ctx.Err(), context.Canceled) {
			return all, ctx.Err()
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("it did not answer in time; try again, or raise --timeout")
		}
		if err != nil {
			got.Problems = append(got.Problems, audit.HistoryProblem{Failed: true,
				Message: fmt.Sprintf("The history from %s could not be read: %s.", source.Name(), strings.TrimSuffix(err.Error(), ".")),
				Advice:  "The counts stand, but a cause may have been missed. Mend that and run this again."})
		}
		all.join(got)
	}
	all.judgeOffsets()
	return all, nil
}

// join adds later evidence, which fills the gaps.
func (e *Evidence) join(later Evidence) {
	for metric, points := range later.History {
		e.add(metric, points)
	}
	for id, p := range later.partitions {
		e.addPartition(id, p)
	}
	e.Problems = append(e.Problems, later.Problems...)
	e.Notes = append(e.Notes, later.Notes...)
	if !later.Expires.IsZero() {
		e.Expires = later.Expires
	}
}

// Failure is the first source that failed, as an error, or nil. Each such message starts with "The history".
func (e Evidence) Failure() error {
	for _, problem := range e.Problems {
		if problem.Failed {
			return errors.New("t" + strings.TrimSuffix(problem.Message[1:], "."))
		}
	}
	return nil
}

// addProblem records that a source was read and did not have something.
func (e *Evidence) addProblem(message, advice string) {
	e.Problems = appendOnce(e.Problems, audit.HistoryProblem{Message: message, Advice: advice})
}

func appendOnce[Item comparable](list []Item, item Item) []Item {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// add merges a series into what is already known of its metric.
func (e *Evidence) add(metric audit.Metric, points []audit.Point) {
	e.set(metric, merge(metric, e.History[metric], points))
}

// set keeps a series if it has any reading.
func (e *Evidence) set(metric audit.Metric, points []audit.Point) {
	if e.History == nil {
		e.History = audit.History{}
	}
	if slices.ContainsFunc(points, isKnown) {
		e.History[metric] = points
	}
}
