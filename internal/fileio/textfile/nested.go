package textfile

import (
	"bytes"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fileio/canonjson"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// paths are the dotted names that lead into JSON: a nested object, a string that holds one, or a delimited file's cell.
type paths struct {
	// spelled maps each name, as it was asked for, to that of its column.
	spelled map[string]string
	// setAside lists the columns whose members are left out of the value that holds them.
	setAside []string
	patterns []string
	// holders are the columns of delimited files that a path leads into, and headings the names of all that they have.
	holders  []int
	headings []string
}

// findPaths needs the headers of all the files.
func (t *Table) findPaths() paths {
	p := paths{spelled: map[string]string{}}
	headed := map[int]bool{}
	for _, file := range t.files {
		for _, column := range file.places {
			if !headed[column] {
				headed[column] = true
				p.headings = append(p.headings, t.Columns[column])
			}
		}
	}
	for _, name := range slices.Concat(t.options.Names, t.options.Delivery) {
		path := name
		if !t.IsJSON() {
			path = spellPath(name, p.headings)
		}
		if !strings.Contains(path, ".") {
			continue
		}
		p.spelled[name] = path
		if slices.Contains(t.options.Delivery, name) {
			p.setAside = append(p.setAside, path)
		}
	}
	for _, pattern := range t.options.Patterns {
		if strings.Contains(pattern, ".") {
			p.patterns = append(p.patterns, pattern)
		}
	}
	for _, heading := range p.headings {
		if p.exist() && p.routeOf(heading).leadsOn {
			p.holders = append(p.holders, t.index[heading])
		}
	}
	return p
}

// spellPath starts a path with its column's name as the header has it.
// It is "" for a column's own name, or if no column starts it.
func spellPath(name string, headings []string) string {
	if words.Match(name, headings) >= 0 {
		return ""
	}
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		if i := words.Match(name[:dot], headings); i >= 0 {
			return headings[i] + name[dot:]
		}
	}
	return ""
}

func (p *paths) exist() bool { return len(p.spelled) > 0 || len(p.patterns) > 0 }

// extractFromCells is extract for the cells of a delimited record.
func (m *rowMaker) extractFromCells(d dialect) {
	for _, column := range m.table.paths.holders {
		cell, _ := m.row.filled(column)
		text := d.unescape(cell)
		if !canonjson.IsObject(text) {
			continue
		}
		rest := m.extractFromObject(m.routeInto(column), text, m.table.paths.headings)
		// A cell that cannot be spelled again as it was stays whole, or it could come to equal another.
		if len(rest) < len(text) && bytes.Equal(d.escapeAgain(text), cell) {
			m.row.cells[column] = d.escapeAgain(rest)
		}
	}
}

// extract gives a column of its own to each member within a JSON value that a path names. It returns the value less the
// members that are set aside. The others stay in it too, so that where they stood is still compared.
// taken lists the names that an outer column or member has as its own, and which are therefore not paths.
func (m *rowMaker) extract(at *route, value []byte, taken []string) []byte {
	if !at.leadsOn || (value[0] != '{' && value[0] != '"') {
		return value
	}
	if value[0] == '{' {
		return m.extractFromObject(at, value, taken)
	}
	text := canonjson.Text(value)
	if !canonjson.IsObject(text) {
		return value
	}
	rest := m.extractFromObject(at, text, taken)
	if bytes.Equal(rest, text) {
		return value
	}
	return canonjson.Quote(rest)
}

func (m *rowMaker) extractFromObject(at *route, object []byte, taken []string) []byte {
	at.object.Split(object[canonjson.PastSpace(object, 0):], len(object))
	takenWithin := withDottedNames(taken, at.prefix, at.object.Members)
	take := func(name, value []byte) []byte {
		inner := m.routeWithin(at, name)
		if (inner.wanted || inner.leadsOn) && slices.Contains(taken, inner.path) {
			// Without a mark, a record with both would equal one that has only the nested member.
			if m.row.isJSON && inner.wanted {
				m.setMember(inner.path+" (nested)", []byte("true"))
			}
			return value
		}
		value = m.extract(inner, value, takenWithin)
		if inner.wanted {
			m.setMember(inner.path, value)
		}
		if inner.setAside {
			return nil
		}
		return value
	}
	if at.losesMembers {
		return canonjson.Edit(object, take)
	}
	for _, member := range at.object.Members {
		take(canonjson.Text(member.Name), member.Value)
	}
	return object
}

func (m *rowMaker) setMember(path string, value []byte) {
	column := m.column(path)
	if !m.metNewColumn {
		m.row.set(column, value, asWritten)
	}
}

// Holder returns the outermost column that holds a column which a path names, and the rest of the path. It is "" for any other.
func (t *Table) Holder(name string) (holder, path string) {
	if slices.Contains(t.paths.headings, name) || !t.paths.routeOf(name).wanted {
		return "", ""
	}
	for i, char := range name {
		if _, known := t.index[name[:i]]; known && char == '.' {
			return name[:i], name[i+1:]
		}
	}
	return "", ""
}

// withDottedNames returns names and, after a prefix, the members' names that have a dot.
func withDottedNames(names []string, prefix string, members []canonjson.Member) []string {
	for i := range members {
		if bytes.IndexByte(members[i].Name, '.') >= 0 {
			names = append(slices.Clip(names), prefix+string(canonjson.Text(members[i].Name)))
		}
	}
	return names
}
