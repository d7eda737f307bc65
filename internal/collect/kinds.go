package collect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// ErrUnordered marks a change stream whose rows cannot be put in order.
var ErrUnordered = errors.New("the change stream cannot be ordered")

// checkKind refuses the rules under which a repair could change what a stream or a history means.
func (b *binder) checkKind() error {
	rule := b.rule
	diff, revision := rule.DiffColumn, rule.RevisionColumn
	diffPath, _ := b.table.Find(diff)
	switch {
	// A retraction whose sign could not be cut out of its JSON would not match the row that it retracts.
	case diffPath.InJSON:
		return fault.Inputf("the --diff-column %q is inside JSON; name a column or a struct's field", diff)
	case diff != "" && (slices.Contains(rule.Key, diff) || diff == rule.ArrivalColumn || diff == rule.TimeColumn):
		return fault.Inputf("%q is the --diff-column, so it cannot also be the key, the time or the arrival", diff)
	case revision != "" && (slices.Contains(rule.Key, revision) || convention.IsWholeRow(rule.Key)):
		return fault.Inputf("%q is the --revision-column, so it cannot be part of the key: a key's revisions share the key", revision)
	case revision != "" && slices.Contains(rule.DeliveryColumns, revision):
		return fault.Inputf("%q cannot be both the --revision-column and a delivery column: "+
			"a return to an earlier value would be taken for a copy", revision)
	}
	return nil
}

// checkStream insists on a diff and an arrival in every row of a change stream.
func (b *binder) checkStream(ctx context.Context) error {
	if b.rule.DiffColumn == "" {
		return nil
	}
	column := b.table.Column(b.rule.DiffColumn)
	if !mayHoldNumbers(column) {
		return fault.Inputf("column %q is %s, and --diff-column needs numbers", column.Name, column.Type)
	}
	signs, err := b.probe(ctx, column, b.table.Sign(column))
	if err != nil {
		return err
	}
	if !signs[0].readsAll() {
		return fault.Inputf("%w: column %q holds %q, and a diff must be 1 or -1", ErrUnordered, column.Name, signs[0].unreadable)
	}
	if err := b.checkFilled(ctx, column, "a diff"); err != nil {
		return err
	}
	return b.checkOrders(ctx, b.table.Column(b.rule.ArrivalColumn), "an arrival")
}

// checkRevisions insists on a revision in every row. It reads text as numbers or else as times, so that 10 comes after 9.
func (b *binder) checkRevisions(ctx context.Context) error {
	rule := &b.rule
	if rule.RevisionColumn == "" {
		return nil
	}
	column := b.table.Column(rule.RevisionColumn)
	switch {
	case column.Kind == sqlgen.KindOther:
		return fault.Inputf("column %q is %s, and --revision-column needs numbers or times", column.Name, column.Type)
	case column.Kind != sqlgen.KindText:
		return b.checkOrders(ctx, column, "a revision")
	case column.Name == rule.TimeColumn:
		rule.RevisionFormat = rule.TimeFormat
	}
	best, err := b.readColumn(ctx, column, rule.RevisionFormat, parse.FormatNumber)
	if err != nil {
		return err
	}
	if !best.readsAll() {
		return fault.Inputf("column %q holds %q, which cannot be read as a revision: a number or a time", column.Name, best.unreadable)
	}
	rule.RevisionFormat = best.format
	if best.format == parse.FormatNumber {
		trailingZeros, err := b.probe(ctx, column, b.table.IsLike(column, "%._%0"))
		if err != nil {
			return err
		}
		if trailingZeros[0].read > 0 {
			b.notes = append(b.notes, fmt.Sprintf("The revisions in %s are read as decimal numbers, so 1.10 comes before 1.9.", column.Name))
		}
	}
	return b.checkFilled(ctx, column, "a revision")
}

func (b *binder) checkFilled(ctx context.Context, column sqlgen.Column, what string) error {
	empty, err := engine.SelectOne[int64](ctx, b.reader, b.table.Empties(column))
	if err != nil || empty == 0 {
		return err
	}
	return fault.Inputf("column %q is empty in %s, which cannot be put in order without %s", column.Name, words.Rows(empty), what)
}

// checkOrders refuses an empty value, NaN and infinity in a column that orders rows.
func (b *binder) checkOrders(ctx context.Context, column sqlgen.Column, what string) error {
	if err := b.checkFilled(ctx, column, what); err != nil {
		return err
	}
	if column.Kind != sqlgen.KindNumber || strings.Contains(strings.ToLower(column.Type), "int") {
		return nil
	}
	numbers, _, err := b.readNumbers(ctx, column, false)
	if err != nil || numbers.readsAll() {
		return err
	}
	return fault.Inputf("column %q holds %q, which puts nothing in order", column.Name, numbers.unreadable)
}
