package sqlgen

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/internal/spelling"
)

var printedFormats = map[string]spelling.Printed{FormatGo: spelling.Go, FormatJava: spelling.Java, FormatApache: spelling.Apache}

// zeroFraction is what a column of floats or decimals adds to 20260907.
var zeroFraction = regexp.MustCompile(`[.]0*$`)

// Respelled returns a column and format that mean the same times, in a spelling that every engine's Clock reads.
func (c Column) Respelled(d Dialect, format string) (Column, string) {
	printed, isPrinted := printedFormats[format]
	if c.Kind == KindTime || (!isPrinted && !slices.Contains(CompactFormats(), format)) {
		return c, format
	}
	if isPrinted {
		format = FormatISO
	} else {
		printed.Rewrites = []spelling.Rewrite{{Pattern: zeroFraction}}
	}
	text := "TRIM(" + d.Text(c) + ")"
	for _, step := range printed.Rewrites {
		text = fmt.Sprintf("REGEXP_REPLACE(%s, %s, %s)", text, d.Literal(step.Pattern.String()), d.Literal(step.With))
	}
	for _, month := range printed.MonthNumbers() {
		text = fmt.Sprintf("REPLACE(%s, %s, %s)", text, d.Literal(month.Text), d.Literal(month.With))
	}
	c.SQL = text
	c.Kind = KindText
	return c, format
}
