package collect

import (
	"context"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func mayHoldNumbers(column sqlgen.Column) bool {
	return column.Kind == sqlgen.KindNumber || column.Kind == sqlgen.KindText
}

// chooseNumberFormat chooses one format of thousands and decimals for a column, and stores it in b.table, so that
// Dialect.Number reads it from then on. What to do about the values that it cannot read is for the caller to decide.
func (b *binder) chooseNumberFormat(ctx context.Context, column sqlgen.Column, areCounts bool) (reading, error) {
	numbers, mayBeGrouped, err := b.readNumbers(ctx, column, areCounts)
	if err != nil || column.Kind != sqlgen.KindText || (numbers.readsAll() && !mayBeGrouped) {
		return numbers, err
	}
	examples, err := engine.Select[string](ctx, b.reader, b.table.NumberShapes(column))
	if err != nil {
		return numbers, err
	}
	var shapes parse.Numbers
	for _, example := range examples {
		shapes.Add(example)
	}
	format, assumed, err := shapes.Settle(areCounts, b.table.DecimalComma)
	if err != nil {
		return numbers, fault.Inputf("column %q %w", column.Name, err)
	}
	if assumed != "" {
		b.notes = append(b.notes, fmt.Sprintf("In column %s, %s.", column.Name, assumed))
	}
	if format == parse.Plain {
		return numbers, nil
	}
	column.NumberFormat = format
	b.table = b.table.With(column)
	numbers, _, err = b.readNumbers(ctx, column, areCounts)
	return numbers, err
}

// readNumbers reads counts only if they are whole and from 0. It also reports a value like 1.234, which may mean 1234.
func (b *binder) readNumbers(ctx context.Context, column sqlgen.Column, areCounts bool) (numbers reading, mayBeGrouped bool, err error) {
	number := b.table.Dialect.Number(column)
	if areCounts {
		number = b.table.IsCount(column)
	}
	readings, err := b.probe(ctx, column, number, b.table.MayBeGrouped(column))
	if err != nil {
		return numbers, false, err
	}
	return readings[0], readings[1].read > 0, nil
}

// checkCounts refuses an empty count too: it is unknown, not zero.
func (b *binder) checkCounts(ctx context.Context) error {
	if b.rule.CountColumn == "" {
		return nil
	}
	column := b.table.Column(b.rule.CountColumn)
	if !mayHoldNumbers(column) {
		return fault.Inputf("column %q is %s, which is not a count; name another with --count-column", column.Name, column.Type)
	}
	counts, err := b.chooseNumberFormat(ctx, column, true)
	if err != nil {
		return err
	}
	if !counts.readsAll() {
		return fault.Inputf("column %q holds %q, which is not a count; --count-column needs whole numbers from 0", column.Name, counts.unreadable)
	}
	rows, err := engine.SelectOne[int64](ctx, b.reader, sqlgen.NewSource(b.table, audit.Rule{}).Count(sqlgen.AllDays()))
	if err != nil || rows <= counts.values {
		return err
	}
	return fault.Inputf("column %q is empty in %d of the rows; --count-column needs a count in each", column.Name, rows-counts.values)
}

// checkMeasure insists that every value of a measure can be added up.
func (b *binder) checkMeasure(ctx context.Context, name string) error {
	column := b.table.Column(name)
	if !mayHoldNumbers(column) {
		return fault.Inputf("column %q is %s, and --measure needs numbers", name, column.Type)
	}
	numbers, err := b.chooseNumberFormat(ctx, column, false)
	if err == nil && column.Kind == sqlgen.KindText && b.table.RoundsText {
		numbers, err = b.keepDecimals(ctx, b.table.Column(name), numbers)
	}
	if err != nil || numbers.readsAll() {
		return err
	}
	return fault.Inputf("column %q holds %q, which is not a number that --measure can add up; "+
		"if in a text file it stands for no value, give %s", name, numbers.unreadable, words.Command("--null", numbers.unreadable))
}

// keepDecimals reads a column again with more decimals if its text has them, and says if even those are too few.
func (b *binder) keepDecimals(ctx context.Context, column sqlgen.Column, numbers reading) (reading, error) {
	hasDecimals := func(count int) string { return b.table.IsLike(column, "%."+strings.Repeat("_", count)+"%") }
	found, err := b.probe(ctx, column, hasDecimals(10), b.table.IsLike(column, "%e-%"), hasDecimals(19))
	if err != nil {
		return numbers, err
	}
	needMore := found[0].read + found[1].read
	tooLong := found[2].read
	if tooLong > 0 {
		b.notes = append(b.notes, fmt.Sprintf("The values of %s were rounded to 18 decimals before they were added up.", column.Name))
	}
	if needMore > 0 {
		column.Fine = true
		b.table = b.table.With(column)
		numbers, _, err = b.readNumbers(ctx, column, false)
	}
	return numbers, err
}
