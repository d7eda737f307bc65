package layout

import (
	"fmt"
	"io"
	"strings"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// Write writes a value as JSON, or else through the view that suits the format.
func Write[Value any](w io.Writer, format string, style Style, value Value, onScreen func(*Screen), onPage func(*Page)) error {
	var text string
	switch format {
	case "json":
		return words.WriteJSON(w, value)
	case "markdown":
		var p Page
		onPage(&p)
		text = strings.Join(p.blocks, "\n\n") + "\n"
	case "table", "":
		var s Screen
		onScreen(&s)
		text = s.Render(style)
	default:
		return fmt.Errorf("there is no report format %q", format)
	}
	_, err := io.WriteString(w, text)
	return err
}
