package audit

import (
	"time"

	"github.com/unreplay/unreplay/internal/convention"
)

// Input is what an engine counted in one table.
type Input struct {
	Name   string
	Origin Origin
	// Rule has no Key if keys were not checked, and no TimeColumn if the table has none.
	Rule  Rule
	Range Range
	// Selected, if set, is the only parts of Range that were audited.
	Selected []Range
	Totals   Totals
	// Days holds each day that has rows, in order. It may reach outside Range, for the baseline.
	Days []DayCount
	// Bursts places the copies of the range in time, in order. Each day of the range that has copies needs at least one.
	// Arrivals, which is optional, places them by when they landed, in order of their days.
	Bursts, Arrivals []Burst
	// These pass into the Table's fields of the same names. Breakdown is by the rule's ByColumn.
	DifferingColumns map[string]int64
	Samples          []Sample
	Measures         map[string]Measure
	Files            []FileCopies
	Breakdown        []Share
	Lateness         *Lateness
	LooksLike        Resemblance
	ViewSQL          string
	// Commits has each that brought copies, the one with the most first.
	Commits []Commit
	// Patterns has those of the incidents that show one, by their first days.
	Patterns map[Date]Pattern
	// KeyIsGuess turns each finding that rests on the key into one warning, which leads to no repair.
	KeyIsGuess bool
	// Delay is how long the newest rows took to arrive, at most, or nil if that is not known.
	Delay *time.Duration
	// UndatedOutside counts the undated rows that a range left out, and UnreadFiles are in the source but were not read.
	UndatedOutside int64
	UnreadFiles    []string
	// History is what causes are sought in, and HistoryProblems what is missing from it.
	History         History
	HistoryProblems []HistoryProblem
	// Retention is how long a message can wait before it is lost, or 0 if that is not known.
	Retention time.Duration
	// Skipped and Notes start the Table's.
	Skipped []Skip
	Notes   []string
	// HistoryFlags and CleanedFile complete the suggested plan command. CleanedFile is empty for a database.
	HistoryFlags []string
	CleanedFile  string
	// PlanRange, unless it is whole, takes the place of Range in that command.
	PlanRange Range
	// Flags are added to every suggested command.
	Flags []string
	// Hints are for the unreplay command alone. Other programs leave them empty, as their fields may change.
	Hints convention.Hints
}

// HistoryProblem is a source of history that gave less than was asked of it.
type HistoryProblem struct {
	// Failed is set if it could not be read, and not if it was read and lacked something.
	Failed bool
	// Message and Advice are whole sentences.
	Message, Advice string
}

// DayCount is what one day holds.
type DayCount struct {
	Date         Date
	Rows, Copies int64
	// Unchecked is set on a day outside the range whose copies were not counted.
	Unchecked bool
	// First and Last are the earliest and latest times on the day.
	First, Last time.Time
	// Hours has the rows of each of the 24 hours on the zone's clock, or is nil if they were not counted.
	Hours   []int64
	Keyless int64
	// These are as in a Day, where they were counted.
	Rekeyed, ConflictRows, LateRows int64
	Measures                        map[string]Measure
}

// Burst is the copies within a few minutes of one day.
type Burst struct {
	Date        Date
	Copies      int64
	First, Last time.Time
}
