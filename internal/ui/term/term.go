// Package term talks to the person at the terminal, if there is one.
package term

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/term"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Columns is the width of a terminal, and 0 for any other stream.
func Columns(stream io.Writer) int {
	file, ok := stream.(*os.File)
	if !ok {
		return 0
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return columns
}

// Confirm asks a question, and reports whether the answer was yes. Anything else is no.
func Confirm(ctx context.Context, in io.Reader, out io.Writer, question string) (bool, error) {
	fmt.Fprintf(out, "%s [y/N] ", question)
	answer := make(chan string, 1)
	// A read of the terminal cannot be cancelled, so after Ctrl-C it is left behind.
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(out)
		return false, ctx.Err()
	case text := <-answer:
		return text == "y" || text == "yes", nil
	}
}

// Color says when to use colour.
type Color string

// The choices of --color.
const (
	Auto   Color = "auto"
	Always Color = "always"
	Never  Color = "never"
)

// On decides for a stream: by the choice, then NO_COLOR, and then whether it is a terminal that can show colour.
func (c Color) On(terminal bool) bool {
	if c != Auto {
		return c == Always
	}
	return terminal && os.Getenv("NO_COLOR") == "" && obeysEscapes()
}

// obeysEscapes is false for the old Windows console, which prints them. Windows Terminal sets WT_SESSION.
func obeysEscapes() bool {
	return os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
}
