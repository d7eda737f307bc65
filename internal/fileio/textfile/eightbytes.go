package textfile

import (
	"encoding/binary"
	"slices"
)

// These look at eight bytes at a time, as a cell is too short to be worth several searches.

const ones, highBits = 0x0101010101010101, 0x8080808080808080

// wordAt returns eight bytes, the first in the lowest place. Padding stands for those beyond the end.
func wordAt(text []byte, at int, padding byte) uint64 {
	if at+8 <= len(text) {
		return binary.LittleEndian.Uint64(text[at:])
	}
	word := ones * uint64(padding)
	for i := len(text) - 1; i >= at; i-- {
		word = word<<8 | uint64(text[i])
	}
	return word
}

// mayBeJSON reports whether a string's text has escapes, or could be the spelling of a value that is not a string.
func mayBeJSON(text []byte) bool {
	switch string(text) {
	case "":
		return false
	case "true", "false", "null":
		return true
	}
	var found, notNumber uint64
	for at := 0; at < len(text); at += 8 {
		word := wordAt(text, max(0, min(at, len(text)-8)), '0')
		brackets := word&^(ones*('{'-'[')) ^ ones*'['
		found |= ((word ^ ones*',' - ones) | (word ^ ones*'\\' - ones) | (brackets - ones)) &^ word
		// No byte of a number has both the bits 0x40 and 0x02. Half of all letters do, which spares most ids the search below.
		notNumber |= word & (word << 5) & (ones * 0x40)
	}
	return found&highBits != 0 || (notNumber == 0 && !slices.ContainsFunc(text, isNotInNumbers))
}

func isNotInNumbers(b byte) bool {
	return b-'0' > 9 && b != '+' && b != '-' && b != '.' && b != 'e' && b != 'E'
}
