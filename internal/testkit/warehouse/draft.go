package warehouse

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// role is a column's part in the true rule.
type role int

const (
	key role = 1 << iota
	eventTime
	delivery
	payload role = 0
)

type column struct {
	cells
	name      string
	role      role
	members   []*column // of a JSON object
	fallback  string    // the SQL default
	generated string    // how PostgreSQL spells this serial column
}

type constraint struct {
	kind    string
	columns []*column
}

// draft is a table in the making: a subject, a loader and a fault each add to it, in that order.
type draft struct {
	feed
	random    *rand.Rand
	name      string
	days      int
	healthy   bool
	wholeRows bool
	columns   []*column
	unique    []constraint
}

func newDraft(random *rand.Rand, rows int) *draft {
	d := &draft{random: random}
	d.rows = max(60, rows*d.between(70, 125)/100) // fewer rows could not show a pattern
	d.days = d.between(35, 60)
	d.happened = d.timeline(d.rows)
	d.batch = 1
	return d
}

func (d *draft) between(low, high int) int { return low + d.random.IntN(high-low+1) }

func (d *draft) sometimes() bool { return d.random.IntN(2) == 0 }

func (d *draft) oneOf(words string) string {
	choices := strings.Fields(words)
	return choices[d.random.IntN(len(choices))]
}

// add appends a column under one of the names.
func (d *draft) add(names string, role role, cells cells) *column {
	c := &column{cells: cells, name: d.oneOf(names), role: role}
	d.columns = append(d.columns, c)
	return c
}

func (d *draft) has(name string) bool {
	return slices.ContainsFunc(d.columns, func(c *column) bool { return c.name == name })
}

func (d *draft) declare(kind string, columns ...*column) {
	if len(columns) > 0 {
		d.unique = append(d.unique, constraint{kind, columns})
	}
}

func (d *draft) keyColumns() []*column {
	return slices.DeleteFunc(slices.Clone(d.columns), func(c *column) bool { return c.role&key == 0 })
}

// mask leaves nothing to learn from names or positions, inside JSON too.
func (d *draft) mask() {
	d.columns = shuffled(d.random, d.columns)
	style := d.oneOf("c%d f_%02d col_%c field%d")
	rename(d.columns, style)
	for _, c := range d.columns {
		c.members = shuffled(d.random, c.members)
		rename(c.members, style)
	}
}

func rename(columns []*column, style string) {
	first := 1
	if strings.HasSuffix(style, "%c") {
		first = 'a'
	}
	for i, c := range columns {
		c.name = fmt.Sprintf(style, first+i)
	}
}
