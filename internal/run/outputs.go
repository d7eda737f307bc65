package run

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
)

// Output is a file that a flag asks for. Its path is empty if the flag was not given.
type Output struct{ Flag, Path string }

// CheckOutputs refuses, before any work, an output that cannot be written, or that would replace or join an input or another output.
func (j *Job) CheckOutputs(ctx context.Context, inputs []string, outputs ...Output) error {
	outputs = slices.DeleteFunc(outputs, func(o Output) bool { return o.Path == "" })
	for i, out := range outputs {
		for _, input := range inputs {
			if fileset.Covers(input, out.Path) || safefile.Same(input+".wal", out.Path) {
				return fault.Inputf("%s %s would overwrite or join the input %s; choose another name", out.Flag, out.Path, input)
			}
		}
		driver, _ := j.drivers.For(out.Path)
		if _, isDatabase := driver.(engine.DatabaseDriver); isDatabase && safefile.Exists(out.Path) {
			return fault.Inputf("%s %s would overwrite a database; choose another name", out.Flag, out.Path)
		}
		for _, other := range outputs[:i] {
			if safefile.Same(other.Path, out.Path) {
				return fault.Inputf("%s and %s both name %s; choose another name for one", other.Flag, out.Flag, out.Path)
			}
		}
		if err := safefile.CheckWritable(out.Path); err != nil {
			return err
		}
		if err := j.repairer().CheckReplaceable(ctx, out.Flag, out.Path); err != nil {
			return err
		}
	}
	return nil
}
