package textfile

import (
	"bytes"
	"slices"

	"github.com/unreplay/unreplay/internal/fileio/canonjson"
)

// CellSeparator stands between the cells of a packed row, and never inside one.
const CellSeparator = 0x1F

const cellEscape = 0x1E

// Row is one record. A cell holds text from a delimited file, or a JSON value.
type Row struct {
	// Offset is where the record starts in the text of all the files.
	Offset int64

	isJSON, hasFolders bool
	piece              []byte
	cells              [][]byte
	// unsplit is the rest of a line with no quotes, whose cells go to places only if they are read.
	unsplit   []byte
	places    []int
	delimiter byte
	// forms goes with the cells. Those of JSON are made canonical, in buffer, only if they are read.
	forms  []form
	buffer []byte
	nulls  *nullSet
}

// form is what is known of a cell.
type form uint8

const (
	notJSON form = iota
	asWritten
	canonical
	// simple is canonical, and a single value without brackets or escapes.
	simple
)

// Body returns the record as written, in UTF-8, without its line end or the white space around JSON.
func (r *Row) Body() []byte {
	if r.isJSON {
		return bytes.TrimSpace(r.piece)
	}
	return bytes.TrimRight(r.piece, "\r\n")
}

// reset empties the row, and gives it room for so many columns.
func (r *Row) reset(columns int) {
	clear(r.cells)
	r.buffer = r.buffer[:0]
	r.widen(columns)
}

func (r *Row) widen(columns int) {
	for len(r.cells) < columns {
		r.cells = append(r.cells, nil)
		r.forms = append(r.forms, notJSON)
	}
}

// setFirst is set for a cell that is there and empty, and returns false for any other. It is small enough to be inlined.
func (r *Row) setFirst(column int, value []byte, form form) bool {
	if column >= len(r.cells) || r.cells[column] != nil {
		return false
	}
	r.cells[column], r.forms[column] = slices.Clip(value), form
	return true
}

func (r *Row) set(column int, value []byte, form form) {
	r.widen(column + 1)
	if r.setFirst(column, value, form) {
		return
	}
	// A repeated member's values are all kept, as a list that no single value equals.
	list := append(r.cell(column), ',')
	if form == asWritten {
		list = canonjson.Append(list, value)
	} else {
		list = append(list, value...)
	}
	r.cells[column], r.forms[column] = list, canonical
}

func (r *Row) cell(column int) []byte {
	if r.forms[column] == asWritten && r.cells[column] != nil {
		start := len(r.buffer)
		r.buffer = canonjson.Append(r.buffer, r.cells[column])
		r.cells[column] = slices.Clip(r.buffer[start:])
		r.forms[column] = canonical
	}
	return r.cells[column]
}

func (r *Row) has(column int) bool { return column < len(r.cells) && r.cells[column] != nil }

// filled returns a cell, or nil if it is absent or null. It also reports a JSON string.
func (r *Row) filled(column int) (cell []byte, isString bool) {
	if column < 0 || column >= len(r.cells) {
		return nil, false
	}
	if r.unsplit != nil && r.cells[column] == nil {
		r.splitTo(column)
	}
	if len(r.cells[column]) == 0 {
		return nil, false
	}
	if r.forms[column] == notJSON {
		return r.cells[column], false
	}
	cell = r.cell(column)
	if string(cell) == "null" {
		return nil, false
	}
	return cell, cell[0] == '"' && (r.forms[column] == simple || canonjson.Length(cell) == len(cell))
}

// splitTo takes cells from unsplit, until it has taken that of a column or there are no more.
func (r *Row) splitTo(column int) {
	line, places, cells := r.unsplit, r.places, r.cells
	for {
		end := bytes.IndexByte(line, r.delimiter)
		place := places[0]
		if end < 0 {
			cells[place] = line
			r.unsplit = nil
			return
		}
		cells[place] = line[:end]
		line, places = line[end+1:], places[1:]
		if place == column {
			r.unsplit, r.places = line, places
			return
		}
	}
}

// Key returns a cell as a key part: nil if it is absent or NULL, and different for the JSON values 7 and "7".
func (r *Row) Key(column int) []byte {
	cell, isString := r.filled(column)
	if r.nulls.has(r.text(column, cell, isString)) {
		return nil
	}
	if !isString {
		return cell
	}
	// Quotes are dropped where the text cannot be mistaken for another value.
	if text := cell[1 : len(cell)-1]; !mayBeJSON(text) {
		return text
	}
	return cell
}

// Value returns a cell's text, to be read as a time or a number: nil if it is absent or NULL.
func (r *Row) Value(column int) []byte {
	cell, isString := r.filled(column)
	text := r.text(column, cell, isString)
	if r.nulls.has(text) {
		return nil
	}
	return text
}

// IsNull reports whether every cell but the skipped ones is empty or NULL.
func (r *Row) IsNull(skipped []int) bool {
	for column := range r.cells {
		if !slices.Contains(skipped, column) && len(r.Key(column)) > 0 {
			return false
		}
	}
	return true
}

// text takes the quotes and escapes from what filled returned.
func (r *Row) text(column int, cell []byte, isString bool) []byte {
	switch {
	case !isString:
		return cell
	case r.forms[column] == simple:
		return cell[1 : len(cell)-1]
	default:
		return canonjson.Text(cell)
	}
}

// Pack appends the cells to dst, with those of the skipped columns left empty.
// Two rows pack alike exactly if their other cells are equal.
func (r *Row) Pack(dst []byte, skipped []int) []byte {
	// This saves looking in each cell, which JSON and nearly every other record can do without.
	mayNeedEscapes := !r.isJSON && (r.hasFolders || needsEscapes(r.Body()))
	if r.unsplit != nil {
		r.splitTo(len(r.cells))
	}
	end := len(dst)
	for i, cell := range r.cells {
		if len(cell) > 0 && !slices.Contains(skipped, i) {
			if mayNeedEscapes {
				dst = appendEscaped(dst, r.cell(i))
			} else {
				dst = append(dst, r.cell(i)...)
			}
			end = len(dst)
		}
		dst = append(dst, CellSeparator)
	}
	// Ending at the last value keeps a column that appears later from changing earlier rows.
	return dst[:end]
}

func needsEscapes(text []byte) bool {
	return bytes.IndexByte(text, CellSeparator) >= 0 || bytes.IndexByte(text, cellEscape) >= 0
}

func appendEscaped(dst, cell []byte) []byte {
	if !needsEscapes(cell) {
		return append(dst, cell...)
	}
	for _, b := range cell {
		if b == CellSeparator || b == cellEscape {
			dst, b = append(dst, cellEscape), b+'@'
		}
		dst = append(dst, b)
	}
	return dst
}
