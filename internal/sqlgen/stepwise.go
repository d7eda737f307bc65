package sqlgen

import (
	"encoding/json"
	"slices"
)

// Stepwise is what a repair needs to know of a table on an engine with no transactions.
type Stepwise struct {
	// Layout follows the columns of a table whose rows can be moved into this one, and Storage keeps rows where this one does.
	Layout, Storage string
	// WorkPrefix starts the name of the table that marks an apply or an undo as under way.
	WorkPrefix string
}

// QuarantineMark and a plan's id make the comment of its quarantine, on such an engine.
const QuarantineMark = "Rows removed by the unreplay plan "

// WorkNote is the comment of a work table, as JSON.
type WorkNote struct {
	// Version is left out while it is 1.
	Version    int    `json:"format_version,omitempty"`
	PlanID     string `json:"plan_id"`
	Step       int    `json:"step"`
	Quarantine Name   `json:"quarantine"`
}

// workOnCopies has the ranking and the proofs read copies of the repeated keys' rows, as the table may change between two statements.
func (data *scriptData) workOnCopies() {
	data.Live = data.Before
	data.Before.Source = data.Live.At(rowsBefore)
	data.After.Source = data.Live.At(rowsAfter)
	data.Ranking.Source, data.Ordering.Source, data.Survivors.Source = data.Before.Source, data.Before.Source, data.After.Source
	data.Ranking.Carry = []Term{{"row_id", "t.unreplay_id"}}
	data.Ranking.EveryKey, data.Ordering.EveryKey = true, true
}

// Work spells the work table's name at a stage.
func (data scriptData) Work(stage string) string {
	return data.Table.Dialect.Reference(Name{data.QuarantineName.Schema, data.Table.Stepwise.WorkPrefix + stage})
}

// WorkNote and QuarantineMark are literals.
func (data scriptData) WorkNote() string {
	note, _ := json.Marshal(WorkNote{0, data.entry.PlanID, data.entry.Step, data.QuarantineName}) //nolint:errchkjson // It is only text.
	return data.Table.Dialect.Literal(string(note))
}

func (data scriptData) QuarantineMark() string {
	return data.Table.Dialect.Literal(QuarantineMark + data.entry.PlanID)
}

// BareDigest is a row's digest in a statement that cannot call its table t.
func (data scriptData) BareDigest() string { return data.Table.Unaliased(nil).Digest() }

func (data scriptData) MovesBack() string { return MovesBack(data.Table.Table, data.QuarantineName) }

// MovesBack selects the statements that move a quarantine's rows into its table.
func MovesBack(table Table, quarantine Name) string {
	d := table.Dialect
	from := d.Reference(quarantine)
	return Render(d, "moves_back", struct{ From, FromText, ToText string }{from, d.Literal(from), d.Literal(table.From)})
}

// KeepOnlyDeleted fills a quarantine with those of a work table's rows that the table no longer has.
func KeepOnlyDeleted(table, work Table, note WorkNote) Script {
	table.Columns = slices.DeleteFunc(slices.Clone(work.Columns), func(column Column) bool { return column.Name == "unreplay_id" })
	source := &Source{Table: table}
	whole := selection{Source: source, scope: only(AllDays())}
	data := scriptData{Table: whole, Ranking: whole, Before: whole, Quarantine: whole, entry: Entry{PlanID: note.PlanID}}
	data.Before.Source = source.At(work.From)
	data.Quarantine.Source = source.At(table.Dialect.Reference(note.Quarantine))
	return newScript(table.Dialect, "keep_only_deleted", data)
}
