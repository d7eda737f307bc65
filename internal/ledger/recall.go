package ledger

import (
	"github.com/unreplay/unreplay/internal/config/tolerance"
)

// Recall returns what an audit of the table needs to know. The entry may be nil.
func (t *Table) Recall(id Identity, allowed tolerance.Tolerance) *Memory {
	m := &Memory{AnyKey: id.Scanned}
	if t == nil {
		return m
	}
	m.SetAside, m.compared = t.SetAside, t.Compared
	if t.Counts != nil {
		m.Counts = new(*t.Counts)
		if !t.hasRowsOf(id) {
			m.Counts.Counted = nil // They may be another table's. Its rule still says what the open days mean.
		}
	}
	add := func(code string, days Days) {
		switch basisOf(code) {
		case onRows:
			m.Open = m.Open.With(days.Set())
		case onCounts:
			m.Flagged = m.Flagged.With(days.Set())
		case onComparison:
			m.lacking = m.lacking.With(days.Set())
		case onPresent, onHistory:
		}
	}
	for _, f := range t.Findings {
		add(f.Code, f.Open)
	}
	for code, days := range t.Waived {
		if !allowed.Waives(code) || (code == "copies" && waivedRate(allowed) < t.WaivedRate) {
			add(code, days)
		}
	}
	return m
}
