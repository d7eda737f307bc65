package sqlgen

import (
	"fmt"

	"github.com/unreplay/unreplay/internal/parse"
)

// Ungrouped returns the column with its numbers written plainly. Dialect.Number starts from it.
func (c Column) Ungrouped(d Dialect) Column {
	if c.NumberFormat != parse.Plain {
		from, to := c.NumberFormat.Translation()
		c.SQL = fmt.Sprintf("TRANSLATE(%s, %s, %s)", d.Text(c), d.Literal(from), d.Literal(to))
		c.NumberFormat = parse.Plain
	}
	return c
}

// NumberShapes gives one value for each way in which a text column writes a number.
// Values that share a shape say the same about the column's format.
func (t Table) NumberShapes(column Column) string {
	point, comma := column, column
	point.NumberFormat = parse.DecimalPoint
	comma.NumberFormat = parse.DecimalComma
	return Render(t.Dialect, "number_shapes", struct{ From, All, Text, Point, Comma string }{
		t.From, t.All(), t.Dialect.Text(column), t.Dialect.Number(point), t.Dialect.Number(comma),
	})
}

// wholeNumber casts to a 64-bit integer, and keeps NULL.
func wholeNumber(d Dialect, value string) string {
	return "CAST(" + value + " AS " + Render(d, "whole_type", "") + ")"
}
