package fileset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	// A file may unpack to maxGrowth times its size, or to freeSize if that is more. Events shrink 5 to 50 times.
	maxGrowth = 500
	freeSize  = 256 << 20
	// maxWindow is the most memory that the zstd program grants a file without being asked.
	maxWindow = 128 << 20
)

// Content is what a file holds, unpacked. Its errors are worded for the user.
type Content struct {
	// Compressed is set if the file is compressed.
	Compressed bool

	name          string
	place         Place
	file          io.ReadSeekCloser
	buffered      *bufio.Reader
	input         io.Reader
	release       func()
	read, allowed int64
}

// Open goes by a file's first bytes, as a download may be unpacked or packed without being renamed.
func (f File) Open() (*Content, error) {
	file, err := f.place.open(f.Path)
	if err != nil {
		return nil, f.place.missing(f.Path, err)
	}
	buffered := bufio.NewReader(file)
	c := &Content{name: f.Name(), place: f.place, file: file, buffered: buffered, input: buffered, release: func() {}, allowed: freeSize}
	if info, err := f.place.Stat(f.Path); err == nil {
		c.allowed = max(freeSize, maxGrowth*info.Size())
	}
	start, _ := buffered.Peek(4) // A short file gives less, and a failed read fails again.
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		c.Compressed = true
		c.input, err = gzip.NewReader(buffered)
	// The second is a skippable frame, with which pzstd starts.
	case string(start) == "\x28\xb5\x2f\xfd" || string(start) == "\x50\x2a\x4d\x18":
		var decoder *zstd.Decoder
		decoder, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err == nil {
			c.Compressed, c.input, c.release = true, decoder, decoder.Close
		}
	case string(start) == "PK\x03\x04":
		c.Close()
		return nil, fault.Inputf("%s is a zip archive or an Excel workbook; unpack it, or save the sheet as CSV", c.name)
	}
	if err != nil {
		c.Close()
		return nil, c.explain(err)
	}
	return c, nil
}

func (c *Content) Read(p []byte) (int, error) {
	n, err := c.input.Read(p)
	c.read += int64(n)
	if c.Compressed && c.read > c.allowed {
		return 0, fault.Inputf("%s unpacks to more than %s and more than %d times its size, which is the limit; "+
			"if it is real data, unpack it first", c.name, words.Bytes(freeSize), maxGrowth)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = c.explain(err)
	}
	return n, err
}

// Skip passes over some bytes of a file that is not compressed.
func (c *Content) Skip(bytes int64) error {
	held, _ := c.buffered.Discard(int(min(bytes, int64(c.buffered.Buffered())))) // These need no read.
	if _, err := c.file.Seek(bytes-int64(held), io.SeekCurrent); err != nil {
		return c.explain(err)
	}
	return nil
}

func (c *Content) explain(err error) error {
	if c.place.tree != nil && errors.Is(err, fs.ErrPermission) {
		return err
	}
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		return fault.Reading(c.name, err)
	}
	return fault.Inputf("%s cannot be unpacked (%v); was it cut short or damaged?", c.name, err)
}

// Close releases the file.
func (c *Content) Close() {
	c.release()
	_ = c.file.Close()
}

// Swells reports whether the start of a file unpacks to far more than events do, so that the whole may pass the limit.
func (f File) Swells() bool {
	const sample, usualGrowth = 1 << 20, 100
	content, err := f.Open()
	if err != nil {
		return true
	}
	defer content.Close()
	unpacked, _ := io.CopyN(io.Discard, content, sample) // A short file gives less, and a failed read fails again.
	packed, err := content.file.Seek(0, io.SeekCurrent)
	return err != nil || unpacked > usualGrowth*packed
}

// IsCompressedName reports whether a name promises gzip or zstd.
func IsCompressedName(path string) bool { return compressionExt(path) != "" }

// Compress compresses what is written to w as the name path promises, if it does. Closing it leaves w open.
func Compress(w io.Writer, path string) (io.WriteCloser, error) {
	switch strings.ToLower(compressionExt(path)) {
	case "":
		return unpacked{w}, nil
	case ".gz", ".gzip":
		return gzip.NewWriter(w), nil
	}
	return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
}

// CompressAlike compresses what is written to w as the file's own bytes are, whatever its name. Closing it leaves w open.
func (f File) CompressAlike(w io.Writer) (io.WriteCloser, error) {
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	switch content.input.(type) {
	case *gzip.Reader:
		return Compress(w, ".gz")
	case *zstd.Decoder:
		return Compress(w, ".zst")
	}
	return unpacked{w}, nil
}

type unpacked struct{ io.Writer }

func (unpacked) Close() error { return nil }

// checkCompression refuses the kinds of compression that are not read.
func checkCompression(path string) error {
	unread := []string{".bz2", ".xz", ".zip", ".7z", ".lz4", ".tgz"}
	if slices.Contains(unread, strings.ToLower(filepath.Ext(path))) || innerExt(path) == ".tar" {
		return fault.Inputf("%s is an archive, or is compressed with neither gzip nor zstd; unpack it first", path)
	}
	return nil
}
