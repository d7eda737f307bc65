// Package sqltext lays SQL out for a person to read. It changes only the white space between tokens, and where a long comment wraps.
package sqltext

import (
	"regexp"
	"strings"
)

// Syntax is how an engine quotes and comments. The zero value suits PostgreSQL and DuckDB.
type Syntax struct {
	// Google is GoogleSQL, with its backticks, backslashes, triple quotes and # comments.
	Google bool
	// BlockQuote, if set, is a dollar quote that holds statements. Any other holds a literal.
	BlockQuote string
}

// token is a bracket, a comma, a semicolon, or all that stands between those and white space. So an operator is
// never parted from what it touches, nor a literal from its prefix.
type token struct {
	text string
	// gap is the white space that came directly before it, and comments are the line comments before that.
	gap      string
	comments []comment
}

// comment is a line comment, and the white space before it.
type comment struct{ gap, text string }

const (
	whiteSpace  = " \t\r\n"
	punctuation = "()[]{},;"

	// Literals with only white space between them stay as they are, as a line end there joins them and a space does not.
	plainLiteral   = `'[^']*'(?:\s*'[^']*')*`
	escapedLiteral = `'(?:[^'\\]|\\.)*'`
)

var (
	standardPiece = regexp.MustCompile(`^(?s:[eE]` + escapedLiteral + `(?:\s*` + escapedLiteral + `)*|` + plainLiteral +
		`|"[^"]*"|[\w[:^ascii:]][\w$[:^ascii:]]*|[^'"])`)
	googlePiece = regexp.MustCompile(`^(?s:'''(?:[^\\]|\\.)*?'''|"""(?:[^\\]|\\.)*?"""|` + escapedLiteral +
		`|"(?:[^"\\]|\\.)*"|` + "`(?:[^`\\\\]|\\\\.)*`" + `|/\*.*?\*/|\w+|[^'"` + "`])")
	dollarQuote = regexp.MustCompile(`^\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)
)

// tokens splits sql. The last token has no text, and holds the comments that end it.
func (s Syntax) tokens(sql string) (all []token) {
	var next token
	for {
		rest := strings.TrimLeft(sql, whiteSpace)
		next.gap, sql = sql[:len(sql)-len(rest)], rest
		if s.startsComment(sql) {
			end := strings.IndexAny(sql, "\r\n")
			if end < 0 {
				end = len(sql)
			}
			next.comments = append(next.comments, comment{next.gap, sql[:end]})
			sql = sql[end:]
			continue
		}
		end := s.tokenLength(sql)
		next.text, sql = sql[:end], sql[end:]
		all = append(all, next)
		if end == 0 {
			return all
		}
		next = token{}
	}
}

func (s Syntax) startsComment(sql string) bool {
	return strings.HasPrefix(sql, "--") || (s.Google && strings.HasPrefix(sql, "#"))
}

func (s Syntax) tokenLength(sql string) (end int) {
	if sql != "" && strings.Contains(punctuation, sql[:1]) {
		return 1
	}
	for end < len(sql) && strings.IndexByte(whiteSpace+punctuation, sql[end]) < 0 && !s.startsComment(sql[end:]) {
		end += s.pieceLength(sql[end:])
	}
	return end
}

// pieceLength measures a quoted text, a block comment, a word or a character. What is never closed runs to the end.
func (s Syntax) pieceLength(sql string) int {
	pattern := googlePiece
	if !s.Google {
		pattern = standardPiece
		if strings.HasPrefix(sql, "/*") {
			return nestedCommentLength(sql)
		}
		if quote := dollarQuote.FindString(sql); quote != "" {
			return s.dollarQuotedLength(sql, quote)
		}
	}
	if piece := pattern.FindString(sql); piece != "" {
		return len(piece)
	}
	return len(sql)
}

func (s Syntax) dollarQuotedLength(sql, quote string) int {
	if quote == s.BlockQuote {
		return len(quote)
	}
	_, rest, _ := strings.Cut(sql[len(quote):], quote)
	return len(sql) - len(rest)
}

func nestedCommentLength(sql string) int {
	depth := 0
	for i := 0; i+1 < len(sql); i++ {
		switch sql[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(sql)
}

// Words lists the tokens of sql, without its comments. A keyword inside a name or a literal is never one by itself.
func (s Syntax) Words(sql string) []string {
	var texts []string
	for _, t := range s.tokens(sql) {
		if t.text != "" {
			texts = append(texts, t.text)
		}
	}
	return texts
}
