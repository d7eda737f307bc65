package sqlgen

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// Path is what a name stands for: a column of the table, a field of a struct, or a member of the JSON in either.
type Path struct {
	Column
	// steps are the names of the table's column, then of each field, then of each member.
	steps []string
	// InJSON is set for a member. No schema says whether any row has it.
	InJSON bool
}

// Holder names the table's column that the path starts from.
func (p Path) Holder() string { return p.steps[0] }

// Find reads a name as a user wrote it. A column or a field whose own name has the dots wins.
func (t Table) Find(name string) (Path, bool) { return t.findAmong(t.Columns, name) }

func (t Table) findAmong(columns []Column, name string) (Path, bool) {
	if column, ok := t.match(columns, name); ok {
		return Path{Column: column, steps: []string{column.Name}}, true
	}
	if t.StagedText != nil {
		return Path{}, false // The reader of a text file makes a column of each path.
	}
	for dot := strings.LastIndex(name, "."); dot > 0; dot = strings.LastIndex(name[:dot], ".") {
		holder, ok := t.match(columns, name[:dot])
		if !ok {
			continue
		}
		if path, ok := t.findInside(holder, name[dot+1:]); ok {
			path.steps = slices.Insert(path.steps, 0, holder.Name)
			return path, true
		}
	}
	return Path{}, false
}

func (t Table) findInside(holder Column, rest string) (Path, bool) {
	name := holder.Name + "." + rest
	if fields := t.Dialect.Fields(holder); len(fields) > 0 {
		return t.findAmong(fields, name)
	}
	members := strings.Split(rest, ".")
	document, ok := t.Dialect.Document(holder)
	if !ok || slices.Contains(members, "") {
		return Path{}, false
	}
	member := Column{Name: name, Type: "text", Kind: KindText, SQL: document.Member(members)}
	return Path{Column: member, steps: members, InJSON: true}, true
}

func (t Table) match(columns []Column, name string) (Column, bool) {
	names := Table{Columns: columns}.Names()
	i := words.Match(name, names)
	if t.ExactNames {
		i = slices.Index(names, name)
	}
	if i < 0 {
		return Column{}, false
	}
	return columns[i], true
}

// Column returns the column or the path of that name, which must exist.
func (t Table) Column(name string) Column {
	for _, column := range slices.Concat(t.detectedPaths, t.Columns) {
		if column.Name == name {
			return column
		}
	}
	path, ok := t.Find(name)
	if !ok {
		panic("no column " + name)
	}
	return path.Column
}

// With returns the table with a column or a path whose format has been detected.
func (t Table) With(column Column) Table {
	i := slices.Index(t.Names(), column.Name)
	if i < 0 {
		t.detectedPaths = slices.Concat([]Column{column}, t.detectedPaths)
		return t
	}
	t.Columns = slices.Clone(t.Columns)
	t.Columns[i] = column
	return t
}

// Holds reports whether inner is outer, or a path into it.
func (t Table) Holds(outer, inner string) bool {
	if t.StagedText != nil && strings.HasPrefix(inner, outer+".") {
		return true
	}
	holder, hasOuter := t.Find(outer)
	held, hasInner := t.Find(inner)
	depth := len(holder.steps)
	return hasOuter && hasInner && depth <= len(held.steps) && slices.Equal(holder.steps, held.steps[:depth])
}

// Presence says whether the table has a row, and whether some row has a value in a column: 1 or 0 for each.
func (t Table) Presence(column Column) string {
	anyRow := func(condition string) string {
		return "(SELECT COUNT(*) FROM (SELECT 1 AS one FROM " + t.From + " AS t WHERE " + condition + " LIMIT 1) AS found)"
	}
	return "SELECT " + anyRow(t.All()) + ", " + anyRow(t.All()+" AND "+column.SQL+" IS NOT NULL")
}

// within returns the paths that start at a column, as seen from inside it.
func within(column Column, paths []Path) []Path {
	var inside []Path
	for _, path := range paths {
		if path.steps[0] == column.Name {
			path.steps = path.steps[1:]
			inside = append(inside, path)
		}
	}
	return inside
}

// without is a column less some paths inside it. It is equal for two rows only if all the rest is.
func (t Table) without(column Column, inside []Path) Column {
	if len(inside) == 0 {
		return column
	}
	rest := Column{Name: column.Name, Kind: KindText}
	fields := t.Dialect.Fields(column)
	if len(fields) == 0 {
		document, _ := t.Dialect.Document(column)
		rest.SQL = document.without(t.Dialect, inside)
		return rest
	}
	// The text is tested, as PostgreSQL's IS NULL is also true of a composite whose fields are all NULL.
	kept := []Column{{Type: "BOOLEAN", SQL: "(" + t.Dialect.Text(column) + " IS NULL)"}}
	for _, field := range fields {
		inField := within(field, inside)
		isSetAside := slices.ContainsFunc(inField, func(path Path) bool { return len(path.steps) == 0 })
		if !isSetAside {
			kept = append(kept, t.without(field, inField))
		}
	}
	rest.SQL = t.Dialect.Identity(kept)
	return rest
}
