package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"gocloud.dev/blob"

	"github.com/unreplay/unreplay/internal/google"
)

const (
	// pieceSize is the most that one request reads, so that a slow link finishes it within requestTimeout.
	pieceSize      = 8 << 20
	requestTimeout = 2 * time.Minute
	// maxAttempts is how often a request is made before its fault is reported.
	maxAttempts = 7
	firstPause  = 200 * time.Millisecond
)

// Read returns all the bytes of a version.
func (s *Store) Read(ctx context.Context, object Object) ([]byte, error) {
	var content bytes.Buffer
	err := s.ReadRange(ctx, object, 0, object.Size, &content)
	return content.Bytes(), err
}

// ReadRange writes exactly length bytes of a version to out. It returns ErrChanged if that version was replaced or deleted.
// With no Version it reads whichever is current, which suits objects that never change.
func (s *Store) ReadRange(ctx context.Context, object Object, offset, length int64, out io.Writer) error {
	bucket, key, err := s.locate(ctx, object.URL)
	if err != nil {
		return err
	}
	for end := offset + length; offset < end; offset += pieceSize {
		piece := make([]byte, min(pieceSize, end-offset))
		err := explain(ctx, bucket, "read", object.URL, readPiece(ctx, bucket, key, object.Version, offset, piece))
		if errors.Is(err, fs.ErrNotExist) && object.Version != "" {
			return changed(object.URL)
		}
		if err != nil {
			return err
		}
		if _, err := out.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// readPiece asks for the rest of a reply that broke off. The clients themselves retry only until a reply begins.
func readPiece(ctx context.Context, bucket service, key, version string, offset int64, piece []byte) error {
	for failures := 0; ; failures++ {
		read, err := readOnce(ctx, bucket, key, version, offset, piece)
		if _, broke := errors.AsType[brokenReply](err); !broke || failures == maxAttempts-1 || ctx.Err() != nil {
			return err
		}
		// With no version to pin it, the rest could be that of another object.
		if read > 0 && version != "" {
			offset, piece, failures = offset+int64(read), piece[read:], 0
		}
		google.Sleep(ctx, firstPause<<failures)
	}
}

type brokenReply struct{ error }

func (e brokenReply) Unwrap() error { return e.error }

func readOnce(ctx context.Context, bucket service, key, version string, offset int64, piece []byte) (read int, err error) {
	options := &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
		bucket.beforeRead(key, version, as)
		return nil
	}}
	reader, err := bucket.portable().NewRangeReader(ctx, key, offset, int64(len(piece)), options)
	if err != nil {
		return 0, err
	}
	defer func() { _ = reader.Close() }() // It was only read.
	// Some stores ignore the condition of a read, but all say which version they send.
	if version != "" && bucket.versionRead(reader) != version {
		return 0, ErrChanged
	}
	if read, err = io.ReadFull(reader, piece); err != nil {
		return read, brokenReply{err}
	}
	if extra, _ := io.CopyN(io.Discard, reader, 1); extra > 0 {
		return 0, fmt.Errorf("the store sent other bytes than the %d that were asked for", len(piece))
	}
	return read, nil
}
