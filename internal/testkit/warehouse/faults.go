package warehouse

import (
	"cmp"
	"slices"
)

// row is one write of an event.
type row struct {
	event, happened int64 // the same in a copy
	landed          int64
	position, line  int64 // in the table, and in its load
}

// feed says which events were written, and when.
type feed struct {
	rows     int               // without the copies
	happened func(int64) int64 // never falls as the event's number rises
	batch    int64             // the time between loads
	copies   []row
}

// write lands an event with the first load after it was sent.
func (f feed) write(event, sent int64) row {
	lag := 200 + int64(scramble(uint64(sent))%800)
	load := (sent+lag)/f.batch + 1
	return row{event: event, happened: f.happened(event), landed: load * f.batch}
}

// written gives every row in the order of landing, which serial ids and offsets follow.
func (f feed) written() []row {
	rows := make([]row, 0, f.rows+len(f.copies))
	for n := range int64(f.rows) {
		rows = append(rows, f.write(n, f.happened(n)))
	}
	rows = append(rows, f.copies...)
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.landed, b.landed) })
	for i := range rows {
		rows[i].position = int64(i)
		if i > 0 && rows[i].landed == rows[i-1].landed {
			rows[i].line = rows[i-1].line + 1
		}
	}
	return rows
}

var faults = map[string]func(*draft){
	"healthy": func(*draft) {},
	"replay":  replay,
	"burst":   burst,
	"trickle": trickle,
	"twice":   func(d *draft) { d.resend(0, d.rows) },
}

// replay repeats a few days' worth of rows. Now and then some come a third time, as when a backfill is itself retried.
func replay(d *draft) {
	count := max(8, d.rows*d.between(2, 4)/d.days)
	first := d.between(d.rows/4, d.rows-count-d.rows/10)
	d.resend(first, count)
	if d.between(1, 5) == 1 {
		d.resend(first+count/2, count-count/2)
	}
}

// burst is small enough for a sample to miss.
func burst(d *draft) {
	count := min(d.between(12, 200), max(5, d.rows/100))
	d.resend(d.between(d.rows/4, d.rows*3/4), count)
}

func trickle(d *draft) {
	every := min(d.between(100, 600), d.rows/8)
	for first := 0; first+every <= d.rows; first += every {
		d.resend(first+d.random.IntN(every), 1)
	}
}

// resend writes a run of events again, in a later load than the last of them.
func (d *draft) resend(first, count int) {
	sent := d.happened(int64(first+count-1)) + d.batch + int64(d.between(10, 600))*second
	for i := range count {
		d.copies = append(d.copies, d.write(int64(first+i), sent+int64(i)))
	}
}
