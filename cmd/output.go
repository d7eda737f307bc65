package cmd

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
	"github.com/unreplay/unreplay/internal/layout"
	"github.com/unreplay/unreplay/internal/safefile"
	"github.com/unreplay/unreplay/internal/term"
	"github.com/unreplay/unreplay/report"
)

// outputFlags say where a command's result goes, and in what format.
type outputFlags struct {
	format report.Format
	path   string
}

// addOutputFlags offers the formats, of which the first is the default.
func addOutputFlags(command *cobra.Command, formats ...report.Format) *outputFlags {
	o := &outputFlags{}
	choiceFlag(command, &o.format, "format", "how to write the result", formats...)
	command.Flags().StringVarP(&o.path, "output", "o", "", "write the result to this `FILE`")
	return o
}

func (o *outputFlags) file() output { return output{"--output", o.path} }

// emit writes a result whole, to a file or else to standard output.
func (a *app) emit(path string, write func(io.Writer) error) error {
	var result bytes.Buffer
	if err := write(&result); err != nil {
		return err
	}
	if path != "" {
		return safefile.Write(path, result.Bytes())
	}
	if _, err := result.WriteTo(a.stdout); err != nil {
		return fault.Writing("the result", err)
	}
	return nil
}

// style is how a result looks at path, which is empty for standard output.
func (a *app) style(path string) layout.Style {
	if path != "" {
		return layout.Style{}
	}
	terminal := term.IsTerminal(a.stdout)
	return layout.Style{Color: a.color.On(terminal), Fold: terminal}
}

// output is a file that a flag asks for.
type output struct{ flag, path string }

// checkOutputs refuses, before any work, an output that cannot be written, or that would replace or join an input or another output.
func (a *app) checkOutputs(ctx context.Context, inputs []string, outputs ...output) error {
	outputs = slices.DeleteFunc(outputs, func(o output) bool { return o.path == "" })
	for i, out := range outputs {
		for _, input := range inputs {
			if fileset.Covers(input, out.path) || safefile.Same(input+".wal", out.path) {
				return fault.Inputf("%s %s would overwrite or join the input %s; choose another name", out.flag, out.path, input)
			}
		}
		if duckdb.IsDatabase(out.path) {
			return fault.Inputf("%s %s would overwrite a database; choose another name", out.flag, out.path)
		}
		for _, other := range outputs[:i] {
			if safefile.Same(other.path, out.path) {
				return fault.Inputf("%s and %s both name %s; choose another name for one", other.flag, out.flag, out.path)
			}
		}
		if err := safefile.CheckWritable(out.path); err != nil {
			return err
		}
		if err := a.repairer().CheckReplaceable(ctx, out.path); err != nil {
			return err
		}
	}
	return nil
}
