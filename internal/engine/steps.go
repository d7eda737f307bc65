package engine

import (
	"context"

	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// RunSteps runs a script's steps one by one, in a transaction that is the caller's to end.
func RunSteps(ctx context.Context, script sqlgen.Script, run func(sqlgen.Step) error) error {
	for _, step := range script.Steps {
		if step.Purpose != "" {
			progress.Step(ctx, step.Purpose)
		}
		if err := run(step); err != nil {
			return script.Explain(err)
		}
	}
	return ctx.Err() // The last step may have ended before it could be cancelled.
}
