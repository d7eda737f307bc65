// Package tolerance decides which findings fail a run. Those that a team has chosen to live with stay in the result, and do not.
package tolerance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Tolerance is what one table is allowed.
type Tolerance struct {
	// MaxCopyRate is the share of the rows that may be copies.
	MaxCopyRate float64
	Accept      []Acceptance
}

// Acceptance covers the findings of one code on some days.
type Acceptance struct {
	Code string
	Days audit.Range
	// Max, if set, bounds the finding's count on those days.
	Max    *int64
	Reason string
	// Expires, if set, is the last day on which it holds.
	Expires *audit.Date
}

// Codes lists the findings that can be accepted. One that means that nothing was checked cannot.
func Codes() []string {
	return []string{"copies", "conflicts", "silent_day", "volume_high", "volume_low", "keyless_rows", "undated_rows",
		"no_rows", "rekeyed", "hot_key", "unmatched_retractions", "too_late", "late_data", "possible_loss", "history_incomplete",
		"generated_key", "unread_files", "possible_copies", "buffered_rows", "stale", "silent_hours",
		"missing_rows", "extra_rows", "sequence_gaps", "unnumbered_rows", "unconsumed_rows", "expired_gaps"}
}

// So that a long range cannot dilute a real incident, no day may have burstFactor times the rate, unless it has at most fewCopies.
const (
	burstFactor = 10
	fewCopies   = 10
)

// part is some of a finding's count, on a day or on none.
type part struct {
	day   *audit.Date
	count int64
	// rows is the day's, for copies.
	rows int64
}

// Apply marks the table's accepted findings, says why in their messages, and moves them to the end.
func (t Tolerance) Apply(table *audit.Table, today audit.Date) {
	for i := range table.Findings {
		t.judge(&table.Findings[i], *table, today)
	}
	slices.SortStableFunc(table.Findings, AcceptedLast)
}

// AcceptedLast orders findings, with those that are accepted after the others.
func AcceptedLast(a, b audit.Finding) int {
	rank := map[bool]int{false: 0, true: 1}
	return rank[a.Accepted] - rank[b.Accepted]
}

func partsOf(f audit.Finding, table audit.Table) []part {
	var parts []part
	for _, day := range f.Days {
		if !convention.CountsMissing(f.Code) {
			parts = append(parts, part{day: &day, count: 1})
		}
	}
	for _, day := range table.Days {
		if f.Code == "copies" && day.Copies > 0 {
			parts = append(parts, part{&day.Date, day.Copies, day.Rows})
		}
		if convention.CountsMissing(f.Code) && day.Missing != nil && *day.Missing > 0 {
			parts = append(parts, part{day: &day.Date, count: *day.Missing})
		}
	}
	if undated := f.Count - sum(parts); undated > 0 || len(parts) == 0 {
		parts = append(parts, part{count: undated, rows: table.Totals.Rows})
	}
	return parts
}

func sum(parts []part) (count int64) {
	for _, p := range parts {
		count += p.count
	}
	return count
}

func (t Tolerance) judge(f *audit.Finding, table audit.Table, today audit.Date) {
	left := partsOf(*f, table)
	var accepted, lapsed string
	for _, a := range t.Accept {
		rest := slices.DeleteFunc(slices.Clone(left), func(p part) bool { return a.covers(f.Code, p, table.Range) })
		count := sum(left) - sum(rest)
		reason := strings.TrimSuffix(strings.TrimSpace(a.Reason), ".")
		switch {
		case len(rest) == len(left):
		case a.Expires != nil && today > *a.Expires:
			lapsed += fmt.Sprintf(" Its acceptance expired after %s (%s).", a.Expires, reason)
		case a.Max != nil && count > *a.Max:
			lapsed += fmt.Sprintf(" It has grown to %s, past the %s that were accepted (%s).", words.Number(count), words.Number(*a.Max), reason)
		case a.Expires != nil:
			left = rest
			accepted += fmt.Sprintf(" Accepted until %s: %s.", a.Expires, reason)
		default:
			left = rest
			accepted += fmt.Sprintf(" Accepted: %s.", reason)
		}
	}
	if f.Code == "copies" && t.MaxCopyRate > 0 && len(left) > 0 {
		if excess := t.excess(left, table.Totals.Rows); excess == "" {
			left = nil
			accepted += fmt.Sprintf(" Accepted, as within the max_copy_rate of %.4g%%.", 100*t.MaxCopyRate)
		} else {
			lapsed += fmt.Sprintf(" %s the max_copy_rate of %.4g%%.", excess, 100*t.MaxCopyRate)
		}
	}
	f.Accepted = len(left) == 0
	switch {
	case f.Accepted:
		f.Message += accepted
	case accepted == "":
		f.Message += lapsed
	default:
		f.Message += lapsed + fmt.Sprintf(" Of these, %s are accepted and %s are not.", words.Number(f.Count-sum(left)), words.Number(sum(left)))
	}
}

// covers takes a finding that is on no day, such as conflicts, to be on any of the audited ones. An undated row is on none.
func (a Acceptance) covers(code string, p part, audited audit.Range) bool {
	switch {
	case a.Code != code:
		return false
	case p.day != nil:
		return a.Days.Contains(*p.day)
	case code == "copies" || convention.CountsMissing(code) || audited.From == nil || audited.To == nil:
		return a.Days.IsWhole()
	}
	return (a.Days.From == nil || *a.Days.From <= *audited.To) && (a.Days.To == nil || *a.Days.To >= *audited.From)
}

// excess starts the sentence that says how copies exceed the rate, or is empty.
func (t Tolerance) excess(copies []part, rows int64) string {
	if float64(sum(copies))/float64(rows) > t.MaxCopyRate {
		return "That is over"
	}
	for _, p := range copies {
		if p.day != nil && p.count > fewCopies && float64(p.count)/float64(p.rows) > burstFactor*t.MaxCopyRate {
			return fmt.Sprintf("On %s they are %s of the rows, over %d times",
				p.day, words.Percent(float64(p.count), float64(p.rows)), burstFactor)
		}
	}
	return ""
}

// Waives reports whether findings of a code may be accepted on any day, at any size and for good.
func (t Tolerance) Waives(code string) bool {
	isUnlimited := func(a Acceptance) bool { return a.Code == code && !a.isLimited() }
	return (code == "copies" && t.MaxCopyRate > 0) || slices.ContainsFunc(t.Accept, isUnlimited)
}

// Limited lists the days on which an acceptance of the code has a limit to watch.
func (t Tolerance) Limited(code string) (days []audit.Range) {
	for _, a := range t.Accept {
		if a.Code == code && a.isLimited() {
			days = append(days, a.Days)
		}
	}
	return days
}

func (a Acceptance) isLimited() bool { return a.Max != nil || a.Expires != nil || !a.Days.IsWhole() }

// Fails reports whether a finding fails a run whose threshold is failOn. An empty one means audit.SeverityError.
func Fails(f audit.Finding, failOn audit.Severity) bool {
	return !f.Accepted && failOn != audit.FailNever && (f.Severity == audit.SeverityError || f.Severity == failOn)
}
