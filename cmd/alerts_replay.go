package cmd

import (
	"context"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/alerts"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/progress"
)

// planReplay leaves Google Cloud out unless it was asked for, as here the names are given to write policies.
func (a *app) planReplay(f *alertsFlags, now time.Time) (*historyPlan, error) {
	flags := f.history
	if flags.prometheus == "" {
		flags.queries = nil // They are for the rules alone.
	}
	plan, err := a.planHistory(&flags, "", now)
	switch {
	case err != nil:
		return nil, err
	case f.replay && len(plan.sources) == 0:
		return nil, fault.Inputf("--replay needs --project with --subscription or --job; or give --history FILE or --prometheus URL")
	case flags.save != "" && len(plan.sources) == 0:
		return nil, fault.Inputf("--save-history has nothing to save; give --project with --subscription or --job, or --prometheus URL")
	case !f.replay && flags.save == "":
		plan.sources = slices.DeleteFunc(plan.sources, func(source history.Source) bool {
			switch source.(type) {
			case history.Monitoring, history.Dataflow:
				return true
			}
			return false
		})
	}
	return plan, nil
}

// replayAlerts keeps Dataflow's job records out of the readings. They help to find stalls, but no alert sees them:
// they give 0 workers for a stopped job, whose metrics just end.
func replayAlerts(ctx context.Context, set *alerts.Set, plan *historyPlan, now time.Time) (*alerts.Replay, error) {
	period := history.Recent(now)
	var metrics []history.Source
	var until time.Time
	for i, source := range plan.sources {
		if _, isRecords := source.(history.Dataflow); isRecords {
			continue
		}
		if _, isFile := source.(*history.File); !isFile {
			until = period.To
		}
		plan.sources[i] = &fetchedOnce{Source: source}
		metrics = append(metrics, plan.sources[i])
	}
	if err := plan.gather(ctx, period); err != nil {
		return nil, err
	}
	readings, err := history.Gather(progress.With(ctx, func(string) {}), metrics, period)
	if err != nil {
		return nil, err
	}
	if readings.Failure() != nil {
		until = time.Time{}
	}
	return set.Replay(readings.History, plan.evidence, until, now.Location()), nil
}

// fetchedOnce is a source that repeats its first answer.
type fetchedOnce struct {
	history.Source
	evidence *history.Evidence
	err      error
}

func (s *fetchedOnce) Fetch(ctx context.Context, period history.Period) (history.Evidence, error) {
	if s.evidence == nil {
		evidence, err := s.Source.Fetch(ctx, period)
		s.evidence, s.err = &evidence, err
	}
	return *s.evidence, s.err
}
