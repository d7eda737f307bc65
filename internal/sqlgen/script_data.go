package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
)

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
		Quarantine: selection{Source: removed, scope: only(AllDays())},
		Originals:  selection{Source: s, scope: s.originalsScope(ranked)},
		Ordering:   selection{Source: s, scope: ranked, conflicts: r.Conflicts, Carry: s.tieBreakers()},
		Rows:       r.Rows,
		Losers:     r.Losers,
	}
	data.Keys = selection{Source: s, scope: only(AllDays())}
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
	data.Window = s.repeatIsWithin(ranked.Read, whole.Read.Days)
	data.Landed = data.Table
	if len(r.Landings) > 0 && s.HasPartitions() {
		data.Landed.Source = s.InPartitions(r.Landings)
		data.HasLanded = r.Landings.holds(s.Partition(), s.Partition())
	}
	return data
}

// originalsScope is where the rows that stayed are sought, given the rows that were ranked.
func (s *Source) originalsScope(ranked Scope) Scope {
	// If the time is a delivery column, a row may move to another day and stay equal.
	// Where reading every partition would be billed, it counts as changed.
	if s.Partitioning == nil && s.IsTimedByLoader() {
		return only(AllDays())
	}
	// A row that stayed may have been in the buffer, and has since landed in a partition that the plan does not know.
	scope := ranked
	if planned := ranked.Read.Partitions; s.HasPartitions() && s.Partitioning.ByLoadTime && planned.Contains(Undated) {
		scope.Read.Partitions = nil
		if since := s.LoadedSince(ranked.Read.Days); since != nil {
			scope.Read.Partitions = since.With(planned)
		}
	}
	return scope
}

// repeatIsWithin is true of a repeated key whose rows are all in the ranked window. It is empty if that leaves out nothing of the days.
func (s *Source) repeatIsWithin(ranked Window, days Days) string {
	var conditions []string
	if !slices.Equal(ranked.Days, days) {
		conditions = append(conditions, ranked.Days.holdsRepeat("first_day", "last_day"))
	}
	if len(ranked.Partitions) > 0 && s.HasPartitions() {
		conditions = append(conditions, ranked.Partitions.holdsRepeat("first_partition", "last_partition"))
	}
	return strings.Join(conditions, " AND ")
}

// tableData describes an action on a table, and its entry in the log.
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
		data.workOnStagedRows(r.Source)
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

// workOnStagedRows has a row store's ranking and proofs read copies of the rows of the keys that may repeat.
func (data *scriptData) workOnStagedRows(source *Source) {
	data.Before.Source = source.staged(rowsBefore)
	data.After.Source = source.staged(rowsAfter)
	data.Ranking.Source = data.Before.Source
	data.Survivors.Source = data.After.Source
	data.Ranking.OnlyRepeatedKeys = true
	data.Survivors.OnlyRepeatedKeys = true
	data.Ranking.Carry = []Term{{"row_home", "t.unreplay_home"}, {"row_id", "t.unreplay_id"}}
	data.Ordering.Source = data.Before.Source
	data.Ordering.OnlyRepeatedKeys = true
}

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
