package textfile

import (
	"bytes"
	"encoding/json"

	"github.com/unreplay/unreplay/internal/fileio/canonjson"
)

// rowMaker puts the cells of one file's records in the table's columns.
type rowMaker struct {
	table   *Table
	file    *tableFile
	folders [][]byte
	row     Row
	// recent is the last column seen at each place in a JSON record. Most records have the members of the one before.
	recent  []namedColumn
	checked checkedNames
	// addsNoColumns is set while others read the table too. metNewColumn then says that the rows must be made again.
	addsNoColumns, metNewColumn bool
	// routes has the way into each column that has been met, and routeCount counts those that are remembered within them.
	routes     []*route
	routeCount int
}

// checkedNames says that the first count of the recent columns are right, until a splitter meets another name.
type checkedNames struct {
	object         *canonjson.Splitter
	renames, count int
}

type namedColumn struct {
	token  []byte
	column int
}

func (t *Table) newRowMaker(file *tableFile) *rowMaker {
	m := &rowMaker{table: t, file: file}
	m.row = Row{isJSON: t.IsJSON(), hasFolders: len(file.Folders) > 0, delimiter: file.delimiter, nulls: t.nulls}
	for _, folder := range file.Folders {
		value := []byte(folder.Value)
		if t.IsJSON() {
			value, _ = json.Marshal(folder.Value)
		}
		m.folders = append(m.folders, value)
	}
	return m
}

// next makes a row of the reader's next record. It returns false where Reader.Next does, or at a column that it may not add.
func (m *rowMaker) next(r *Reader) bool {
	if !r.Next() {
		return false
	}
	m.row.reset(len(m.table.Columns))
	m.row.piece = r.piece
	m.row.Offset = m.file.start + r.offset - int64(len(r.piece))
	if r.isJSON {
		m.setMembers(&r.json.object)
	} else {
		m.setCells(&r.csv)
	}
	if len(m.table.Columns) > maxColumns {
		r.err = r.Errorf("%v", errColumns)
	}
	return r.err == nil && !m.metNewColumn
}

func (m *rowMaker) setCells(s *csvSplitter) {
	m.row.unsplit, m.row.places = s.plain, m.file.places
	if s.plain == nil {
		for i, cell := range s.cells {
			m.row.cells[m.file.places[i]] = cell
		}
	}
	for i, value := range m.folders {
		m.row.cells[m.file.places[len(m.file.header)+i]] = value
	}
	if len(m.table.paths.holders) > 0 {
		m.extractFromCells(s.dialect)
	}
}

func (m *rowMaker) setMembers(object *canonjson.Splitter) {
	members := object.Members
	if m.checked.object != object || m.checked.renames != object.Renames {
		m.checked = checkedNames{object: object, renames: object.Renames}
	}
	hasPaths := m.table.paths.exist()
	var taken []string
	if hasPaths {
		taken = withDottedNames(nil, "", members)
	}
	for i := range members {
		member := &members[i]
		column, value := 0, member.Value
		if i < m.checked.count {
			column = m.recent[i].column
		} else {
			column = m.memberColumn(i, member.Name)
		}
		if hasPaths && !m.metNewColumn {
			value = m.extract(m.routeInto(column), value, taken)
		}
		form := asWritten
		if member.Canonical {
			form = simple
		}
		if !m.row.setFirst(column, value, form) {
			m.row.set(column, value, form)
		}
	}
	for i, value := range m.folders {
		// A folder's value is kept apart from a member of the same name.
		column := m.column(m.file.Folders[i].Name)
		if m.row.has(column) {
			column = m.column(m.file.Folders[i].Name + " (folder)")
		}
		m.row.set(column, value, canonical)
	}
}

// memberColumn returns the column of a record's i-th member.
func (m *rowMaker) memberColumn(i int, token []byte) int {
	if i == len(m.recent) {
		m.recent = append(m.recent, namedColumn{})
	}
	recent := &m.recent[i]
	if bytes.Equal(recent.token, token) {
		if i == m.checked.count {
			m.checked.count++
		}
		return recent.column
	}
	name := canonjson.Text(token)
	column, known := m.table.index[string(name)]
	if !known {
		return m.column(string(name))
	}
	recent.token = append(recent.token[:0], token...)
	recent.column = column
	return column
}

func (m *rowMaker) column(name string) int {
	if _, known := m.table.index[name]; !known && m.addsNoColumns {
		m.metNewColumn = true
		return 0
	}
	return m.table.column(name)
}
