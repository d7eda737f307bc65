package textfile

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fileio/canonjson"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// route says what is wanted of the value at a path: the value itself, as a column, or something within it.
type route struct {
	// prefix is the path and a dot.
	path, prefix    string
	wanted, leadsOn bool
	// setAside is set if the value is left out of its holder, and losesMembers if something within it is.
	setAside, losesMembers bool

	// within has the routes to members by their names, and object splits the values here. They belong to one rowMaker.
	within map[string]*route
	object canonjson.Splitter
}

func (p *paths) routeOf(path string) *route {
	r := &route{path: path, prefix: path + ".", setAside: slices.Contains(p.setAside, path)}
	isWithin := func(other string) bool { return strings.HasPrefix(other, r.prefix) }
	r.losesMembers = slices.ContainsFunc(p.setAside, isWithin)
	for _, wanted := range p.spelled {
		r.wanted = r.wanted || wanted == path
		r.leadsOn = r.leadsOn || isWithin(wanted)
	}
	for _, pattern := range p.patterns {
		r.wanted = r.wanted || words.Fits(pattern, path)
		for i, char := range pattern {
			r.leadsOn = r.leadsOn || (char == '.' && words.Fits(pattern[:i], path))
		}
	}
	return r
}

// routeInto returns the route that starts at a column.
func (m *rowMaker) routeInto(column int) *route {
	for len(m.routes) <= column {
		m.routes = append(m.routes, m.table.paths.routeOf(m.table.Columns[len(m.routes)]))
	}
	return m.routes[column]
}

// routeWithin returns the route to a member. It remembers what it can, as a pattern is slow to match.
func (m *rowMaker) routeWithin(holder *route, name []byte) *route {
	if known := holder.within[string(name)]; known != nil {
		return known
	}
	inner := m.table.paths.routeOf(holder.prefix + string(name))
	if m.routeCount < maxColumns {
		if holder.within == nil {
			holder.within = map[string]*route{}
		}
		holder.within[string(name)] = inner
		m.routeCount++
	}
	return inner
}
