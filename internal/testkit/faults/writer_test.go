//go:build unix && heavy

package faults

import (
	"fmt"
	"slices"
	"strings"
)

type verb string

const (
	insert verb = "insert"
	update verb = "update"
	remove verb = "delete"

	// edited is what an update appends to the page, so that the old row follows from the new one.
	edited = "+"
)

// write is one statement of the writer. An update or a delete is of the rows with the target's key and arrival.
type write struct {
	verb   verb
	target row
}

func (w write) sql(table string) string {
	where := fmt.Sprintf(" WHERE event_id = '%s' AND loaded_at = '%s'", w.target.key, w.target.loaded)
	return map[verb]string{
		insert: insertSQL(table, w.target),
		update: "UPDATE " + table + " SET page = page || '" + edited + "'" + where,
		remove: "DELETE FROM " + table + where,
	}[w.verb] + " RETURNING " + asText
}

// ledger is the original rows as changed by the writer alone, going by what its own statements returned.
type ledger []row

func (l *ledger) enter(w write, returned []row) {
	switch w.verb {
	case insert:
		*l = append(*l, returned...)
	case remove:
		*l = without(*l, returned)
	case update:
		old := slices.Clone(returned)
		for i := range old {
			old[i].page = strings.TrimSuffix(old[i].page, edited)
		}
		*l = append(without(*l, old), returned...)
	}
}

// write makes the writes in turn. None may fail.
func (t *trial) write(writes ...write) {
	t.Helper()
	t.startWriting(writes...).finish()
}

// writing is writes that are under way. The ledger is theirs until finish returns.
type writing struct {
	t    *trial
	done chan struct{}
	err  error
}

func (t *trial) startWriting(writes ...write) *writing {
	t.note("the writer sends %v", writes[:min(3, len(writes))])
	return t.keepWriting(func(n int) (write, bool) { return writes[n%len(writes)], n < len(writes) })
}

// keepWriting makes the writes that next gives, until it has no more.
func (t *trial) keepWriting(next func(n int) (write, bool)) *writing {
	w := &writing{t: t, done: make(chan struct{})}
	go func() {
		defer close(w.done)
		for n := 0; ; n++ {
			statement, more := next(n)
			if !more {
				return
			}
			returned, err := t.store.write(statement)
			if err != nil {
				w.err = fmt.Errorf("%v: %w", statement, err)
				return
			}
			t.ledger.enter(statement, returned)
		}
	}()
	t.Cleanup(func() { <-w.done })
	return w
}

func (w *writing) finish() {
	w.t.Helper()
	<-w.done
	if w.err != nil {
		w.t.Fatalf("the writer's statement failed: %v", w.err)
	}
}

func (t *trial) newEvent() write {
	t.written++
	return write{insert, newRow(t.random, fmt.Sprint("new", t.written))}
}

// bystanders are an insert, an update and a delete of rows that the plan has no claim on.
func (t *trial) bystanders() []write {
	claimed := map[string]bool{"": true}
	for _, r := range t.planned {
		claimed[r.key] = true
	}
	free := slices.DeleteFunc(slices.Clone(t.ledger), func(r row) bool { return claimed[r.key] })
	return []write{t.newEvent(), {update, pick(t, free)}, {remove, pick(t, free)}}
}

// contested returns a planned copy, and the row that stays in its place. They arrived apart, so a write can tell them apart.
func (t *trial) contested() (copied, survivor row) {
	stay := without(t.ledger, t.planned)
	for {
		copied = pick(t, t.planned)
		if i := slices.IndexFunc(stay, func(r row) bool { return r.payload() == copied.payload() && r != copied }); i >= 0 {
			return copied, stay[i]
		}
	}
}

func pick[T row | verb | int](t *trial, from []T) T { return from[t.random.IntN(len(from))] }
