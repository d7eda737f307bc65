package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// firstEpochDay is in 1973. An epoch format that gives earlier days has the wrong unit, or was given no time at all.
const firstEpochDay = 1158

// settle chooses one format for the whole of each column that is not stored as what the rule reads it as.
func settle(ctx context.Context, reader engine.Reader, rule audit.Rule, needs Needs) (audit.Rule, error) {
	p := prober{reader, reader.Table(), rule.TZ}
	var err error
	if rule.TimeFormat, err = p.timeFormat(ctx, rule.TimeColumn, rule.TimeFormat, needs); err != nil {
		return rule, err
	}
	if rule.ArrivalColumn != "" {
		if rule.ArrivalFormat, err = p.arrivalFormat(ctx, rule, needs); err != nil {
			return rule, err
		}
	}
	if rule.CountColumn != "" {
		err = p.checkCounts(ctx, p.table.Column(rule.CountColumn))
	}
	return rule, err
}

type prober struct {
	reader engine.Reader
	table  sqlgen.Table
	zone   string
}

// reading is how well one format reads a column.
type reading struct {
	format string
	// values counts what is not empty, and read what the format reads. unread is a value that it does not.
	values, read int64
	unread       string
}

func (p prober) timeFormat(ctx context.Context, name, given string, needs Needs) (string, error) {
	if name == "" {
		return "", nil
	}
	column := p.table.Column(name)
	switch column.Kind {
	case sqlgen.KindTime:
		return "", nil
	case sqlgen.KindOther:
		return "", fault.Inputf("column %q is %s, which is not a time; name another with --time-column", name, column.Type)
	case sqlgen.KindText, sqlgen.KindNumber:
	}
	if needs.Settled && given != "" {
		return given, nil
	}
	best, err := p.best(ctx, column, given, given == "")
	if err == nil && best.values > 0 && best.read == 0 && (needs.Days || given != "") {
		err = fault.Inputf("no value of column %q can be read as a time, such as %q; say how it is written with --time-format, as in '%%d.%%m.%%Y %%H:%%M'", name, best.unread)
	}
	return best.format, err
}

// arrivalFormat insists on every value, as an unread one would change which row is kept.
func (p prober) arrivalFormat(ctx context.Context, rule audit.Rule, needs Needs) (string, error) {
	column := p.table.Column(rule.ArrivalColumn)
	switch column.Kind {
	case sqlgen.KindTime, sqlgen.KindNumber:
		return "", nil
	case sqlgen.KindOther:
		return "", fault.Inputf("column %q is %s, which is neither a time nor a number; name it with --delivery-columns instead", column.Name, column.Type)
	case sqlgen.KindText:
	}
	fixed := rule.ArrivalFormat
	if column.Name == rule.TimeColumn {
		fixed = rule.TimeFormat
	}
	if fixed != "" && needs.Lenient {
		return fixed, nil
	}
	// The time column's format goes before detection, as it settles day and month.
	if fixed == "" && rule.TimeFormat != "" && !slices.Contains(sqlgen.EpochFormats(), rule.TimeFormat) {
		if r, err := p.best(ctx, column, rule.TimeFormat, false); err != nil || r.read == r.values {
			return r.format, err
		}
	}
	best, err := p.best(ctx, column, cmp.Or(fixed, sqlgen.FormatNumber), fixed == "")
	if err == nil && best.read < best.values {
		err = fault.Inputf("column %q holds %q, which cannot be read as an arrival time or number; mend it, give --time-format, or use --delivery-columns instead", column.Name, best.unread)
	}
	return best.format, err
}

// best returns the reading of format or, to detect one, of whichever known format reads the most values.
func (p prober) best(ctx context.Context, column sqlgen.Column, format string, detect bool) (reading, error) {
	progress.Step(ctx, "Check the format of "+column.Name)
	first := []string{format}
	if format == "" {
		first = []string{sqlgen.FormatISO}
	}
	readings, err := p.try(ctx, column, first, detect)
	if err != nil {
		return reading{}, err
	}
	if !detect || readings[0].read == readings[0].values {
		return readings[0], nil
	}
	others, err := p.try(ctx, column, slices.DeleteFunc(sqlgen.TimeFormats(), func(f string) bool { return f == first[0] }), detect)
	if err != nil {
		return reading{}, err
	}
	best := readings[0]
	for _, other := range others {
		if other.read > best.read {
			best = other
		}
	}
	if best.format == sqlgen.FormatMonthFirst && slices.ContainsFunc(others, func(r reading) bool { return r.format == sqlgen.FormatDayFirst && r.read == best.read }) {
		return best, fault.Inputf("the dates in column %q, such as %q, could have the month or the day first; give --time-format %s or --time-format %s",
			column.Name, readings[0].unread, sqlgen.FormatMonthFirst, sqlgen.FormatDayFirst)
	}
	return best, nil
}

func (p prober) try(ctx context.Context, column sqlgen.Column, formats []string, detect bool) ([]reading, error) {
	expressions := make([]string, len(formats))
	for i, format := range formats {
		if format == sqlgen.FormatNumber {
			expressions[i] = p.table.Dialect.Number(column)
			continue
		}
		clock := p.table.Dialect.Clock(column, format, p.zone)
		if expressions[i] = clock.Moment; detect && slices.Contains(sqlgen.EpochFormats(), format) {
			expressions[i] = fmt.Sprintf("CASE WHEN %s >= %d THEN 1 END", clock.Day, firstEpochDay)
		}
	}
	row, err := engine.One(ctx, p.reader, p.table.Probe(column, expressions))
	if err != nil {
		return nil, err
	}
	readings := make([]reading, len(formats))
	for i, format := range formats {
		readings[i] = reading{format, row.Int(0), row.Int(1 + 2*i), row[2+2*i]}
	}
	return readings, nil
}

// checkCounts refuses an empty count too: it is unknown, not zero.
func (p prober) checkCounts(ctx context.Context, column sqlgen.Column) error {
	if column.Kind != sqlgen.KindText && column.Kind != sqlgen.KindNumber {
		return fault.Inputf("column %q is %s, which is not a count; name another with --count-column", column.Name, column.Type)
	}
	whole := fmt.Sprintf("CASE WHEN %s BETWEEN 0 AND 1e15 AND %[1]s = FLOOR(%[1]s) THEN 1 END", p.table.Dialect.Number(column))
	row, err := engine.One(ctx, p.reader, p.table.Probe(column, []string{whole}))
	if err != nil {
		return err
	}
	if row.Int(1) < row.Int(0) {
		return fault.Inputf("column %q holds %q, which is not a count; --count-column needs whole numbers from 0, with no separators", column.Name, row[2])
	}
	all, err := engine.One(ctx, p.reader, sqlgen.NewSource(p.table, audit.Rule{}).Count(sqlgen.AllDays()))
	if err == nil && all.Int(0) > row.Int(0) {
		err = fault.Inputf("column %q is empty in %d of the rows; --count-column needs a count in each", column.Name, all.Int(0)-row.Int(0))
	}
	return err
}
