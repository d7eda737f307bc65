package textfile

import (
	"bytes"
	"encoding/json"

	"github.com/unreplay/unreplay/internal/fileio/canonjson"
)

// jsonState is the place in a file that holds either objects one after another or one array of them.
type jsonState int

const (
	atStart jsonState = iota
	inLines
	insideArray
	afterArray
)

type jsonSplitter struct {
	state jsonState
	// previous is the role of the last piece inside an array.
	previous role
	object   canonjson.Splitter
}

// splitJSON returns the length of the piece at the start of data, or 0 if it needs more.
func (r *Reader) splitJSON(data []byte, atEOF bool) (int, error) {
	s := &r.json
	space := canonjson.PastSpace(data, 0)
	switch {
	case space == len(data) && !atEOF:
		return 0, nil
	case space == len(data):
		r.role = notARow
		return space, nil
	case s.state == afterArray && r.records != "":
		return 0, r.Errorf("text follows the object that holds the records, and --records is for a file of only one")
	case s.state == afterArray:
		return 0, r.Errorf("text follows the end of the array")
	case s.state == atStart && r.records != "":
		return r.openWrapper(data, atEOF)
	case s.state == atStart && data[space] == '[':
		return r.punctuation(data, atEOF, opening), nil
	case s.state == insideArray && data[space] == ',' && s.previous == record:
		return r.punctuation(data, atEOF, separator), nil
	case s.state == insideArray && data[space] == ']' && s.previous != separator && r.records != "":
		return r.closeWrapper(data, atEOF)
	case s.state == insideArray && data[space] == ']' && s.previous != separator:
		return r.punctuation(data, atEOF, closing), nil
	case s.state == insideArray && s.previous == record:
		return 0, r.Errorf("a comma is missing after a record")
	}
	if blank := bytes.LastIndexByte(data[:space], '\n') + 1; blank > 0 {
		r.role = notARow
		return blank, nil
	}
	return r.splitObject(data, space, atEOF)
}

// punctuation takes one character of an array's own punctuation with the white space around it.
func (r *Reader) punctuation(data []byte, atEOF bool, role role) int {
	mark := canonjson.PastSpace(data, 0)
	n := canonjson.PastSpace(data, mark+1)
	if n == len(data) && !atEOF {
		return 0
	}
	r.role, r.json.previous, r.json.state = role, role, insideArray
	if role == closing {
		r.json.state = afterArray
	}
	return n
}

// splitObject takes a record: an object, or a null, which has no members.
func (r *Reader) splitObject(data []byte, start int, atEOF bool) (int, error) {
	const null = "null"
	s := &r.json
	text := data[start:]
	n := s.object.Split(text, maxColumns)
	var invalid error
	switch {
	case n > 0:
	case text[0] == '{':
		var err error
		n, err = r.measureBroken(text, atEOF)
		if n == 0 {
			return 0, err
		}
		invalid = r.Errorf("the record is not JSON: %v", json.Unmarshal(text[:n], new(json.RawMessage)))
	case bytes.HasPrefix(text, []byte(null)):
		n = len(null)
	case !atEOF && bytes.HasPrefix([]byte(null), text):
		return 0, nil
	default:
		return 0, r.Errorf("a record must be a JSON object: the file should hold one object a line, or one array of objects")
	}
	end := start + n
	if s.state != insideArray {
		for end < len(data) && (data[end] == ' ' || data[end] == '\t' || data[end] == '\r') {
			end++
		}
		if end == len(data) && !atEOF {
			return 0, nil
		}
		if end < len(data) && data[end] == '\n' {
			end++
		}
		s.state = inLines
	}
	r.role, s.previous = record, record
	return end, invalid
}

// measureBroken returns the length of an object that is not valid, or 0 if it needs more or has a plainer fault.
func (r *Reader) measureBroken(data []byte, atEOF bool) (int, error) {
	switch extent := canonjson.Measure(data); {
	case extent.Depth > canonjson.MaxDepth:
		return 0, r.Errorf("the record is nested more than %d deep, which is the limit; is a bracket left open?", canonjson.MaxDepth)
	case extent.Length < 0 && atEOF:
		return 0, r.Errorf("the record is never closed; was it cut short?")
	case extent.Length < 0:
		return 0, nil
	case extent.Commas >= maxColumns:
		return 0, r.Errorf("%v", errColumns)
	default:
		return extent.Length, nil
	}
}
