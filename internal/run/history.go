package run

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// prometheusToken names the variable that holds a bearer token, which a flag would show to other users.
const prometheusToken = "UNREPLAY_PROMETHEUS_TOKEN"

// expiryNotice is how long before evidence expires an audit says so.
const expiryNotice = 14 * 24 * time.Hour

// historySources is where a job's history will come from, with its files read.
type historySources struct {
	asked  spec.History
	access google.Access
	now    time.Time
	// pipeline is the one asked for, with its project filled in.
	pipeline google.Pipeline
	sources  []history.Source
	// flags give a suggested command the same history, and prometheus is the server's address. Neither holds a secret.
	flags      flagList
	prometheus string
	// evidence is what gather found.
	evidence history.Evidence
}

func (j *Job) historyOutput() Output { return Output{"--save-history", j.History.Save} }

func (l *flagList) addPipeline(p google.Pipeline) {
	l.add("--subscription", p.Subscription)
	l.add("--job", p.Jobs...)
	l.add("--region", p.Region)
	l.add("--project", p.Project)
	l.add("--consumer-group", p.ConsumerGroup)
}

// findHistory refuses bad settings and files before anything slow is begun. Google Cloud is asked only if a project is
// known, from the settings or else the source. Without one, the names just pick among what files and Prometheus hold.
func (j *Job) findHistory(sourceProject string, now time.Time) (*historySources, error) {
	asked := j.History
	pipeline, err := asked.Pipeline.Resolve(sourceProject)
	if err != nil {
		return nil, err
	}
	h := &historySources{asked: asked, access: google.Access{Endpoint: j.Endpoint}, now: now, pipeline: pipeline}
	files, err := history.ReadFiles(asked.Files, pipeline, now, j.Rule.TimeFormat)
	if err != nil && !j.unattended {
		return nil, err
	}
	for _, file := range files {
		h.sources = append(h.sources, file)
	}
	h.flags.add("--history", asked.Files...)
	if slices.ContainsFunc(files, func(file *history.File) bool { return file.NeedsTimeFormat }) {
		h.flags.add("--time-format", j.Rule.TimeFormat)
	}
	h.flags.addPipeline(asked.Pipeline)
	if h.isLive() {
		h.sources = append(h.sources, history.Monitoring{Access: h.access, Pipeline: pipeline})
	}
	if h.isLive() && len(pipeline.Jobs) > 0 {
		h.sources = append(h.sources, history.Dataflow{Access: h.access, Pipeline: pipeline})
	}
	return h, h.addPrometheus()
}

func (h *historySources) addPrometheus() error {
	if h.asked.Prometheus == "" && len(h.asked.Queries) > 0 {
		return fault.Inputf("--prometheus-query needs --prometheus URL")
	}
	if h.asked.Prometheus == "" {
		return nil
	}
	server, err := history.NewPrometheus(h.asked.Prometheus, os.Getenv(prometheusToken), h.asked.Queries, h.pipeline)
	if err != nil {
		return err
	}
	h.sources = append(h.sources, server)
	h.prometheus = server.Address()
	h.flags.add("--prometheus", h.prometheus)
	h.flags.add("--prometheus-query", h.asked.Queries...)
	return nil
}

func (h *historySources) isLive() bool { return h.pipeline.IsNamed() && h.pipeline.Project != "" }

// checkUsed refuses settings that would do nothing in an audit.
func (h *historySources) checkUsed() error {
	namesPickSeries := h.prometheus != "" || slices.ContainsFunc(h.sources, func(source history.Source) bool {
		file, isFile := source.(*history.File)
		return isFile && file.HasNames
	})
	switch {
	case h.pipeline.IsNamed() && !h.isLive() && !namesPickSeries:
		return fault.Inputf("--subscription and --job need --project, as the source does not name one")
	case !h.pipeline.IsNamed() && (h.asked.Pipeline.Project != "" || h.asked.Pipeline.Region != ""):
		return fault.Inputf("--project and --region say where to find a --subscription or a --job; give one of those too")
	case h.pipeline.ConsumerGroup != "" && h.prometheus == "" && len(h.asked.Files) == 0:
		return fault.Inputf("--consumer-group needs --prometheus URL, or a saved reply as --history FILE")
	case h.asked.Save != "" && len(h.sources) == 0:
		return fault.Inputf("--save-history has nothing to save; give --subscription and --job, or --prometheus")
	}
	return nil
}

// gather reads the sources, and saves what they gave if that was asked for. Its only error is an interrupt.
func (h *historySources) gather(ctx context.Context, period history.Period) (err error) {
	h.evidence, err = history.Gather(ctx, h.sources, period)
	if err != nil {
		return err
	}
	e, path := &h.evidence, h.asked.Save
	note := func(format string, value any) { e.Notes = append(e.Notes, fmt.Sprintf(format, value)) }
	switch {
	case path == "" && !e.Expires.IsZero() && e.Expires.Sub(h.now) < expiryNotice:
		note("Cloud Monitoring keeps 6 weeks, so this evidence begins to expire on %s. Keep it with --save-history FILE.",
			audit.DateOf(e.Expires.In(h.now.Location())))
	case path == "":
	case len(e.History) == 0 || (e.Failure() != nil && safefile.Exists(path)):
		note("%s was not written, as the history could not all be read.", path)
	default:
		if err := history.Save(path, e.History); err != nil {
			message := fmt.Sprintf("The history was not saved: %v.", err)
			e.Problems = append(e.Problems, audit.HistoryProblem{Failed: true, Message: message, Advice: "Mend that and run this again."})
		} else {
			note("The history is saved; read it again with %s.", words.Command("--history", path))
		}
	}
	return nil
}

// addTo fetches the history for an audit, once its incidents are known.
func (h *historySources) addTo(ctx context.Context, counted audit.Table, in *audit.Input) error {
	if err := h.gather(ctx, history.PeriodOf(counted, h.now)); err != nil {
		return err
	}
	in.History = h.evidence.History
	in.HistoryProblems = h.evidence.Problems
	in.Notes = append(in.Notes, h.evidence.Notes...)
	if in.Retention != 0 || !h.isLive() || h.pipeline.Subscription == "" {
		return nil
	}
	// The retention matters only to a stall. If it cannot be read, the finding says that it is assumed.
	if slices.ContainsFunc(in.History.Episodes(), func(e audit.Episode) bool { return e.Kind == audit.CauseStall }) {
		if subscription, err := h.access.Subscription(ctx, h.pipeline); err == nil {
			in.Retention = google.Retention(subscription)
		}
	}
	return nil
}
