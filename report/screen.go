package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/unreplay/unreplay/internal/words"
)

const (
	screenWidth = 80
	labelWidth  = 9
)

// screen builds text for a terminal. Everything that it is given passes through words.Plain.
type screen struct{ lines []string }

func (s *screen) String() string { return strings.TrimRight(strings.Join(s.lines, "\n"), "\n") + "\n" }

// gap leaves one empty line.
func (s *screen) gap() {
	if n := len(s.lines); n > 0 && s.lines[n-1] != "" {
		s.lines = append(s.lines, "")
	}
}

// say wraps text beside a label.
func (s *screen) say(label, text string) {
	line, empty := fmt.Sprintf("%-*s", labelWidth-1, label), true
	for word := range strings.FieldsSeq(words.Plain(text)) {
		if !empty && utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > screenWidth {
			s.lines, line = append(s.lines, line), strings.Repeat(" ", labelWidth-1)
		}
		line, empty = line+" "+word, false
	}
	s.lines = append(s.lines, line)
}

// command keeps a command on one line, so that it can be copied.
func (s *screen) command(label, command string) {
	s.lines = append(s.lines, fmt.Sprintf("%-*s%s", labelWidth, label, words.Plain(command)))
}

func (s *screen) grid(g grid) {
	if len(g.rows) == 0 {
		return
	}
	alignment := make(tw.Alignment, len(g.header))
	for i, numeric := range g.numeric {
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
	table.Header(g.header)
	for _, row := range g.rows {
		_ = table.Append(mapCells(row, func(cell string) string { return shorten(words.Plain(cell)) })) // Strings always append.
	}
	_ = table.Render() // A strings.Builder cannot fail.
	s.gap()
	for line := range strings.Lines(text.String()) {
		s.lines = append(s.lines, strings.TrimRight(line, " \n"))
	}
}

func shorten(cell string) string {
	const limit = 48
	if runes := []rune(cell); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return cell
}

func mapCells(cells []string, change func(string) string) []string {
	changed := make([]string, len(cells))
	for i, cell := range cells {
		changed[i] = change(cell)
	}
	return changed
}
