package collect

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// chooseTimeFormat chooses one format for the whole of a time column that holds text or numbers.
func (b *binder) chooseTimeFormat(ctx context.Context) error {
	given := b.rule.TimeFormat
	if given == parse.FormatMonthFirst || given == parse.FormatDayFirst {
		b.dateOrder = given
	}
	if b.rule.TimeColumn == "" {
		b.rule.TimeFormat = ""
		return nil
	}
	column := b.table.Column(b.rule.TimeColumn)
	switch {
	case column.Kind == sqlgen.KindTime:
		b.rule.TimeFormat = ""
		return nil
	case column.Kind == sqlgen.KindOther:
		return fault.Inputf("column %q is %s, which is not a time; name another with --time-column", column.Name, column.Type)
	case b.isPlanned && given != "":
		return nil
	}
	if format, found := b.formatOfSample(ctx, column, given); found {
		b.rule.TimeFormat = format
		return nil
	}
	best, err := b.readColumn(ctx, column, given, parse.FormatISO)
	// The order of day and month may have been given for the arrival column or a history.
	if err == nil && best.readsNone() && b.dateOrder != "" {
		best, err = b.readColumn(ctx, column, "", parse.FormatISO)
	}
	if err != nil {
		return err
	}
	if best.readsNone() && (b.Days || given != "") {
		return fault.Inputf("no value of column %q can be read as a time, such as %q; "+
			"say how it is written with --time-format, as in '%%d.%%m.%%Y %%H:%%M'", column.Name, best.unreadable)
	}
	b.rule.TimeFormat = best.format
	return nil
}

// formatOfSample returns the one format that reads all of a free sample. Any doubt is left to the whole column to settle.
func (b *binder) formatOfSample(ctx context.Context, column sqlgen.Column, given string) (string, bool) {
	sampler, ok := b.reader.(engine.Sampler)
	if !ok {
		return "", false
	}
	onSample := *b
	onSample.table, ok = sampler.Sample(ctx, column)
	if !ok {
		return "", false
	}
	best, err := onSample.readColumn(ctx, column, given, parse.FormatISO)
	return best.format, err == nil && best.values > 0 && best.readsAll()
}

// chooseArrivalFormat insists on every value, as an unread one would change which row is kept.
func (b *binder) chooseArrivalFormat(ctx context.Context) error {
	rule := &b.rule
	if rule.ArrivalColumn == "" {
		return nil
	}
	column := b.table.Column(rule.ArrivalColumn)
	switch {
	case column.Kind == sqlgen.KindTime || column.Kind == sqlgen.KindNumber:
		rule.ArrivalFormat = ""
		return nil
	case column.Kind == sqlgen.KindOther:
		return fault.Inputf("column %q is %s, which is neither a time nor a number; name it with --delivery-columns instead",
			column.Name, column.Type)
	case column.Name == rule.TimeColumn:
		rule.ArrivalFormat = rule.TimeFormat
	}
	// An apply is held to the plan's checksum, so where a pass is billed, it need not look for values that have come since.
	// That is not so in a change stream, where a new row that cannot be placed may belong between a copy and its original.
	isHeldToPlan := b.isPlanned && isBilled(b.reader) && rule.DiffColumn == ""
	if rule.ArrivalFormat != "" && (b.removesNothing || isHeldToPlan) {
		return nil
	}
	// The time column's format is tried before any other, as it tells the day from the month.
	if rule.ArrivalFormat == "" && rule.TimeFormat != "" && !isEpoch(rule.TimeFormat) {
		asTime, err := b.readColumn(ctx, column, rule.TimeFormat, "")
		if err != nil || asTime.readsAll() {
			rule.ArrivalFormat = asTime.format
			return err
		}
	}
	best, err := b.readColumn(ctx, column, rule.ArrivalFormat, parse.FormatNumber)
	if err != nil {
		return err
	}
	if !best.readsAll() {
		return fault.Inputf("column %q holds %q, which cannot be read as an arrival time or number; "+
			"mend it, give --time-format, or use --delivery-columns instead", column.Name, best.unreadable)
	}
	rule.ArrivalFormat = best.format
	return nil
}

// findArrivalEpoch finds the unit in which a column of numbers says when rows landed, unless it is a mere sequence.
// An offset can be as large as a time, so nearly all must fall soon after the rows' own times.
func (b *binder) findArrivalEpoch(ctx context.Context) error {
	rule := &b.rule
	if !b.wantsArrivalTimes || rule.ArrivalColumn == "" || rule.TimeColumn == "" {
		return nil
	}
	column := b.table.Column(rule.ArrivalColumn)
	if rule.ArrivalFormat != parse.FormatNumber && column.Kind != sqlgen.KindNumber {
		return nil
	}
	if rule.ArrivalColumn == rule.TimeColumn {
		rule.ArrivalFormat = rule.TimeFormat
		return nil
	}
	eventTime := b.table.Dialect.Clock(b.table.Column(rule.TimeColumn), rule.TimeFormat, rule.TZ)
	var tests []string
	for _, format := range parse.EpochFormats() {
		arrival := b.table.Dialect.Clock(column, format, rule.TZ)
		tests = append(tests, arrival.Day, sqlgen.SoonAfter(arrival, eventTime))
	}
	readings, err := b.probe(ctx, column, tests...)
	if err != nil {
		return err
	}
	for i, format := range parse.EpochFormats() {
		times, soon := readings[2*i], readings[2*i+1]
		if times.values > 0 && times.readsAll() && 10*soon.read >= 8*soon.values {
			rule.ArrivalFormat = format
			break
		}
	}
	return nil
}
