package sqltext

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// node is a token. If it opens a bracket or a CASE, it has what is inside and the token that closes it.
type node struct {
	token
	inside phrase
	closer *node
}

// phrase is nodes at one depth.
type phrase []*node

var closers = map[string]string{"(": ")", "[": "]", "{": "}", "CASE": "END"}

// nest reads tokens up to the one that closes opener, and returns the rest from there.
func nest(tokens []token, opener string) (p phrase, rest []token) {
	for len(tokens) > 0 && !closes(tokens[0].text, opener) {
		n := &node{token: tokens[0]}
		tokens = tokens[1:]
		if closers[n.text] != "" {
			n.inside, tokens = nest(tokens, n.text)
			n.closer = &node{}
			if len(tokens) > 0 && isCloser(tokens[0].text, n.text) {
				n.closer.token, tokens = tokens[0], tokens[1:]
			}
		}
		p = append(p, n)
	}
	return p, tokens
}

// isCloser allows for a cast that touches an END.
func isCloser(text, opener string) bool {
	return text == closers[opener] || (opener == "CASE" && strings.HasPrefix(text, "END::"))
}

// closes also ends a CASE that lacks its END with the bracket or the statement that it is in.
func closes(text, opener string) bool {
	return opener != "" && (isCloser(text, opener) || (opener == "CASE" && (text == ")" || text == ";")))
}

// word is the text at i, or nothing outside the phrase.
func (p phrase) word(i int) string {
	if i < 0 || i >= len(p) {
		return ""
	}
	return p[i].text
}

func (p phrase) is(i int, words ...string) bool { return slices.Contains(words, p.word(i)) }

// cut starts a new part at each node that starts reports.
func (p phrase) cut(starts func(p phrase, i int) bool) (parts []phrase) {
	from := 0
	for i := 1; i < len(p); i++ {
		if starts(p, i) && (p[i].isSpaced() || p.is(i-1, ",", ";")) {
			parts = append(parts, p[from:i])
			from = i
		}
	}
	return append(parts, p[from:])
}

func (t token) isSpaced() bool { return t.gap != "" || len(t.comments) > 0 }

// startsStatement also parts the BEGIN of a block from its first statement.
func startsStatement(p phrase, i int) bool {
	return p.is(i-1, ";") || (p.is(i-1, "BEGIN") && strings.Contains(p[i].gap, "\n"))
}

var joinKinds = []string{"LEFT", "RIGHT", "FULL", "INNER", "CROSS", "ANTI", "SEMI"}

func startsClause(p phrase, i int) bool {
	switch p.word(i) {
	case "SELECT", "WHERE", "HAVING", "QUALIFY", "LIMIT", "UNION", "RETURNING", "INSERT", "DELETE", "OPTIONS", "WHEN", "ELSE", "LOOP":
		return true
	case "FROM":
		return !p.is(i-1, "DELETE", "DISTINCT")
	case "GROUP", "ORDER", "PARTITION":
		return p.is(i+1, "BY")
	case "WITH":
		return p.is(i+2, "AS")
	case "FOR":
		return p.is(i+1, "UPDATE", "SHARE")
	case "JOIN":
		return !p.is(i-1, joinKinds...) && !p.is(i-1, "OUTER")
	}
	return p.is(i, joinKinds...) && p.is(i+1, "JOIN", "OUTER")
}

func startsItem(p phrase, i int) bool   { return p.is(i-1, ",") }
func startsResult(p phrase, i int) bool { return p.is(i, "THEN") }
func startsOr(p phrase, i int) bool     { return p.is(i, "OR") }
func startsUnit(phrase, int) bool       { return true }

// startsAnd passes over the AND of a BETWEEN.
func startsAnd(p phrase, i int) bool {
	if !p.is(i, "AND") {
		return false
	}
	for i--; i >= 0 && !p.is(i, "AND"); i-- {
		if p.is(i, "BETWEEN") {
			return false
		}
	}
	return true
}

// keywords counts the words that open a clause which is a list.
func (p phrase) keywords() int {
	switch {
	case p.is(1, "BY") || (p.is(0, "SELECT") && p.is(1, "DISTINCT")):
		return 2
	case p.is(0, "SELECT", "PERFORM", "FROM"):
		return 1
	}
	return 0
}

// fits reports whether the phrase can stand on one line of room columns.
func (p phrase) fits(room int) bool { return p.roomAfter(room) >= 0 }

// roomAfter is negative if the phrase does not fit, and then it is not measured to its end.
func (p phrase) roomAfter(room int) int {
	for i, n := range p {
		if room < 0 || len(n.comments) > 0 || strings.Contains(n.text, "\n") {
			return -1
		}
		room -= utf8.RuneCountInString(n.text)
		if i > 0 && n.isSpaced() {
			room--
		}
		if n.closer != nil {
			room = phrase{n.closer}.roomAfter(n.inside.roomAfter(room - 2*len(n.padding())))
		}
	}
	return room
}

// padding is what parts a node from its inside on one line.
func (n *node) padding() string {
	if n.text == "CASE" {
		return " "
	}
	return ""
}
