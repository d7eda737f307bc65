// Package ledger is what audits remember between runs: each table's findings, and its counts by day. It holds no row's values.
package ledger

import (
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// Version is the version of the file.
const Version = 1

// Ledger is the whole file.
type Ledger struct {
	Version int `json:"ledger_version"`
	// Notifies is set once a run has had someone to tell. A run that has not, such as one by hand, then leaves its news untold.
	Notifies bool     `json:"notifies,omitempty"`
	Tables   []*Table `json:"tables"`
}

// Identity tells one table from another.
type Identity struct {
	Name string `json:"name"`
	// Source is a URL, or a path from the ledger's folder.
	Source string `json:"source"`
	Table  string `json:"table,omitempty"`
	Where  string `json:"where,omitempty"`
	// Configured is set if the name is one of unreplay.yaml. Scanned keeps a scan's findings, under its own rule, apart from an audit's.
	Configured bool `json:"configured,omitempty"`
	Scanned    bool `json:"scanned,omitempty"`
}

func (id Identity) hasRowsOf(other Identity) bool {
	id.Name, id.Configured = other.Name, other.Configured
	return id == other
}

func (id Identity) isAmong(names []string) bool {
	return id.Configured && slices.Contains(names, id.Name)
}

// Table is all that is remembered of one table.
type Table struct {
	Identity
	Owner string `json:"owner,omitempty"`
	// CheckedAt is when its last audit that finished began.
	CheckedAt time.Time `json:"checked_at"`
	Findings  []Finding `json:"findings"`
	// Resolved is the latest of its past findings, the oldest first.
	Resolved []Finding `json:"resolved"`
	// Waived has, by code, the days of findings that were accepted with no limit. They are not read again while that holds.
	Waived map[string]Days `json:"waived,omitempty"`
	// WaivedRate is the share of the rows that could be copies when they were waived.
	WaivedRate float64 `json:"waived_rate,omitempty"`
	// SetAside has, by a rule's digest, the days that had findings under it when a run by another rule came. They are read if it returns.
	SetAside map[string]Days `json:"set_aside,omitempty"`
	// CopiesFound is the most copies that each day has been seen to hold.
	CopiesFound map[audit.Date]int64 `json:"copies_found,omitempty"`
	// Compared has, by a comparison's digest, the time up to which missing rows have been looked for.
	Compared map[string]time.Time `json:"compared,omitempty"`
	// Inferred is the rule under which a scan found repeats. It stands until they are resolved.
	Inferred *Inferred `json:"inferred,omitempty"`
	Counts   *Counts   `json:"counts,omitempty"`
}

// Inferred is a rule that a scan chose.
type Inferred struct {
	Rule       audit.Rule       `json:"rule"`
	Confidence audit.Confidence `json:"confidence"`
}

// Finding is a finding as it was last seen.
type Finding struct {
	audit.Finding
	LastSeen   time.Time `json:"last_seen"`
	ResolvedAt time.Time `json:"resolved_at,omitzero"`
	// Rule is the digest of the rule that it was found by.
	Rule string `json:"rule,omitempty"`
	// Open is the days that must be found clean to resolve it.
	Open Days `json:"open,omitempty"`
	// Copies are a finding of copies by day, as it may grow on one day while it is repaired on another.
	Copies map[audit.Date]int64 `json:"copies,omitempty"`
	// Missing is the same for a finding of missing keys or numbers.
	Missing map[audit.Date]int64 `json:"missing,omitempty"`
	// Newest is the time of a stale table's newest row.
	Newest time.Time `json:"newest,omitzero"`
	// Untold is the news of it that has yet to be delivered.
	Untold audit.State `json:"untold,omitempty"`
}

// Find returns a table's entry, or nil. It follows a table whose name in the configuration has changed, or whose source has.
// The names are those that the configuration now has, each of which keeps its own entry.
func (l *Ledger) Find(id Identity, names []string) *Table {
	for _, matches := range []func(*Table) bool{
		func(t *Table) bool { return t.hasRowsOf(id) && t.Name == id.Name },
		func(t *Table) bool { return t.Configured && id.Configured && t.Name == id.Name },
		func(t *Table) bool { return t.hasRowsOf(id) && !t.isAmong(names) },
	} {
		if i := slices.IndexFunc(l.Tables, matches); i >= 0 {
			return l.Tables[i]
		}
	}
	return nil
}

// FindRenamed returns the entry of a table that is gone and had much the same days, or nil.
func (l *Ledger) FindRenamed(id Identity, names []string, counts *Counts, isGone func(Identity) bool) *Table {
	for _, t := range l.Tables {
		if t.Scanned == id.Scanned && t.Where == id.Where && !t.isAmong(names) && counts.continues(t.Counts) && isGone(t.Identity) {
			return t
		}
	}
	return nil
}

// Add makes an entry.
func (l *Ledger) Add(id Identity) *Table {
	t := &Table{Identity: id, Findings: []Finding{}, Resolved: []Finding{}}
	l.Tables = append(l.Tables, t)
	return t
}
