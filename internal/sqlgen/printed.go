package sqlgen

import (
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// printedWidth is the longest line that Printed leaves, unless one name or literal is longer.
const printedWidth = 100

// A piece is a comment, a quoted text or name, or any one character. In some dialects a backslash escapes a quote.
var (
	doublingPiece = regexp.MustCompile(`(?s)--[^\n]*|'[^']*'|"[^"]*"|.`)
	escapingPiece = regexp.MustCompile(`(?s)--[^\n]*|'(?:[^'\\]|\\.)*'|` + "`(?:[^`\\\\]|\\\\.)*`|.")
)

// Printed puts paragraphs of comment above some SQL, and breaks its long lines at spaces that are outside all quotes.
func Printed(dialect Dialect, paragraphs []string, sql string) string {
	var out strings.Builder
	for i, paragraph := range paragraphs {
		if i > 0 {
			out.WriteString("--\n")
		}
		out.WriteString(wrapComment("", words.Plain(paragraph)) + "\n")
	}
	piece := doublingPiece
	if strings.Contains(dialect.Literal("'"), `\`) {
		piece = escapingPiece
	}
	var line []string
	for _, next := range piece.FindAllString("\n"+strings.TrimRight(sql, "\n")+"\n", -1) {
		if next != "\n" {
			line = append(line, next)
			continue
		}
		out.WriteString(wrapLine(line) + "\n")
		line = nil
	}
	return out.String()
}

func wrapComment(indent, text string) string {
	var lines []string
	line := indent + "--"
	for i, word := range strings.Fields(text) {
		if i > 0 && len(line)+1+len(word) > printedWidth {
			lines = append(lines, line)
			line = indent + "--"
		}
		line += " " + word
	}
	return strings.Join(append(lines, line), "\n")
}

func wrapLine(pieces []string) string {
	whole := strings.Join(pieces, "")
	text := strings.TrimLeft(whole, " ")
	indent := whole[:len(whole)-len(text)]
	if comment, isComment := strings.CutPrefix(text, "--"); isComment {
		return wrapComment(indent, comment)
	}
	var lines []string
	pieces = pieces[len(indent):]
	for margin := indent; len(pieces) > 0; margin = indent + "    " {
		end := lineEnd(pieces, printedWidth-len(margin))
		lines = append(lines, margin+strings.Join(pieces[:end], ""))
		pieces = pieces[min(end+1, len(pieces)):]
	}
	return strings.Join(lines, "\n")
}

// lineEnd picks the space to break at: the last that fits, but rather one between whole terms, if that leaves a third of a line.
func lineEnd(pieces []string, room int) int {
	anywhere, betweenTerms, length := 0, 0, 0
	for i, piece := range pieces {
		if piece == " " && i > 0 {
			anywhere = i
			if length > room/3 && (pieces[i-1] == "," || startsTerm(pieces[i+1:])) {
				betweenTerms = i
			}
		}
		length += len(piece)
		switch {
		case length > room && betweenTerms > 0:
			return betweenTerms
		case length > room && anywhere > 0:
			return anywhere
		}
	}
	return len(pieces)
}

var termStart = regexp.MustCompile(`^(AND|OR|WHEN|THEN|ELSE|ORDER|ATTACH) `)

func startsTerm(pieces []string) bool {
	return termStart.MatchString(strings.Join(pieces[:min(len(pieces), len("ATTACH "))], ""))
}
