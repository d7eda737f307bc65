package canonjson

import (
	"bytes"
	"slices"
)

// Splitter splits objects into their members. Its zero value is ready to use.
type Splitter struct {
	// Members are those of the last object, and point into it.
	Members []Member
	// Renames stays the same for as long as the members at each place have the same name.
	Renames int
	// leads has what last came before the value at each place. Most objects have the names of the one before, which need no second check.
	leads []lead
}

// lead is the text from the end of a value, or the start of an object, to the start of the next value.
type lead struct {
	text []byte
	// nameStart and nameEnd place the member's name, which has no escapes, in the text.
	nameStart, nameEnd int
}

// Split checks the object at the start of data and finds its members, in one pass. It returns the
// object's length, or 0 if that is not whole and valid, is deeper than MaxDepth, or has more than most members.
func (s *Splitter) Split(data []byte, most int) int {
	s.Members = s.Members[:0]
	if byteAt(data, 0) != '{' {
		return 0
	}
	if i := PastSpace(data, 1); byteAt(data, i) == '}' {
		return i + 1
	}
	end := 0
	for place := range most {
		var name []byte
		var start int
		if place < len(s.leads) && bytes.HasPrefix(data[end:], s.leads[place].text) {
			known := &s.leads[place]
			name, start = data[end+known.nameStart:end+known.nameEnd], PastSpace(data, end+len(known.text))
		} else if name, start = s.pastLead(data, end, place); start == 0 {
			break
		}
		var canonical bool
		end, canonical = pastValue(data, start, MaxDepth-1)
		if end == 0 {
			break
		}
		// Filling it in place is much quicker than copying it there.
		s.Members = slices.Grow(s.Members, 1)[:place+1]
		member := &s.Members[place]
		member.Name, member.Value, member.Canonical = name, data[start:end], canonical
		if i := PastSpace(data, end); byteAt(data, i) == '}' {
			return i + 1
		}
	}
	return 0
}

// pastLead checks and remembers the lead at from. It returns the member's name and where its value starts, or 0.
func (s *Splitter) pastLead(data []byte, from, place int) (name []byte, start int) {
	s.Renames++
	mark := PastSpace(data, from)
	if place > 0 && byteAt(data, mark) != ',' {
		return nil, 0
	}
	nameStart := PastSpace(data, mark+1)
	nameEnd, escaped := pastString(data, nameStart)
	start = pastColon(data, nameEnd)
	if start == 0 {
		return nil, 0
	}
	name = data[nameStart:nameEnd]
	if escaped {
		s.leads = s.leads[:min(place, len(s.leads))]
		return canonicalString(name), start
	}
	if place == len(s.leads) {
		s.leads = append(s.leads, lead{})
	}
	if place < len(s.leads) {
		s.leads[place] = lead{append(s.leads[place].text[:0], data[from:start]...), nameStart - from, nameEnd - from}
	}
	return name, start
}
