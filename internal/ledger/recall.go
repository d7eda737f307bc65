package ledger

import (
	"time"

	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Memory is what an audit is told of earlier ones.
type Memory struct {
	// Counts is nil on a table's first run.
	Counts *Counts
	// Open is the days whose keys must be compared again. Flagged is those with a finding that rests on their counts alone.
	Open, Flagged sqlgen.Days
	// SetAside is as in a Table.
	SetAside map[string]Days
	// AnyKey keeps the counts whatever the key, for a scan, which tries several.
	AnyKey bool

	// lacking is the days with open findings of missing rows, and compared is as in a Table.
	lacking  sqlgen.Days
	compared map[string]time.Time
}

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
