// Package canonjson gives equal JSON values one spelling, without losing anything that tells two apart.
//
// Members are sorted, white space is dropped and string escapes are unified. Numbers stay as
// written and repeated members are all kept, which RFC 8785 and the usual decoders would merge.
// Unless it says otherwise, each function requires input that json.Valid accepts.
package canonjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// Member is one member of an object. Name is a canonical string token; Value is as written.
type Member struct {
	Name, Value []byte
	// Canonical is set if Value is known to be so already.
	Canonical bool
}

// Append appends the canonical spelling of value to dst.
func Append(dst, value []byte) []byte {
	value = bytes.TrimSpace(value)
	switch value[0] {
	case '"':
		return append(dst, canonicalString(value)...)
	case '{':
		members := Members(nil, value)
		slices.SortStableFunc(members, func(a, b Member) int { return bytes.Compare(a.Name, b.Name) })
		return AppendObject(dst, members)
	case '[':
		dst = append(dst, '[')
		for rest, first := skip(value[1:]), true; rest[0] != ']'; first = false {
			if !first {
				dst = append(dst, ',')
			}
			n := Length(rest)
			dst, rest = Append(dst, rest[:n]), skip(rest[n:])
		}
		return append(dst, ']')
	}
	return append(dst, value...)
}

// AppendObject appends an object of the members, in their order, with canonical values.
func AppendObject(dst []byte, members []Member) []byte {
	dst = append(dst, '{')
	for i, member := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = Append(append(append(dst, member.Name...), ':'), member.Value)
	}
	return append(dst, '}')
}

// Members appends the members of object to dst, in their order.
func Members(dst []Member, object []byte) []Member {
	for rest := skip(skip(object)[1:]); rest[0] != '}'; {
		n := Length(rest)
		name := canonicalString(rest[:n])
		rest = skip(rest[n:])
		n = Length(rest)
		dst = append(dst, Member{Name: name, Value: rest[:n]})
		rest = skip(rest[n:])
	}
	return dst
}

// Text returns the text of a string token. A token with half a surrogate pair has no
// text of its own, so it is given as written, after a U+FFFD that keeps it apart from any other.
func Text(token []byte) []byte {
	if text, ok := unescape(token); ok {
		return []byte(text)
	}
	if bytes.IndexByte(token, '\\') >= 0 {
		return append([]byte("\uFFFD"), token...)
	}
	return token[1 : len(token)-1]
}

// MaxDepth is the deepest nesting to accept from a file, as the work of Append grows with it.
const MaxDepth = 128

// Extent is the size of a value.
type Extent struct {
	// Length is in bytes, and is -1 if the data ends inside the value.
	Length int
	// Depth counts the levels of nesting, and Commas those of the outermost level.
	Depth, Commas int
}

// Length returns the Length of the value at the start of data.
func Length(data []byte) int { return Measure(data).Length }

// Measure measures the value at the start of data. It only matches quotes and brackets, so it may also be given invalid JSON.
func Measure(data []byte) Extent {
	depth, deepest, commas := 0, 0, 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			if depth == 0 && i < len(data) {
				return Extent{Length: i + 1}
			}
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			if depth == 0 {
				return Extent{Length: i}
			}
			depth--
			if depth == 0 {
				return Extent{i + 1, deepest, commas}
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return Extent{Length: i}
			}
			if depth == 1 && data[i] == ',' {
				commas++
			}
		}
	}
	return Extent{-1, deepest, commas}
}

// skip passes over white space and the punctuation between values.
func skip(data []byte) []byte {
	for len(data) > 0 && (data[0] <= ' ' || data[0] == ',' || data[0] == ':') {
		data = data[1:]
	}
	return data
}

func canonicalString(token []byte) []byte {
	text, ok := unescape(token)
	if !ok {
		return token
	}
	return Quote([]byte(text))
}

// Quote returns the canonical string token of any text.
func Quote(text []byte) []byte {
	const hex = "0123456789abcdef"
	out := append(make([]byte, 0, len(text)+len(`""`)), '"')
	for _, b := range text {
		switch {
		case b == '"' || b == '\\':
			out = append(out, '\\', b)
		case b < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		default:
			out = append(out, b)
		}
	}
	return append(out, '"')
}

// unescape decodes a string token that has escapes, unless decoding may have lost something.
func unescape(token []byte) (string, bool) {
	if bytes.IndexByte(token, '\\') < 0 {
		return "", false
	}
	var text string
	err := json.Unmarshal(token, &text)
	return text, err == nil && !strings.ContainsRune(text, utf8.RuneError)
}
