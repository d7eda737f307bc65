package cmd

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/pipeline"
	"github.com/unreplay/unreplay/report"
)

type pipelineFlags struct {
	history historyFlags
	stated  pipeline.Stated
	output  *outputFlags
	failOn  audit.Severity
}

func (a *app) pipelineCommand() *cobra.Command {
	f := &pipelineFlags{}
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
	flags := command.Flags()
	f.history.add(flags)
	f.history.addTimeFormat(flags)
	flags.Lookup("project").Usage = "the `PROJECT` of the subscription and the job"
	flags.Var(&f.stated.WriteMethod, "write-method", "how the job writes to BigQuery: "+pipeline.WriteMethods)
	flags.StringVar(&f.stated.IDAttribute, "id-attribute", "", "the `NAME` in the job's id_label or withIdAttribute, or "+pipeline.NoIDAttribute)
	choiceFlag(command, &f.stated.ExternalCalls, "external-calls", "the job's calls to outside services",
		pipeline.CallsUnknown, pipeline.CallsNone, pipeline.CallsIdempotent, pipeline.CallsUnguarded)
	f.output = addOutputFlags(command, report.Table, report.JSON, report.Markdown)
	addFailOn(command, &f.failOn)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := a.resolvePipeline(flags, &f.history, args); err != nil {
			return err
		}
		return a.auditPipeline(ctx, f)
	})
	return command
}

func (a *app) auditPipeline(ctx context.Context, f *pipelineFlags) error {
	now, err := a.clock(time.UTC)
	if err != nil {
		return err
	}
	plan, err := a.planHistory(&f.history, "", now)
	switch {
	case err != nil:
		return err
	case !plan.pipeline.IsNamed():
		return fault.Inputf("audit pipeline needs --subscription or --job, or both, with --project")
	case !plan.isLive():
		return fault.Inputf("--subscription and --job need --project, or a subscription written as projects/PROJECT/subscriptions/NAME")
	}
	if err := a.checkOutputs(ctx, f.history.paths(), f.output.file(), f.history.output()); err != nil {
		return err
	}
	in := pipeline.Input{Stated: f.stated, Now: now}
	if strings.EqualFold(in.Stated.IDAttribute, pipeline.NoIDAttribute) {
		in.Stated.IDAttribute = pipeline.NoIDAttribute // As Python spells it, it is not an attribute's name.
	}
	if err := a.work(ctx, func(ctx context.Context) (err error) {
		if in.Settings, err = pipeline.Read(ctx, a.google, plan.pipeline); err != nil {
			return err
		}
		// One name may have led to the other, whose metrics are wanted too.
		for i, source := range plan.sources {
			if metrics, ok := source.(history.Monitoring); ok {
				metrics.Pipeline = in.Names
				plan.sources[i] = metrics
			}
		}
		return plan.gather(ctx, history.Recent(now))
	}); err != nil {
		return err
	}
	in.Evidence = plan.evidence
	result := pipeline.Audit(in)
	if err := a.emit(f.output.path, func(w io.Writer) error { return result.Write(w, f.output.format, a.style(f.output.path)) }); err != nil {
		return err
	}
	a.noteFindings(result.Findings, f.failOn)
	return in.Unfinished()
}
