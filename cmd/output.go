package cmd

import (
	"bytes"
	"io"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/safefile"
	"github.com/unreplay/unreplay/internal/term"
)

// emit writes a result whole, to a file or else to standard output.
func (a *app) emit(path string, write func(io.Writer) error) error {
	var result bytes.Buffer
	if err := write(&result); err != nil {
		return err
	}
	if path != "" {
		return safefile.Write(path, result.Bytes())
	}
	text, terminal := result.String(), term.IsTerminal(a.stdout)
	if terminal {
		text = term.Folded(text)
	}
	if term.Color(a.spec.Color).On(terminal) {
		text = term.Colored(text)
	}
	if _, err := io.WriteString(a.stdout, text); err != nil {
		return fault.Writing("the result", err)
	}
	return nil
}
