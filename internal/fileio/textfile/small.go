package textfile

import (
	"bytes"
	"io"
	"os"
	"unicode/utf8"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// ReadSmall returns a whole text file as UTF-8 with no byte order mark, whether it was saved as UTF-8,
// UTF-16 or Windows-1252, and compressed or not. It refuses more than limit bytes. The file may be a pipe.
func ReadSmall(path string, limit int64) ([]byte, error) {
	tooLarge := fault.Inputf("%s is larger than %s, the limit for such a file; is it the right one?", path, words.Bytes(limit))
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > limit {
		return nil, tooLarge
	}
	content, err := fileset.File{Path: path}.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(content, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	encoding, err := findEncoding(path, bytes.NewReader(data), Options{})
	if err == nil {
		data, err = io.ReadAll(encoding.decode(bytes.NewReader(data)))
	}
	if err != nil || !utf8.Valid(data) {
		return nil, fault.Inputf("%s is not text in just one of UTF-8, UTF-16 and Windows-1252; save it again as UTF-8", path)
	}
	return bytes.TrimPrefix(data, []byte(byteOrderMark)), nil
}
