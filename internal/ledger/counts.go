package ledger

import (
	"time"

	"github.com/unreplay/unreplay/audit"
)

// Abandoned is how long an audit has not run before another, with fewer checks or another rule, is taken to have replaced it.
const Abandoned = 8 * 24 * time.Hour

// Counts is a table's rows by day, as of one audit. They only save work: a run that cannot use them counts again.
type Counts struct {
	// At is when that audit began. Every change before it has been audited, back to Since unless that is zero.
	At     time.Time    `json:"at"`
	Since  time.Time    `json:"since,omitzero"`
	Checks audit.Checks `json:"checks"`
	// Clock is a digest of all that decides which day a row is on, and Keys of all else that decides what a copy is.
	Clock string `json:"clock"`
	Keys  string `json:"keys"`
	// Counted is the days whose rows are known, empty ones too. Audited is those that have had a verdict.
	Counted Days  `json:"counted"`
	Audited Days  `json:"audited"`
	Undated int64 `json:"undated"`
	// Days are those with rows, in order.
	Days []Day `json:"days"`
	// Partitions are by id, where a catalog lists them.
	Partitions map[string]Partition `json:"partitions,omitzero"`
	// Places has the numbers of the partitions that hold each day from PlacedFrom on, where those are not the days themselves.
	Places     map[audit.Date][]int `json:"places,omitzero"`
	PlacedFrom audit.Date           `json:"placed_from,omitzero"`
}

// Partition is the first and the last of a partition's numbers, and its rows.
type Partition struct {
	From int   `json:"from"`
	To   int   `json:"to"`
	Rows int64 `json:"rows"`
}

// Day is one day's counts.
type Day struct {
	Date    audit.Date `json:"date"`
	Rows    int64      `json:"rows"`
	Copies  int64      `json:"copies,omitempty"`
	Keyless int64      `json:"keyless,omitempty"`
	// Unchecked is set if its keys were not compared, and Conflicts if some may have more than one payload.
	Unchecked bool `json:"unchecked,omitempty"`
	Conflicts bool `json:"conflicts,omitempty"`
	// Rekeyed is nil unless rows that repeat under new keys were looked for.
	Rekeyed *int64    `json:"rekeyed,omitempty"`
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	Hours   []int64   `json:"hours"`
}

// continues reports that most of another table's days are here too, with the same rows from the same moment.
func (c *Counts) continues(earlier *Counts) bool {
	if c == nil || earlier == nil {
		return false
	}
	type mark struct{ first, rows int64 }
	marks := map[mark]bool{}
	for _, day := range c.Days {
		marks[mark{day.First.UnixMicro(), day.Rows}] = true
	}
	same := 0
	for _, day := range earlier.Days {
		if marks[mark{day.First.UnixMicro(), day.Rows}] {
			same++
		}
	}
	return 2*same > len(earlier.Days)
}
