package bqtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	word   kind = iota // a keyword, a bare name, a number or a system variable
	name               // a name in backticks
	text               // a string
	symbol             // an operator or punctuation
	group              // whatever stands between parentheses
)

// node is a token, or a group of them. The text of a name or a string is unescaped.
type node struct {
	kind kind
	text string
	kids nodes
}

type nodes []node

var token = regexp.MustCompile(`^(?s:\s+|--[^\n]*|r'[^']*'|'(?:[^'\\\n]|\\.)*'|` + "`(?:[^`\\\\]|\\\\.)*`" +
	`|\d+\.\d+|@*\w+|<>|<=|>=|[|][|]|.)`)

func parse(sql string) (nodes, error) {
	stack := []nodes{nil}
	for sql != "" {
		match := token.FindString(sql)
		sql = sql[len(match):]
		top := len(stack) - 1
		next := node{kind: symbol, text: match}
		switch first := match[0]; {
		case strings.TrimSpace(match) == "" || strings.HasPrefix(match, "--"):
			continue
		case first == '(':
			stack = append(stack, nil)
			continue
		case first == ')' && top > 0:
			next = node{kind: group, kids: stack[top]}
			stack = stack[:top]
			top--
		case strings.HasPrefix(match, "r'"):
			next = node{kind: text, text: match[2 : len(match)-1]}
		case (first == '\'' || first == '`') && len(match) > 1:
			next = node{kind: map[byte]kind{'\'': text, '`': name}[first], text: unescape(match[1 : len(match)-1])}
		case first == '\'' || first == '`' || first == '"' || first == ')':
			return nil, fmt.Errorf("syntax error: unexpected %s", match)
		case first == '@' || first == '_' || strings.ContainsAny(strings.ToLower(match[:1]), "0123456789abcdefghijklmnopqrstuvwxyz"):
			next.kind = word
		}
		stack[top] = append(stack[top], next)
	}
	if len(stack) > 1 {
		return nil, fmt.Errorf("syntax error: a parenthesis is not closed")
	}
	return stack[0], nil
}

var escape = regexp.MustCompile(`\\(x..|.)`)

func unescape(body string) string {
	return escape.ReplaceAllStringFunc(body, func(sequence string) string {
		if decoded, err := strconv.Unquote(`"` + sequence + `"`); err == nil {
			return decoded
		}
		return sequence[1:]
	})
}

// is reports whether the node is one of the keywords or symbols.
func (n node) is(spellings ...string) bool {
	return (n.kind == word || n.kind == symbol) && slices.Contains(spellings, strings.ToUpper(n.text))
}

// at returns the node at i, or an empty symbol outside the list.
func (ns nodes) at(i int) node {
	if i < 0 || i >= len(ns) {
		return node{kind: symbol}
	}
	return ns[i]
}

func (ns nodes) index(spelling string) int {
	return slices.IndexFunc(ns, func(n node) bool { return n.is(spelling) })
}

// startsWith reports whether the list begins with the space-separated keywords.
func (ns nodes) startsWith(keywords string) bool {
	for i, keyword := range strings.Fields(keywords) {
		if !ns.at(i).is(keyword) {
			return false
		}
	}
	return true
}

// split cuts the list at each separator, and leaves out empty parts.
func (ns nodes) split(separator string) (parts []nodes) {
	for len(ns) > 0 {
		end := ns.index(separator)
		if end < 0 {
			return append(parts, ns)
		}
		if end > 0 {
			parts = append(parts, ns[:end])
		}
		ns = ns[end+1:]
	}
	return parts
}

// tableAt returns project.dataset.table if that is spelled, in five nodes, from i.
func (ns nodes) tableAt(i int) (string, bool) {
	ok := !ns.at(i-1).is(".") && ns.at(i).kind == name && ns.at(i+1).is(".") &&
		ns.at(i+2).kind == name && ns.at(i+3).is(".") && ns.at(i+4).kind == name
	return ns.at(i).text + "." + ns.at(i+2).text + "." + ns.at(i+4).text, ok
}
