package cmd

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/words"
)

// prometheusToken names the variable that holds a bearer token, which a flag would show to other users.
const prometheusToken = "UNREPLAY_PROMETHEUS_TOKEN"

// expiryNotice is how long before evidence expires an audit says so.
const expiryNotice = 14 * 24 * time.Hour

// historyFlags say where a pipeline's history is.
type historyFlags struct {
	files      []string
	pipeline   google.Pipeline
	prometheus string
	queries    []string
	save       string
	timeFormat string
	// unattended lets an audit go on without a file that cannot be read, as nobody is there to mend it.
	unattended bool
}

func (f *historyFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.files, "history", nil, "a `[METRIC=]FILE` of backlog and workers over time: CSV, or a saved reply (repeatable)")
	flags.StringVar(&f.pipeline.Subscription, "subscription", "", "the Pub/Sub subscription's `NAME`")
	flags.StringSliceVar(&f.pipeline.Jobs, "job", nil, "the Dataflow job's `NAME` (repeatable)")
	flags.StringVar(&f.pipeline.Region, "region", "", "the job's `REGION` (default any)")
	flags.StringVar(&f.pipeline.Project, "project", "", "the `PROJECT` of the subscription and the job (default a BigQuery table's)")
	flags.StringVar(&f.prometheus, "prometheus", "", "read history from the Prometheus server at this `URL`")
	flags.StringArrayVar(&f.queries, "prometheus-query", nil, "a metric's PromQL, as `METRIC=QUERY` (repeatable)")
	flags.StringVar(&f.save, "save-history", "", "keep the history in this `FILE`, for --history after it has expired")
}

// addTimeFormat is for the commands that read no table, and so have no --time-format of their own.
func (f *historyFlags) addTimeFormat(flags *pflag.FlagSet) {
	flags.StringVar(&f.timeFormat, "time-format", "", "the `ORDER` of a history's dates, where both fit: month-first or day-first")
}

// paths lists the files that are read.
func (f *historyFlags) paths() []string {
	paths := make([]string, len(f.files))
	for i, argument := range f.files {
		_, paths[i] = history.Split(argument)
	}
	return paths
}

func (f *historyFlags) output() output { return output{"--save-history", f.save} }

// flagList is flags for a suggested command.
type flagList []string

// add gives the flag once for each value that is not empty.
func (l *flagList) add(flag string, values ...string) {
	for _, value := range values {
		if value != "" {
			*l = append(*l, flag, value)
		}
	}
}

func (l *flagList) addPipeline(p google.Pipeline) {
	l.add("--subscription", p.Subscription)
	l.add("--job", p.Jobs...)
	l.add("--region", p.Region)
	l.add("--project", p.Project)
}

// historyPlan is history flags that have been checked, with their files read.
type historyPlan struct {
	*historyFlags
	pipeline google.Pipeline
	sources  []history.Source
	// again gives a suggested command the same history, with no secret.
	again flagList
	// evidence is what gather found.
	evidence history.Evidence
}

// planHistory refuses bad flags and files before anything slow is begun. Google Cloud is asked only if a project is
// known, from the flags or else the fallback. Without one, the names just pick among what files and Prometheus hold.
func (a *app) planHistory(f *historyFlags, fallbackProject string, now time.Time) (*historyPlan, error) {
	pipeline, err := f.pipeline.Resolve(fallbackProject)
	if err != nil {
		return nil, err
	}
	p := &historyPlan{historyFlags: f, pipeline: pipeline}
	files, err := history.ReadFiles(f.files, pipeline, now, f.timeFormat)
	if err != nil && !f.unattended {
		return nil, err
	}
	for _, file := range files {
		p.sources = append(p.sources, file)
	}
	p.again.add("--history", f.files...)
	if slices.ContainsFunc(files, func(file *history.File) bool { return file.NeedsTimeFormat }) {
		p.again.add("--time-format", f.timeFormat)
	}
	p.again.addPipeline(f.pipeline)
	if p.isLive() {
		p.sources = append(p.sources, history.Monitoring{Access: a.google, Pipeline: pipeline})
	}
	if p.isLive() && len(pipeline.Jobs) > 0 {
		p.sources = append(p.sources, history.Dataflow{Access: a.google, Pipeline: pipeline})
	}
	if f.prometheus == "" && len(f.queries) > 0 {
		return nil, fault.Inputf("--prometheus-query needs --prometheus URL")
	} else if f.prometheus != "" {
		server, err := history.NewPrometheus(f.prometheus, os.Getenv(prometheusToken), f.queries, pipeline)
		if err != nil {
			return nil, err
		}
		p.sources = append(p.sources, server)
		p.again.add("--prometheus", server.Address())
		p.again.add("--prometheus-query", f.queries...)
	}
	return p, nil
}

func (p *historyPlan) isLive() bool { return p.pipeline.IsNamed() && p.pipeline.Project != "" }

// checkUsed refuses flags that would do nothing in an audit.
func (p *historyPlan) checkUsed() error {
	picks := p.prometheus != "" || slices.ContainsFunc(p.sources, func(source history.Source) bool {
		file, isFile := source.(*history.File)
		return isFile && file.HasNames
	})
	switch given := p.historyFlags.pipeline; {
	case p.pipeline.IsNamed() && !p.isLive() && !picks:
		return fault.Inputf("--subscription and --job need --project, as the source does not name one")
	case !p.pipeline.IsNamed() && (given.Project != "" || given.Region != ""):
		return fault.Inputf("--project and --region say where to find a --subscription or a --job; give one of those too")
	case p.save != "" && len(p.sources) == 0:
		return fault.Inputf("--save-history has nothing to save; give --subscription and --job, or --prometheus")
	}
	return nil
}

// gather reads the sources, and saves what they gave if that was asked for. Its only error is an interrupt.
func (p *historyPlan) gather(ctx context.Context, period history.Period) (err error) {
	if p.evidence, err = history.Gather(ctx, p.sources, period); err != nil {
		return err
	}
	e := &p.evidence
	_, missing := os.Stat(p.save)
	switch {
	case p.save == "":
		if left := e.Expires.Sub(period.Now); !e.Expires.IsZero() && left < expiryNotice {
			e.Notes = append(e.Notes, fmt.Sprintf("Cloud Monitoring keeps 6 weeks, so this evidence begins to expire on %s. Keep it with --save-history FILE.",
				audit.DateOf(e.Expires.In(period.Now.Location()))))
		}
	case len(e.History) == 0 || (e.Failure() != nil && missing == nil):
		e.Notes = append(e.Notes, fmt.Sprintf("%s was not written, as the history could not all be read.", p.save))
	default:
		if err := history.Save(p.save, e.History); err != nil {
			e.Problems = append(e.Problems, audit.HistoryProblem{Failed: true, Message: fmt.Sprintf("The history was not saved: %v.", err), Advice: "Mend that and run this again."})
		} else {
			e.Notes = append(e.Notes, fmt.Sprintf("The history is saved; read it again with %s.", words.Command("--history", p.save)))
		}
	}
	return nil
}

// addHistory returns what fetches the history for an audit, once its incidents are known.
func (a *app) addHistory(p *historyPlan, now time.Time) func(context.Context, audit.Table, *audit.Input) error {
	return func(ctx context.Context, counted audit.Table, in *audit.Input) error {
		if err := p.gather(ctx, history.PeriodOf(counted, now)); err != nil {
			return err
		}
		in.History, in.HistoryProblems, in.Notes = p.evidence.History, p.evidence.Problems, append(in.Notes, p.evidence.Notes...)
		// The retention matters only to a stall. If it cannot be read, the finding says that it is assumed.
		if in.Retention == 0 && p.isLive() && p.pipeline.Subscription != "" &&
			slices.ContainsFunc(in.History.Episodes(), func(e audit.Episode) bool { return e.Kind == audit.CauseStall }) {
			if subscription, err := a.google.Subscription(ctx, p.pipeline); err == nil {
				in.Retention = google.Retention(subscription)
			}
		}
		return nil
	}
}
