package ledger

import (
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// This file says which days each kind of finding is about, and what it takes to check it again.

// Reading is what an audit covered.
type Reading struct {
	Options audit.Options
	// Rule is a digest of the whole rule. It is empty for a scan, which holds to the rule of its findings.
	Rule string
	// Read is the days whose rows were read, and Judged adds those that were judged from their remembered counts.
	Read, Judged sqlgen.Days
	// Repeats holds every row of every key that repeats in them, and Keyless the days with keyless rows.
	Repeats, Keyless sqlgen.Days
	// Newest is the time of the newest row that was counted or remembered, up to today. It is zero if there is none.
	Newest time.Time
	// Counts is nil if the ledger's are to stay as they are.
	Counts *Counts
	// Comparison is nil unless missing rows were looked for, on the days that were read.
	Comparison *Comparison
}

// basis is what a finding rests on.
type basis int

const (
	// onPresent is a finding of how the table is now, on no day.
	onPresent basis = iota
	onRows
	onCounts
	onHistory
	onComparison
)

func basisOf(code string) basis {
	switch code {
	case "copies", "possible_copies", "conflicts", "hot_key", "unmatched_retractions", "keyless_rows", "no_key", "too_late":
		return onRows
	case "silent_day", "silent_hours", "volume_high", "volume_low", "rekeyed":
		return onCounts
	case "possible_loss":
		return onHistory
	}
	if convention.IsOfMissing(code) {
		return onComparison
	}
	return onPresent
}

// isSame reports two codes for one problem, which a change in its size or in the key's confidence turns into each other.
func isSame(a, b string) bool {
	among := func(codes ...string) bool { return slices.Contains(codes, a) && slices.Contains(codes, b) }
	return a == b || among("copies", "possible_copies") || among("keyless_rows", "no_key")
}

// daysOf returns the days on which a finding was seen.
func (r Reading) daysOf(f audit.Finding, t audit.Table) sqlgen.Days {
	switch f.Code {
	case "copies":
		return r.daysOfCopies(t)
	case "possible_copies", "conflicts", "hot_key":
		return r.Repeats
	case "keyless_rows", "no_key":
		return r.Keyless
	case "unmatched_retractions", "too_late":
		return r.Read
	case "possible_loss":
		return daysOfStalls(t)
	}
	if basisOf(f.Code) == onComparison && len(f.Days) == 0 {
		return r.Read
	}
	return sqlgen.DaysAt(f.Days...)
}

// surelyOn returns the days that are known to have conflicts or keyless rows, which are not counted by day.
func (r Reading) surelyOn(code string, t audit.Table) sqlgen.Days {
	switch {
	case isSame(code, "keyless_rows"):
		return r.Keyless
	case code == "conflicts" && t.DiffColumn == "" && t.RevisionColumn == "":
		return r.Repeats.Without(r.daysOfCopies(t))
	}
	return nil
}

func (r Reading) daysOfCopies(t audit.Table) sqlgen.Days {
	// An original may then lie on another day, and further off than a range looks back.
	if convention.IsTimedByLoader(t.TimeColumn, t.DeliveryColumns) {
		return r.Repeats
	}
	var dates []audit.Date
	undated := t.Totals.Copies
	for date, copies := range copiesByDay(t) {
		dates = append(dates, date)
		undated -= copies
	}
	if undated > 0 {
		dates = append(dates, sqlgen.Undated)
	}
	return sqlgen.DaysAt(dates...)
}

func copiesByDay(t audit.Table) map[audit.Date]int64 {
	copies := map[audit.Date]int64{}
	for _, day := range t.Days {
		if day.Copies > 0 {
			copies[day.Date] = day.Copies
		}
	}
	return copies
}

func daysOfStalls(t audit.Table) sqlgen.Days {
	episodes := slices.Clone(t.Stalls)
	for _, incident := range t.Incidents {
		episodes = append(episodes, incident.Cause.Episodes...)
	}
	var spans []sqlgen.Span
	for _, e := range episodes {
		if e.Kind == audit.CauseStall {
			spans = append(spans, sqlgen.Span{From: audit.DateOf(e.From), To: audit.DateOf(e.To)})
		}
	}
	return sqlgen.NewDays(spans...)
}

// seeks reports whether the audit would have given a finding of that code, had it been true of what it covered.
func (r Reading) seeks(code string, t audit.Table) bool {
	checks := r.Options.Checks
	if basisOf(code) == onComparison {
		return r.Comparison != nil
	}
	switch code {
	case "copies", "possible_copies":
		return len(t.Key) > 0 && checks != convention.MissingOnly
	case "conflicts", "hot_key", "unmatched_retractions", "keyless_rows", "no_key", "generated_key":
		return len(t.Key) > 0 && checks != audit.VolumeOnly
	case "too_late":
		return t.Totals.Rows == 0 || (t.Lateness != nil && t.Lateness.DroppedRows != nil)
	case "silent_hours":
		return t.TimeColumn != "" && (checks != audit.DuplicatesOnly || r.Options.Watched)
	case "silent_day", "volume_high", "volume_low", "rekeyed":
		return t.TimeColumn != "" && checks != audit.DuplicatesOnly
	case "stale":
		isCurrent := !convention.IsPast(t.RequestedRange.To, audit.DateOf(r.Options.Now))
		return t.TimeColumn != "" && isCurrent && (r.Options.Watched || r.Options.MaxAge > 0)
	case "late_data":
		return sawHistory(t)
	case "history_failed", "history_incomplete":
		return checks == audit.AllChecks
	}
	// A possible loss is in the past, which a history forgets and the table cannot show. Only a person can close it, by accepting it.
	return basisOf(code) == onPresent
}

func sawHistory(t audit.Table) bool {
	return !slices.ContainsFunc(t.Skipped, func(skip audit.Skip) bool { return skip.Check == "cause" }) &&
		!slices.ContainsFunc(t.Findings, func(f audit.Finding) bool { return f.Code == "history_failed" })
}

// unchecked returns those of a finding's days that the audit says nothing of.
func (r Reading) unchecked(code string, days Days, t audit.Table) sqlgen.Days {
	switch {
	case !r.seeks(code, t):
		return days.Set()
	case basisOf(code) == onCounts:
		// A whole audit ends at the newest row, and the empty days after it are no less empty for that.
		return days.Set().Without(r.Judged.Intersect(sqlgen.Days{{From: sqlgen.FirstDay, To: audit.DateOf(r.Newest)}}))
	}
	return days.Set().Without(r.Read)
}

// isStillStale reports a table that has had no row since it was stale. Its rhythm may have been lost meanwhile, as its old days expired.
func (r Reading) isStillStale(f Finding) bool {
	return f.Code == "stale" && f.Severity == audit.SeverityWarning && r.Options.MaxAge == 0 && !r.Newest.After(f.Newest)
}

// isOtherRule reports a finding on rows that the audit's rule may not see.
func (r Reading) isOtherRule(f Finding) bool { return basisOf(f.Code) == onRows && f.Rule != r.Rule }
