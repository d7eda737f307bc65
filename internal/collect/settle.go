package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/spelling"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// These days are in 1973 and 2200. An epoch format that gives others has the wrong unit, or was given 20260907103000.
const firstEpochDay, lastEpochDay = 1158, 84006

// threePairs stands among the formats for dates like 26/09/07, which may also start with the year.
const threePairs = "three pairs"

// settle chooses one format for the whole of each column that is not stored as what the rule reads it as.
func settle(ctx context.Context, reader engine.Reader, rule audit.Rule, needs Needs) (*sqlgen.Source, error) {
	p := &prober{reader: reader, table: reader.Table(), zone: rule.TZ}
	if rule.TimeFormat == sqlgen.FormatMonthFirst || rule.TimeFormat == sqlgen.FormatDayFirst {
		p.order = rule.TimeFormat
	}
	var err error
	if rule.TimeFormat, err = p.timeFormat(ctx, rule.TimeColumn, rule.TimeFormat, needs); err != nil {
		return nil, err
	}
	if rule.ArrivalColumn != "" {
		if rule.ArrivalFormat, err = p.arrivalFormat(ctx, rule, needs); err != nil {
			return nil, err
		}
	}
	if needs.ArrivalTimes && rule.ArrivalColumn != "" && rule.TimeColumn != "" &&
		(rule.ArrivalFormat == sqlgen.FormatNumber || p.table.Column(rule.ArrivalColumn).Kind == sqlgen.KindNumber) {
		if rule.ArrivalFormat, err = p.epochArrivals(ctx, rule); err != nil {
			return nil, err
		}
	}
	if rule.CountColumn != "" {
		if err := p.checkCounts(ctx, p.table.Column(rule.CountColumn)); err != nil {
			return nil, err
		}
	}
	if err := p.settleKind(ctx, &rule); err != nil {
		return nil, err
	}
	source := sqlgen.NewSource(p.table, rule)
	source.Notes = p.notes
	return source, nil
}

type prober struct {
	reader engine.Reader
	table  sqlgen.Table
	zone   string
	// order is the format that was given, if it only says whether the day or the month is first.
	order string
	notes []string
}

// reading is how well one format reads a column.
type reading struct {
	format string
	// values counts what is not empty, and read what the format reads. unread is a value that it does not.
	values, read int64
	unread       string
}

func (p *prober) timeFormat(ctx context.Context, name, given string, needs Needs) (string, error) {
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
	// The order may have been given for the arrival column or a history.
	if err == nil && best.values > 0 && best.read == 0 && p.order != "" {
		best, err = p.best(ctx, column, "", true)
	}
	if err == nil && best.values > 0 && best.read == 0 && (needs.Days || given != "") {
		err = fault.Inputf("no value of column %q can be read as a time, such as %q; say how it is written with --time-format, as in '%%d.%%m.%%Y %%H:%%M'", name, best.unread)
	}
	return best.format, err
}

// arrivalFormat insists on every value, as an unread one would change which row is kept.
func (p *prober) arrivalFormat(ctx context.Context, rule audit.Rule, needs Needs) (string, error) {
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
func (p *prober) best(ctx context.Context, column sqlgen.Column, format string, detect bool) (reading, error) {
	progress.Step(ctx, "Check the format of "+column.Name)
	first := []string{format}
	if format == "" {
		first = []string{sqlgen.FormatISO}
	}
	readings, err := p.try(ctx, column, first, detect)
	if err != nil {
		return reading{}, err
	}
	// A few bad values in an ISO column are not worth a pass in every other format.
	best := readings[0]
	if !detect || best.read == best.values {
		return best, nil
	}
	if best.read > best.values/2 && format == "" {
		return p.orPrinted(ctx, column, best)
	}
	// Nor is a column of numbers in one unit, none of which any other format can read.
	if epoch := epochFormatOf(best.unread); epoch != "" && format == "" && best.read == 0 && !compactStart.MatchString(best.unread) {
		if r, err := p.try(ctx, column, []string{epoch}, detect); err != nil {
			return reading{}, err
		} else if r[0].read == r[0].values {
			return r[0], nil
		}
	}
	formats := slices.DeleteFunc(sqlgen.TimeFormats(), func(f string) bool { return f == first[0] })
	others, err := p.try(ctx, column, append(formats, threePairs), detect)
	if err != nil {
		return reading{}, err
	}
	of := func(format string) reading { return others[slices.Index(formats, format)] }
	for _, other := range others[:len(formats)] {
		if other.read > best.read || (other.read == best.read && other.read > 0 && other.format == p.order) {
			best = other
		}
	}
	switch {
	case best.format == p.order:
	case best.format == sqlgen.FormatMonthFirst && of(sqlgen.FormatDayFirst).read == best.read:
		err = fault.Inputf("the dates in column %q, such as %q, could have the month or the day first; give --time-format %s or --time-format %s",
			column.Name, readings[0].unread, sqlgen.FormatMonthFirst, sqlgen.FormatDayFirst)
	case best.format == sqlgen.FormatDayFirst && others[len(formats)].read > 0:
		err = fault.Inputf("the dates in column %q, such as %q, could have the day or the year first; give --time-format %s, or a pattern like '%%y/%%m/%%d %%H:%%M'",
			column.Name, readings[0].unread, sqlgen.FormatDayFirst)
	}
	if err != nil {
		return best, err
	}
	return p.orCompact(ctx, column, best)
}

// orPrinted returns a better reading of a mostly ISO column, if the rest is as a program prints it.
func (p *prober) orPrinted(ctx context.Context, column sqlgen.Column, iso reading) (reading, error) {
	if !spelling.LooksPrinted(iso.unread) {
		return iso, nil
	}
	readings, err := p.try(ctx, column, sqlgen.PrintedFormats(), true)
	return mostRead(append([]reading{iso}, readings...)), err
}

// mostRead returns the first of the readings that read the most.
func mostRead(readings []reading) reading {
	return slices.MaxFunc(readings, func(a, b reading) int { return cmp.Compare(a.read, b.read) })
}

// epochFormatOf returns the format in which a value is a likely time, or "" if it is not such a number.
func epochFormatOf(value string) string {
	number, _ := strconv.ParseFloat(value, 64)
	day := number / (24 * 60 * 60)
	for _, format := range sqlgen.EpochFormats() {
		if day >= firstEpochDay && day <= lastEpochDay {
			return format
		}
		day /= 1000
	}
	return ""
}

func (p *prober) try(ctx context.Context, column sqlgen.Column, formats []string, detect bool) ([]reading, error) {
	expressions := make([]string, len(formats))
	for i, format := range formats {
		if format == sqlgen.FormatNumber {
			expressions[i] = p.table.Dialect.Number(column)
			continue
		}
		if format == threePairs {
			expressions[i] = fmt.Sprintf("CASE WHEN CONCAT(REPLACE(TRIM(%s), '-', '/'), ' ') LIKE '__/__/__ %%' THEN 1 END", p.table.Dialect.Text(column))
			continue
		}
		if detect && slices.Contains(sqlgen.CompactFormats(), format) {
			expressions[i] = p.likelyCompact(column, format)
			continue
		}
		clock := p.table.Dialect.Clock(column, format, p.zone)
		if expressions[i] = clock.Moment; detect && slices.Contains(sqlgen.EpochFormats(), format) {
			expressions[i] = fmt.Sprintf("CASE WHEN %s BETWEEN %d AND %d THEN 1 END", clock.Day, firstEpochDay, lastEpochDay)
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
