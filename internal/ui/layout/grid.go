package layout

import (
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// Grid is a table of text, for either format to lay out.
type Grid struct {
	Header []string
	// Numeric marks the columns that align right.
	Numeric []bool
	Rows    [][]string
}

// TextGrid starts a table whose columns all align left.
func TextGrid(header ...string) Grid { return Grid{Header: header, Numeric: make([]bool, len(header))} }

// NumberGrid starts a table whose first column names the row, and whose others hold numbers.
func NumberGrid(header ...string) Grid {
	return Grid{Header: header, Numeric: append([]bool{false}, slices.Repeat([]bool{true}, len(header)-1)...)}
}

// Add adds a row.
func (g *Grid) Add(cells ...string) { g.Rows = append(g.Rows, cells) }

// Grid adds a table, unless it has no rows.
func (s *Screen) Grid(g Grid) {
	if len(g.Rows) > 0 {
		s.Gap()
		s.lines = append(s.lines, line{grid: &g})
	}
}

// within moves the columns that do not fit to a table below, which repeats the first. A width of 0 fits any.
func (g Grid) within(width int) string {
	text, end := g.text(), len(g.Header)
	isTooWide := func(row string) bool { return narrow.StringWidth(row) > width }
	for width > 0 && end > 2 && slices.ContainsFunc(strings.Split(text, "\n"), isTooWide) {
		end--
		text = g.part(1, end).text()
	}
	if end == len(g.Header) {
		return text
	}
	return text + "\n\n" + g.part(end, len(g.Header)).within(width)
}

// part is the first column, and those from one up to another.
func (g Grid) part(from, to int) Grid {
	part := Grid{Header: slices.Concat(g.Header[:1], g.Header[from:to]), Numeric: slices.Concat(g.Numeric[:1], g.Numeric[from:to])}
	for _, row := range g.Rows {
		row = slices.Concat(row, make([]string, len(g.Header))) // A row may be short.
		part.Add(slices.Concat(row[:1], row[from:to])...)
	}
	return part
}

func (g Grid) text() string {
	alignment := slices.Repeat(tw.Alignment{tw.AlignLeft}, len(g.Header))
	for i, numeric := range g.Numeric {
		if numeric {
			alignment[i] = tw.AlignRight
		}
	}
	var text strings.Builder
	table := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: "  ", Overwrite: true}),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithTrimSpace(tw.Off), tablewriter.WithEastAsian(tw.Off),
		tablewriter.WithAlignment(alignment))
	table.Header(mapCells(g.Header, words.Plain))
	for _, row := range g.Rows {
		_ = table.Append(mapCells(row, shorten)) // Strings always append.
	}
	_ = table.Render() // A strings.Builder cannot fail.
	var rows []string
	for row := range strings.Lines(text.String()) {
		rows = append(rows, words.Plain(strings.TrimRight(row, " \n")))
	}
	return strings.Join(rows, "\n")
}

func shorten(cell string) string { return narrow.Truncate(words.Plain(cell), cellWidth, "…") }

func mapCells(cells []string, change func(string) string) []string {
	changed := make([]string, len(cells))
	for i, cell := range cells {
		changed[i] = change(cell)
	}
	return changed
}
