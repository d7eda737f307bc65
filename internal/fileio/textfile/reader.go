package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
)

// maxRecord bounds the memory that a quote or bracket left open can take.
const maxRecord = 64 << 20

// sampleSize is how much of a file is looked at to find its header.
const sampleSize = 64 << 10

const byteOrderMark = "\uFEFF"

// role is what a stretch of bytes does in its file.
type role int

const (
	notARow   role = iota // blank lines, and the header again
	opening               // the byte order mark, the title, the header, an array's [ and what precedes it
	record                // a row with its line end
	separator             // the comma between an array's records
	closing               // an array's ] and what follows it
)

// Reader yields the records of one file. Slices that it returns are valid until the next call of Next.
type Reader struct {
	// Header holds the cells of a delimited file's header.
	Header []string

	name       string
	names      []string
	records    string
	compressed bool
	encoding   textEncoding
	head       head
	// leading is the lengths of the pieces before the header that are still to come.
	leading []int
	isJSON  bool
	csv     csvSplitter
	json    jsonSplitter
	err     error

	// input refills buffer. It is nil if the reader is given blocks instead.
	input io.Reader
	// skip, if set, passes over input without reading it.
	skip   func(bytes int64) error
	buffer []byte
	// data is what has not yet been split, with lookahead bytes of the next block.
	// triedLength is how long it was when it last held no whole piece.
	data                   []byte
	lookahead, triedLength int
	// end is io.EOF, or the error that ended the input, once data holds the last of it.
	end error
	// offset is where data starts in the decoded text.
	offset int64
	// inBulk is set if the text is checked, and its lines counted, a block at a time.
	inBulk bool

	piece          []byte
	role           role
	line, nextLine int
}

// ReadCSV reads delimited text that is in memory, as ReadSmall gives it. It has read the Header, unless there is none.
func ReadCSV(name string, text []byte, options Options) (*Reader, error) {
	r := &Reader{name: name, encoding: utf8Text}
	if err := r.start(context.Background(), bytes.NewReader(text), fileset.Delimited, options); err != nil {
		return nil, err
	}
	return r, r.readHeader()
}

// start prepares to read input, which is in the reader's encoding.
func (r *Reader) start(ctx context.Context, input io.Reader, kind fileset.Kind, options Options) error {
	stated, err := parseDialect(options)
	if err != nil {
		return err
	}
	r.input = &fullReader{ctx: ctx, input: r.encoding.decode(input)}
	r.buffer = make([]byte, sampleSize)
	n, _ := r.input.Read(r.buffer) // An error comes again, in its turn.
	r.data = r.buffer[:n]
	text, marked := bytes.CutPrefix(r.data, []byte(byteOrderMark))
	if marked {
		r.leading = append(r.leading, len(byteOrderMark))
	}
	r.records = options.Records
	r.isJSON = kind == fileset.JSON
	r.nextLine = 1
	if r.isJSON {
		return nil
	}
	r.names = slices.Concat(options.Names, options.Delivery)
	r.csv.noHeader = options.NoHeader
	r.head = sample{text: text, whole: n < sampleSize, dialect: stated, names: r.names, noHeader: options.NoHeader}.findHead()
	r.csv.dialect = r.head.dialect
	if r.head.size > 0 {
		r.leading = append(r.leading, r.head.size)
	}
	return nil
}

// readHeader reads a delimited file as far as its Header, which stays nil if the file is empty.
func (r *Reader) readHeader() error {
	for r.Header == nil && r.nextPiece() {
		continue
	}
	if r.err == nil && r.role == record {
		r.unread()
	}
	return r.err
}

// unread puts back the last piece, which the data follows in the buffer.
func (r *Reader) unread() {
	r.data = r.piece[:len(r.piece)+len(r.data)]
	r.offset -= int64(len(r.piece))
	r.nextLine = r.line
	r.role = notARow
}

// Next moves to the next record. It returns false at the end of the file or at an error.
func (r *Reader) Next() bool {
	for r.nextPiece() {
		if r.role == record {
			return true
		}
	}
	return false
}

// Err returns the error that stopped Next.
func (r *Reader) Err() error { return r.err }

// Cells returns the unquoted cells of a delimited record.
func (r *Reader) Cells() [][]byte {
	if r.csv.plain != nil {
		r.csv.cells = slices.AppendSeq(r.csv.cells[:0], bytes.SplitSeq(r.csv.plain, []byte{r.csv.delimiter}))
		r.csv.plain = nil
	}
	return r.csv.cells
}

// Delimiter returns what stands between a delimited file's cells.
func (r *Reader) Delimiter() byte { return r.csv.delimiter }

// Errorf formats an input error that names the file and the line on which the record starts.
func (r *Reader) Errorf(format string, args ...any) error {
	return fault.Inputf("%s, line %d: %s", r.name, r.line, fmt.Sprintf(format, args...))
}

// nextPiece moves on by one piece. Every byte of the file is in exactly one.
// It returns false at the end of the file or of the block, or at an error.
func (r *Reader) nextPiece() bool {
	for r.err == nil {
		n, err := r.split(r.data[:min(len(r.data), maxRecord)], false)
		switch {
		case n > 0 || err != nil:
			r.err = err
			return n > 0
		case len(r.data) >= maxRecord:
			r.err = r.Errorf("a record is longer than %d MiB; is a quote or a bracket left open?%s",
				maxRecord>>20, r.tooLongAdvice())
		case r.end != nil:
			return r.lastPiece()
		case r.input == nil:
			r.triedLength = len(r.data)
			return false
		default:
			r.refill()
		}
	}
	return false
}

// refill reads more after the data, into a larger buffer if that fills half of it.
func (r *Reader) refill() {
	if 2*len(r.data) > len(r.buffer) {
		r.buffer = make([]byte, min(2*len(r.buffer), maxRecord))
	}
	kept := copy(r.buffer, r.data)
	var n int
	n, r.end = r.input.Read(r.buffer[kept:])
	r.data = r.buffer[:kept+n]
}

// lastPiece is nextPiece once no more will come. What ended the input explains a broken piece better than the piece does.
func (r *Reader) lastPiece() bool {
	n, err := r.split(r.data, true)
	switch {
	case n > 0:
		return true
	case !errors.Is(r.end, io.EOF):
		r.err = r.end
	case err == nil && r.json.state == insideArray:
		r.err = r.Errorf("the file ends before its array is closed; was it cut short?")
	default:
		r.err = err
	}
	return false
}

func (r *Reader) encodingError() error {
	if r.encoding.assumed {
		return r.Errorf("the text is neither UTF-8 nor Windows-1252; " +
			"save it again as UTF-8, or give --encoding latin-1 to take its bytes as they are")
	}
	return r.Errorf("the text is not %s; name its encoding with --encoding (Excel writes windows-1252)", r.encoding.name)
}

// split takes the piece at the start of data and returns its length, or 0 if it needs more.
func (r *Reader) split(data []byte, atEOF bool) (n int, err error) {
	r.line = r.nextLine
	switch {
	case len(data) == 0:
	case len(r.leading) > 0:
		if len(data) >= r.leading[0] {
			n, r.leading = r.leading[0], r.leading[1:]
			r.role = opening
		}
	case r.isJSON:
		n, err = r.splitJSON(data, atEOF)
	default:
		n, err = r.splitCSV(data, atEOF)
	}
	if n == 0 || err != nil {
		return 0, err
	}
	if !r.inBulk {
		if !utf8.Valid(data[:n]) {
			return 0, r.encodingError()
		}
		r.nextLine += r.countLines(data[:n])
	}
	r.piece, r.data = data[:n], r.data[n:]
	r.offset += int64(n)
	return n, nil
}

func (r *Reader) countLines(text []byte) int { return bytes.Count(text, []byte{r.csv.lineEnd()}) }
