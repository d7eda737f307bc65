package warehouse

import (
	"cmp"
	"math"
	"slices"
)

// Times are milliseconds since 1970.
const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
	end    = 1_790_812_800 * second // 2026-10-01 00:00 UTC
)

func (d *draft) start() int64 { return end - int64(d.days)*day }

// timeline spreads count events over the table's days, in order, busier at noon than at night.
func (d *draft) timeline(count int) func(int64) int64 {
	jitter := d.draw(event, 1000)
	start := d.start()
	gap := float64(d.days) / float64(count)
	return func(n int64) int64 {
		days := (float64(n) + float64(jitter(row{event: n}))/1000) * gap
		days += 0.08 * math.Sin(2*math.Pi*days)
		return start + int64(days*day)
	}
}

// daily makes the table one row for each of several things on each day, and returns the thing's number.
func (d *draft) daily() number {
	things := int64(max(6, d.rows/d.days))
	start := d.start()
	d.rows = int(things) * d.days
	d.happened = func(n int64) int64 { return start + n/things*day }
	return number(event).modulo(things)
}

// family describes rows that belong together: an order's lines, a customer's versions, a loan's instalments.
type family struct {
	parent number
	nth    number // from 0
	next   number // when the parent's next row happened, or 0
}

func (f family) last(r row) bool { return f.next(r) == 0 }

// families groups the rows under parents, a step of time apart, and keeps all rows in order of time.
func (d *draft) families(smallest, largest int, step func() int64) family {
	type child struct{ parent, nth, happened, next int64 }
	parents := d.rows * 2 / (smallest + largest)
	latest := d.timeline(parents)
	children := make([]child, 0, d.rows)
	for parent := range int64(parents) {
		when := latest(parent)
		var next int64
		// Going backwards keeps every row before the end. Stopping at the start avoids a thin tail with empty days.
		for nth := d.between(smallest, largest) - 1; nth >= 0 && when >= d.start(); nth-- {
			children = append(children, child{parent, int64(nth), when, next})
			next = when
			when -= step()
		}
	}
	slices.SortFunc(children, func(a, b child) int {
		return cmp.Or(cmp.Compare(a.happened, b.happened), cmp.Compare(a.parent, b.parent), cmp.Compare(a.nth, b.nth))
	})
	d.rows = len(children)
	d.happened = func(n int64) int64 { return children[n].happened }
	return family{
		parent: func(r row) int64 { return children[r.event].parent },
		nth:    func(r row) int64 { return children[r.event].nth },
		next:   func(r row) int64 { return children[r.event].next },
	}
}
