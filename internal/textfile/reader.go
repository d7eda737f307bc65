// Package textfile reads CSV and JSON files record by record, keeping each record's own bytes.
//
// One splitter both feeds the engine and writes the cleaned file, so the two cannot disagree
// about where a record ends. DuckDB's readers retype, drop and merge values, and neither they
// nor encoding/csv give back the bytes of a record.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"unicode/utf8"

	"github.com/unreplay/unreplay/internal/canonjson"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
)

// maxRecord bounds the memory that a quote or bracket left open can take.
const maxRecord = 64 << 20

const byteOrderMark = "\uFEFF"

// Options say what a file does not say about itself. The zero value detects everything.
type Options struct {
	// Delimiter is one ASCII character, "tab" or `\t`.
	Delimiter string
	// Encoding is one of Encodings.
	Encoding string
}

// role is what a stretch of bytes does in its file.
type role int

const (
	filler    role = iota // blank lines
	opening               // the byte order mark, the header, an array's [
	record                // a row with its line end
	separator             // the comma between an array's records
	closing               // an array's ]
)

// Reader yields the records of one file. Slices that it returns are valid until the next call of Next.
type Reader struct {
	// Header holds the cells of a delimited file's first line.
	Header []string

	path     string
	file     *os.File
	encoding textEncoding
	scanner  *bufio.Scanner
	split    func(data []byte, atEOF bool) (int, error)
	csv      csvSplitter
	json     jsonSplitter
	err      error

	role           role
	line, nextLine int
	started        bool
}

// Open opens a file of the given kind.
func Open(path string, kind fileset.Kind, options Options) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Reading(path, err)
	}
	r := &Reader{path: path, file: file, nextLine: 1}
	input := bufio.NewReader(file)
	start, _ := input.Peek(2)
	if r.encoding, err = findEncoding(options.Encoding, start); err == nil {
		r.csv.delimiter, err = parseDelimiter(options.Delimiter)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	r.split = r.splitCSV
	if kind == fileset.JSON {
		r.split = r.splitJSON
	}
	r.scanner = bufio.NewScanner(r.encoding.decode(input))
	r.scanner.Buffer(make([]byte, 256<<10), maxRecord)
	r.scanner.Split(r.splitPiece)
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() { _ = r.file.Close() }

// Next moves to the next record. It returns false at the end of the file or at an error.
func (r *Reader) Next() bool {
	for r.nextPiece() {
		if r.role == record {
			return true
		}
	}
	return false
}

// ReadHeader reads a delimited file as far as its Header, which stays nil if the file is empty.
func (r *Reader) ReadHeader() error {
	for r.Header == nil && r.nextPiece() {
		continue
	}
	return r.err
}

// Err returns the error that stopped Next.
func (r *Reader) Err() error { return r.err }

// Cells returns the unquoted cells of a delimited record.
func (r *Reader) Cells() [][]byte { return r.csv.cells }

// Members returns the members of a JSON record.
func (r *Reader) Members() []canonjson.Member { return r.json.members }

// Body returns the record as written, in UTF-8, without its line end or the white space around JSON.
func (r *Reader) Body() []byte {
	if r.Header == nil {
		return bytes.TrimSpace(r.scanner.Bytes())
	}
	return bytes.TrimRight(r.scanner.Bytes(), "\r\n")
}

// Errorf formats an input error that names the file and the line on which the record starts.
func (r *Reader) Errorf(format string, args ...any) error {
	return fault.Inputf("%s, line %d: %s", r.path, r.line, fmt.Sprintf(format, args...))
}

func (r *Reader) nextPiece() bool {
	if r.err == nil && r.scanner.Scan() {
		return true
	}
	switch err := r.scanner.Err(); {
	case err == nil:
		if r.json.state == insideArray {
			r.err = r.Errorf("the file ends before its array is closed; was it cut short?")
		}
	case errors.Is(err, bufio.ErrTooLong):
		r.err = r.Errorf("a record is longer than %d MiB; is a quote or a bracket left open?", maxRecord>>20)
	case fault.KindOf(err) == fault.Input:
		r.err = err
	default:
		r.err = fault.Reading(r.path, err)
	}
	return false
}

// splitPiece is the scanner's split function. Every byte of the file is in exactly one piece.
func (r *Reader) splitPiece(data []byte, atEOF bool) (int, []byte, error) {
	r.line = r.nextLine
	if len(data) == 0 || (!r.started && len(data) < len(byteOrderMark) && !atEOF) {
		return 0, nil, nil
	}
	if !r.started {
		r.started = true
		if bytes.HasPrefix(data, []byte(byteOrderMark)) {
			r.role = opening
			return len(byteOrderMark), data[:len(byteOrderMark)], nil
		}
	}
	n, err := r.split(data, atEOF)
	if n == 0 || err != nil {
		return 0, nil, err
	}
	piece := data[:n]
	if !utf8.Valid(piece) || r.encoding.lost(piece) {
		return 0, nil, r.Errorf("the text is not %s; name its encoding with --encoding (Excel writes windows-1252)", r.encoding.name)
	}
	r.nextLine += bytes.Count(piece, []byte{r.csv.lineEnd()})
	return n, piece, nil
}
