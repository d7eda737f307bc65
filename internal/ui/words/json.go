package words

import (
	"encoding/json"
	"io"
)

// WriteJSON spells a value as every result and saved file does: indented, with < and > left readable in SQL.
func WriteJSON[Value any](w io.Writer, value Value) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
