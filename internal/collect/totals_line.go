package collect

import (
	"context"
	"math/big"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const totalsAdvice = "which would count every value twice; remove that line, or leave out --measure"

// checkNoTotalsLine stops a sum that takes in an export's line of totals. Such a line has no time, so a range leaves it out.
func (a *auditor) checkNoTotalsLine(ctx context.Context) error {
	in, rule := &a.Input, a.source.Rule
	hasUndated := in.Totals.UndatedRows > 0 || rule.TimeColumn == ""
	if len(rule.MeasureColumns) == 0 || !hasUndated {
		return nil
	}
	if len(rule.Key) > 0 && !convention.IsWholeRow(rule.Key) {
		if err := a.loadPayloads(ctx, sqlgen.UndatedDays()); err != nil {
			return err
		}
		labels, err := engine.SelectOne[int64](ctx, a.reader, a.source.TotalLabels())
		if err != nil {
			return err
		}
		if labels > 0 {
			return fault.Inputf("%s has a line of totals, named so in %s, %s", a.source.Label, rule.Key[0], totalsAdvice)
		}
	}
	suspects, err := engine.SelectOne[struct {
		Rows int64
		Sums []string
	}](ctx, a.reader, a.source.TotalSums())
	// A line of totals sums up at least two others.
	if err != nil || 3*suspects.Rows > in.Totals.Rows {
		return err
	}
	for i, name := range rule.MeasureColumns {
		measure := in.Measures[name]
		if isHalf(suspects.Sums[i], measure.Stored.String()) || isHalf(suspects.Sums[i], measure.Corrected.String()) {
			return fault.Inputf("%s seems to have a line of totals, with no time or no key and the sum of all other values of %s, %s",
				a.source.Label, name, totalsAdvice)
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
