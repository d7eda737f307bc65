package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// mostResolved bounds a table's past findings.
const mostResolved = 500

// waivedRate is the share of the rows that may be copies for good.
func waivedRate(allowed tolerance.Tolerance) float64 {
	if (tolerance.Tolerance{Accept: allowed.Accept}).Waives("copies") {
		return 1
	}
	return allowed.MaxCopyRate
}

// settling is one audit being set beside a table's entry.
type settling struct {
	entry *Table
	// audited has the findings as the audit gave them, before any was accepted.
	audited audit.Table
	reading Reading
	allowed tolerance.Tolerance
	now     time.Time
}

// Settle sets an audit beside the entry, and brings both up to date. The audit's findings must not have been judged by the
// tolerance yet. They gain their states, and are joined by the open ones that it did not check.
func (t *Table) Settle(id Identity, table *audit.Table, reading Reading, allowed tolerance.Tolerance) {
	s := settling{t, *table, reading, allowed, reading.Options.Now.UTC().Truncate(time.Second)}
	s.audited.Findings = slices.Clone(table.Findings)
	allowed.Apply(table, audit.DateOf(reading.Options.Now))
	if reading.Options.Checks != convention.MissingOnly {
		for code, days := range t.Waived {
			t.Waived[code] = Days(reading.unchecked(code, days, s.audited))
		}
		t.setAside(reading)
	}
	earlier := t.Findings
	t.Findings = []Finding{}
	for i := range table.Findings {
		var before *Finding
		if j := slices.IndexFunc(earlier, func(f Finding) bool { return isSame(f.Code, table.Findings[i].Code) }); j >= 0 {
			before = new(earlier[j])
			earlier = slices.Delete(earlier, j, j+1)
		}
		t.Findings = append(t.Findings, s.seen(&table.Findings[i], before))
	}
	table.Resolved = []audit.Finding{}
	for _, f := range earlier {
		s.notSeen(f, table)
	}
	sortFindings(table)
	maps.DeleteFunc(t.Waived, func(_ string, days Days) bool { return len(days) == 0 })
	t.WaivedRate = waivedRate(allowed)
	t.Resolved = t.Resolved[max(0, len(t.Resolved)-mostResolved):]
	if !t.hasRowsOf(id) {
		t.Counts = nil
	}
	t.Identity, t.Owner, t.CheckedAt = id, table.Owner, s.now
	t.Counts = cmp.Or(reading.Counts, t.Counts)
	t.noteRepeats(s.audited)
	t.noteComparison(reading.Comparison)
}

// setAside keeps the days of the findings that another rule made, and lets go of those of this rule that have been read.
func (t *Table) setAside(reading Reading) {
	kept := map[string]Days{}
	maps.Copy(kept, t.SetAside)
	for _, f := range t.Findings {
		if reading.isOtherRule(f) {
			kept[f.Rule] = Days(kept[f.Rule].Set().With(f.Open.Set()))
		}
	}
	if reading.Options.Checks != audit.VolumeOnly {
		kept[reading.Rule] = Days(kept[reading.Rule].Set().Without(reading.Read))
	}
	maps.DeleteFunc(kept, func(_ string, days Days) bool { return len(days) == 0 })
	t.SetAside = kept
}

// seen gives a finding of this audit its state, and returns what to remember of it.
func (s settling) seen(f *audit.Finding, before *Finding) Finding {
	kept := Finding{LastSeen: s.now, Rule: s.reading.ruleOf(f.Code)}
	days := s.reading.daysOf(*f, s.audited)
	if f.Code == "copies" {
		kept.Copies = copiesByDay(s.audited)
	}
	if convention.CountsMissing(f.Code) {
		kept.Missing = missingByDay(s.audited)
	}
	if f.Code == "stale" {
		kept.Newest = s.reading.Newest.UTC()
	}
	f.State, f.FirstSeen = audit.StateNew, s.now
	if before != nil {
		f.State, f.FirstSeen = audit.StateOpen, before.FirstSeen
		// Days that are cut in another way cannot be compared.
		now, then := s.reading.Counts, s.entry.Counts
		isRecut := now != nil && then != nil && now.Clock != then.Clock
		if isRecut {
			before.Copies, before.Missing = nil, nil
		}
		hasSpread := !isRecut && !before.Accepted && len(s.reading.surelyOn(f.Code, s.audited).Without(before.Open.Set())) > 0
		if hasSpread || hasGrownOnADay(kept.Copies, before.Copies) || hasGrownOnADay(kept.Missing, before.Missing) ||
			hasGrown(*f, days, *before) {
			f.State = audit.StateGrown
		} else if f.Code == "too_late" || f.Code == "unmatched_retractions" {
			// Their days are only known to be among those that were read, and the new ones added nothing.
			days = days.Intersect(before.Open.Set())
		}
		days = days.With(s.reading.unchecked(f.Code, before.Open, s.audited)).With(s.unsettled(*before))
		kept.Untold = before.Untold
		if convention.CountsMissing(f.Code) && before.Rule != kept.Rule {
			s.entry.reopen(*before)
		}
	}
	if f.State != audit.StateOpen && !f.Accepted {
		kept.Untold = cmp.Or(kept.Untold, f.State)
	}
	if f.Accepted && s.allowed.Waives(f.Code) && basisOf(f.Code) == onRows {
		limited := days.Intersect(sqlgen.DaysOf(s.allowed.Limited(f.Code)...))
		s.waive(f.Code, days.Without(limited))
		days = limited
	}
	kept.Finding, kept.Open = *f, Days(days)
	kept.State = ""
	unjudged := s.audited.Findings[slices.IndexFunc(s.audited.Findings, func(raw audit.Finding) bool { return raw.Code == f.Code })]
	kept.Message = messageToKeep(unjudged, s.audited)
	return kept
}

// hasGrownOnADay is false if the earlier counts are not known.
func hasGrownOnADay(now, before map[audit.Date]int64) bool {
	for date, count := range now {
		if before != nil && count > before[date] {
			return true
		}
	}
	return false
}

func hasGrown(f audit.Finding, days sqlgen.Days, before Finding) bool {
	switch {
	case before.Accepted && !f.Accepted, before.Severity == audit.SeverityWarning && f.Severity == audit.SeverityError:
		return true
	case basisOf(f.Code) == onCounts || basisOf(f.Code) == onHistory:
		return len(days.Without(before.Open.Set())) > 0 && (len(f.Days) > 0 || len(days.Intersect(before.Open.Set())) == 0)
	}
	// The count of a generated key is only how many rows were read.
	return f.Count > before.Count && f.Code != "generated_key"
}

func (s settling) waive(code string, days sqlgen.Days) {
	if s.entry.Waived == nil {
		s.entry.Waived = map[string]Days{}
	}
	s.entry.Waived[code] = Days(days.With(s.entry.Waived[code].Set()))
}

// notSeen resolves a finding that the audit did not give, if it looked wherever that was. Otherwise it stays.
func (s settling) notSeen(f Finding, table *audit.Table) {
	left := s.reading.unchecked(f.Code, f.Open, s.audited).With(s.unsettled(f))
	// A run that leaves the counts alone only tries its rule out.
	isTrial := s.reading.isOtherRule(f) && s.reading.Counts == nil && s.entry.Counts != nil && s.audited.TimeColumn != ""
	if isTrial || !s.reading.speaksTo(f) {
		left = f.Open.Set()
	}
	isWaived := f.Accepted && len(s.entry.Waived[f.Code]) > 0
	switch {
	case len(left) > 0 || isWaived || !s.reading.seeks(f.Code, s.audited) || !s.reading.speaksTo(f) || s.reading.isStillStale(f):
		f.Open = Days(left)
		shown := f.carried(s.allowed, s.reading.Options.Now)
		table.Findings = append(table.Findings, shown)
		if f.Accepted && !shown.Accepted {
			f.Untold = audit.StateGrown
		}
		f.Accepted = shown.Accepted
		s.entry.Findings = append(s.entry.Findings, f)
	default:
		f.ResolvedAt, f.Untold = s.now, audit.StateResolved
		if f.Accepted {
			f.Untold = ""
		}
		table.Resolved = append(table.Resolved, f.resolved())
		s.entry.Resolved = append(s.entry.Resolved, f)
	}
}

// resolved is the finding as it was last seen, with nothing left to do.
func (f Finding) resolved() audit.Finding {
	return audit.Finding{Code: f.Code, Severity: f.Severity, Accepted: f.Accepted, Message: f.Message, Count: f.Count, Days: f.Days,
		State: audit.StateResolved, FirstSeen: f.FirstSeen}
}

// sortFindings puts errors first and accepted findings last.
func sortFindings(table *audit.Table) {
	slices.SortStableFunc(table.Findings, func(a, b audit.Finding) int {
		return cmp.Or(tolerance.AcceptedLast(a, b), cmp.Compare(a.Severity, b.Severity))
	})
	if len(table.Findings) > 0 && table.Status == audit.StatusClean {
		table.Status = audit.StatusFindings
	}
}

// noteRepeats keeps the copies for the trend, and the rule by which a scan found any.
func (t *Table) noteRepeats(audited audit.Table) {
	for date, copies := range copiesByDay(audited) {
		if t.CopiesFound == nil {
			t.CopiesFound = map[audit.Date]int64{}
		}
		t.CopiesFound[date] = max(t.CopiesFound[date], copies)
	}
	hasRepeats := slices.ContainsFunc(t.Findings, func(f Finding) bool { return isSame(f.Code, "copies") || f.Code == "conflicts" })
	switch {
	case !hasRepeats:
		t.Inferred = nil
	case audited.Inferred != nil:
		t.Inferred = &Inferred{audited.Rule, audited.Inferred.Confidence}
	}
}
