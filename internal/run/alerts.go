package run

import (
	"context"
	"slices"
	"time"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/pipeline/alerts"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// AlertsRequest is what the alerts command is given beyond a Spec.
type AlertsRequest struct {
	Limits alerts.Limits
	// LimitFlags are the flags that changed a limit, which suggested commands repeat.
	LimitFlags []string
	Channels   []string
	Replay     bool
}

// Alerts makes the alerts, and replays them over any history. A history that could not be read is in the evidence, and is no error.
func (j *Job) Alerts(ctx context.Context, request AlertsRequest) (result alerts.Result, evidence history.Evidence, err error) {
	result.Now, err = j.Clock()
	if err != nil {
		return result, evidence, err
	}
	if err := j.checkPipelineOutputs(ctx); err != nil {
		return result, evidence, err
	}
	past, err := j.findReplayHistory(request.Replay, result.Now)
	if err != nil {
		return result, evidence, err
	}
	var flags flagList
	flags.addPipeline(j.History.Pipeline)
	result.Flags = slices.Concat(flags, request.LimitFlags)
	result.Set, err = alerts.New(request.Limits, past.pipeline, request.Channels, j.History.Queries)
	if err == nil {
		err = result.Check(alerts.Format(j.Format))
	}
	if err != nil || len(past.sources) == 0 {
		return result, evidence, err
	}
	ctx, done := j.Work(ctx)
	defer done()
	result.Replay, err = past.replay(ctx, result.Set)
	return result, past.evidence, err
}

// findReplayHistory leaves Google Cloud out unless it was asked for, as here the names are given to write policies.
func (j Job) findReplayHistory(replay bool, now time.Time) (*historySources, error) {
	if j.History.Prometheus == "" {
		j.History.Queries = nil // They are for the rules alone.
	}
	past, err := j.findHistory("", now)
	switch {
	case err != nil:
		return nil, err
	case replay && len(past.sources) == 0:
		return nil, fault.Inputf("--replay needs --project with --subscription or --job; or give --history FILE or --prometheus URL")
	case j.History.Save != "" && len(past.sources) == 0:
		return nil, fault.Inputf("--save-history has nothing to save; give --project with --subscription or --job, or --prometheus URL")
	case !replay && j.History.Save == "":
		past.sources = slices.DeleteFunc(past.sources, func(source history.Source) bool {
			_, isMonitoring := source.(history.Monitoring)
			_, isDataflow := source.(history.Dataflow)
			return isMonitoring || isDataflow
		})
	}
	return past, nil
}

// replay keeps Dataflow's job records out of the readings. They help to find stalls, but no alert sees them:
// they give 0 workers for a stopped job, whose metrics just end.
func (h *historySources) replay(ctx context.Context, set *alerts.Set) (*alerts.Replay, error) {
	period := history.Recent(h.now)
	var metrics []history.Source
	var until time.Time
	for i, source := range h.sources {
		if _, isRecords := source.(history.Dataflow); isRecords {
			continue
		}
		if _, isFile := source.(*history.File); !isFile {
			until = period.To
		}
		h.sources[i] = &fetchedOnce{Source: source}
		metrics = append(metrics, h.sources[i])
	}
	if err := h.gather(ctx, period); err != nil {
		return nil, err
	}
	readings, err := history.Gather(progress.With(ctx, func(string) {}), metrics, period)
	if err != nil {
		return nil, err
	}
	if readings.Failure() != nil {
		until = time.Time{}
	}
	return set.Replay(readings.History, h.evidence, until, h.now.Location()), nil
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
