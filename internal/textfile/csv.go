package textfile

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/words"
)

// csvSplitter follows RFC 4180, and also takes a quote inside an unquoted cell as text.
type csvSplitter struct {
	delimiter byte // 0 until it is known
	// bareCR is set if the header ends in a lone carriage return. In other files that is text.
	bareCR bool
	cells  [][]byte
}

var (
	errOpenQuote  = errors.New("a quoted cell is never closed")
	errAfterQuote = errors.New(`text follows a closing quote; a quote inside a quoted cell is written twice ("")`)
)

func parseDelimiter(text string) (byte, error) {
	switch {
	case text == "":
		return 0, nil
	case text == `\t` || strings.EqualFold(text, "tab"):
		return '\t', nil
	case len(text) == 1 && text[0] < 0x80 && !strings.ContainsAny(text, "\"\r\n"):
		return text[0], nil
	}
	return 0, fault.Inputf("--delimiter %q must be one ASCII character, such as ';', or the word tab", text)
}

func (s *csvSplitter) lineEnd() byte {
	if s.bareCR {
		return '\r'
	}
	return '\n'
}

// splitCSV returns the length of the line at the start of data, or 0 if it needs more.
func (r *Reader) splitCSV(data []byte, atEOF bool) (int, error) {
	s := &r.csv
	isHeader := r.Header == nil
	delimiter := s.delimiter
	if delimiter == 0 {
		delimiter = guessDelimiter(data)
	}
	n, err := s.parse(data, atEOF, delimiter, isHeader || s.bareCR)
	switch {
	case err != nil:
		return 0, r.Errorf("%v", err)
	case n == 0:
		return 0, nil
	case s.isBlank():
		r.role = filler
	case isHeader:
		r.role, s.delimiter, s.bareCR = opening, delimiter, data[n-1] == '\r'
		for _, cell := range s.cells {
			r.Header = append(r.Header, string(cell))
		}
	case len(s.cells) != len(r.Header):
		return 0, r.Errorf("the record has %s and the header has %d; mend that line, or give --delimiter if %q is not the delimiter",
			words.Count(int64(len(s.cells)), "cell", "cells"), len(r.Header), s.delimiter)
	default:
		r.role = record
	}
	return n, nil
}

// isBlank reports a line of nothing but spaces or empty cells, which is not a row.
func (s *csvSplitter) isBlank() bool {
	if len(s.cells) == 1 {
		return len(bytes.TrimSpace(s.cells[0])) == 0
	}
	return !slices.ContainsFunc(s.cells, func(cell []byte) bool { return len(cell) > 0 })
}

// parse fills s.cells from the line at the start of data and returns its length, or 0 if it needs more.
func (s *csvSplitter) parse(data []byte, atEOF bool, delimiter byte, bareCR bool) (int, error) {
	s.cells = s.cells[:0]
	for i := 0; ; i++ {
		var cell []byte
		quoted := i < len(data) && data[i] == '"'
		if quoted {
			var n int
			if cell, n = unquote(data[i:]); n < 0 {
				if atEOF {
					return 0, errOpenQuote
				}
				return 0, nil
			}
			i += n
		}
		start := i
		for i < len(data) && data[i] != delimiter && data[i] != '\n' &&
			(data[i] != '\r' || (!bareCR && i+1 < len(data) && data[i+1] != '\n')) {
			i++
		}
		// The next byte could double a quote or complete a CRLF.
		if !atEOF && i+1 >= len(data) {
			return 0, nil
		}
		if !quoted {
			cell = data[start:i]
		} else if i > start {
			return 0, errAfterQuote
		}
		s.cells = append(s.cells, cell)
		switch {
		case i == len(data):
			return i, nil
		case bytes.HasPrefix(data[i:], []byte("\r\n")):
			return i + 2, nil
		case data[i] != delimiter:
			return i + 1, nil
		}
	}
}

// unquote reads the quoted cell at the start of data, and its length there: -1 if it is not closed.
func unquote(data []byte) (cell []byte, n int) {
	doubled := false
	for i := 1; ; i += 2 {
		next := bytes.IndexByte(data[i:], '"')
		if next < 0 {
			return nil, -1
		}
		i += next
		if i+1 < len(data) && data[i+1] == '"' {
			doubled = true
			continue
		}
		if doubled {
			return bytes.ReplaceAll(data[1:i], []byte(`""`), []byte(`"`)), i + 1
		}
		return data[1:i], i + 1
	}
}

// guessDelimiter picks the commonest delimiter outside quotes on the first line, preferring a tab, then a comma.
func guessDelimiter(data []byte) byte {
	var counts [256]int
	quoted := false
	for _, b := range data {
		if b == '"' {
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
	return slices.MaxFunc([]byte(",;|"), func(a, b byte) int { return counts[a] - counts[b] })
}
