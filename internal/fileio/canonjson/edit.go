package canonjson

import "bytes"

// IsObject reports whether any text is one valid object that is no deeper than MaxDepth.
func IsObject(text []byte) bool {
	start := PastSpace(text, 0)
	if byteAt(text, start) != '{' {
		return false
	}
	end := pastNested(text, start, MaxDepth, '}')
	return end > 0 && PastSpace(text, end) == len(text)
}

// Edit gives each member of an object the value that change returns, and leaves it out if that is nil.
// All else stays as it was written, white space included.
func Edit(object []byte, change func(name, value []byte) []byte) []byte {
	done := PastSpace(object, bytes.IndexByte(object, '{')+1)
	edited := append(make([]byte, 0, len(object)), object[:done]...)
	isEmpty := true
	for rest := object[done:]; rest[0] != '}'; rest = skip(object[done:]) {
		nameStart := len(object) - len(rest)
		nameEnd := nameStart + Length(rest)
		valueStart := pastColon(object, nameEnd)
		valueEnd := valueStart + Length(object[valueStart:])
		value := change(Text(object[nameStart:nameEnd]), object[valueStart:valueEnd])
		if value != nil {
			if isEmpty {
				done = nameStart // No comma goes before the first member.
			}
			edited = append(edited, object[done:valueStart]...)
			edited = append(edited, value...)
			isEmpty = false
		}
		done = valueEnd
	}
	return append(edited, object[done:]...)
}

// FindArray returns the name of the first member of an object that is an array and is wanted, and where its bracket is.
// That is 0 if there is none. The object may be invalid or cut short: it is checked as far as the bracket.
func FindArray(data []byte, wanted func(name string) bool) (name string, at int) {
	i := PastSpace(data, 0)
	for before := byte('{'); byteAt(data, i) == before; before = ',' {
		nameStart := PastSpace(data, i+1)
		nameEnd, _ := pastString(data, nameStart)
		if nameEnd == 0 {
			break
		}
		valueStart := pastColon(data, nameEnd)
		if valueStart == 0 {
			break
		}
		name = string(Text(data[nameStart:nameEnd]))
		if byteAt(data, valueStart) == '[' && wanted(name) {
			return name, valueStart
		}
		valueEnd, _ := pastValue(data, valueStart, MaxDepth-1)
		if valueEnd == 0 {
			break
		}
		i = PastSpace(data, valueEnd)
	}
	return "", 0
}
