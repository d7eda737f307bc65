package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// table is an open table or view.
type table struct {
	*session
	entry entry
	// stored is the table that holds the rows: this one, or the one that a Distributed table reads if this server has it.
	stored    entry
	columns   []catalogColumn
	described sqlgen.Table
	notes     []string
	// hasPolicy is set if a row policy is known to apply to some user, and namesRows if each row keeps its block and offset.
	hasPolicy, namesRows bool
	// isScreened is set if a row policy applies to this user.
	isScreened bool
}

// OpenTable implements engine.DatabaseDriver.
func (e *Engine) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	return e.open(ctx, origin, false)
}

func (e *Engine) open(ctx context.Context, origin audit.Origin, toWrite bool) (*table, error) {
	s, err := e.connect(ctx, origin.Source, toWrite)
	if err != nil {
		return nil, err
	}
	t := &table{session: s}
	if err = t.find(ctx, origin.Table); err == nil {
		err = t.inspect(ctx)
	}
	if err != nil {
		_ = s.Close() // The first error says more.
		return nil, err
	}
	return t, nil
}

func (t *table) find(ctx context.Context, text string) (err error) {
	database := t.address.database()
	if database == "" {
		if database, err = engine.SelectOne[string](ctx, t, render("current_database", "")); err != nil {
			return err
		}
	}
	name, isName := readName(text, database)
	var exists bool
	if isName {
		t.entry, exists, err = t.findEntry(ctx, name)
		database = name.Schema
	}
	switch {
	case err != nil:
		return err
	case t.entry.isQueue():
		return fault.Inputf("%s is a %s table, and reading it would consume its messages; name the table that they are written to",
			name, t.entry.Engine)
	case exists:
		return nil
	}
	entries, err := t.listEntries(ctx, database)
	if err != nil {
		return err
	}
	var names []string
	for _, other := range slices.DeleteFunc(entries, entry.IsOurs) {
		names = append(names, other.Table)
	}
	choice := fmt.Sprintf("the user can see no table in %s", database)
	if len(names) > 0 {
		choice = fmt.Sprintf("%s has %s", database, words.List(names, 10))
	}
	if text == "" {
		return fault.Inputf("name a table with --table; %s", choice)
	}
	return fault.Inputf("there is no table %q; %s", text, choice)
}

func (t *table) inspect(ctx context.Context) (err error) {
	if t.columns, err = t.storedColumns(ctx, t.entry.Name); err != nil {
		return err
	}
	if len(t.columns) == 0 {
		return fault.Inputf("%s shows no columns; it may be a view that takes parameters, or the user may lack SELECT on it", t.entry.Name)
	}
	t.described = t.entry.describe(t.columns)
	t.stored = t.entry
	if !t.entry.isMergeTree() {
		t.queryEnd = "\n" + render("every_shard", "")
	}
	if name, isDistributed := t.entry.shardTable(); isDistributed {
		if t.stored, _, err = t.findEntry(ctx, name); err != nil {
			return err
		}
	}
	if t.stored.merging() != "" {
		t.described.Unmerged = t.described.From
		t.described.From = t.subquery("as_merged", t.described.From, "")
	}
	t.described.Filtered = func(from, condition string) string { return t.subquery("filtered", from, condition) }
	t.isScreened = t.findRowFilter(ctx)
	if err := t.inspectForRepair(ctx); err != nil {
		return err
	}
	return t.gatherNotes(ctx)
}

// subquery renders a From that gives some of another's rows, with the table's columns.
func (t *table) subquery(template, from, condition string) string {
	return render(template, struct {
		Table                      sqlgen.Table
		From, Condition            string
		HasParts, WithinPartitions bool
	}{t.described, from, condition, t.entry.isMergeTree(), !t.areSettingsFixed})
}

var rowFilter = regexp.MustCompile(`Row.level (security )?filter`)

// findRowFilter reads the plan of a query, which needs no privilege of its own and sees through views.
func (t *table) findRowFilter(ctx context.Context) bool {
	plan, _ := engine.Select[string](ctx, t, render("read_plan", reference(t.entry.Name))) // A limit may forbid planning to read every row.
	return slices.ContainsFunc(plan, rowFilter.MatchString)
}

func (t *table) gatherNotes(ctx context.Context) error {
	if t.hasPolicy {
		t.notes = append(t.notes, "The table has a row policy. Rows that it hides from this user were not checked.")
	}
	if t.stored.Engine == "" {
		t.notes = append(t.notes, "This server does not have the shards' table, so rows were counted as stored, without FINAL.")
	}
	for _, column := range t.described.Columns {
		if isUnsteady(column) && t.stored.merging() == "" {
			t.notes = append(t.notes, fmt.Sprintf("Equal values of %s, which is %s, can differ in their bytes, so a copy may count as a conflict.",
				column.Name, column.Type))
		}
	}
	if t.entry.Engine != "MergeTree" {
		return nil
	}
	left, err := t.HalfDone(ctx)
	if left.Action != "" {
		t.notes = append(t.notes, fmt.Sprintf("The %s of the plan %s is under way or was cut off, so some rows may be only in its quarantine.",
			left.Action, left.PlanID))
	}
	return err
}

func (t *table) Table() sqlgen.Table { return t.described }
func (t *table) Notes() []string     { return t.notes }
func (t *table) Name() sqlgen.Name   { return t.entry.Name }

// IsView implements engine.ViewTeller.
func (t *table) IsView() bool { return t.entry.isView() }

func (t *table) Pinned() audit.Origin {
	return audit.Origin{Source: t.address.pinned(), Table: spell(t.entry.Name)}
}

// Await has nothing to wait for. A run that writes has taken its turn, and one that reads is told what is half done.
func (*table) Await(context.Context, *dedupe.Job) error { return nil }

func (t *table) Sibling(_ context.Context, text string) (sqlgen.Name, error) {
	name, ok := readName(text, t.entry.Schema)
	if !ok {
		return name, fault.Inputf("%q is not a table's name; write TABLE or DATABASE.TABLE, with backticks round a part that has a dot", text)
	}
	return name, nil
}

var newEachRow = regexp.MustCompile(`(?i)\b(generate(UUID|ULID|Snowflake|Serial)\w*|rand(32|64)?)\(`)

// Keys implements engine.KeyCatalog. A primary key only orders the rows, and so is not declared.
func (t *table) Keys(context.Context) (keys engine.Keys, err error) {
	for _, column := range t.columns {
		if newEachRow.MatchString(column.Default) {
			keys.Generated = append(keys.Generated, column.Name)
		}
	}
	return keys, nil
}

// WrittenSince implements engine.PartTracker. A merge gives old rows a new time, which only adds partitions.
// The server is asked within the statement, and not for parts, as those may merge away at any moment.
func (t *table) WrittenSince(since time.Time) (string, bool) {
	return render("written_since", struct {
		about
		Seconds int64
	}{aboutName(t.entry.Name), max(since.Unix(), 0)}), t.entry.isMergeTree()
}
