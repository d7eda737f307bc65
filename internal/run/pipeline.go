package run

import (
	"cmp"
	"context"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/pipeline"
	"github.com/unreplay/unreplay/internal/spec"
)

// ForPipeline returns a job that reads no table. Given a table's @NAME, it has that table's pipeline.
func (r Runner) ForPipeline(s spec.Spec, args []string) (*Job, error) {
	if len(args) == 0 {
		return r.Job(s)
	}
	j, err := r.Resolve(s, args[0])
	if err != nil {
		return nil, err
	}
	named := &j.History.Pipeline
	if j.driver() != nil && named.IsNamed() && !strings.Contains(named.Subscription, "/") {
		location, _ := j.driver().Locate(j.Origin) // The table itself need not be there.
		named.Project = cmp.Or(named.Project, location.Project)
	}
	return j, nil
}

func (j *Job) checkPipelineOutputs(ctx context.Context) error {
	return j.CheckOutputs(ctx, j.History.Paths(), Output{"--output", j.Output}, j.historyOutput())
}

// ReadPipeline reads the settings and the history of the job's pipeline.
func (j *Job) ReadPipeline(ctx context.Context, stated pipeline.Stated) (in pipeline.Input, err error) {
	j.Rule.TZ = "UTC"
	in.Stated = stated
	if strings.EqualFold(stated.IDAttribute, pipeline.NoIDAttribute) {
		in.Stated.IDAttribute = pipeline.NoIDAttribute // As Python spells it, it is not an attribute's name.
	}
	in.Now, err = j.Clock()
	if err != nil {
		return in, err
	}
	past, err := j.findHistory("", in.Now)
	switch {
	case err != nil:
		return in, err
	case !past.pipeline.IsNamed():
		return in, fault.Inputf("audit pipeline needs --subscription or --job, or both, with --project")
	case !past.isLive():
		return in, fault.Inputf("--subscription and --job need --project, or a subscription written as projects/PROJECT/subscriptions/NAME")
	}
	if err := j.checkPipelineOutputs(ctx); err != nil {
		return in, err
	}
	ctx, done := j.Work(ctx)
	defer done()
	in.Settings, err = pipeline.Read(ctx, past.access, past.pipeline)
	if err != nil {
		return in, err
	}
	// One name may have led to the other, whose metrics are wanted too.
	for i, source := range past.sources {
		if metrics, ok := source.(history.Monitoring); ok {
			metrics.Pipeline = in.Names
			past.sources[i] = metrics
		}
	}
	err = past.gather(ctx, history.Recent(in.Now))
	in.Evidence = past.evidence
	return in, err
}
