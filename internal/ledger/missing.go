package ledger

import (
	"fmt"
	"maps"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file keeps track of the checks for missing rows. A row that never came changes no day of the table,
// so those have a clock of their own.

// Comparison is a check for missing rows that ran to its end.
type Comparison struct {
	// Rule is a digest of what the table was compared with, and by which columns.
	Rule string
	// SettlesGaps is set if a broker was asked, whose word on a hole is final.
	SettlesGaps bool
	// Through is the time from which rows were still on their way. It is zero for a check of the past.
	Through time.Time
	// Cutoff is the time from which rows were too new to be asked about, whatever the range.
	Cutoff time.Time
	// Unsettled are the days on which a loss could not have been seen, as when the other source had no rows.
	Unsettled sqlgen.Days
}

// Uncompared returns the days that a check under a rule must add to its own: those of the open findings, and those since the
// last such check. It reports whether there has been one.
func (m *Memory) Uncompared(rule string, now time.Time) (days sqlgen.Days, hasRun bool) {
	through, hasRun := m.compared[rule]
	if !hasRun || through.After(now) {
		return m.lacking, hasRun
	}
	return m.lacking.With(sqlgen.Days{{From: audit.DateOf(through.In(now.Location())), To: audit.DateOf(now)}}), true
}

// unsettled returns those of a finding's days that were read by a comparison, and of which that proves nothing.
func (s settling) unsettled(f Finding) sqlgen.Days {
	c := s.reading.Comparison
	if c == nil || !convention.IsOfMissing(f.Code) {
		return nil
	}
	// The day of the cutoff is settled unless a longer grace now spares rows that were asked about before.
	tooNew := sqlgen.Span{From: audit.DateOf(c.Cutoff) + 1, To: sqlgen.LastDay}
	if c.Cutoff.Before(s.entry.Compared[c.Rule]) {
		tooNew.From--
	}
	days := sqlgen.DaysAt(f.Days...).Intersect(sqlgen.Days{tooNew})
	if f.Code == "missing_rows" || (f.Code == "sequence_gaps" && !c.SettlesGaps) {
		days = days.With(c.Unsettled)
	}
	return days.Intersect(f.Open.Set())
}

// reopen sets back the clock of a finding's rule, when another rule's finding takes its place. The next check under that
// rule then reads its days again.
func (t *Table) reopen(f Finding) {
	through, hasRun := t.Compared[f.Rule]
	days := f.Open.Set()
	if !hasRun || len(days) == 0 {
		return
	}
	t.Compared = maps.Clone(t.Compared)
	if days[0].From <= sqlgen.FirstDay {
		delete(t.Compared, f.Rule)
	} else if start := (days[0].From - 1).Start(time.UTC); start.Before(through) { // The day before allows for any zone.
		t.Compared[f.Rule] = start
	}
}

func (t *Table) noteComparison(c *Comparison) {
	if c == nil || !c.Through.After(t.Compared[c.Rule]) {
		return
	}
	compared := map[string]time.Time{}
	maps.Copy(compared, t.Compared)
	compared[c.Rule] = c.Through.UTC().Truncate(time.Second)
	t.Compared = compared
}

// ruleOf is the digest of the rule behind a finding of this audit.
func (r Reading) ruleOf(code string) string {
	if r.Comparison != nil && convention.IsOfMissing(code) {
		return r.Comparison.Rule
	}
	return r.Rule
}

// speaksTo reports whether the audit's word on an earlier finding counts. A table that lacks nothing by one source may
// still lack rows by another, so that takes the same rule, or one that has replaced it.
func (r Reading) speaksTo(f Finding) bool {
	switch {
	case !convention.IsOfMissing(f.Code):
		return r.Options.Checks != convention.MissingOnly || f.Rule == r.Rule
	case r.Comparison == nil:
		return false
	case f.Code == "missing_failed", f.Code == "sequence_gaps" && r.Comparison.SettlesGaps:
		return true
	}
	return f.Rule == r.Comparison.Rule || r.Options.Now.Sub(f.LastSeen) > Abandoned
}

// counted says, in the singular and the plural, what each finding on a counter counts.
var counted = map[string][2]string{
	"missing_rows":    {"lost record", "lost records"},
	"sequence_gaps":   {"skipped number, which may be no loss", "skipped numbers, which may be no loss"},
	"expired_gaps":    {"skipped offset that is past retention", "skipped offsets that are past retention"},
	"unconsumed_rows": {"offset that was not consumed yet", "offsets that were not consumed yet"},
	"unnumbered_rows": {"row with no number", "rows with no number"},
}

// messageToKeep is a finding's message, unless that names a counter's numbers, which are values of the rows.
func messageToKeep(f audit.Finding, t audit.Table) string {
	what, isListed := counted[f.Code]
	if !isListed || t.Missing == nil || t.Missing.SequenceColumn == "" {
		return f.Message
	}
	return fmt.Sprintf("The check of %s found %s.", t.Missing.SequenceColumn, words.Count(f.Count, what[0], what[1]))
}

func missingByDay(t audit.Table) map[audit.Date]int64 {
	missing := map[audit.Date]int64{}
	for _, day := range t.Days {
		if day.Missing != nil && *day.Missing > 0 {
			missing[day.Date] = *day.Missing
		}
	}
	return missing
}
