package cmd

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/pipeline"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/report"
)

func (a *app) pipelineCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pipeline [@NAME]",
		Short: "Check the settings of a subscription, its job and their alerts",
		Long: `Read a Pub/Sub subscription, its Dataflow job and the alert policies. Report the
settings that can lose or repeat rows, each with its fix, and the guarantee at
each boundary. It only reads: it never pulls, acknowledges or seeks.

Either name is enough. What only the job's code shows is unknown unless you
state it with --write-method, --id-attribute and --external-calls.`,
		Example: `  unreplay audit pipeline --project my-project --subscription sub --job my-job
  unreplay audit pipeline --project my-project --job my-job --format json
  unreplay audit pipeline --subscription projects/my-project/subscriptions/sub \
    --write-method storage-write-api --id-attribute event_id`,
		Args: pipelineArgs,
	}
	stated := pipeline.Stated{ExternalCalls: pipeline.CallsUnknown}
	settings := append(a.outputSettings(report.Table, report.JSON, report.Markdown), a.spec.Setting("fail-on"),
		spec.Text("id-attribute", &stated.IDAttribute, "the `NAME` in the job's id_label or withIdAttribute, or "+pipeline.NoIDAttribute),
		spec.Choice("external-calls", &stated.ExternalCalls, "the job's calls to outside services",
			pipeline.CallsUnknown, pipeline.CallsNone, pipeline.CallsIdempotent, pipeline.CallsUnguarded))
	a.define(command, spec.Pipeline, func(ctx context.Context, args []string) error { return a.auditPipeline(ctx, args, stated) }, settings...)
	command.Flags().Var(&stated.WriteMethod, "write-method", "how the job writes to BigQuery: "+pipeline.WriteMethods)
	reword(command, "project", "the `PROJECT` of the subscription and the job")
	reword(command, "time-format", historyTimeUsage)
	return command
}

const historyTimeUsage = "the `ORDER` of a history's dates, where both fit: month-first or day-first"

func (a *app) auditPipeline(ctx context.Context, args []string, stated pipeline.Stated) error {
	job, err := a.runner.ForPipeline(a.spec, args)
	if err != nil {
		return err
	}
	a.spec = job.Spec
	in, err := job.ReadPipeline(ctx, stated)
	if err != nil {
		return err
	}
	result := pipeline.Audit(in)
	if err := a.emit(job.Output, func(w io.Writer) error { return result.Write(w, job.Format, a.style(job.Output)) }); err != nil {
		return err
	}
	a.noteFindings(result.Findings, job.FailOn)
	return in.Unfinished()
}
