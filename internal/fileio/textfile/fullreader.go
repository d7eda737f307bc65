package textfile

import (
	"context"
	"io"
)

// fullReader fills each read, as a long record is split again from its start after every one.
type fullReader struct {
	ctx   context.Context
	input io.Reader
	err   error
}

func (f *fullReader) Read(p []byte) (n int, err error) {
	if f.err == nil {
		f.err = f.ctx.Err()
	}
	for n < len(p) && f.err == nil {
		var more int
		more, f.err = f.input.Read(p[n:])
		n += more
	}
	if n > 0 {
		return n, nil
	}
	return 0, f.err
}
