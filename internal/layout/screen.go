// Package layout builds text for a terminal or a markdown reader, in which whatever it is given stays text.
package layout

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/unreplay/unreplay/internal/words"
)

const (
	screenWidth = 80
	labelWidth  = 9
)

// narrow measures text the same way in every locale.
var narrow = &runewidth.Condition{StrictEmojiNeutral: true}

// Screen builds text for a terminal. Everything that it is given passes through words.Plain.
type Screen struct{ lines []string }

// ciCommand starts a line that GitHub's runner would obey, however it is indented.
var ciCommand = regexp.MustCompile(`(?m)^([\s\pZ]*)::`)

func (s *Screen) String() string {
	return ciCommand.ReplaceAllString(strings.TrimRight(strings.Join(s.lines, "\n"), "\n"), `$1\::`) + "\n"
}

// Gap leaves one empty line.
func (s *Screen) Gap() {
	if n := len(s.lines); n > 0 && s.lines[n-1] != "" {
		s.lines = append(s.lines, "")
	}
}

// Say wraps text beside a label.
func (s *Screen) Say(label, text string) {
	line, empty := fmt.Sprintf("%-*s", labelWidth-1, label), true
	for word := range strings.FieldsSeq(words.Plain(text)) {
		if !empty && narrow.StringWidth(line+" "+word) > screenWidth {
			s.lines, line = append(s.lines, line), strings.Repeat(" ", labelWidth-1)
		}
		line, empty = line+" "+word, false
	}
	s.lines = append(s.lines, line)
}

// Command keeps a command on one line, so that it can be copied.
func (s *Screen) Command(label, command string) {
	s.lines = append(s.lines, fmt.Sprintf("%-*s%s", labelWidth, label, words.Plain(command)))
}

// Line adds a line as it is.
func (s *Screen) Line(text string) { s.lines = append(s.lines, words.Plain(text)) }

// Bill says what a run cost, unless bytes is nil.
func (s *Screen) Bill(bytes *int64) {
	if bytes != nil {
		s.Say("Billed", words.Bill(*bytes)+".")
	}
}

// Height is the number of lines so far.
func (s *Screen) Height() int { return len(s.lines) }

// Grid is a table of text, for either format to lay out.
type Grid struct {
	Header []string
	// Numeric marks the columns that align right.
	Numeric []bool
	Rows    [][]string
}

// Grid adds a table, unless it has no rows.
func (s *Screen) Grid(g Grid) {
	if len(g.Rows) == 0 {
		return
	}
	alignment := make(tw.Alignment, len(g.Header))
	for i, numeric := range g.Numeric {
		if alignment[i] = tw.AlignLeft; numeric {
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
	table.Header(g.Header)
	for _, row := range g.Rows {
		_ = table.Append(mapCells(row, func(cell string) string { return shorten(words.Plain(cell)) })) // Strings always append.
	}
	_ = table.Render() // A strings.Builder cannot fail.
	s.Gap()
	for line := range strings.Lines(text.String()) {
		s.lines = append(s.lines, strings.TrimRight(line, " \n"))
	}
}

func shorten(cell string) string {
	const limit = 44
	return narrow.Truncate(cell, limit, "…")
}

func mapCells(cells []string, change func(string) string) []string {
	changed := make([]string, len(cells))
	for i, cell := range cells {
		changed[i] = change(cell)
	}
	return changed
}
