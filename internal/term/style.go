package term

import (
	"os"
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"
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

var colors = []struct {
	labels *regexp.Regexp
	code   string
}{
	{regexp.MustCompile(`(?m)^(ERROR|FAILED|  FALSE)( )`), "1;31"},
	{regexp.MustCompile(`(?m)^(WARNING|PENDING|ACCEPTED)( )`), "1;33"},
	{regexp.MustCompile(`(?m)^(CLEAN|APPLIED|UNDONE|PURGED|WROTE|  true)( )`), "1;32"},
	{regexp.MustCompile(`(?m)^(PLAN|Why|Next)( )`), "1"},
}

// Colored colours the labels that give a verdict. The word says the same without it.
func Colored(text string) string {
	for _, c := range colors {
		text = c.labels.ReplaceAllString(text, "\x1b["+c.code+"m${1}\x1b[0m${2}")
	}
	return text
}

const width = 80

var (
	commandLine = regexp.MustCompile(`(?m)^(.{9})((?:unreplay|gcloud) .*)$`)
	// argument is one shell word, with the value after it if it is a flag.
	argument = regexp.MustCompile(`(--[\w-]+ )?(\$'[^']*'|'[^']*'|\\.|[^ '\\])+`)
)

// Folded breaks each suggested command that is too wide between its arguments, so that it can still be pasted.
// In a log or a pipe it is left on one line.
func Folded(text string) string {
	return commandLine.ReplaceAllStringFunc(text, func(line string) string {
		parts := commandLine.FindStringSubmatch(line)
		arguments := argument.FindAllString(parts[2], -1)
		if runewidth.StringWidth(line) <= width || strings.Join(arguments, " ") != parts[2] {
			return line
		}
		const indent, mark = "           ", ` \`
		done, line := "", parts[1]+arguments[0]
		for _, next := range arguments[1:] {
			if runewidth.StringWidth(line+" "+next+mark) > width {
				done, line = done+line+mark+"\n", indent+next
			} else {
				line += " " + next
			}
		}
		return done + line
	})
}
