package words

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain spells out the characters that would move the cursor, reorder text or start a new line, and breaks up ciMark.
func Plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return strings.ReplaceAll(out.String(), ciMark, `##\[`)
}

// ciMark starts a command to a CI runner anywhere in a line of its log.
const ciMark = "##["

func hasControl(text string) bool {
	return !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) || strings.Contains(text, ciMark)
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

var bareArgument = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Command spells a command on one line, so that a shell reads back exactly args.
func Command(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		switch {
		case bareArgument.MatchString(arg):
			quoted[i] = arg
		case hasControl(arg):
			quoted[i] = escapedArgument(arg)
		default:
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// CommaList spells names as the list flags read them: as one CSV record.
func CommaList(names []string) string {
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll([][]string{names}) // A strings.Builder cannot fail.
	return strings.TrimSuffix(text.String(), "\n")
}

// PathArgument keeps a path that starts with a dash from being read as a flag.
func PathArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// escapedArgument uses $'…', the only shell quoting that can spell a control character.
func escapedArgument(arg string) string {
	var out strings.Builder
	for _, b := range []byte(arg) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' || b == '#' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}
