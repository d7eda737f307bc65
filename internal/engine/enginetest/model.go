package enginetest

import (
	"cmp"
	"database/sql"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

// scenario is how a table is audited and repaired.
type scenario struct {
	rule      audit.Rule
	zone      *time.Location
	days      audit.Range
	conflicts dedupe.Conflicts
}

// model works out the right answers row by row, straight from the definitions.
type model struct {
	scenario
	events     []Event
	positioned bool
	loadDay    func(Event) int64
}

func (m model) isDelivery(column string) bool { return slices.Contains(m.rule.DeliveryColumns, column) }

func (m model) key(i int) Event {
	key := Event{ID: m.events[i].ID}
	if len(m.rule.Key) == 2 {
		key.Org = m.events[i].Org
	}
	return key
}

func (m model) keyless(i int) bool { return m.key(i).ID.V == "" && m.key(i).Org.V == "" }

func (m model) payload(i int) Event {
	e := m.events[i]
	for column, field := range map[string]*sql.Null[int64]{"event_timestamp": &e.Time, "loaded_at": &e.LoadedAt, "batch": &e.Batch} {
		if m.isDelivery(column) {
			*field = sql.Null[int64]{}
		}
	}
	return e
}

func (m model) day(i int) (audit.Date, bool) {
	return audit.DateOf(time.Unix(m.events[i].Time.V, 0).In(m.zone)), m.events[i].Time.Valid
}

func (m model) inRange(i int) bool {
	day, dated := m.day(i)
	return m.days.IsWhole() || (dated && m.days.Contains(day))
}

func (m model) inLookback(i int) bool {
	day, dated := m.day(i)
	reach := audit.Date(m.rule.LookbackDays)
	before := m.days.From != nil && day < *m.days.From && day >= *m.days.From-reach
	after := m.days.To != nil && day > *m.days.To && day <= *m.days.To+reach
	return dated && m.isDelivery("event_timestamp") && (before || after)
}

func nullLast(a, b sql.Null[int64]) int {
	switch {
	case a.Valid && b.Valid:
		return cmp.Compare(a.V, b.V)
	case a.Valid:
		return -1
	case b.Valid:
		return 1
	}
	return 0
}

func nullFirst(a, b sql.Null[int64]) int {
	if a.Valid != b.Valid {
		return nullLast(b, a)
	}
	return nullLast(a, b)
}

// compare is negative if row i is earlier than row j, and 0 if nothing orders them.
func (m model) compare(i, j int) int { return m.compareBy(nullLast, i, j) }

func (m model) compareBy(compare func(a, b sql.Null[int64]) int, i, j int) int {
	a, b := m.events[i], m.events[j]
	order := compare(a.Time, b.Time)
	if m.rule.ArrivalColumn == "loaded_at" {
		order = cmp.Or(compare(a.LoadedAt, b.LoadedAt), order)
	}
	if m.positioned {
		return cmp.Or(order, i-j)
	}
	if m.loadDay != nil {
		order = cmp.Or(order, cmp.Compare(m.loadDay(a), m.loadDay(b)))
	}
	if m.isDelivery("loaded_at") {
		order = cmp.Or(order, compare(a.LoadedAt, b.LoadedAt))
	}
	if m.isDelivery("batch") {
		order = cmp.Or(order, compare(a.Batch, b.Batch))
	}
	return order
}

func (m model) isCopy(i int) bool {
	for j := range m.events {
		if (m.inRange(j) || m.inLookback(j)) && m.payload(j) == m.payload(i) && cmp.Or(m.compare(j, i), j-i) < 0 {
			return m.inRange(i) && !m.keyless(i)
		}
	}
	return false
}

// groups returns the keyed rows of the range, by key.
func (m model) groups() map[Event][]int {
	groups := map[Event][]int{}
	for i := range m.events {
		if m.inRange(i) && !m.keyless(i) {
			groups[m.key(i)] = append(groups[m.key(i)], i)
		}
	}
	return groups
}

type dayCount struct{ rows, copies int64 }

func (m model) count() (totals audit.Totals, days map[audit.Date]dayCount, differing map[string]int64) {
	days, differing = map[audit.Date]dayCount{}, map[string]int64{}
	one := map[bool]int64{true: 1}
	for i := range m.events {
		if !m.inRange(i) {
			continue
		}
		day, dated := m.day(i)
		totals.Rows++
		totals.KeylessRows += one[m.keyless(i)]
		totals.UndatedRows += one[!dated]
		if dated {
			days[day] = dayCount{days[day].rows + 1, days[day].copies + one[m.isCopy(i)]}
		}
	}
	for _, rows := range m.groups() {
		var copies int64
		payloads, differs := map[Event]bool{}, map[string]bool{}
		for _, i := range rows {
			a, b := m.payload(i), m.payload(rows[0])
			copies, payloads[a] = copies+one[m.isCopy(i)], true
			for c, same := range []bool{
				a.Org == b.Org, a.ID == b.ID, a.Time == b.Time, a.Page == b.Page, a.Amount == b.Amount, a.LoadedAt == b.LoadedAt, a.Batch == b.Batch,
			} {
				if !same {
					differs[Columns()[c]] = true
				}
			}
		}
		surplus := copies + int64(len(payloads)-1)
		totals.DistinctKeys++
		totals.Copies += copies
		totals.SurplusRows += surplus
		totals.DuplicatedKeys += one[surplus > 0]
		totals.ConflictingKeys += one[len(payloads) > 1]
		for column := range differs {
			differing[column]++
		}
	}
	return totals, days, differing
}

// repair divides the rows, or returns false if the repair must be refused.
func (m model) repair() (survivors, removed []Event, ok bool) {
	losers := map[int]bool{}
	for key, rows := range m.groups() {
		if m.conflicts == dedupe.KeepAll {
			break
		}
		for i := range m.events {
			if m.key(i) == key && !m.inRange(i) {
				return nil, nil, false
			}
		}
		firsts := slices.SortedFunc(slices.Values(slices.DeleteFunc(rows, m.isCopy)), m.compare)
		otherwise := slices.SortedFunc(slices.Values(firsts), func(i, j int) int { return m.compareBy(nullFirst, i, j) })
		if m.conflicts == dedupe.KeepLast {
			slices.Reverse(firsts)
			slices.Reverse(otherwise)
		}
		if firsts[0] != otherwise[0] {
			return nil, nil, false
		}
		if len(firsts) > 1 && m.compare(firsts[0], firsts[1]) == 0 {
			return nil, nil, false
		}
		for _, i := range firsts[1:] {
			losers[i] = true
		}
	}
	for i, event := range m.events {
		if losers[i] || m.isCopy(i) {
			removed = append(removed, event)
		} else {
			survivors = append(survivors, event)
		}
	}
	return survivors, removed, true
}
