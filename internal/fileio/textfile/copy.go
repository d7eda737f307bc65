package textfile

import (
	"bytes"
	"context"
	"io"
)

// Copy writes the files to w as one, byte for byte, less the records that drop picks by position.
// The title and header, or the array's brackets, are those of the first file.
func (t *Table) Copy(ctx context.Context, w io.Writer, drop func(position int64) (bool, error)) error {
	files, _, err := t.copyable(ctx)
	if err != nil {
		return err
	}
	c := newCopier(w, drop)
	for i, file := range files {
		err := t.read(ctx, file, func(r *Reader) error { return c.copyFile(r, i == 0, i == len(files)-1) })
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

func newCopier(w io.Writer, drop func(position int64) (bool, error)) *copier {
	return &copier{out: w, drop: drop, separator: []byte(",\n"), lineEnd: []byte("\n")}
}

func (c *copier) copyFile(r *Reader, isFirst, isLast bool) error {
	c.encoding = r.encoding
	joined := isFirst
	for r.nextPiece() {
		piece := r.piece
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
		case notARow:
		}
		if !joined && !inArray {
			lead = c.owed
		}
		joined = true
		if err := c.write(lead, piece, r.csv.lineEnd()); err != nil {
			return err
		}
	}
	return r.Err()
}

func (c *copier) write(lead, piece []byte, lineEnd byte) error {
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
	return nil
}
