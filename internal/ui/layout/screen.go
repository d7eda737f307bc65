// Package layout builds text for a terminal, or a page in markdown or HTML, in which whatever it is given stays text.
package layout

import (
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	screenWidth  = 80
	screenHeight = 24
	promptHeight = 2
	labelWidth   = 9
	cellWidth    = 44
)

// narrow measures text the same way in every locale.
var narrow = &runewidth.Condition{StrictEmojiNeutral: true}

// Style says what the reader's terminal can show. The zero value suits a pipe, a log or a file.
type Style struct {
	// Color colours the labels that give a verdict. The word says the same without it.
	Color bool
	// Fold breaks a command that is too wide between its arguments, so that it can still be pasted.
	Fold bool
	// Columns, unless 0, is the terminal's width. A table that is wider is shown in parts.
	Columns int
}

// tone is the terminal's code for how a label looks.
type tone string

const bad, doubtful, good, bold tone = "1;31", "1;33", "1;32", "1"

var tones = map[string]tone{
	"ERROR": bad, "FAILED": bad, "  FALSE": bad,
	"WARNING": doubtful, "PENDING": doubtful, "ACCEPTED": doubtful, "UNCHECKED": doubtful,
	"CLEAN": good, "RESOLVED": good, "APPLIED": good, "UNDONE": good, "PURGED": good, "WROTE": good, "  true": good,
	"PLAN": bold, "Why": bold, "Next": bold,
}

// line is a table, or else a label, which may be empty, and then either text that holds its own indent or a command.
type line struct {
	label, text string
	args        []string
	grid        *Grid
}

func (l line) isEmpty() bool { return l.label == "" && l.text == "" && l.args == nil && l.grid == nil }

// Screen builds text for a terminal. Everything that it is given passes through words.Plain.
type Screen struct{ lines []line }

// ciCommand starts a line that GitHub's runner would obey, however it is indented.
var ciCommand = regexp.MustCompile(`(?m)^([\s\pZ]*)::`)

// Render returns the text in a style.
func (s *Screen) Render(style Style) string {
	var out strings.Builder
	for _, l := range s.lines {
		label := l.label
		if style.Color && tones[label] != "" {
			label = "\x1b[" + string(tones[label]) + "m" + label + "\x1b[0m"
		}
		text := l.text
		if len(l.args) > 0 {
			text = padding(l.label) + " " + spellCommand(l.args, style)
		}
		if l.grid != nil {
			text = l.grid.within(style.Columns)
		}
		out.WriteString(label + text + "\n")
	}
	return ciCommand.ReplaceAllString(strings.TrimRight(out.String(), "\n"), `$1\::`) + "\n"
}

// padding fills a label's column, up to the space that comes before the text.
func padding(label string) string { return strings.Repeat(" ", max(0, labelWidth-1-len(label))) }

// spellCommand keeps each flag on one line with its value.
func spellCommand(args []string, style Style) string {
	whole := words.Command(args...)
	if !style.Fold || labelWidth+narrow.StringWidth(whole) <= screenWidth {
		return whole
	}
	const continued = ` \`
	indent := strings.Repeat(" ", labelWidth)
	folded, current := "", indent+words.Command(args[0])
	for i := 1; i < len(args); i++ {
		part := words.Command(args[i])
		if strings.HasPrefix(part, "--") && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			i++
			part += " " + words.Command(args[i])
		}
		if narrow.StringWidth(current+" "+part+continued) > screenWidth {
			folded += current + continued + "\n"
			current = indent + " "
		}
		current += " " + part
	}
	return strings.TrimPrefix(folded+current, indent)
}

// Gap leaves one empty line.
func (s *Screen) Gap() {
	if n := len(s.lines); n > 0 && !s.lines[n-1].isEmpty() {
		s.Line("")
	}
}

// Say wraps text beside a label.
func (s *Screen) Say(label, text string) {
	current := line{label: label, text: padding(label)}
	for i, word := range strings.Fields(words.Plain(text)) {
		if i > 0 && narrow.StringWidth(current.label+current.text+" "+word) > screenWidth {
			s.lines = append(s.lines, current)
			current = line{text: padding("")}
		}
		current.text += " " + word
	}
	s.lines = append(s.lines, current)
}

// SayEach says each text beside the label.
func (s *Screen) SayEach(label string, texts []string) {
	for _, text := range texts {
		s.Say(label, text)
	}
}

// Command adds a command that can be copied, unless there are no arguments.
func (s *Screen) Command(label string, args []string) {
	if len(args) > 0 {
		s.lines = append(s.lines, line{label: label, args: args})
	}
}

// Line adds a line as it is.
func (s *Screen) Line(text string) { s.lines = append(s.lines, line{text: words.Plain(text)}) }

// Lines adds each line of a text as it is.
func (s *Screen) Lines(text string) {
	for each := range strings.Lines(text) {
		s.Line(strings.TrimSuffix(each, "\n"))
	}
}

// Bill says what a run cost, unless bytes is nil.
func (s *Screen) Bill(bytes *int64) {
	if bytes != nil {
		s.Say("Billed", words.Bill(*bytes)+".")
	}
}

// Height is the number of lines so far, with a command or a table as one.
func (s *Screen) Height() int { return len(s.lines) }

// Fits reports whether all of it stays in view on a terminal of 80 by 24, above the next prompt.
func (s *Screen) Fits() bool {
	rows := 0
	for text := range strings.Lines(s.Render(Style{Fold: true, Columns: screenWidth})) {
		rows += 1 + max(0, narrow.StringWidth(text)-1)/screenWidth
	}
	return rows <= screenHeight-promptHeight
}

// Append adds what another screen holds.
func (s *Screen) Append(other *Screen) { s.lines = append(s.lines, other.lines...) }
