// Package missing finds the rows that never reached a table: by another source's keys, or by the holes in a counter.
package missing

import (
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Side is an open table under its rule.
type Side struct {
	// Name is how a message calls it. It holds no secret.
	Name   string
	Reader engine.Reader
	Source *sqlgen.Source
}

// Request says which rows to check.
type Request struct {
	// Days may be several runs of days, and holds the undated rows only if the whole table is asked for.
	Days sqlgen.Days
	// Now is in the zone that days are cut in. Rows newer than Grace are still on their way.
	Now   time.Time
	Grace time.Duration
	// ListPath, if set, is the CSV file that gets all that is missing.
	ListPath string
	// Command runs this very check, as unreplay audit missing. A finding's next step may add flags to a copy of it.
	Command []string
}

// Found is the result of a check.
type Found struct {
	Missing audit.Missing
	// Rows are the table's stored rows on the requested days, and Lacking is Missing.Rows, both by day.
	// What is on no day is under sqlgen.Undated.
	Rows, Lacking map[audit.Date]int64
	// Findings have a Count, their Advice and any Args. One that counts keys or numbers lists their Days, and
	// leaves those out if any of them is on no day.
	Findings []audit.Finding
	// Unsettled are the days on which a loss could not have been seen, so that one found earlier may still stand.
	Unsettled sqlgen.Days
	// Skipped names the rows that were out of reach.
	Skipped []audit.Skip
	Notes   []string
}

func (s Side) isBilled() bool {
	_, billed := s.Reader.(engine.Metered)
	return billed
}

// Statement is SQL that a check would send to a side that is billed.
type Statement struct {
	Purpose, SQL string
	Meter        engine.Metered
	// Certain is false if it runs only where something seems to be missing, and then at most Times times.
	Certain bool
	Times   int64
}
