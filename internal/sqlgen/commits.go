package sqlgen

import (
	"slices"
	"time"
)

// Commits says how to tell which file, and so which commit, brought a row. None of it is part of the payload.
type Commits struct {
	// File is the number of the row's file, and Order that of its commit, which is greater for a later one.
	File, Order string
	// FilesOn is true of the rows whose column of times may be on the days, in any zone, in a form that skips the other files.
	FilesOn func(column string, days Days) string
	// LandedSince is true of the rows that were committed at or after a time, and of any that may have been.
	LandedSince func(time.Time) string
}

// Order adds to the source's own the commits, so that of two equal rows the one that was committed later is the copy.
// Compaction and undo commit old rows anew, so commits never choose between payloads, nor say when a payload first appeared.
func (q selection) Order() []Term {
	terms := q.Source.Order()
	if q.Commits == nil {
		return terms
	}
	place := slices.IndexFunc(terms, Term.isDelivery)
	if place < 0 || q.OneRowPerKey() {
		place = len(terms)
	}
	return append(slices.Insert(terms, place, Term{"commit_order", q.Commits.Order}), Term{"file_position", q.RowID})
}

// CopiesByCommit counts the copies of each file and day, by the file that holds their originals.
func (s *Source) CopiesByCommit(scope Scope) string {
	return s.query("copies_by_commit", scope, Term{"file_number", s.Commits.File})
}

// Effect is what a step of DuckDB's scripts does to a table's rows, for an engine that does that by writing files.
// It is the step's purpose.
type Effect string

// The effects.
const (
	EffectQuarantine Effect = "Copy them to the quarantine"
	EffectDelete     Effect = "Delete them from the table"
	EffectRestore    Effect = "Put the quarantined rows back"
)

// Effect is none of those above for any other step.
func (s Step) Effect() Effect { return Effect(s.Purpose) }
