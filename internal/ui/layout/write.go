package layout

import (
	"fmt"
	"io"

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
		text = markdownOf(p.blocks) + "\n"
	case "html":
		p := Page{holdsCharts: true}
		onPage(&p)
		if p.err != nil {
			return p.err
		}
		text = htmlDocument(p.blocks)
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
