package cmd

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/pipeline/alerts"
	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/report"
)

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
	request := run.AlertsRequest{Limits: alerts.DefaultLimits()}
	limits := limitSettings(&request.Limits)
	var formats []report.Format
	for _, format := range []alerts.Format{alerts.Table, alerts.JSON, alerts.Markdown, alerts.Gcloud, alerts.Terraform, alerts.Prometheus} {
		formats = append(formats, report.Format(format))
	}
	settings := slices.Concat(limits, a.outputSettings(formats...), []spec.Setting{
		spec.Names("notification-channel", &request.Channels, "the `ID` or full name of a Cloud Monitoring channel to notify (repeatable)"),
		spec.Switch("replay", &request.Replay, "fetch the last 6 weeks from Google Cloud, and replay the alerts over them"),
		a.spec.Setting("tz"),
	})
	work := func(ctx context.Context, args []string) error {
		for _, limit := range limits {
			for _, value := range a.spec.Written(limit.Name) {
				request.LimitFlags = append(request.LimitFlags, "--"+limit.Name, value)
			}
		}
		return a.alerts(ctx, args, request)
	}
	a.define(command, spec.Pipeline, work, settings...)
	reword(command, "project", "the `PROJECT` of the subscription, the job and the policies")
	reword(command, "time-format", historyTimeUsage)
	reword(command, "tz", "the `ZONE` of the times shown, and of a history's times that have none")
	return command
}

func limitSettings(l *alerts.Limits) []spec.Setting {
	length := func(name string, field *time.Duration, usage string) spec.Setting {
		brief := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(field.String())
		return spec.Length(name, field, usage).Or(brief)
	}
	return []spec.Setting{
		length("max-age", &l.Age, "alert when the oldest message is older than this `TIME`"),
		spec.Number("max-backlog", &l.Backlog, "alert when more than `N` messages wait").Or(fmt.Sprint(l.Backlog)),
		spec.Number("min-workers", &l.Workers, "alert when fewer than `N` workers run").Or(fmt.Sprint(l.Workers)),
		length("age-for", &l.AgeFor, "the `TIME` for which the age must stay over --max-age"),
		length("backlog-for", &l.BacklogFor, "the `TIME` for which the backlog must stay over --max-backlog"),
		length("workers-for", &l.WorkersFor, "the `TIME` for which the workers must stay below --min-workers"),
		length("absent-for", &l.AbsentFor, "alert after this `TIME` with no data on workers"),
	}
}

func (a *app) alerts(ctx context.Context, args []string, request run.AlertsRequest) error {
	job, err := a.runner.ForPipeline(a.spec, args)
	if err != nil {
		return err
	}
	a.spec = job.Spec
	result, evidence, err := job.Alerts(ctx, request)
	if err != nil {
		return err
	}
	format := alerts.Format(job.Format)
	if err := a.emit(job.Output, func(w io.Writer) error { return result.Write(w, format, a.style(job.Output)) }); err != nil {
		return err
	}
	if format.IsPolicy() {
		fmt.Fprint(a.stderr, result.Aside(format, !job.Quiet))
	}
	return evidence.Failure()
}
