// Package dedupe describes a repair as data: the plan, its receipts, and its state. It opens no connection.
package dedupe

import (
	"time"

	"github.com/unreplay/unreplay/audit"
)

// PlanVersion is the version of the plan file, unless the plan is InPlace. That has version 2, so that an older release refuses it.
const PlanVersion = 1

// Conflicts says what a repair does with a key that has more than one payload.
type Conflicts string

// The rules for conflicts.
const (
	// KeepAll removes copies only.
	KeepAll   Conflicts = "keep-all"
	KeepFirst Conflicts = "keep-first"
	KeepLast  Conflicts = "keep-last"
)

// Plan is exactly which rows a repair removes. It holds no password.
type Plan struct {
	PlanVersion int       `json:"plan_version"`
	ID          string    `json:"id"`
	CreatedAt   time.Time `json:"created_at"`
	// Origin has an absolute path and the table's schema, so that the plan means one table from any folder.
	audit.Origin
	// Endpoint is the --endpoint at which the source was found. It is only printed in commands, and no run takes it from here.
	Endpoint string `json:"endpoint,omitempty"`

	Rule      audit.Rule  `json:"rule"`
	Conflicts Conflicts   `json:"conflicts"`
	Range     audit.Range `json:"range"`
	Removal   Removal     `json:"removal"`
	Cost      Cost        `json:"cost"`

	// Columns and Quarantine are set for a table. Apply and undo refuse if its columns have changed.
	Columns    []Column `json:"columns,omitempty"`
	Quarantine string   `json:"quarantine_table,omitempty"`
	// QuarantineDays, unless 0, is how long after an apply the quarantine expires.
	QuarantineDays int `json:"quarantine_days,omitempty"`
	// TableID, where the engine has one, tells the table from one that replaces it.
	TableID string `json:"table_id,omitempty"`
	// Inputs and CleanedFile are set for files.
	Inputs      []File `json:"inputs,omitempty"`
	CleanedFile string `json:"cleaned_file,omitempty"`
	// InPlace is set instead for files that are rewritten where they lie.
	InPlace *InPlace `json:"in_place,omitempty"`

	// SQL is for a reviewer to read. It is never run: apply builds the SQL again from the rule.
	SQL      string      `json:"sql"`
	Audit    audit.Table `json:"audit"`
	Warnings []string    `json:"warnings,omitempty"`
	Receipts []Receipt   `json:"receipts"`
	// Job is a script that was about to be sent, and is not known to have ended.
	Job *Job `json:"job,omitempty"`
	// Seal is a digest of all but the receipts. It catches damage and casual edits; it is not a signature.
	Seal string `json:"seal"`
}

// Job names a script that runs on a server.
type Job struct {
	Project  string `json:"project"`
	Location string `json:"location"`
	ID       string `json:"id"`
}

// Removal identifies the rows that a repair removes.
type Removal struct {
	Rows int64 `json:"rows"`
	// Copies is how many of them are copies. The rest are the payloads that lose a conflict.
	Copies int64 `json:"copies"`
	// Checksum is the sum, in decimal, of 64 bits of each row's digest.
	Checksum string `json:"checksum"`
	// Days is the days that lose rows, and UndatedRows the rows to remove that are on none.
	Days        []DayRemoval `json:"days"`
	UndatedRows int64        `json:"undated_rows"`
	// RepeatDays and RepeatsUndated say where keys repeated, which is all that a repair compares in full.
	RepeatDays     []audit.Range `json:"repeat_days"`
	RepeatsUndated bool          `json:"repeats_undated"`
	// RepeatPartitions does the same, as runs of partition numbers, where partitions do not follow the days.
	RepeatPartitions [][2]int `json:"repeat_partitions,omitempty"`
	// Landings, if set, are the partitions by load time that had any row of the range, and those that were still to come.
	Landings [][2]int `json:"landings,omitempty"`
}

// DayRemoval is the rows that one day loses.
type DayRemoval struct {
	Date audit.Date `json:"date"`
	Rows int64      `json:"rows"`
}

// Cost is what applying the plan takes.
type Cost struct {
	// BytesBilled is an upper estimate. It is 0 on an engine that does not bill.
	BytesBilled int64 `json:"bytes_billed"`
	// RowsWritten go to the quarantine, to the cleaned file, or to the rewritten files.
	RowsWritten int64 `json:"rows_written"`
}

// Column is a column's name, and its type as the engine spells it.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// File is a file as it was at some moment.
type File struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Action is something done with a plan.
type Action string

// The actions on a plan.
const (
	ActionApply    Action = "apply"
	ActionUndo     Action = "undo"
	ActionPurge    Action = "purge"
	ActionValidate Action = "validate"
)

// Receipt records an apply, an undo or a purge that took effect.
type Receipt struct {
	Action Action    `json:"action"`
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	// RowsBefore and RowsAfter count the planned range of a table, or the whole of files. A purge counts nothing.
	// For files repaired in place they count the range as it was planned, without what has arrived since.
	RowsBefore int64   `json:"rows_before"`
	RowsAfter  int64   `json:"rows_after"`
	Proofs     []Proof `json:"proofs"`
	Quarantine string  `json:"quarantine_table,omitempty"`
	// Inputs and Cleaned are the files that an apply read and wrote.
	Inputs  []File `json:"inputs,omitempty"`
	Cleaned *File  `json:"cleaned,omitempty"`
}

// Proof is a claim that was checked against the data.
type Proof struct {
	Name   string `json:"name"`
	Claim  string `json:"claim"`
	Passed bool   `json:"passed"`
}

// State says whether a plan is in effect.
type State string

// The states of a plan.
const (
	StateNotApplied State = "not_applied"
	StateApplied    State = "applied"
	// StateNewCopies means the plan was applied, and its range has copies again.
	StateNewCopies State = "new_copies"
	StateUndone    State = "undone"
	// StateUnsound means that the quarantine holds rows that were not copies.
	StateUnsound State = "unsound"
	// StateHalfDone means that an apply or an undo is under way or was cut off, on an engine with no transactions.
	StateHalfDone State = "half_done"
)

// Outcome is the result of an action.
type Outcome struct {
	SchemaVersion int    `json:"schema_version"`
	PlanID        string `json:"plan_id"`
	Action        Action `json:"action"`
	State         State  `json:"state"`
	// Changed is false if there was nothing to do.
	Changed bool   `json:"changed"`
	Message string `json:"message"`
	// Copies is how many rows the plan's rule would remove now. Only validate counts them.
	Copies      int64    `json:"copies"`
	Quarantine  string   `json:"quarantine_table,omitempty"`
	CleanedFile string   `json:"cleaned_file,omitempty"`
	Proofs      []Proof  `json:"proofs"`
	Notes       []string `json:"notes,omitempty"`
	// QuarantineDir is set while it holds the originals of files that were repaired in place.
	QuarantineDir string `json:"quarantine_dir,omitempty"`
	// BytesBilled is what the run cost, on an engine that bills.
	BytesBilled *int64 `json:"bytes_billed,omitempty"`
}

// OnFiles reports whether the plan writes a cleaned file, rather than changing a table or files in place.
func (p *Plan) OnFiles() bool { return p.CleanedFile != "" }

// LastChange returns the latest receipt of an apply or an undo, or nil.
func (p *Plan) LastChange() *Receipt {
	for i := len(p.Receipts) - 1; i >= 0; i-- {
		if p.Receipts[i].Action != ActionPurge {
			return &p.Receipts[i]
		}
	}
	return nil
}
