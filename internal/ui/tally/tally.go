// Package tally counts the tables of a run and their findings, for a report and for a CI annotation alike.
package tally

import (
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Find returns the finding that has a code.
func Find(findings []audit.Finding, code string) (finding audit.Finding, found bool) {
	if i := slices.IndexFunc(findings, func(f audit.Finding) bool { return f.Code == code }); i >= 0 {
		return findings[i], true
	}
	return audit.Finding{}, false
}

// Has reports whether one of the findings has a code.
func Has(findings []audit.Finding, code string) bool {
	_, found := Find(findings, code)
	return found
}

// Copies also goes by the finding, which a ledger keeps for a table that could not be read.
func Copies(t audit.Table) int64 {
	finding, _ := Find(t.Findings, "copies")
	return max(t.Totals.Copies, finding.Count)
}

// Summary is a sentence or two that count each table once, under the gravest thing that is true of it.
func Summary(tables []audit.Table) string {
	kinds := []string{"with copies", "with missing rows", "with possible copies", "with other findings", "failed", "unchecked", "clean"}
	counts := make([]int, len(kinds))
	var copies int64
	for _, t := range tables {
		isTrue := []bool{Has(t.Findings, "copies"), Has(t.Findings, "missing_rows"), Has(t.Findings, "possible_copies"), len(t.Findings) > 0,
			t.Status == audit.StatusFailed, t.Status == audit.StatusUnchecked, true}
		counts[slices.Index(isTrue, true)]++
		if Has(t.Findings, "copies") {
			copies += Copies(t)
		}
	}
	kinds[0] += " (" + words.Number(copies) + " in all)"
	var parts []string
	for i, kind := range kinds {
		if counts[i] > 0 {
			parts = append(parts, words.Number(counts[i])+" "+kind)
		}
	}
	return words.Count(len(tables), "table", "tables") + ": " + words.List(parts, len(parts)) + "." + news(tables)
}

// news counts the findings of a run with a ledger, as a sentence with a space before it.
func news(tables []audit.Table) string {
	counts := map[audit.State]int{}
	for _, t := range tables {
		for _, f := range slices.Concat(t.Findings, t.Resolved) {
			counts[f.State]++
		}
	}
	var parts []string
	for _, state := range []audit.State{audit.StateNew, audit.StateGrown, audit.StateOpen, audit.StateResolved} {
		if counts[state] > 0 {
			parts = append(parts, words.Number(counts[state])+" "+string(state))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " Findings: " + words.List(parts, len(parts)) + "."
}
