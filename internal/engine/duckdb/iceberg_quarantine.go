package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// A quarantine is a tag of the table, and the log is in its properties. Each is loaded into a scratch table when it is looked up.

type loadedQuarantine struct {
	table sqlgen.Table
	rows  *liveRows
}

// Await has nothing to wait for. A commit that is still on its way can only win or lose against the next.
func (t *icebergTable) Await(context.Context, *dedupe.Job) error { return nil }

func (t *icebergTable) Sibling(_ context.Context, text string) (sqlgen.Name, error) {
	tag := strings.TrimPrefix(text, t.name.Schema+".")
	if tag == "" || strings.Contains(tag, ".") || strings.EqualFold(tag, t.name.Table) {
		return sqlgen.Name{}, fault.Inputf("the quarantine is a tag of the table, so give a name with no dot, other than the table's")
	}
	return sqlgen.Name{Schema: t.name.Schema, Table: tag}, nil
}

// IsRolledBack implements engine.Rewindable.
func (t *icebergTable) IsRolledBack(planID string) bool { return t.contents.IsRolledBack(planID) }

func (t *icebergTable) logName() sqlgen.Name {
	return sqlgen.Name{Schema: t.name.Schema, Table: sqlgen.LogTable}
}

func (t *icebergTable) Lookup(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error) {
	table := sqlgen.Table{Dialect: inMemory, Label: name.String(), From: inMemory.Reference(name), RoundsText: true}
	switch name {
	case t.name:
		return t.table, true, nil
	case t.logName():
		err := t.loadLog(ctx, table.From)
		if err == nil {
			table.Columns, err = t.describe(ctx, table.From)
		}
		return table, err == nil, err
	}
	if loaded, found := t.quarantines[table.From]; found {
		return loaded.table, true, nil
	}
	quarantine, exists, err := t.contents.Quarantine(name.Table)
	table.Owner = quarantine.Owner
	if err != nil || quarantine.Schema == nil {
		return table, exists, err
	}
	contents, err := t.contents.Contents(ctx, quarantine.Snapshot)
	if err != nil {
		return table, false, err
	}
	if table.Columns, err = t.columnsOf(ctx, quarantine.Schema); err != nil {
		return table, false, err
	}
	rows, err := t.loadQuarantine(ctx, table, contents, quarantine.Schema)
	if err != nil {
		return table, false, err
	}
	t.quarantines[table.From] = loadedQuarantine{table, rows}
	return table, true, nil
}

func (t *icebergTable) loadQuarantine(ctx context.Context, table sqlgen.Table, contents *iceberg.Contents, schema *format.Schema,
) (*liveRows, error) {
	if err := t.mirror.Fetch(ctx, contents.Data, iceberg.EveryField); err != nil {
		return nil, err
	}
	rows, err := t.readLive(ctx, contents, schema, numberInOrder(contents.Data))
	if err != nil {
		return nil, err
	}
	return rows, t.Exec(ctx, fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM %s AS t", table.From, columnList(table.Columns), rows.from))
}

func (t *icebergTable) SizeOf(ctx context.Context, name sqlgen.Name) (engine.Size, bool, error) {
	quarantine, exists, err := t.contents.Quarantine(name.Table)
	if err != nil || !exists {
		return engine.Size{}, false, err
	}
	contents, err := t.contents.Contents(ctx, quarantine.Snapshot)
	if err != nil {
		return engine.Size{}, false, err
	}
	rows, bytes := contents.Size()
	return engine.Size{Rows: rows, Bytes: bytes, Owner: quarantine.Owner}, true, nil
}

func (t *icebergTable) loadLog(ctx context.Context, from string) error {
	if t.hasLog {
		return nil
	}
	log, err := t.contents.Log()
	if err != nil {
		return err
	}
	statements := []string{sqlgen.CreateLog(inMemory, t.logName())}
	for _, row := range log {
		statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES (%d, %s, %d, %s, make_timestamptz(%d), %s, %s, %s, %s, %d, %d)",
			from, row.Version, Literal(row.PlanID), row.Step, Literal(string(row.Action)), row.At.UnixMicro(), Literal(row.Actor),
			Literal(t.name.Table), Literal(t.name.Schema), Literal(row.Quarantine), row.RowsBefore, row.RowsAfter))
	}
	t.hasLog = true
	return t.Exec(ctx, statements...)
}

// newLogRows returns what a script has added to the log, with the row of its action first.
func (t *icebergTable) newLogRows(ctx context.Context) (added []iceberg.LogRow, err error) {
	table, _, err := t.Lookup(ctx, t.logName())
	if err != nil {
		return nil, err
	}
	rows, err := engine.Select[struct {
		Version                 int
		PlanID                  string
		Step                    int
		Action                  dedupe.Action
		At                      time.Time
		Actor, _, _, Quarantine string
		RowsBefore, RowsAfter   int64
	}](ctx, t.Session, sqlgen.ReadLog(table))
	known, _ := t.contents.Log() // It has been loaded.
	for _, r := range rows {
		row := iceberg.LogRow{Version: r.Version, PlanID: r.PlanID, Step: r.Step, Action: r.Action, At: r.At, Actor: r.Actor,
			Quarantine: r.Quarantine, RowsBefore: r.RowsBefore, RowsAfter: r.RowsAfter}
		switch {
		case slices.ContainsFunc(known, func(entry iceberg.LogEntry) bool { return entry.Key() == row.Key() }):
		case strings.HasPrefix(row.PlanID, sqlgen.RecordPrefix):
			added = append(added, row)
		default:
			added = slices.Insert(added, 0, row)
		}
	}
	return added, err
}
