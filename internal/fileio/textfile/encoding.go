package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/unreplay/unreplay/internal/fault"
)

// Encodings names the values of Options.Encoding.
const Encodings = "utf-8, utf-16, utf-16le, utf-16be, windows-1252 or latin-1"

// textEncoding converts a file to UTF-8 and back without loss. A byte order mark stays in the text.
type textEncoding struct {
	name  string
	codec encoding.Encoding // It is nil for UTF-8.
	// assumed is set for a file that is read as Windows-1252 for not being UTF-8, and ascii for one that is known to be both.
	assumed, ascii bool
}

var (
	utf8Text    = textEncoding{name: "UTF-8"}
	utf16LE     = textEncoding{name: "UTF-16LE", codec: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	utf16BE     = textEncoding{name: "UTF-16BE", codec: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	windows1252 = textEncoding{name: "Windows-1252", codec: charmap.Windows1252}
	latin1      = textEncoding{name: "Latin-1", codec: charmap.ISO8859_1}

	encodingsByName = map[string]textEncoding{
		"utf8": utf8Text, "utf16": utf16LE, "utf16le": utf16LE, "utf16be": utf16BE,
		"windows1252": windows1252, "cp1252": windows1252, "latin1": latin1, "iso88591": latin1,
	}
)

// findEncoding goes by --encoding, then by how the file starts, and then by whether all of it is UTF-8.
func findEncoding(fileName string, input io.Reader, options Options) (textEncoding, error) {
	buffered := bufio.NewReaderSize(input, sampleSize)
	start, _ := buffered.Peek(sampleSize) // A short file gives less, and a failed read fails again.
	given := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(options.Encoding))
	named, isKnown := encodingsByName[given]
	switch {
	case given == "utf16" && startsAsUTF16(start, "\xFE\xFF", 0):
		return utf16BE, nil
	case isKnown:
		return named, nil
	case options.Encoding != "":
		return named, fault.Inputf("--encoding %q is not known; use %s", options.Encoding, Encodings)
	case startsAsUTF16(start, "\xFF\xFE", 1):
		return utf16LE, nil
	case startsAsUTF16(start, "\xFE\xFF", 0):
		return utf16BE, nil
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		return utf8Text, nil
	case bytes.IndexByte(start[:lineLength(start)], 0) >= 0: // No header or JSON has a NUL.
		return named, fault.Inputf("%s is not text in an encoding that can be detected; save it again as UTF-8, or give --encoding", fileName)
	case options.AssumeUTF8:
		return utf8Text, nil
	}
	return utf8OrWindows1252(fileName, buffered)
}

// startsAsUTF16 looks for a byte order mark, or for two characters whose high byte, at that place in each, is zero.
func startsAsUTF16(start []byte, mark string, high int) bool {
	low := 1 - high
	hasZeros := len(start) >= 4 && start[high] == 0 && start[high+2] == 0 && start[low] != 0 && start[low+2] != 0
	return hasZeros || bytes.HasPrefix(start, []byte(mark))
}

// utf8OrWindows1252 reads the whole file, as the only byte that is not UTF-8 may be its last.
func utf8OrWindows1252(fileName string, input *bufio.Reader) (textEncoding, error) {
	var multibyte, invalid int64
	firstInvalidLine := 1
	char, size, err := input.ReadRune()
	for ; err == nil; char, size, err = input.ReadRune() {
		switch {
		case size > 1:
			multibyte++
		case char == utf8.RuneError:
			invalid++
		case char == '\n' && invalid == 0:
			firstInvalidLine++
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return textEncoding{}, err
	case invalid == 0:
		return textEncoding{name: utf8Text.name, ascii: multibyte == 0}, nil
	// Windows-1252 is UTF-8 only by rare chance, as in ß“. In a file of both, one word would have two spellings.
	case multibyte*10 > invalid:
		return textEncoding{}, fault.Inputf("%s, line %d: the text is not UTF-8, though other text in the file is; "+
			"mend it, or name the file's encoding with --encoding", fileName, firstInvalidLine)
	}
	return textEncoding{name: windows1252.name, codec: windows1252.codec, assumed: true}, nil
}

// decode returns the input as UTF-8, which is invalid wherever the input is not in this encoding.
func (e textEncoding) decode(input io.Reader) io.Reader {
	if e.codec == nil {
		return input
	}
	return transform.NewReader(input, strictDecoder{e.codec.NewDecoder(), e})
}

func (e textEncoding) encode(text []byte) ([]byte, error) {
	if e.codec == nil || len(text) == 0 {
		return text, nil
	}
	return e.codec.NewEncoder().Bytes(text)
}

// strictDecoder keeps different records from becoming equal. The library turns every byte that it does not know into U+FFFD,
// so unless the file really holds that character, it is made invalid for the reader to refuse.
type strictDecoder struct {
	*encoding.Decoder
	source textEncoding
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Decoder.Transform(dst, src, atEOF)
	if replaced := bytes.Index(dst[:written], []byte("\uFFFD")); replaced >= 0 {
		original, _ := d.source.encode(dst[:written]) // A failure gives no bytes, which differ too.
		if !bytes.Equal(original, src[:read]) {
			dst[replaced] = 0xFF
		}
	}
	return written, read, err
}
