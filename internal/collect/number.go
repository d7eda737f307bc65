package collect

import (
	"context"
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/spelling"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// settleNumbers chooses one format of thousands and decimals for a column of text or numbers, and stores it in
// p.table, so that Dialect.Number reads it from then on. If the numbers are counts, it reads only those that are
// whole and from 0. What to do about the values that it cannot read is for the caller to decide.
func (p *prober) settleNumbers(ctx context.Context, name string, counts bool) (reading, error) {
	column := p.table.Column(name)
	r, mayBeGrouped, err := p.readNumbers(ctx, column, counts)
	if err != nil || column.Kind != sqlgen.KindText || (r.read == r.values && !mayBeGrouped) {
		return r, err
	}
	shapes, err := p.reader.Query(ctx, p.table.NumberShapes(column))
	if err != nil {
		return r, err
	}
	var numbers spelling.Numbers
	for _, shape := range shapes {
		numbers.Add(shape[0])
	}
	var assumed string
	if column.NumberFormat, assumed, err = numbers.Settle(counts, p.table.DecimalComma); err != nil {
		return r, fault.Inputf("column %q %w", name, err)
	}
	if assumed != "" {
		p.notes = append(p.notes, fmt.Sprintf("In column %s, %s.", name, assumed))
	}
	if column.NumberFormat == spelling.Plain {
		return r, nil
	}
	p.table = p.table.With(column)
	r, _, err = p.readNumbers(ctx, column, counts)
	return r, err
}

// readNumbers also reports a value like 1.234, which reads plainly and may yet mean 1234.
func (p *prober) readNumbers(ctx context.Context, column sqlgen.Column, counts bool) (r reading, mayBeGrouped bool, err error) {
	number := p.table.Dialect.Number(column)
	if counts {
		number = fmt.Sprintf("CASE WHEN %s BETWEEN 0 AND 1e15 AND %[1]s = FLOOR(%[1]s) THEN 1 END", number)
	}
	grouped := fmt.Sprintf("CASE WHEN TRIM(%s) LIKE '%%.___' THEN 1 END", p.table.Dialect.Text(column))
	row, err := engine.One(ctx, p.reader, p.table.Probe(column, []string{number, grouped}))
	if err != nil {
		return r, false, err
	}
	return reading{values: row.Int(0), read: row.Int(1), unread: row[2]}, row.Int(3) > 0, nil
}

// checkCounts refuses an empty count too: it is unknown, not zero.
func (p *prober) checkCounts(ctx context.Context, column sqlgen.Column) error {
	if column.Kind != sqlgen.KindText && column.Kind != sqlgen.KindNumber {
		return fault.Inputf("column %q is %s, which is not a count; name another with --count-column", column.Name, column.Type)
	}
	r, err := p.settleNumbers(ctx, column.Name, true)
	if err != nil {
		return err
	}
	if r.read < r.values {
		return fault.Inputf("column %q holds %q, which is not a count; --count-column needs whole numbers from 0", column.Name, r.unread)
	}
	all, err := engine.One(ctx, p.reader, sqlgen.NewSource(p.table, audit.Rule{}).Count(sqlgen.AllDays()))
	if err == nil && all.Int(0) > r.values {
		err = fault.Inputf("column %q is empty in %d of the rows; --count-column needs a count in each", column.Name, all.Int(0)-r.values)
	}
	return err
}
