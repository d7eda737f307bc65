package layout

import (
	"regexp"
	"slices"
	"strings"
)

// messageWord is a word and the spaces after it. A quote that opens a word, as a shell's or Go's does, holds it together.
var messageWord = regexp.MustCompile(`(?:\(?\$?'[^']*'(?:\\''[^']*')*|\(?"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|\S)\S*\s*`)

// Wrap breaks a message of one line between words. It never breaks what may be pasted: a quoted text, a flag from its value,
// or a command, which begins with one of commandStarts and runs to the end of its clause. The terminal folds one that is too wide.
func Wrap(message string, columns int, commandStarts []string) string {
	const indent = "  "
	var lines []string
	current := ""
	for rest := messageWord.FindAllString(message, -1); len(rest) > 0; {
		count := unbreakable(rest, commandStarts)
		part := strings.Join(rest[:count], "")
		rest = rest[count:]
		if current != "" && narrow.StringWidth(current+strings.TrimRight(part, " ")) > columns {
			lines = append(lines, strings.TrimRight(current, " "))
			current = indent
		}
		current += part
	}
	return strings.Join(append(lines, current), "\n")
}

// unbreakable counts the words at the start that must share a line.
func unbreakable(words, commandStarts []string) int {
	opening := strings.TrimPrefix(strings.Join(words[:min(len(words), 3)], ""), "(")
	isCommand := slices.ContainsFunc(commandStarts, func(start string) bool { return strings.HasPrefix(opening, start+" ") })
	for i, word := range words[:len(words)-1] {
		isBeforeFlag := strings.HasPrefix(words[i+1], "--")
		switch {
		case isCommand && (isBeforeFlag || !endsClause(word)):
		case i == 0 && strings.HasPrefix(opening, "--") && !endsClause(word) && !isBeforeFlag:
		default:
			return i + 1
		}
	}
	return len(words)
}

// endsClause does not take the folders . and .. for full stops.
func endsClause(word string) bool {
	word = strings.TrimRight(word, " ")
	return strings.Trim(word, "./") != "" && strings.ContainsAny(word[len(word)-1:], ".,;:?)")
}
