package textfile

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/unreplay/unreplay/internal/fault"
)

// Encodings names the values of Options.Encoding.
const Encodings = "utf-8, utf-16, utf-16le, utf-16be, windows-1252 or latin-1"

const utf8Name = "UTF-8"

// textEncoding converts a file to UTF-8 and back without loss. A byte order mark stays in the text.
type textEncoding struct {
	name  string
	codec encoding.Encoding // nil for UTF-8
}

func findEncoding(name string, start []byte) (textEncoding, error) {
	label := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	if label == "" || label == "utf16" {
		switch {
		case bytes.Equal(start, []byte{0xFE, 0xFF}):
			label = "utf16be"
		case bytes.Equal(start, []byte{0xFF, 0xFE}) || label == "utf16":
			label = "utf16le"
		}
	}
	switch label {
	case "", "utf8":
		return textEncoding{name: utf8Name}, nil
	case "utf16le":
		return textEncoding{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}, nil
	case "utf16be":
		return textEncoding{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}, nil
	case "windows1252", "cp1252":
		return textEncoding{"Windows-1252", charmap.Windows1252}, nil
	case "latin1", "iso88591":
		return textEncoding{"Latin-1", charmap.ISO8859_1}, nil
	}
	return textEncoding{}, fault.Inputf("--encoding %q is not known; use %s", name, Encodings)
}

func (e textEncoding) decode(input io.Reader) io.Reader {
	if e.codec == nil {
		return input
	}
	return e.codec.NewDecoder().Reader(input)
}

func (e textEncoding) encode(text []byte) ([]byte, error) {
	if e.codec == nil {
		return text, nil
	}
	return e.codec.NewEncoder().Bytes(text)
}

// lost reports whether the decoder replaced bytes, which could make different records equal.
func (e textEncoding) lost(text []byte) bool {
	return e.codec != nil && bytes.ContainsRune(text, utf8.RuneError)
}
