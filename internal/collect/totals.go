package collect

import (
	"context"
	"math/big"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const totalsAdvice = "which would count every value twice; remove that line, or leave out --measure"

// checkNoTotalsLine stops a sum that takes in an export's line of totals. Such a line has no time, so a range leaves it out.
func (q inquiry) checkNoTotalsLine(ctx context.Context, in audit.Input) error {
	rule := q.source.Rule
	hasUndated := in.Totals.UndatedRows > 0 || rule.TimeColumn == ""
	if len(rule.MeasureColumns) == 0 || !hasUndated {
		return nil
	}
	if len(rule.Key) > 0 && !convention.IsWholeRow(rule.Key) {
		if err := q.fill(ctx, sqlgen.UndatedDays()); err != nil {
			return err
		}
		labels, err := engine.One(ctx, q.reader, q.source.TotalLabels())
		if err != nil {
			return err
		}
		if labels.Int(0) > 0 {
			return fault.Inputf("%s has a line of totals, named so in %s, %s", q.source.Label, rule.Key[0], totalsAdvice)
		}
	}
	sums, err := engine.One(ctx, q.reader, q.source.TotalSums())
	if err != nil {
		return err
	}
	// A line of totals sums up at least two others.
	if 3*sums.Int(0) > in.Totals.Rows {
		return nil
	}
	for i, name := range rule.MeasureColumns {
		measure := in.Measures[name]
		if isHalf(sums[1+i], measure.Stored.String()) || isHalf(sums[1+i], measure.Corrected.String()) {
			return fault.Inputf("%s seems to have a line of totals, with no time or no key and the sum of all other values of %s, %s",
				q.source.Label, name, totalsAdvice)
		}
	}
	return nil
}

// isHalf compares two decimal numbers. Nothing is half of 0.
func isHalf(part, whole string) bool {
	p, isNumber := new(big.Rat).SetString(part)
	w, _ := new(big.Rat).SetString(whole)
	return isNumber && p.Sign() != 0 && p.Add(p, p).Cmp(w) == 0
}
