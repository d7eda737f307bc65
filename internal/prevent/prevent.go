// Package prevent writes the SQL that keeps copies out of a table, for a person to run. It only reads.
package prevent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Kind is a way to keep copies out.
type Kind string

// The kinds.
const (
	View  Kind = "view"
	Index Kind = "index"
	Merge Kind = "merge"
	DBT   Kind = "dbt"
)

// Request is what to write.
type Request struct {
	Kind Kind
	// Name, if set, is that of the view or the index, or the table's in dbt. Staging is the table that a merge reads.
	Name, Staging string
	// Plain says that the table is no change stream, however much it looks like one.
	Plain bool
	// KeyIsSure says that no two events can share the key, though it has no id in it.
	KeyIsSure bool
}

// Text is something to run.
type Text struct {
	SQL string
	// Warnings are also among its comments. They are for someone who does not read those.
	Warnings []string
}

// Table is an open table, and its audit.
type Table struct {
	DB engine.Database
	collect.Audited
}

// draft is a Text before it is laid out. Its notes are paragraphs, of which the first says what it is.
type draft struct {
	sql             string
	notes, warnings []string
}

// CheckRule refuses a rule under which a kind could lose rows, whatever the table holds.
func CheckRule(in audit.Input, kind Kind) error {
	switch {
	case in.Rule.Where != "":
		return fault.Inputf("this covers every row of the table, so it takes no --where; " +
			"leave that out if the key identifies an event in the other rows too")
	case kind == DBT:
		return nil
	case convention.IsWholeRow(in.Rule.Key):
		return fault.Inputf("identical rows with no id may be separate events, which would be lost; name an id with --key")
	case in.KeyIsGuess:
		return fault.Inputf("the key is a guess (confidence is low), so equal rows may be separate events, which would be lost; " +
			"make sure that it identifies an event, and then set confidence to high")
	case in.Rule.DiffColumn != "" && kind != View:
		return fault.Inputf("in a change stream a row may be added, retracted and added again, " +
			"so one that the table already has need not be a copy; use --as view, which goes by the order of the changes")
	}
	return nil
}

// Write gives the text of one kind. If that cannot work, its error is of kind fault.Input and says why.
func (t Table) Write(ctx context.Context, request Request) (Text, error) {
	if err := t.check(request); err != nil {
		return Text{}, err
	}
	write := map[Kind]func(context.Context, Request) (draft, error){View: t.view, Index: t.index, Merge: t.merge, DBT: t.dbtTest}
	d, err := write[request.Kind](ctx, request)
	if err != nil {
		return Text{}, err
	}
	if err := t.checkHasID(ctx, request); err != nil {
		return Text{}, err
	}
	warnings := append(t.doubts(), d.warnings...)
	paragraphs := []string{d.notes[0]}
	for _, warning := range warnings {
		paragraphs = append(paragraphs, "WARNING: "+warning)
	}
	sql := sqlgen.Printed(t.Source.Dialect, slices.Concat(paragraphs, d.notes[1:], t.DB.Notes()), d.sql)
	if request.Kind == DBT {
		sql = t.inJinja(sql, request)
	}
	return Text{sql, warnings}, nil
}

func (t Table) check(request Request) error {
	if err := CheckRule(t.Input, request.Kind); err != nil {
		return err
	}
	if diff := t.Table.LooksLike.DiffColumn; diff != "" && !request.Plain {
		return fault.Inputf("this looks like a change stream, as %s holds only 1 and -1, and there a row that returns is no copy; "+
			"if it is one, add %s and an --arrival-column, and if not, add --plain-table", diff, words.Command("--diff-column", diff))
	}
	for _, name := range t.Source.Names() {
		if request.Kind != Index && strings.HasPrefix(strings.ToLower(name), sqlgen.OwnPrefix) {
			return fault.Inputf("the SQL needs the names that start with %s for itself; rename the column %s", sqlgen.OwnPrefix, name)
		}
	}
	return nil
}

// doubts are what the audit found against the rule.
func (t Table) doubts() []string {
	var doubts []string
	if copies, found := t.finding("copies"); found && t.mayBeSeparateEvents() {
		doubts = append(doubts, "Equal rows under this key may be separate events, and would be taken for copies. "+
			"Before you use this, follow the audit: "+copies.NextStep)
	}
	if clues := t.Input.Hints.Clues; clues.AreCopies {
		doubts = append(doubts, fmt.Sprintf("Rows that differ only in %s are not taken for copies. If your loader writes that, add %s.",
			words.List(clues.LoaderColumns, 5), words.Command("--delivery-columns", strings.Join(clues.LoaderColumns, ","))))
	}
	for _, code := range []string{"no_key", "generated_key"} {
		if f, found := t.finding(code); found {
			doubts = append(doubts, f.Message)
		}
	}
	return doubts
}

// mayBeSeparateEvents reports that the key is shared or hot, so that the audit advises no repair of its copies.
func (t Table) mayBeSeparateEvents() bool {
	isSaidElsewhere := t.isUnsure() || t.Table.LooksLike.DiffColumn != ""
	return t.Table.Totals.Copies > 0 && t.Table.PreventCommand == "" && !isSaidElsewhere
}

// isUnsure reports a rule under which equal rows are never known to be copies.
func (t Table) isUnsure() bool { return t.Input.KeyIsGuess || convention.IsWholeRow(t.Table.Key) }

func (t Table) finding(code string) (audit.Finding, bool) {
	i := slices.IndexFunc(t.Table.Findings, func(f audit.Finding) bool { return f.Code == code })
	if i < 0 {
		return audit.Finding{}, false
	}
	return t.Table.Findings[i], true
}

// definition says what a copy is, in this table's columns.
func (t Table) definition() string {
	rule := t.Source.Rule
	text := "A copy is a row that equals an earlier one in its key, " + listAll(rule.Key) + ", and in every other column"
	if convention.IsWholeRow(rule.Key) {
		text = "Here a copy is a row that equals an earlier one in every column"
	}
	if aside := sqlgen.SetAside(rule); len(aside) > 0 {
		text += " but " + listAll(aside)
	}
	if rule.DiffColumn != "" {
		text += ", and has the same " + rule.DiffColumn + " as the last such row"
	}
	return text + "."
}

func listAll(names []string) string { return words.List(names, len(names)) }

func (t Table) isBilled() bool {
	_, billed := t.DB.(engine.Metered)
	return billed
}

// otherName reads the name that a flag gives for another table or a view. If there is none, it is the table's own with a suffix.
func (t Table) otherName(ctx context.Context, flag, text, suffix string) (name sqlgen.Name, err error) {
	own := t.DB.Name()
	namer, isNamer := t.DB.(engine.Namer)
	switch {
	case text == "":
		name = sqlgen.Name{Schema: own.Schema, Table: own.Table + suffix}
		if limit := t.longestName(); limit > 0 && len(name.Table) > limit {
			err = fault.Inputf("the default, %s, is longer than %d bytes; give a shorter name", name.Table, limit)
		}
	case isNamer:
		name, err = namer.NameOf(ctx, text)
	default:
		name, err = t.DB.Sibling(ctx, text)
	}
	switch {
	case err != nil && fault.KindOf(err) == fault.Unfinished:
		return name, err
	case err != nil:
		return name, fault.Inputf("%s: %w", flag, err)
	case strings.EqualFold(name.String(), own.String()):
		return name, fault.Inputf("%s names the table itself; give another name", flag)
	}
	return name, nil
}

// longestName is 0 unless the engine cuts names short.
func (t Table) longestName() int {
	if limited, ok := t.DB.(engine.NameLimiter); ok {
		return limited.LongestName()
	}
	return 0
}
