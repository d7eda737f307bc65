package ledger

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Carry gives a table that was not checked the findings that are still open. The entry may be nil.
func (t *Table) Carry(table *audit.Table, allowed tolerance.Tolerance, now time.Time) {
	if t == nil {
		return
	}
	for _, f := range t.Findings {
		table.Findings = append(table.Findings, f.carried(allowed, now))
	}
	sortFindings(table)
}

// carried is the finding as a run shows it that did not check it.
func (f Finding) carried(allowed tolerance.Tolerance, now time.Time) audit.Finding {
	shown := f.Finding
	shown.State = audit.StateOpen
	shown.Message += fmt.Sprintf(" That was at %s UTC, and this run did not check it again.", words.Minute(f.LastSeen.UTC()))
	then := audit.Table{Range: f.Open.Span(), Findings: []audit.Finding{shown}}
	for _, date := range slices.Sorted(maps.Keys(f.Copies)) {
		then.Days = append(then.Days, audit.Day{Date: date, Copies: f.Copies[date]})
	}
	for _, date := range slices.Sorted(maps.Keys(f.Missing)) {
		then.Days = append(then.Days, audit.Day{Date: date, Missing: new(f.Missing[date])})
	}
	// A rate needs the rows, so it stands as it was judged.
	withinRate := f.Accepted && f.Code == "copies" && allowed.MaxCopyRate > 0
	allowed.MaxCopyRate = 0
	allowed.Apply(&then, audit.DateOf(now))
	then.Findings[0].Accepted = then.Findings[0].Accepted || withinRate
	return then.Findings[0]
}
