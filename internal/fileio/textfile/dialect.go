package textfile

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const standardQuote = '"'

// dialect is how cells are set apart.
type dialect struct {
	delimiter byte
	// spaced is set if a space follows each delimiter, and is no part of the cell.
	spaced bool
	// quote and escape are 0 for none. An escape counts inside quotes, or everywhere if there is no quote.
	quote, escape byte
}

// parseDialect returns what the options state. The delimiter is 0 if they do not.
func parseDialect(options Options) (dialect, error) {
	delimiter, err := parseDelimiter(options.Delimiter)
	if err != nil {
		return dialect{}, err
	}
	d := dialect{delimiter: delimiter}
	switch {
	case options.Quote == "":
		d.quote = standardQuote
	case isMark(options.Quote):
		d.quote = options.Quote[0]
	case !strings.EqualFold(options.Quote, "none"):
		return d, fault.Inputf(`--quote %q must be one ASCII punctuation mark, such as "'", or the word none`, options.Quote)
	}
	switch {
	case options.Escape == "":
	case !isMark(options.Escape):
		return d, fault.Inputf(`--escape %q must be one ASCII punctuation mark, such as '\'`, options.Escape)
	case options.Escape[0] != d.quote: // A quote can always be escaped by another.
		d.escape = options.Escape[0]
	}
	if delimiter != 0 && (delimiter == d.quote || delimiter == d.escape) {
		return d, fault.Inputf("--delimiter %q cannot also be the quote or the escape", options.Delimiter)
	}
	return d, nil
}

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

func isMark(text string) bool {
	return len(text) == 1 && strings.ContainsAny(text, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
}

// unquote reads the quoted cell at the start of data, and its length there: -1 if it is not closed.
func (d *dialect) unquote(data []byte) (cell []byte, n int) {
	if d.escape != 0 {
		return d.unquoteEscaped(data)
	}
	doubled := false
	for i := 1; ; i += 2 {
		next := bytes.IndexByte(data[i:], d.quote)
		if next < 0 {
			return nil, -1
		}
		i += next
		if i+1 < len(data) && data[i+1] == d.quote {
			doubled = true
			continue
		}
		if doubled {
			return bytes.ReplaceAll(data[1:i], []byte{d.quote, d.quote}, []byte{d.quote}), i + 1
		}
		return data[1:i], i + 1
	}
}

func (d *dialect) unquoteEscaped(data []byte) (cell []byte, n int) {
	for i := 1; i < len(data); i++ {
		isLast := i+1 == len(data)
		switch {
		case data[i] == d.escape && !isLast:
			i++
			cell = d.appendEscaped(cell, data[i])
		case data[i] != d.quote:
			cell = append(cell, data[i])
		case isLast || data[i+1] != d.quote:
			return cell, i + 1
		default:
			i++
			cell = append(cell, d.quote)
		}
	}
	return nil, -1
}

// escapedCell reads the cell at the start of data, and its length there, in a file with an escape and no quote.
func (d *dialect) escapedCell(data []byte, bareCR bool) (cell []byte, n int) {
	end := cellEnd(data, 0, d.delimiter, bareCR)
	if bytes.IndexByte(data[:end], d.escape) < 0 {
		return data[:end], end
	}
	for ; n < end; n++ {
		if data[n] != d.escape || n+1 == len(data) {
			cell = append(cell, data[n])
			continue
		}
		n++
		cell = d.appendEscaped(cell, data[n])
		if n == end {
			end = cellEnd(data, n+1, d.delimiter, bareCR)
		}
	}
	return cell, n
}

// appendEscaped adds a character that follows the escape. The escape stays unless the character is one that would end the cell,
// as \n, \\n and n are three different values in some programs.
func (d *dialect) appendEscaped(cell []byte, char byte) []byte {
	if (char == d.quote && d.quote != 0) || char == d.delimiter || char == '\n' || char == '\r' {
		return append(cell, char)
	}
	return append(cell, d.escape, char)
}

// unescape makes each doubled escape of a cell single, and escapeAgain doubles each.
func (d *dialect) unescape(cell []byte) []byte {
	if d.escape == 0 {
		return cell
	}
	return bytes.ReplaceAll(cell, []byte{d.escape, d.escape}, []byte{d.escape})
}

func (d *dialect) escapeAgain(text []byte) []byte {
	if d.escape == 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte{d.escape}, []byte{d.escape, d.escape})
}

// quoteAdvice names the flag that may let a record be read, as a sentence to follow an error. It is "" if the text suggests none.
func (s *csvSplitter) quoteAdvice(text []byte) string {
	hasCellIn := func(quote byte) bool {
		return bytes.HasPrefix(text, []byte{quote}) || bytes.Contains(text, []byte{s.delimiter, quote})
	}
	switch {
	case s.escape == 0 && s.quote != 0 && bytes.Contains(text, []byte{'\\', s.quote}):
		return `. If a backslash escapes a quote in this file, give --escape '\'`
	case s.escape == 0 && bytes.Contains(text, []byte{'\\', s.delimiter}):
		return `. If a backslash escapes the delimiter in this file, give --quote none --escape '\'`
	case s.quote != 0 && hasCellIn(s.quote):
		return ". If quotes are only text in this file, give --quote none"
	case s.quote == standardQuote && hasCellIn('\''):
		return `. If its cells are in single quotes, give --quote "'"`
	}
	return ""
}

var numberOrTime = regexp.MustCompile(`^[-+]?\d[\d .:/TZ+-]*$`)

// quotesWholeRows reports whether the record that was just parsed has several lines, each of which would pass for a record.
func (s *csvSplitter) quotesWholeRows(record []byte, width int) bool {
	record = bytes.TrimRight(record, "\r\n")
	if bytes.IndexByte(record, s.lineEnd()) < 0 {
		return false
	}
	var rows [][][]byte
	for line := range bytes.SplitSeq(record, []byte{s.lineEnd()}) {
		if len(bytes.Trim(line, " \r")) == 0 {
			continue
		}
		if bytes.Count(line, []byte{s.delimiter}) != width-1 {
			return false
		}
		rows = append(rows, bytes.Split(line, []byte{s.delimiter}))
	}
	if s.delimiter == '\t' {
		return true
	}
	// Prose has commas by chance. It does not also have a number or a time wherever the record has one.
	for i, cell := range s.cells {
		if numberOrTime.Match(cell) && countNumeric(rows, i) < 2 {
			return false
		}
	}
	return true
}

// countNumeric counts the rows in which a column could hold a number or a time.
func countNumeric(rows [][][]byte, column int) int {
	count := 0
	for _, row := range rows {
		cell := string(bytes.TrimSpace(row[column]))
		if cell == "" || strings.ContainsAny(cell, "0123456789") || slices.Contains(Nulls(nil), cell) {
			count++
		}
	}
	return count
}

func (r *Reader) quotedRowsError(record []byte) error {
	lines := words.Number(int64(r.countLines(bytes.TrimRight(record, "\r\n")) + 1))
	return r.Errorf(`a quoted cell runs over %s lines that each look like a whole record%s. `+
		`If it really is one cell, give --quote '"'`, lines, r.csv.quoteAdvice(record))
}
