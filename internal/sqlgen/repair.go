package sqlgen

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

// LogTable records each apply, undo and purge, in the repaired table's schema and in the same transaction.
const LogTable = "unreplay_log"

// LogVersion is the format of the log's rows and of the quarantine tables that they name.
const LogVersion = 1

// RecordPrefix and a plan's id make the plan_id of the log's rows that hold the plan's record.
const RecordPrefix = "record:"

// RemovalTable lists, in its column row_id, the rows that the Choose script picked.
const RemovalTable = "unreplay_removal"

// In a row store, these hold the rows of the keys that may repeat, with where each lies.
const rowsBefore, rowsAfter = "unreplay_rows_before", "unreplay_rows_after"

// IsWide reports that a row store's copy of the table must hold each row as one value. With the columns that
// say where a row lies, it might otherwise pass the limit on a table's columns or on a row's size.
func (t Table) IsWide() bool { return len(t.Columns) > 250 }

// staged reads one of a row store's copies.
func (s *Source) staged(name string) *Source {
	if s.IsWide() {
		return s.At(Render(s.Dialect, "unpacked", name))
	}
	return s.At(name)
}

// TurnLock is the number of the lock by which the runs on a table take turns, on an engine that has such locks.
func TurnLock(dialect Dialect, table Name) int64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte("unreplay " + dialect.Reference(table))) // A hash never fails.
	return int64(hash.Sum64())
}

// IsReserved reports the names that the scripts use for tables of their own.
func IsReserved(table string) bool {
	return slices.Contains([]string{LogTable, RemovalTable, rowsBefore, rowsAfter,
		"unreplay_before", "unreplay_after", "unreplay_removed", "unreplay_ranked", "unreplay_suspects"}, strings.ToLower(table))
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

// Entry is the log entry that a script writes.
type Entry struct {
	PlanID string
	// Step counts the plan's entries from 1. The script fails unless it is the next.
	Step              int
	Actor             string
	Table, Quarantine Name
	// QuarantineExists is set if an earlier step of the plan made the quarantine, and it is still there.
	QuarantineExists bool
	// Record, for an apply, is what the later actions need of the plan.
	Record string
	// Resuming is set if an undo was cut off, and this one finishes it.
	Resuming bool
}

// scriptData is what a script template is given. Its strings are SQL.
type scriptData struct {
	// Table is the planned range, Ranking the part that is ranked, and Survivors that part afterwards.
	Table, Ranking, Survivors selection
	Before, After, Quarantine selection
	// Originals is where in the table the rows that stayed are sought, and Keys where their keys are.
	Originals, Keys selection
	// Ordering and Referenced are Ranking, with what the checks of its order and of foreign keys need.
	Ordering, Referenced selection
	// Straddling is set if keys with rows outside the range must be ruled out.
	Straddling *selection
	// MostlyRepeated is Ranking with every key, if most of them repeat and nothing but a row id orders a payload's rows.
	MostlyRepeated *selection
	// Window, if set, is true of a repeated key whose rows are all on the days that are ranked.
	Window string
	// Landed is Table in the partitions where its rows are expected, and HasLanded, if set, is true of a row that is in one.
	Landed       selection
	HasLanded    string
	Rows, Losers int64
	Checksum     string

	// Live is Before as the table itself has it, where Before reads a copy.
	Live selection

	entry                                   Entry
	Resuming                                bool
	TableName, QuarantineName               Name
	Turn                                    int64
	Log, PlanID, Action, Actor, LoggedNames string
	QuarantineDays                          int
	Record, RecordID                        string
	LogVersion, Step                        int
	Measured, ReuseQuarantine, Undoing      bool
	Load, Save                              string
	// Columns is the table's columns, less the generated ones.
	Columns []scriptColumn
}

// scriptColumn is a column's name in the table and in the quarantine, and its type.
type scriptColumn struct{ Name, Stored, Type string }

// data describes a repair that reads only the window given, and leaves its survivors in after.
func (r Repair) data(window Window, after, removed *Source) scriptData {
	s := r.Source
	whole := s.Scope(r.Range)
	if s.RowStore {
		window = whole.Read
	}
	ranked := whole.Within(window)
	data := scriptData{
		Table:      selection{Source: s, scope: whole},
		Ranking:    selection{Source: s, scope: ranked, conflicts: r.Conflicts, Carry: []Term{{"row_id", s.RowID}}},
		Survivors:  selection{Source: after, scope: ranked, conflicts: r.Conflicts},
		Before:     selection{Source: s, scope: ranked, Sets: true},
		After:      selection{Source: after, scope: ranked, Sets: true},
		Quarantine: selection{Source: removed, scope: Only(AllDays())},
		Originals:  selection{Source: s, scope: ranked},
		Ordering:   selection{Source: s, scope: ranked, conflicts: r.Conflicts, Carry: s.tieBreakers()},
		Rows:       r.Rows,
		Losers:     r.Losers,
	}
	// If the time is a delivery column, a row may move to another day and stay equal.
	// Where reading every partition would be billed, it counts as changed.
	if s.Partitioning == nil && slices.Contains(s.Rule.DeliveryColumns, s.Rule.TimeColumn) {
		data.Originals.scope = Only(AllDays())
	}
	// A row that stayed may have been in the buffer, and has since landed in a partition that the plan does not know.
	if s.HasPartitions() && s.Partitioning.ByLoadTime && window.Partitions.Contains(Undated) {
		data.Originals.scope.Read.Partitions = nil
		if since := s.LoadedSince(ranked.Read.Days); since != nil {
			data.Originals.scope.Read.Partitions = NewDays(append(since, window.Partitions...)...)
		}
	}
	data.Keys = selection{Source: s, scope: Only(AllDays())}
	if r.SeeksKeysNearby() {
		data.Keys = data.Originals
	}
	if r.Checksum != "" {
		data.Checksum = s.Dialect.Integer(r.Checksum)
	}
	if data.Ranking.OneRowPerKey() && !r.Range.isAll() {
		data.Straddling = new(s.amongAll(r.Range))
	}
	var rows int64
	for day, count := range r.DayRows {
		if ranked.Read.Days.Contains(day) {
			rows += count
		}
	}
	if data.Ranking.isOrderedByPlace() && MostlyRepeats(2*r.Rows, rows) {
		data.MostlyRepeated = new(data.Ranking)
		data.MostlyRepeated.EveryKey = true
	}
	var conditions []string
	if !slices.Equal(ranked.Read.Days, whole.Read.Days) {
		conditions = append(conditions, ranked.Read.Days.holdsRepeat("first_day", "last_day"))
	}
	if len(window.Partitions) > 0 && s.HasPartitions() {
		conditions = append(conditions, window.Partitions.holdsRepeat("first_partition", "last_partition"))
	}
	data.Window = strings.Join(conditions, " AND ")
	data.Landed = data.Table
	if len(r.Landings) > 0 && s.HasPartitions() {
		data.Landed.Source = s.InPartitions(r.Landings)
		data.HasLanded = r.Landings.holds(s.Partition(), s.Partition())
	}
	return data
}

// SeeksKeysNearby reports that a key which is not found may only have moved. SeekKeysEverywhere settles that, at a price.
func (r Repair) SeeksKeysNearby() bool { return r.Source.Partitioning != nil && !r.SeekKeysEverywhere }

func (r Repair) tableData(action dedupe.Action, entry Entry) scriptData {
	d := r.Source.Dialect
	data := r.data(r.Repeats, r.Source, r.Source.At(d.Reference(entry.Quarantine)))
	data.Log = d.Reference(Name{entry.Table.Schema, LogTable})
	data.LogVersion = LogVersion
	data.PlanID, data.Step = d.Literal(entry.PlanID), entry.Step
	data.Action = d.Literal(string(action))
	data.Actor = d.Literal(entry.Actor)
	data.LoggedNames = strings.Join([]string{d.Literal(entry.Table.Table),
		d.Literal(entry.Quarantine.Schema), d.Literal(entry.Quarantine.Table)}, ", ")
	data.QuarantineName, data.QuarantineDays = entry.Quarantine, r.QuarantineDays
	if entry.Record != "" {
		data.Record = inPieces(d, entry.Record)
		data.RecordID = d.Literal(RecordPrefix + entry.PlanID)
	}
	data.entry, data.TableName, data.Resuming = entry, entry.Table, entry.Resuming
	data.Turn = TurnLock(d, entry.Table)
	data.Measured, data.ReuseQuarantine = true, entry.QuarantineExists
	var values []string
	for i, column := range r.Source.Columns {
		if !column.Generated {
			values = append(values, fmt.Sprintf("%s AS c%d", column.SQL, i))
			data.Columns = append(data.Columns, scriptColumn{d.Quote(column.Name), d.Quote(cmp.Or(column.StoredAs, column.Name)), column.Type})
		}
	}
	if r.Source.RowStore {
		data.Before.Source = r.Source.staged(rowsBefore)
		data.After.Source = r.Source.staged(rowsAfter)
		data.Ranking.Source = data.Before.Source
		data.Survivors.Source = data.After.Source
		data.Ranking.OnlyRepeatedKeys = true
		data.Survivors.OnlyRepeatedKeys = true
		data.Ranking.Carry = []Term{{"row_home", "t.unreplay_home"}, {"row_id", "t.unreplay_id"}}
		data.Ordering.Source = data.Before.Source
		data.Ordering.OnlyRepeatedKeys = true
	}
	data.Referenced = data.Ranking
	data.Referenced.Carry = r.Source.referencedValues()
	if r.Source.Stepwise != nil {
		data.workOnCopies()
	} else if r.Source.RowID == "" {
		// With no row id, rows are told apart by their values, and must be taken along to be written back.
		data.Ranking.Carry = []Term{{"likeness", r.Source.Likeness()}, {"whole_row", "STRUCT(" + strings.Join(values, ", ") + ")"}}
	}
	return data
}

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

// ReadLog lists the rows of a log that have one of some ids, or all its rows if none is given.
func ReadLog(log Table, planIDs ...string) string {
	clock := log.Dialect.Clock(log.Column("done_at"), "", "UTC")
	return Render(log.Dialect, "read_log", struct{ Log, PlanIDs, Micros string }{
		log.From, SpellList(planIDs, log.Dialect.Literal), clock.Micros(clock.Moment),
	})
}

// fileData describes the repair of files. A cleaned file is written whole, so it is measured whole.
func (r Repair) fileData(cleaned *Source) scriptData {
	s := r.Source
	removed := s.At(fmt.Sprintf("(SELECT * FROM %s AS t WHERE %s IN (SELECT row_id FROM %s))", s.From, s.RowID, RemovalTable))
	data := r.data(Window{Days: AllDays()}, cleaned, removed)
	data.Before.scope, data.After.scope = Only(AllDays()), Only(AllDays())
	return data
}

// Choose fills RemovalTable with the planned rows of files.
func (r Repair) Choose() Script { return newScript(r.Source.Dialect, "choose", r.fileData(r.Source)) }

// ProveCleaned proves, after Choose, that cleaned holds the survivors.
func (r Repair) ProveCleaned(cleaned Table) Script {
	return newScript(r.Source.Dialect, "prove_repair", r.fileData(NewSource(cleaned, r.Source.Rule)))
}

// ByHand is files as a script can read and write them without this program.
type ByHand struct {
	// Load is a query for the rows, and Table is those rows once they are in unreplay_source.
	Load  string
	Table Table
	// Save is a statement that writes unreplay_cleaned to the cleaned file.
	Save string
}

// CleanByHand is the whole repair of files as one script.
func (r Repair) CleanByHand(files ByHand) Script {
	if r.Source.StagedText != nil {
		r.Checksum = "" // It is over the records' own bytes, which SQL does not see.
	}
	r.Source = NewSource(files.Table, r.Source.Rule)
	data := r.fileData(r.Source.At("unreplay_cleaned"))
	data.Load, data.Save = files.Load, files.Save
	return newScript(r.Source.Dialect, "clean_by_hand", data)
}
