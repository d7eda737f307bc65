package sqlgen

import (
	"hash/fnv"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

// TurnLock is the number of the lock by which the runs on a table take turns, on an engine that has such locks.
func TurnLock(dialect Dialect, table Name) int64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte("unreplay " + dialect.Reference(table))) // A hash never fails.
	return int64(hash.Sum64())
}

// Repair is a plan's rule, to be built into scripts. Nothing in them comes from the plan's own SQL.
type Repair struct {
	Source    *Source
	Conflicts dedupe.Conflicts
	// Range is the planned days, and Repeats where in them, or in their lookback, keys repeat.
	Range   Days
	Repeats Window
	// Rows and Checksum identify the rows to remove. Checksum is a decimal number, or empty to go by the count.
	Rows     int64
	Checksum string
	// Losers is how many of them are not copies, but payloads that lose a conflict.
	Losers int64
	// DayRows is what the days held when the plan was made. It only bears on speed.
	DayRows map[audit.Date]int64
	// QuarantineDays, unless 0, is how long the quarantine lasts, on an engine whose tables can expire.
	QuarantineDays int
	// Landings, if set, are the partitions in which the range's rows are expected. The script checks that.
	Landings Days
	// SeekKeysEverywhere looks for the quarantine's keys in every partition, and not only where the rows that stayed were.
	SeekKeysEverywhere bool
}

// SeeksKeysNearby reports that a key which is not found may only have moved. SeekKeysEverywhere settles that, at a price.
func (r Repair) SeeksKeysNearby() bool { return r.Source.Partitioning != nil && !r.SeekKeysEverywhere }

// Apply moves the planned rows from the table to the quarantine, and proves the result.
func (r Repair) Apply(entry Entry) Script {
	return newScript(r.Source.Dialect, "apply", r.tableData(dedupe.ActionApply, entry))
}

// Undo moves the quarantined rows back, and proves the result.
func (r Repair) Undo(entry Entry) Script {
	data := r.tableData(dedupe.ActionUndo, entry)
	data.Before.Sets, data.After.Sets, data.Undoing = false, false, true
	return newScript(r.Source.Dialect, "undo", data)
}

// Purge drops the quarantine. It reads no rows, so it needs no rule.
func Purge(dialect Dialect, entry Entry) Script {
	data := Repair{Source: &Source{Table: Table{Dialect: dialect}}}.tableData(dedupe.ActionPurge, entry)
	data.Measured = false
	return newScript(dialect, "purge", data)
}

// QuarantineState gives the quarantine's count and checksum, its rows whose key the table no longer has, and Unmatched.
func (r Repair) QuarantineState(quarantine Name) string {
	return Render(r.Source.Dialect, "quarantine_state", r.tableData(dedupe.ActionUndo, Entry{Quarantine: quarantine}))
}

// Unmatched counts the quarantined payloads that no row of the table has.
func (r Repair) Unmatched(quarantine Name) string {
	return Render(r.Source.Dialect, "unmatched", r.tableData(dedupe.ActionUndo, Entry{Quarantine: quarantine}))
}
