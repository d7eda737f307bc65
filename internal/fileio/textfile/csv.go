package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// csvSplitter follows RFC 4180, and also takes a quote inside an unquoted cell as text.
type csvSplitter struct {
	dialect
	// bareCR is set if the header ends in a lone carriage return. In other files that is text.
	bareCR bool
	// noHeader is set if the first line is a record, and doubtsQuotes if nobody has said that quotes are more than text.
	noHeader, doubtsQuotes bool
	cells                  [][]byte
	// plain is the record if it has no quotes, in which case cells is not filled.
	plain          []byte
	sawHeaderAgain bool
}

var (
	errOpenQuote  = errors.New("a quoted cell is never closed")
	errAfterQuote = errors.New(`text follows a closing quote; a quote inside a quoted cell is written twice ("")`)
	errNoSpace    = errors.New("no space follows a delimiter, as one does on the lines above; give --delimiter to read the spaces as text")
	errColumns    = fmt.Errorf("there are more than %s columns, which is the limit", words.Number(maxColumns))
)

func (s *csvSplitter) lineEnd() byte {
	if s.bareCR {
		return '\r'
	}
	return '\n'
}

// splitCSV returns the length of the line at the start of data, or 0 if it needs more.
func (r *Reader) splitCSV(data []byte, atEOF bool) (int, error) {
	if n := r.csv.plainRecord(data, r.Header); n > 0 {
		r.role = record
		return n, nil
	}
	return r.splitAnyLine(data, atEOF)
}

func (r *Reader) splitAnyLine(data []byte, atEOF bool) (int, error) {
	s := &r.csv
	isHeader := r.Header == nil
	n, err := s.parse(data, atEOF, isHeader || s.bareCR)
	switch {
	case err != nil:
		return 0, r.Errorf("%v%s", err, s.quoteAdvice(data[:lineLength(data)]))
	case n == 0:
		return 0, nil
	case s.isBlank():
		r.role = notARow
		return n, nil
	case isHeader:
		r.takeHeader(data[:n])
	case len(s.cells) != len(r.Header):
		return 0, r.raggedError(data[:n])
	case !s.noHeader && s.repeats(r.Header):
		r.role, s.sawHeaderAgain = notARow, true
	default:
		r.role = record
	}
	if s.doubtsQuotes && s.quotesWholeRows(data[:n], len(r.Header)) {
		return 0, r.quotedRowsError(data[:n])
	}
	return n, nil
}

// takeHeader names the columns by the first line, which has been parsed.
func (r *Reader) takeHeader(line []byte) {
	s := &r.csv
	s.bareCR = line[len(line)-1] == '\r'
	r.role = opening
	if s.noHeader {
		r.role = record
	}
	for i, cell := range s.cells {
		name := string(cell)
		if s.noHeader {
			name = fmt.Sprintf("c%d", i+1)
		}
		r.Header = append(r.Header, name)
	}
}

// plainRecord returns the length of a line that is surely a record and has no quotes, or 0 to leave it to splitAnyLine.
// Counting its delimiters is much quicker than finding them, and most cells are never read.
func (s *csvSplitter) plainRecord(data []byte, header []string) int {
	s.plain = nil
	if len(header) < 2 || s.spaced || s.bareCR {
		return 0
	}
	end := bytes.IndexByte(data, '\n')
	if end <= len(header) || end+1 == len(data) { // A shorter line may be blank.
		return 0
	}
	line := data[:end]
	if line[end-1] == '\r' {
		line = line[:end-1]
	}
	last := header[len(header)-1]
	mayBeHeader := len(line) > len(last) && line[len(line)-len(last)-1] == s.delimiter && string(line[len(line)-len(last):]) == last &&
		(bytes.HasPrefix(line, []byte(header[0])) || line[0] == byteOrderMark[0])
	isMarked := bytes.IndexByte(line, s.quote) >= 0 || (s.escape != 0 && bytes.IndexByte(line, s.escape) >= 0)
	if mayBeHeader || isMarked || bytes.Count(line, []byte{s.delimiter}) != len(header)-1 {
		return 0
	}
	s.plain = line
	return end + 1
}

func (r *Reader) raggedError(record []byte) error {
	advice := fmt.Sprintf("mend that line, or give --delimiter if %q is not the delimiter", r.csv.delimiter)
	advice += r.csv.quoteAdvice(record)
	if !r.csv.noHeader && !slices.ContainsFunc(r.Header, sample{names: r.names}.isName) {
		advice += fmt.Sprintf(". If line %d is a title, name a column of the real header with --key or --time-column", r.head.lines+1)
	}
	model := "the header"
	if r.csv.noHeader {
		model = "the first"
	}
	cells := words.Count(int64(len(r.csv.cells)), "cell", "cells")
	return r.Errorf("the record has %s and %s has %d; %s", cells, model, len(r.Header), advice)
}

// repeats reports the header of another file that was joined to this one. Two of them would
// pass for an event and its copy. A single cell may well equal its column's name, so it is a row.
func (s *csvSplitter) repeats(header []string) bool {
	for i := len(header) - 1; i > 0; i-- {
		if string(s.cells[i]) != header[i] {
			return false
		}
	}
	first, marked := bytes.CutPrefix(s.cells[0], []byte(byteOrderMark))
	if marked {
		first = bytes.Trim(first, string(s.quote))
	}
	return len(header) > 1 && string(first) == header[0]
}

// isBlank reports a line of nothing but spaces or empty cells, which is not a row.
func (s *csvSplitter) isBlank() bool {
	if len(s.cells) == 1 {
		return len(bytes.TrimSpace(s.cells[0])) == 0
	}
	return !slices.ContainsFunc(s.cells, func(cell []byte) bool { return len(cell) > 0 })
}

// parse fills s.cells from the line at the start of data and returns its length, or 0 if it needs more.
func (s *csvSplitter) parse(data []byte, atEOF, bareCR bool) (int, error) {
	s.cells = s.cells[:0]
	delimiter := s.delimiter
	for i := 0; ; i++ {
		if len(s.cells) == maxColumns {
			return 0, errColumns
		}
		if s.spaced && i > 0 && i < len(data) {
			if data[i] == ' ' {
				i++
			} else if data[i] != delimiter && data[i] != '\r' && data[i] != '\n' {
				return 0, errNoSpace
			}
		}
		var cell []byte
		quoted := i < len(data) && data[i] == s.quote && s.quote != 0
		if quoted {
			var n int
			cell, n = s.unquote(data[i:])
			if n < 0 {
				if atEOF {
					return 0, errOpenQuote
				}
				return 0, nil
			}
			i += n
		}
		start := i
		i = cellEnd(data, i, delimiter, bareCR)
		unquoted := data[start:i]
		if s.escape != 0 && s.quote == 0 {
			var n int
			unquoted, n = s.escapedCell(data[start:], bareCR)
			i = start + n
		}
		// The next byte could double a quote or complete a CRLF.
		if !atEOF && i+1 >= len(data) {
			return 0, nil
		}
		if !quoted {
			cell = unquoted
		} else if i > start {
			return 0, errAfterQuote
		}
		s.cells = append(s.cells, cell)
		switch {
		case i == len(data):
			return i, nil
		case data[i] == delimiter:
		case bytes.HasPrefix(data[i:], []byte("\r\n")):
			return i + 2, nil
		default:
			return i + 1, nil
		}
	}
}

// cellEnd returns where the unquoted text at i ends.
func cellEnd(data []byte, i int, delimiter byte, bareCR bool) int {
	for delimiters := ones * uint64(delimiter); ; i++ {
		// Eight bytes at a time, up to the first that is the delimiter or no higher than a carriage return.
		for ; i+8 <= len(data); i += 8 {
			word := binary.LittleEndian.Uint64(data[i : i+8])
			if found := ((word ^ delimiters - ones) | (word - ones*('\r'+1))) &^ word & highBits; found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
		}
		if i == len(data) {
			return i
		}
		if b := data[i]; b == delimiter || b == '\n' || (b == '\r' && (bareCR || i+1 == len(data) || data[i+1] == '\n')) {
			return i
		}
	}
}
