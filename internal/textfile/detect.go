package textfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf8"

	"github.com/unreplay/unreplay/internal/fault"
)

// detected is a file's encoding, and how sure that is.
type detected struct {
	textEncoding
	// ascii is set if every byte means the same in UTF-8 and Windows-1252.
	ascii   bool
	assumed bool
}

// detectEncoding settles one encoding for a whole file before any record is read, as the
// only byte that is not UTF-8 may be its last. If hasty, it takes a start that is UTF-8 to speak for the rest.
func detectEncoding(name string, input io.Reader, given string, hasty bool) (detected, error) {
	buffered := bufio.NewReader(input)
	start, _ := buffered.Peek(4) // A short file gives less, and a failed read fails again.
	if given != "" {
		encoding, err := namedEncoding(given, start)
		return detected{textEncoding: encoding}, err
	}
	if encoding, ok := markedEncoding(start); ok {
		return detected{textEncoding: encoding}, nil
	}
	var c census
	scanner := bufio.NewScanner(buffered)
	scanner.Buffer(make([]byte, 64<<10), 64<<10)
	scanner.Split(splitBetweenRunes)
	for scanner.Scan() {
		if c.add(scanner.Bytes()); hasty && c.stray == 0 && !c.binary {
			return detected{textEncoding: utf8Text}, nil
		}
	}
	switch {
	case scanner.Err() != nil:
		return detected{}, scanner.Err()
	case c.binary:
		return detected{}, fault.Inputf("%s is not text in an encoding that can be detected; save it again as UTF-8, or give --encoding", name)
	case c.stray == 0:
		return detected{textEncoding: utf8Text, ascii: c.wide == 0}, nil
	// Windows-1252 is UTF-8 only by rare chance, as in ß“. In a file of both, one word would have two spellings.
	case c.wide*10 > c.stray:
		return detected{}, fault.Inputf("%s, line %d: the text is not UTF-8, though other text in the file is; mend it, or name the file's encoding with --encoding", name, c.lines+1)
	}
	return detected{textEncoding: windows1252, assumed: true}, nil
}

// census counts what tells UTF-8 from Windows-1252.
type census struct {
	// wide counts characters of several bytes, and stray the bytes that are part of none.
	wide, stray int64
	// lines counts the line ends before the first stray byte.
	lines int
	// binary is set if the first line has a NUL, which no header or JSON does.
	binary, started bool
}

func (c *census) add(chunk []byte) {
	if !c.started {
		end := bytes.IndexAny(chunk, "\r\n\x00")
		c.started, c.binary = true, end >= 0 && chunk[end] == 0
	}
	const highBits = 0x8080808080808080
	for i := 0; i < len(chunk); {
		for i+16 <= len(chunk) && (binary.LittleEndian.Uint64(chunk[i:])|binary.LittleEndian.Uint64(chunk[i+8:]))&highBits == 0 {
			i += 16
		}
		for end := min(i+16, len(chunk)); i < end; {
			char, size := utf8.DecodeRune(chunk[i:])
			if size > 1 {
				c.wide++
			} else if char == utf8.RuneError {
				if c.stray++; c.stray == 1 {
					c.lines += bytes.Count(chunk[:i], []byte("\n"))
				}
			}
			i += size
		}
	}
	if c.stray == 0 {
		c.lines += bytes.Count(chunk, []byte("\n"))
	}
}

// splitBetweenRunes gives all that has been read, less a character that is not yet whole.
func splitBetweenRunes(data []byte, atEOF bool) (int, []byte, error) {
	n := len(data)
	for i := n - 1; !atEOF && i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) {
			if !utf8.FullRune(data[i:]) {
				n = i
			}
			break
		}
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}
