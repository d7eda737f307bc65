package textfile

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
)

// shape is what two files must share for their records to stand in one file unchanged.
type shape struct {
	header    []string
	delimiter byte
	bareCR    bool
	encoding  string
	isArray   bool
}

// shapeOf returns nil for a file with no content.
func (t *Table) shapeOf(file fileset.File) (*shape, error) {
	r, err := t.open(file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	r.Next()
	if r.Header == nil && r.json.state == atStart {
		return nil, r.Err()
	}
	return &shape{r.Header, r.csv.delimiter, r.csv.bareCR, r.encoding.name, r.json.state >= insideArray}, r.Err()
}

// CheckCopy refuses files whose records would mean something else if they stood in one file.
// It returns the files that have content.
func (t *Table) CheckCopy() ([]fileset.File, error) {
	var first *shape
	var files []fileset.File
	for _, file := range t.set.Files {
		if len(file.Folders) > 0 {
			return nil, fault.Refusedf("the rows of %s take %q from their folder's name, which one cleaned file would lose; clean each folder on its own",
				file.Path, file.Folders[0].Name)
		}
		s, err := t.shapeOf(file)
		if err != nil {
			return nil, err
		}
		if s == nil {
			continue
		}
		if files = append(files, file); first == nil {
			first = s
		}
		if !slices.Equal(s.header, first.header) || s.delimiter != first.delimiter || s.bareCR != first.bareCR ||
			s.encoding != first.encoding || s.isArray != first.isArray {
			return nil, fault.Refusedf("%s and %s differ in header, delimiter, encoding or layout, so their records cannot share one cleaned file; clean each shape on its own",
				files[0].Path, file.Path)
		}
	}
	return files, nil
}

// Copy writes the files to w as one, byte for byte, less the records that drop picks by position.
// The header, or the array's frame, is that of the first file.
func (t *Table) Copy(ctx context.Context, w io.Writer, drop func(position int64) (bool, error)) error {
	files, err := t.CheckCopy()
	if err != nil {
		return err
	}
	c := copier{out: w, drop: drop, separator: []byte(",\n"), lineEnd: []byte("\n")}
	for i, file := range files {
		r, err := Open(file.Path, t.set.Kind, t.options)
		if err != nil {
			return err
		}
		err = c.copyFile(ctx, r, i == 0, i == len(files)-1)
		r.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

type copier struct {
	out      io.Writer
	drop     func(position int64) (bool, error)
	encoding textEncoding
	position int64
	// separator and lineEnd are the latest seen, for use where the input has none.
	separator, lineEnd []byte
	wroteRecord        bool
	// owed is what the output needs in order to end in a line end.
	owed []byte
}

func (c *copier) copyFile(ctx context.Context, r *Reader, isFirst, isLast bool) error {
	c.encoding = r.encoding
	joined := isFirst
	for r.nextPiece() {
		piece := r.scanner.Bytes()
		inArray := r.json.state >= insideArray
		var lead []byte
		switch r.role {
		case opening:
			if !isFirst {
				continue
			}
		case closing:
			if !isLast {
				continue
			}
		case separator:
			c.separator = append(c.separator[:0], piece...)
			continue
		case record:
			c.position++
			dropped, err := c.drop(c.position)
			if err != nil {
				return err
			}
			if dropped {
				continue
			}
			if inArray && c.wroteRecord {
				lead = c.separator
			}
			c.wroteRecord = true
		case filler:
		}
		if !joined && !inArray {
			lead = c.owed
		}
		joined = true
		if err := c.write(ctx, lead, piece, r.csv.lineEnd()); err != nil {
			return err
		}
	}
	return r.Err()
}

func (c *copier) write(ctx context.Context, lead, piece []byte, lineEnd byte) error {
	for _, text := range [][]byte{lead, piece} {
		encoded, err := c.encoding.encode(text)
		if err == nil {
			_, err = c.out.Write(encoded)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case bytes.HasSuffix(piece, []byte("\r\n")):
		c.lineEnd, c.owed = []byte("\r\n"), nil
	case piece[len(piece)-1] == lineEnd:
		c.lineEnd, c.owed = []byte{lineEnd}, nil
	case piece[len(piece)-1] == '\r':
		c.owed = []byte("\n")
	default:
		c.owed = c.lineEnd
	}
	return ctx.Err()
}

// PlainDelimiter returns the delimiter of files that are all UTF-8 CSV of one shape.
func (t *Table) PlainDelimiter() (string, bool) {
	files, err := t.CheckCopy()
	if err != nil || t.IsJSON() {
		return "", false
	}
	s, err := t.shapeOf(files[0])
	if err != nil || s.encoding != utf8Name {
		return "", false
	}
	return string(s.delimiter), true
}
