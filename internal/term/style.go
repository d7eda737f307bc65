package term

import (
	"os"
)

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
