//go:build unix && heavy

package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// row is an event as text. loaded is its arrival, the one column in which a copy may differ.
type row struct{ key, at, page, loaded string }

const (
	columns = "event_id text, event_timestamp timestamp, page text, loaded_at timestamp"
	asText  = "event_id, event_timestamp::text, page, loaded_at::text"

	days   = 4
	events = 400
)

func newRow(random *rand.Rand, key string) row {
	at := fmt.Sprintf("2026-09-%02d %02d:%02d:00", 1+random.IntN(days), random.IntN(24), random.IntN(60))
	return row{key, at, fmt.Sprintf("/page/%x", random.Uint64()), "2026-09-10 00:00:00"}
}

// newRows mixes copies with rows that only resemble them, and must stay.
func newRows(random *rand.Rand, prefix string) []row {
	var rows []row
	for n := range events {
		first := newRow(random, fmt.Sprint(prefix, n))
		again := first
		switch n % 10 {
		case 0:
			rows = append(rows, again)
		case 1, 2:
			for extra := range n % 10 {
				again.loaded = fmt.Sprintf("2026-09-%d 00:00:00", 11+extra)
				rows = append(rows, again)
			}
		case 3:
			again.page += "/revised"
			rows = append(rows, again)
		case 4:
			first.key, again.key = "", ""
			rows = append(rows, again)
		}
		rows = append(rows, first)
	}
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

// payload is what a row shares with its copies.
func (r row) payload() row { return row{r.key, r.at, r.page, ""} }

func sorted(rows []row) []row {
	return slices.SortedFunc(slices.Values(rows), func(a, b row) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.at, b.at), cmp.Compare(a.page, b.page), cmp.Compare(a.loaded, b.loaded))
	})
}

// copiesIn is what a repair should remove: each keyed row with the payload of one that arrived no later.
func copiesIn(rows []row) (copies []row) {
	rows = sorted(rows)
	for i, r := range rows {
		if i > 0 && r.key != "" && r.payload() == rows[i-1].payload() {
			copies = append(copies, r)
		}
	}
	return copies
}

// without takes one row away for each of the others.
func without(rows, others []row) (rest []row) {
	count := map[row]int{}
	for _, r := range others {
		count[r]++
	}
	for _, r := range rows {
		count[r]--
		if count[r] < 0 {
			rest = append(rest, r)
		}
	}
	return rest
}

// orphans returns the rows whose key and payload no row of the table has.
func orphans(rows, table []row) []row {
	payloads := map[row]bool{}
	for _, r := range table {
		payloads[r.payload()] = true
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return payloads[r.payload()] })
}

// difference is empty if both hold the same rows, each as often.
func difference(got, want []row) string {
	missing, extra := without(want, got), without(got, want)
	if len(missing)+len(extra) == 0 {
		return ""
	}
	return fmt.Sprintf("%d rows missing %v, %d too many %v", len(missing), missing[:min(3, len(missing))], len(extra),
		extra[:min(3, len(extra))])
}

func insertSQL(table string, rows ...row) string {
	values := make([]string, len(rows))
	for i, r := range rows {
		values[i] = fmt.Sprintf("('%s', '%s', '%s', '%s')", r.key, r.at, r.page, r.loaded)
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(values, ", ")
}
