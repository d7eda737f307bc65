package textfile

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// headLines is how far down a header is sought.
const headLines = 50

// head is how a delimited file begins. A wrong guess here would hide rows or split them
// wrongly, so the first line is the header unless the file gives a reason to think otherwise.
type head struct {
	// size and lines measure what stands above the header.
	size, lines int
	// titled is set if that is more than blank lines and Excel's sep= line.
	titled bool
	// rowLike is set if a line of the title could also be a record.
	rowLike bool
	dialect
}

var sepLine = regexp.MustCompile(`^(?i)"?sep=([^"\r\n\x{80}-\x{10FFFF}])"?[,;|\t]*(\r\n|\r|\n)`)

// sample is the start of a file's text.
type sample struct {
	text  []byte
	whole bool
	// The dialect's delimiter is 0 unless it was stated.
	dialect
	// names are columns that the header is likely to have.
	names []string
	// noHeader is set if the first line is a record, so that there can be no title.
	noHeader bool
}

// line is a line of the sample, read as if it were the header.
type line struct {
	start     int
	delimiter byte
	// width counts the cells, and cells are those that are not blank.
	width int
	cells []string
	// named is set if one of them is a name that is looked for.
	named bool
}

func (s sample) findHead() head {
	h := head{dialect: s.dialect}
	stated := s.delimiter != 0
	if match := sepLine.FindSubmatch(s.text); match != nil {
		h.size, h.lines = len(match[0]), 1
		if !stated {
			s.delimiter = match[1][0]
		}
	}
	var lines []line
	first := -1
	for start := h.size; start < len(s.text) && (first < 0 || len(lines) < first+headLines); start += lineLength(s.text[start:]) {
		l := s.lineAt(start)
		lines = append(lines, l)
		if first < 0 && len(l.cells) > 0 {
			first = len(lines) - 1
			if s.noHeader || (l.named && !s.mayBeLabelled(l)) {
				break
			}
		}
	}
	if first < 0 {
		h.delimiter = s.guessDelimiter(s.text[h.size:])
		return h
	}
	at := first + s.pickHeader(lines[first:])
	h.size = lines[at].start
	h.lines += at
	h.titled = at > first
	h.delimiter = lines[at].delimiter
	h.rowLike = slices.ContainsFunc(lines[:at], func(l line) bool { return l.width == lines[at].width && len(l.cells) >= min(2, l.width) })
	h.spaced = !stated && s.isSpaced(lines[at])
	return h
}

// pickHeader returns which of the lines is the header. The first is not blank.
func (s sample) pickHeader(lines []line) int {
	anyNamed := slices.ContainsFunc(lines, func(l line) bool { return l.named })
	widest := len(lines[0].cells)
	// labelled is an earlier line with a name, which stands unless a better one follows.
	labelled := -1
	if lines[0].named {
		labelled = 0
	}
	for i := 1; i < len(lines); i++ {
		l := lines[i]
		wider, setOff := len(l.cells) > widest, len(lines[i-1].cells) == 0
		switch {
		case !anyNamed:
			// With no name to go by, only the plainest title counts: narrow lines, a blank one, and then words.
			if setOff && wider && widest <= 2 && !slices.ContainsFunc(l.cells, startsWithDigit) {
				return i
			}
		case !l.named:
		case labelled >= 0:
			if setOff && wider {
				return i
			}
		case !wider && (!setOff || widest > 2) && (i > 1 || widest > 1):
			return 0 // What is above is a table, and this is a row that holds a column's name, or another table.
		case s.mayBeLabelled(l):
			labelled = i
		default:
			return i
		}
		widest = max(widest, len(l.cells))
	}
	return max(labelled, 0)
}

// mayBeLabelled reports a line like "Sorted by,event_id", which names a column and may yet be part of a title.
func (s sample) mayBeLabelled(l line) bool { return len(l.cells) == 2 && !s.isName(l.cells[0]) }

func startsWithDigit(cell string) bool { return cell[0] >= '0' && cell[0] <= '9' }

func (s sample) isName(cell string) bool {
	return slices.ContainsFunc(s.names, func(name string) bool { return fold(name) == fold(strings.Trim(cell, `"`)) })
}

// lineAt splits a line by whichever delimiter reveals a name, or else by its commonest.
func (s sample) lineAt(start int) line {
	text := s.text[start:]
	likeliest := s.split(start, s.guessDelimiter(text))
	if likeliest.named || s.delimiter != 0 || lineLength(text) <= len("\r\n") {
		return likeliest
	}
	for _, delimiter := range []byte(delimiters) {
		if l := s.split(start, delimiter); l.named {
			return l
		}
	}
	return likeliest
}

func (s sample) split(start int, delimiter byte) line {
	l := line{start: start, delimiter: delimiter}
	splitter := csvSplitter{dialect: s.dialect}
	splitter.delimiter = delimiter
	if n, err := splitter.parse(s.text[start:], s.whole, true); n == 0 || err != nil {
		// A title need not be CSV, and a header may be longer than the sample.
		splitter.cells = [][]byte{s.text[start : start+lineLength(s.text[start:])]}
	}
	l.width = len(splitter.cells)
	for _, cell := range splitter.cells {
		if text := string(bytes.TrimSpace(cell)); text != "" {
			l.cells = append(l.cells, text)
			l.named = l.named || (!s.noHeader && s.isName(text))
		}
	}
	return l
}

// isSpaced reports whether the header, and every line of the sample below it, has a space after each delimiter.
func (s sample) isSpaced(header line) bool {
	text := s.text[header.start:]
	if len(header.cells) < 2 || header.delimiter == '\t' || header.delimiter == ' ' {
		return false
	}
	splitter := csvSplitter{dialect: dialect{delimiter: header.delimiter, spaced: true, quote: s.quote, escape: s.escape}}
	for len(text) > 0 {
		n, err := splitter.parse(text, s.whole, true)
		if n == 0 || err != nil {
			return err == nil
		}
		text = text[n:]
	}
	return true
}

// lineLength includes the line end.
func lineLength(text []byte) int {
	end := bytes.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return len(text)
	case bytes.HasPrefix(text[end:], []byte("\r\n")):
		return end + 2
	}
	return end + 1
}

const delimiters = "\t,;|"

// guessDelimiter returns the stated delimiter, or else the commonest outside quotes on the first line, preferring a tab, then a comma.
func (s sample) guessDelimiter(text []byte) byte {
	if s.delimiter != 0 {
		return s.delimiter
	}
	var counts [256]int
	quoted := false
	for _, b := range text {
		if b == s.quote {
			quoted = !quoted
		} else if !quoted {
			if b == '\n' || b == '\r' {
				break
			}
			counts[b]++
		}
	}
	if counts['\t'] > 0 && counts['\t'] >= counts[','] {
		return '\t'
	}
	return slices.MaxFunc([]byte(delimiters[1:]), func(a, b byte) int { return counts[a] - counts[b] })
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
