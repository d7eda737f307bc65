package canonjson

import (
	"encoding/binary"
	"math/bits"
)

// byteAt returns 0, which JSON never holds, beyond the end.
func byteAt(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

// PastSpace returns where any white space at i ends.
func PastSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

// Each other past function returns where the thing at i ends, or 0 if no such thing is there.

// pastColon takes the white space on both sides too. An i of 0 finds no colon, as data starts with a brace.
func pastColon(data []byte, i int) int {
	i = PastSpace(data, i)
	if byteAt(data, i) != ':' {
		return 0
	}
	return PastSpace(data, i+1)
}

// pastValue allows so many levels of nesting. It also reports a value that is sure to be canonical.
func pastValue(data []byte, i, levels int) (end int, canonical bool) {
	switch byteAt(data, i) {
	case '"':
		end, escaped := pastString(data, i)
		return end, !escaped
	case '{':
		return pastNested(data, i, levels, '}'), false
	case '[':
		return pastNested(data, i, levels, ']'), false
	case 't':
		return pastWord(data, i, "true"), true
	case 'f':
		return pastWord(data, i, "false"), true
	case 'n':
		return pastWord(data, i, "null"), true
	}
	return pastNumber(data, i), true
}

func pastNested(data []byte, i, levels int, closer byte) int {
	if levels == 0 {
		return 0
	}
	i = PastSpace(data, i+1)
	if byteAt(data, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			i, _ = pastString(data, i)
			i = pastColon(data, i)
			if i == 0 {
				return 0
			}
		}
		i, _ = pastValue(data, i, levels-1)
		if i == 0 {
			return 0
		}
		i = PastSpace(data, i)
		if byteAt(data, i) == closer {
			return i + 1
		} else if byteAt(data, i) != ',' {
			return 0
		}
		i = PastSpace(data, i+1)
	}
}

func pastWord(data []byte, i int, word string) int {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end
	}
	return 0
}

func pastNumber(data []byte, i int) int {
	if byteAt(data, i) == '-' {
		i++
	}
	if byteAt(data, i) == '0' {
		i++
	} else {
		i = pastDigits(data, i)
	}
	if i == 0 {
		return 0
	}
	if byteAt(data, i) == '.' {
		i = pastDigits(data, i+1)
		if i == 0 {
			return 0
		}
	}
	if b := byteAt(data, i); b != 'e' && b != 'E' {
		return i
	}
	if b := byteAt(data, i+1); b == '+' || b == '-' {
		i++
	}
	return pastDigits(data, i+1)
}

func pastDigits(data []byte, start int) int {
	i := start
	for byteAt(data, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return 0
	}
	return i
}

func pastString(data []byte, i int) (end int, escaped bool) {
	if byteAt(data, i) != '"' {
		return 0, false
	}
	for i++; ; {
		// Eight bytes at a time, up to the first quote, backslash or control character.
		const ones, highBits = 0x0101010101010101, 0x8080808080808080
		for ; i+8 <= len(data); i += 8 {
			word := binary.LittleEndian.Uint64(data[i : i+8])
			if found := ((word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones) | (word - ones*' ')) &^ word & highBits; found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
		}
		switch b := byteAt(data, i); {
		case b == '"':
			return i + 1, escaped
		case b < ' ':
			return 0, false
		case b != '\\':
			i++
		default:
			escaped = true
			i = pastEscape(data, i)
			if i == 0 {
				return 0, false
			}
		}
	}
}

func pastEscape(data []byte, i int) int {
	switch byteAt(data, i+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		for digit := i + 2; digit < i+6; digit++ {
			if b := byteAt(data, digit); b-'0' > 9 && (b|0x20)-'a' > 5 {
				return 0
			}
		}
		return i + 6
	}
	return 0
}
