package report

import (
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words what a ledger adds to an audit.

// stateOf says how long a finding has been known. It is empty without a ledger.
func stateOf(f audit.Finding, t audit.Table) string {
	since := audit.DateOf(f.FirstSeen.In(zoneOf(t)))
	switch f.State {
	case audit.StateNew:
		return "new"
	case audit.StateGrown:
		return fmt.Sprintf("grown, first seen %s", since)
	case audit.StateOpen:
		return fmt.Sprintf("open since %s", since)
	case audit.StateResolved:
		return fmt.Sprintf("first seen %s", since)
	}
	return ""
}

// withState is a finding's message, and then its state.
func withState(f audit.Finding, t audit.Table) string {
	if f.State == "" {
		return f.Message
	}
	return f.Message + " (" + words.Capital(stateOf(f, t)) + ".)"
}

func resolvedSentences(t audit.Table) (sentences []string) {
	for _, f := range t.Resolved {
		sentences = append(sentences, fmt.Sprintf("%s: %s is gone. When last seen: %s", t.Name, f.Code, withState(f, t)))
	}
	return sentences
}

// daysOf spells a range, of which a nightly run audits only some days.
func daysOf(t audit.Table, r audit.Range) string {
	if r.From == nil || r.To == nil || len(t.Days) == 0 || len(t.Days) > int(*r.To-*r.From) {
		return r.String()
	}
	return fmt.Sprintf("%s of %s", words.Days(len(t.Days)), r)
}
