package textfile

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/canonjson"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
	"github.com/unreplay/unreplay/internal/words"
)

// maxColumns stops JSON whose member names are data from making every row as wide as the whole file.
const maxColumns = 10_000

// CellSeparator stands between the cells of a packed row, and never inside one.
const CellSeparator = 0x1F

const cellEscape = 0x1E

// Table reads several files as one table. Columns are matched by name, and numbered as they first appear.
type Table struct {
	// Columns holds the names known so far: all of them for delimited files, and for JSON once it is scanned.
	Columns []string

	set     fileset.Set
	options Options
	index   map[string]int
}

// NewTable reads the headers of the files.
func NewTable(set fileset.Set, options Options) (*Table, error) {
	t := &Table{set: set, options: options, index: map[string]int{}}
	if set.Kind == fileset.JSON {
		return t, nil
	}
	for _, file := range set.Files {
		r, err := t.open(file)
		if err != nil {
			return nil, err
		}
		r.Close()
		t.place(r.Header, file.Folders)
	}
	if len(t.Columns) == 0 {
		return nil, fault.Inputf("%s is empty: it has not even a header line", set.Files[0].Path)
	}
	return t, nil
}

// Over returns a table of other files that numbers its columns as t does, so that their rows can be compared.
func (t *Table) Over(set fileset.Set) *Table {
	other := &Table{set: set, options: t.options, index: map[string]int{}}
	for _, name := range t.Columns {
		other.column(name)
	}
	return other
}

// IsJSON reports whether the files are JSON, where letter case tells names apart.
func (t *Table) IsJSON() bool { return t.set.Kind == fileset.JSON }

// Column returns the number of the column that a user means by name, or -1 if there is none yet.
func (t *Table) Column(name string) int {
	if t.IsJSON() {
		return slices.Index(t.Columns, name)
	}
	return words.Match(name, t.Columns)
}

func (t *Table) column(name string) int {
	i, ok := t.index[name]
	if !ok {
		i = len(t.Columns)
		t.index[name], t.Columns = i, append(t.Columns, name)
	}
	return i
}

func (t *Table) open(file fileset.File) (*Reader, error) {
	r, err := Open(file.Path, t.set.Kind, t.options)
	if err == nil && !t.IsJSON() {
		if err = r.ReadHeader(); err != nil {
			r.Close()
		}
	}
	return r, err
}

// place numbers a file's header cells and then its folders. Blank and repeated names get a suffix.
func (t *Table) place(header []string, folders []fileset.Folder) []int {
	names := slices.Clone(header)
	for _, folder := range folders {
		names = append(names, folder.Name)
	}
	places, taken := make([]int, len(names)), map[string]bool{}
	for i, name := range names {
		for strings.TrimSpace(name) == "" || taken[name] {
			name = strings.TrimSpace(fmt.Sprintf("%s (column %d)", name, i+1))
		}
		places[i], taken[name] = t.column(name), true
	}
	return places
}

// Scan calls visit with each row in order. The row is valid only during the call.
func (t *Table) Scan(ctx context.Context, visit func(*Row) error) error {
	row := &Row{isJSON: t.IsJSON()}
	for _, file := range t.set.Files {
		if err := t.scanFile(ctx, file, row, visit); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) scanFile(ctx context.Context, file fileset.File, row *Row, visit func(*Row) error) error {
	r, err := t.open(file)
	if err != nil {
		return err
	}
	defer r.Close()
	places := t.place(r.Header, file.Folders)
	folders := make([][]byte, len(file.Folders))
	for i, folder := range file.Folders {
		if folders[i] = []byte(folder.Value); t.IsJSON() {
			folders[i], _ = json.Marshal(folder.Value)
		}
	}
	for r.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		clear(row.cells)
		row.buffer = row.buffer[:0]
		for i, cell := range r.Cells() {
			row.set(places[i], cell)
		}
		for _, member := range r.Members() {
			place, known := t.index[string(canonjson.Text(member.Name))]
			if !known {
				place = t.column(string(canonjson.Text(member.Name)))
			}
			start := len(row.buffer)
			row.buffer = canonjson.Append(row.buffer, member.Value)
			row.set(place, row.buffer[start:])
		}
		for i, value := range folders {
			row.set(places[len(r.Header)+i], value)
		}
		if len(t.Columns) > maxColumns {
			return r.Errorf("there are more than %s different columns", words.Number(maxColumns))
		}
		row.Position, row.Body = row.Position+1, r.Body()
		if err := visit(row); err != nil {
			return err
		}
	}
	return r.Err()
}

// Row is one record. A cell holds text from a delimited file, or a canonical value from JSON.
type Row struct {
	// Position counts the records of all the files, from 1.
	Position int64
	// Body is the record as written.
	Body []byte

	isJSON bool
	cells  [][]byte
	buffer []byte
}

func (r *Row) set(column int, value []byte) {
	for column >= len(r.cells) {
		r.cells = append(r.cells, nil)
	}
	// Only JSON can repeat a member. Its values are all kept, as a list that no single value equals.
	if old := r.cells[column]; old != nil {
		value = slices.Concat(old, []byte(","), value)
	}
	r.cells[column] = value
}

// Key returns a cell as a key part: nil if it is absent or null, and different for the JSON values 7 and "7".
func (r *Row) Key(column int) []byte {
	if column < 0 || column >= len(r.cells) {
		return nil
	}
	cell := r.cells[column]
	switch {
	case len(cell) == 0 || (r.isJSON && string(cell) == "null"):
		return nil
	case !r.isJSON || !isString(cell):
		return cell
	}
	// Quotes are dropped where the text cannot be mistaken for another value.
	text := cell[1 : len(cell)-1]
	if bytes.IndexByte(text, '\\') >= 0 || mayBeJSON(text) {
		return cell
	}
	return text
}

// Value returns a cell's text, to be read as a time or a number: nil if it is absent or null.
func (r *Row) Value(column int) []byte {
	cell := r.Key(column)
	if r.isJSON && isString(cell) {
		return canonjson.Text(cell)
	}
	return cell
}

// Pack appends the cells to dst, with those of the skipped columns left empty.
// Two rows pack alike exactly if their other cells are equal.
func (r *Row) Pack(dst []byte, skipped []int) []byte {
	end := len(dst)
	for i, cell := range r.cells {
		if len(cell) > 0 && !slices.Contains(skipped, i) {
			dst = appendEscaped(dst, cell)
			end = len(dst)
		}
		dst = append(dst, CellSeparator)
	}
	// Ending at the last value keeps a column that appears later from changing earlier rows.
	return dst[:end]
}

func appendEscaped(dst, cell []byte) []byte {
	if bytes.IndexByte(cell, CellSeparator) < 0 && bytes.IndexByte(cell, cellEscape) < 0 {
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

func isString(cell []byte) bool {
	return len(cell) > 0 && cell[0] == '"' && canonjson.Length(cell) == len(cell)
}

// mayBeJSON reports whether text could be the spelling of a value that is not a string.
func mayBeJSON(text []byte) bool {
	switch string(text) {
	case "":
		return false
	case "true", "false", "null":
		return true
	}
	return bytes.ContainsAny(text, ",[{") || len(bytes.TrimLeft(text, "0123456789+-.eE")) == 0
}
