package textfile

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"
)

// block is a stretch of a file's text that probably starts and ends with a record.
type block struct {
	text   []byte
	offset int64
	// lookahead is 1 if the last byte is the first of the next block, which a splitter must see to end a record.
	lookahead int
	// likely is set if there is reason to think that a record starts the block, in that state.
	likely bool
	state  jsonState
	// end is what ended the input, if this is the last block.
	end error
}

// cutter divides what a Reader has not yet split into blocks. Where it cuts is only ever a guess.
type cutter struct {
	input io.Reader
	size  int
	// lineEnd is 0 for JSON.
	lineEnd byte
	quote   byte
	// next is the next block, as far as it has been read.
	next block
}

// detach takes over the reader's input.
func (r *Reader) detach(size int) *cutter {
	c := &cutter{input: io.MultiReader(bytes.NewReader(r.data), r.input), size: size, next: block{offset: r.offset}}
	if !r.isJSON {
		c.lineEnd = r.csv.lineEnd()
		c.quote = r.csv.quote
	}
	r.input, r.buffer, r.data, r.end = nil, nil, nil, nil
	return c
}

// read returns the next block, reusing the memory of buffer.
func (c *cutter) read(buffer []byte) block {
	b := c.next
	c.next = block{text: b.text[:0]}
	b.text = slices.Grow(append(buffer[:0], b.text...), c.size)
	n, err := c.input.Read(b.text[len(b.text):][:c.size])
	b.text = b.text[:len(b.text)+n]
	b.end = err
	if err != nil {
		return b
	}
	var cut int
	if c.lineEnd == 0 {
		cut, c.next.state = lastObject(b.text)
	} else {
		cut = lastLine(b.text, c.lineEnd, c.quote)
	}
	if cut > 0 {
		c.next.text = append(c.next.text, b.text[cut:]...)
		c.next.likely = true
		b.text, b.lookahead = b.text[:cut+1], 1
	}
	c.next.offset = b.offset + int64(len(b.text)-b.lookahead)
	return b
}

// lastLine returns the start of the last line, or of one shortly before it that follows an even number of quotes, or else 0.
func lastLine(text []byte, lineEnd, quote byte) int {
	const tries = 100
	last, end, quotes := 0, len(text), bytes.Count(text, []byte{quote})
	for range tries {
		start := bytes.LastIndexByte(text[:max(0, end-1)], lineEnd) + 1
		if start == 0 {
			break
		}
		quotes -= bytes.Count(text[start:end], []byte{quote})
		end = start
		switch {
		case text[start] == '\n': // It may be the second half of a line end.
		case quotes%2 == 0:
			return start
		case last == 0:
			last = start
		}
	}
	return last
}

// lastObject returns the start of the last object that begins a line or, failing that, follows another in an array, or else 0.
func lastObject(text []byte) (int, jsonState) {
	before := func(i int) []byte { return bytes.TrimRight(text[:i], " \t\r\n") }
	if atLineStart := []byte("\n{"); bytes.Contains(text, atLineStart) { // A search forwards fails much sooner.
		start := bytes.LastIndex(text, atLineStart) + 1
		if bytes.HasSuffix(before(start), []byte(",")) {
			return start, insideArray
		}
		return start, inLines
	}
	for start := bytes.LastIndexByte(text, '{'); start > 0; start = bytes.LastIndexByte(text[:start], '{') {
		if bytes.HasSuffix(before(start), []byte("},")) {
			return start, insideArray
		}
	}
	return 0, atStart
}

// at returns a reader of one block, for a file whose header r has read. It is nil if the block has bad bytes.
func (r *Reader) at(b block) *Reader {
	if !utf8.Valid(b.text[:len(b.text)-b.lookahead]) {
		return nil
	}
	guess := *r
	guess.data, guess.lookahead, guess.leading = b.text, b.lookahead, nil
	guess.json = jsonSplitter{state: b.state, previous: separator}
	guess.offset = b.offset
	guess.inBulk = true
	guess.csv.cells = nil
	return &guess
}

// reaches reports whether r has come to where a reader of the block starts.
func (r *Reader) reaches(b block) bool {
	inSameState := r.json.state == b.state && (b.state != insideArray || r.json.previous == separator)
	return inSameState && len(r.data) == r.lookahead && len(r.leading) == 0
}

// pass moves r as far into a block as another reader has read it.
func (r *Reader) pass(b block, other *Reader) {
	r.data = append(r.data[:0], other.data...)
	r.lookahead, r.offset = other.lookahead, other.offset
	r.nextLine += r.countLines(b.text[:other.offset-b.offset])
	r.json.state, r.json.previous = other.json.state, other.json.previous
	r.csv.sawHeaderAgain = r.csv.sawHeaderAgain || other.csv.sawHeaderAgain
}

// feed gives r a block to read, after what it could not yet split. It reports whether that is worth another try:
// a long record is split again from its start each time, so it waits until it has doubled.
func (r *Reader) feed(b block) bool {
	r.data = append(r.data[:len(r.data)-r.lookahead], b.text...)
	r.lookahead, r.end = b.lookahead, b.end
	return r.end != nil || len(r.data) >= min(2*r.triedLength, maxRecord)
}
