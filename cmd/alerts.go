package cmd

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/internal/alerts"
)

type alertsFlags struct {
	history historyFlags
	limits  alerts.Limits
	// limitFlags set the limits, and suggested commands repeat them.
	limitFlags *pflag.FlagSet
	channels   []string
	replay     bool
	zone       string
	format     alerts.Format
	output     string
}

func (a *app) alertsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "alerts [@NAME]",
		Short: "Write alerts that catch a stall, and replay them over a history",
		Long: `Write four alerts for gcloud, Terraform or Prometheus: an old backlog, a large
backlog, too few workers, and no data on workers. It creates nothing itself, and
needs no network or credentials to write them.

Given a history, say when each would have fired. A firing that overlaps no stall
or seek, nor the drain after one, is a false alarm.`,
		Example: `  unreplay alerts --history history.csv --max-age 30m
  unreplay alerts --subscription sub --job my-job --project my-project --replay
  unreplay alerts --subscription sub --job my-job --project my-project \
    --notification-channel 1234567890 --format terraform --output alerts.tf
  unreplay alerts --format prometheus \
    --prometheus-query 'backlog=kafka_consumergroup_lag{consumergroup="loader"}'`,
		Args: pipelineArgs,
	}
	f, flags := &alertsFlags{}, command.Flags()
	f.history.add(flags)
	f.history.addTimeFormat(flags)
	flags.Lookup("project").Usage = "the `PROJECT` of the subscription, the job and the policies"
	f.addLimits()
	flags.AddFlagSet(f.limitFlags)
	flags.StringSliceVar(&f.channels, "notification-channel", nil, "the `ID` or full name of a Cloud Monitoring channel to notify (repeatable)")
	flags.BoolVar(&f.replay, "replay", false, "fetch the last 6 weeks from Google Cloud, and replay the alerts over them")
	flags.StringVar(&f.zone, "tz", "UTC", "the `ZONE` of the times shown, and of a history's times that have none")
	choiceFlag(command, &f.format, "format", "how to write the result", alerts.Table, alerts.JSON, alerts.Markdown, alerts.Gcloud, alerts.Terraform, alerts.Prometheus)
	flags.StringVarP(&f.output, "output", "o", "", "write the result to this `FILE`")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := a.resolvePipeline(flags, &f.history, args); err != nil {
			return err
		}
		return a.alerts(ctx, f)
	})
	return command
}

func (f *alertsFlags) addLimits() {
	f.limits, f.limitFlags = alerts.DefaultLimits(), pflag.NewFlagSet("limits", pflag.ContinueOnError)
	l, flags := &f.limits, f.limitFlags
	flags.Var((*length)(&l.Age), "max-age", "alert when the oldest message is older than this")
	flags.Int64Var(&l.Backlog, "max-backlog", l.Backlog, "alert when more than `N` messages wait")
	flags.Int64Var(&l.Workers, "min-workers", l.Workers, "alert when fewer than `N` workers run")
	flags.Var((*length)(&l.AgeFor), "age-for", "how long the age must stay over --max-age")
	flags.Var((*length)(&l.BacklogFor), "backlog-for", "how long the backlog must stay over --max-backlog")
	flags.Var((*length)(&l.WorkersFor), "workers-for", "how long the workers must stay below --min-workers")
	flags.Var((*length)(&l.AbsentFor), "absent-for", "alert after this long with no data on workers")
	flags.VisitAll(func(flag *pflag.Flag) { flag.DefValue = brief(flag.DefValue) })
}

// brief spells 1h0m0s as 1h.
func brief(value string) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(value)
}

// again lists the flags that name the pipeline and change a limit.
func (f *alertsFlags) again() []string {
	var repeated flagList
	repeated.addPipeline(f.history.pipeline)
	f.limitFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			repeated.add("--"+flag.Name, brief(flag.Value.String()))
		}
	})
	return repeated
}

func (a *app) alerts(ctx context.Context, f *alertsFlags) error {
	zone, err := loadZone(f.zone)
	if err != nil {
		return err
	}
	now, err := a.clock(zone)
	if err != nil {
		return err
	}
	if err := a.checkOutputs(ctx, f.history.paths(), output{"--output", f.output}, f.history.output()); err != nil {
		return err
	}
	plan, err := a.planReplay(f, now)
	if err != nil {
		return err
	}
	result := alerts.Result{Now: now, Flags: f.again()}
	if result.Set, err = alerts.New(f.limits, plan.pipeline, f.channels, f.history.queries); err != nil {
		return err
	}
	if err := result.Check(f.format); err != nil {
		return err
	}
	if len(plan.sources) > 0 {
		if err := a.work(ctx, func(ctx context.Context) (err error) {
			result.Replay, err = replayAlerts(ctx, result.Set, plan, now)
			return err
		}); err != nil {
			return err
		}
	}
	if err := a.emit(f.output, func(w io.Writer) error { return result.Write(w, f.format, a.style(f.output)) }); err != nil {
		return err
	}
	if f.format.IsPolicy() {
		fmt.Fprint(a.stderr, result.Aside(f.format, !a.quiet))
	}
	return plan.evidence.Failure()
}
