package ledger

import (
	"slices"

	"github.com/unreplay/unreplay/audit"
)

// Untold returns the table as a webhook should hear of it: with the states and the resolved findings that are not yet delivered.
func (t *Table) Untold(table audit.Table) audit.Table {
	table.Findings = slices.Clone(table.Findings)
	for _, f := range t.Findings {
		i := slices.IndexFunc(table.Findings, func(shown audit.Finding) bool { return shown.Code == f.Code })
		if i >= 0 && f.Untold != "" {
			table.Findings[i].State = f.Untold
		}
	}
	table.Resolved = []audit.Finding{}
	for _, f := range t.Resolved {
		if f.Untold != "" {
			table.Resolved = append(table.Resolved, f.resolved())
		}
	}
	return table
}

// Told records that the table's news has been delivered, or that there is no one to tell.
func (t *Table) Told() {
	for _, findings := range [][]Finding{t.Findings, t.Resolved} {
		for i := range findings {
			findings[i].Untold = ""
		}
	}
}
