package sqltext

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// width is what lines are broken to, and widest what a long name or literal gives up its indent to stay within.
	width, widest = 100, 120
	step          = 2
	deepest       = 48
	// A list shares lines if it has more than longList items, or if none is wider than shortItem.
	longList, shortItem = 24, 30
)

// LayOut puts each statement on lines of its own. What is too long for a line is broken at its loosest joints first:
// clauses, then commas, OR and AND, and then inside brackets.
func (s Syntax) LayOut(sql string) string {
	tokens := s.tokens(sql + "\n")
	if tokens[len(tokens)-1].gap == "" {
		return sql // A quote that is never closed has taken the line end.
	}
	all, _ := nest(tokens, "")
	var w writer
	for _, statement := range all.cut(startsStatement) {
		w.newLine(0)
		first := statement[0]
		for _, c := range first.comments {
			w.keepEmptyLine(c.gap)
			w.comment(c.text)
		}
		first.comments = nil
		w.keepEmptyLine(first.gap)
		w.phrase(statement, 0, 0)
	}
	return strings.Trim(w.out.String(), " \n") + "\n"
}

// writer writes a line's indent only with its first text, so that no line ends in a space.
type writer struct {
	out            strings.Builder
	column, indent int
	lineIsBegun    bool
}

func (w *writer) newLine(indent int) {
	if w.lineIsBegun {
		w.out.WriteByte('\n')
	}
	w.indent = min(indent, deepest)
	w.column, w.lineIsBegun = w.indent, false
}

func (w *writer) keepEmptyLine(gap string) {
	if strings.Count(gap, "\n") > 1 {
		w.out.WriteByte('\n')
	}
}

func (w *writer) write(text string) {
	if text == "" {
		return
	}
	length := utf8.RuneCountInString(text)
	if !w.lineIsBegun {
		if room := widest - len(",") - length; room >= 0 {
			w.column = min(w.column, room)
		}
		w.out.WriteString(strings.Repeat(" ", w.column))
	}
	w.out.WriteString(text)
	w.column, w.lineIsBegun = w.column+length, true
}

func (w *writer) space() {
	if w.lineIsBegun {
		w.write(" ")
	}
}

// comment gives a comment lines of its own, wrapped between words.
func (w *writer) comment(text string) {
	w.newLine(w.indent)
	for i, word := range strings.Split(strings.TrimRight(text, " \t"), " ") {
		if i > 1 && word != "" && w.column+1+utf8.RuneCountInString(word) > width {
			w.newLine(w.indent)
			w.write("--")
		}
		w.space()
		w.write(word)
	}
	w.newLine(w.indent)
}

// comments writes those that come before a node, once.
func (w *writer) comments(n *node) {
	for _, c := range n.comments {
		w.comment(c.text)
	}
	n.comments = nil
}

// fits leaves room for tail more columns after the phrase.
func (w *writer) fits(p phrase, tail int) bool { return p.fits(width - w.column - tail) }

func (w *writer) oneLine(p phrase) {
	for i, n := range p {
		if i > 0 && n.isSpaced() {
			w.space()
		}
		w.write(n.text)
		if n.closer != nil {
			w.write(n.padding())
			w.oneLine(n.inside)
			w.write(n.padding() + n.closer.text)
		}
	}
}

// phrase writes p from where the line stands. Its clauses start at indent, and tail columns will follow it.
func (w *writer) phrase(p phrase, indent, tail int) {
	if len(p) == 0 {
		return
	}
	w.comments(p[0])
	if w.fits(p, tail) {
		w.oneLine(p)
		return
	}
	if clauses := p.cut(startsClause); len(clauses) > 1 {
		w.lines(clauses, indent, tail)
		return
	}
	if items := p.cut(startsItem); len(items) > 1 {
		w.list(p, indent, tail)
		return
	}
	if parts := p.cut(startsResult); len(parts) > 1 {
		w.lines(parts, indent, tail)
		return
	}
	for _, starts := range []func(phrase, int) bool{startsOr, startsAnd} {
		if terms := p.cut(starts); len(terms) > 1 {
			if p.is(0, "WHERE", "HAVING", "WHEN", "SELECT", "OR") {
				indent += step
				w.indent = min(indent, deepest) // The first term's brackets close under the other terms.
			}
			w.lines(terms, indent, tail)
			return
		}
	}
	w.units(p, tail)
}

// lines starts each part after the first on a new line.
func (w *writer) lines(parts []phrase, indent, tail int) {
	for i, part := range parts {
		if i > 0 {
			w.newLine(indent)
		}
		w.phrase(part, w.indent, tailOf(i, len(parts), tail))
	}
}

// tailOf is the tail of the last of some parts, and nothing for the others.
func tailOf(i, parts, tail int) int {
	if i < parts-1 {
		return 0
	}
	return tail
}

func (w *writer) list(p phrase, indent, tail int) {
	if n := p.keywords(); n > 0 && p[n].isSpaced() {
		w.units(p[:n], 0)
		p, indent = p[n:], indent+step
		w.newLine(indent)
	}
	if p.is(0, "WITH") && len(p[1].comments) > 0 {
		w.units(p[:1], 0)
		p = p[1:]
		w.newLine(indent)
	}
	items := p.cut(startsItem)
	isWide := func(item phrase) bool { return !item.fits(shortItem) }
	isNamed := func(item phrase) bool { return slices.ContainsFunc(item, func(n *node) bool { return n.text == "AS" }) }
	if len(items) <= longList && slices.ContainsFunc(items, isWide) && (slices.ContainsFunc(items, isNamed) || !allFit(items)) {
		w.lines(items, indent, tail)
		return
	}
	for i, item := range items {
		if i > 0 && (w.indent != min(indent, deepest) || !w.fits(item, 1+tailOf(i, len(items), tail))) {
			w.newLine(indent)
		}
		w.space()
		w.phrase(item, indent, tailOf(i, len(items), tail))
	}
}

// allFit reports items of which none needs breaking, however deep they stand.
func allFit(items []phrase) bool {
	return !slices.ContainsFunc(items, func(item phrase) bool { return !item.fits(width - deepest) })
}

// units fills lines with the runs of nodes that touch each other, and opens the brackets of a run that is too long.
func (w *writer) units(p phrase, tail int) {
	indent := w.indent
	units := p.cut(startsUnit)
	for i, unit := range units {
		after := tailOf(i, len(units), tail)
		if length := boundTo(units[i:]); length <= width-deepest {
			after = max(after, length)
		}
		if i > 0 && w.startsLine(unit, after) {
			w.newLine(indent + step)
		}
		if i > 0 {
			w.space()
		}
		w.unit(unit, after)
	}
}

// boundTo measures what should share a line with the first unit, if that is a word which would be lost at a line's end.
func boundTo(units []phrase) int {
	if len(units) < 2 || len(units[0]) > 1 || !units[0].is(0, "AS", "=", "AND", "DATE", "DATETIME", "TIMESTAMP", "TIMESTAMPTZ") {
		return 0
	}
	return 1 + lengthToBracket(units[1]) + boundTo(units[1:])
}

// startsLine reports that not even the unit's start, up to its first bracket, fits on this line, or that it is too short to open.
func (w *writer) startsLine(unit phrase, tail int) bool {
	if w.fits(unit, 1+tail) {
		return false
	}
	at := slices.IndexFunc(unit, func(n *node) bool { return n.closer != nil })
	switch {
	case len(unit[0].comments) > 0 || unit.fits(shortItem) || unit[0].text == "CASE":
		return true
	case at < 0:
		return !strings.Contains(unit[0].text, "\n")
	}
	return !w.fits(unit[:at], len(" ("))
}

func (w *writer) unit(p phrase, tail int) {
	for i, n := range p {
		w.comments(n)
		after := tail + lengthToBracket(p[i+1:])
		if n.closer == nil || w.fits(p[i:i+1], after) || (len(n.inside) == 0 && len(n.closer.comments) == 0) {
			w.oneLine(p[i : i+1])
			continue
		}
		w.open(n, after)
	}
}

func lengthToBracket(p phrase) (length int) {
	for _, n := range p {
		length += utf8.RuneCountInString(n.text)
		if n.closer != nil {
			break
		}
	}
	return length
}

// open gives the inside of a bracket or a CASE lines of its own. A call that is all of it shares the bracket's lines.
func (w *writer) open(n *node, tail int) {
	indent := w.indent
	w.write(n.text)
	if w.canShare(n) {
		w.unit(n.inside, tail+1)
	} else {
		w.newLine(indent + step)
		w.phrase(n.inside, indent+step, 0)
		w.comments(n.closer)
		w.newLine(indent)
	}
	w.write(n.closer.text)
}

func (w *writer) canShare(n *node) bool {
	call := n.inside
	return n.text == "(" && len(call) == 2 && call.is(1, "(") && !call[1].isSpaced() && len(n.closer.comments) == 0 &&
		w.fits(call[:1], len("(")) && !call.fits(width-w.indent-step)
}
