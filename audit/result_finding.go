package audit

import "time"

// Severity says whether a finding fails a run by default.
type Severity string

// The severities of a finding.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	// FailNever is no finding's. It is the threshold that none reaches.
	FailNever Severity = "never"
)

// Finding is something that needs attention.
type Finding struct {
	// Code is stable, for scripts.
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Accepted bool     `json:"accepted"`
	Message  string   `json:"message"`
	// NextStep says what to do. If there is a Command, it ends with that.
	NextStep string `json:"next_step"`
	Command  string `json:"command,omitempty"`
	// Advice and Args are what NextStep and Command are spelled from: a sentence, and the command's arguments. They are not saved.
	Advice string   `json:"-"`
	Args   []string `json:"-"`
	// Count is how many copies, keys, rows, stalls or days there are of it, and Days which days if it counts those.
	Count int64  `json:"count,omitempty"`
	Days  []Date `json:"days,omitempty"`
	// State and FirstSeen are set in a run with a ledger.
	State     State     `json:"state,omitempty"`
	FirstSeen time.Time `json:"first_seen,omitzero"`
}

// State sets a finding beside what the ledger had of it.
type State string

// The states of a finding. Only an entry of a table's Resolved is resolved.
const (
	StateNew      State = "new"
	StateGrown    State = "grown"
	StateOpen     State = "open"
	StateResolved State = "resolved"
)
