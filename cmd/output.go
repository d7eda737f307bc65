package cmd

import (
	"bytes"
	"io"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/term"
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
	return layout.Style{Color: term.Color(a.spec.Color).On(terminal), Fold: terminal, Columns: term.Columns(a.stdout)}
}

func (a *app) emitText(path, text string) error {
	return a.emit(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
