package collect

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// firstCompactDay is in 1900. No earlier year is taken for a date, as today's epochs start with 17.
const firstCompactDay = -25567

// compactStart matches the numbers that start like a date from 1900 to 2199.
var compactStart = regexp.MustCompile(`^\s*(19|2[01])\d{6}`)

// likelyCompact is NULL unless a value has all the digits of a compact format, and is a likely time in it.
func (p *prober) likelyCompact(column sqlgen.Column, format string) string {
	d := p.table.Dialect
	digits, _ := column.Respelled(d, format)
	length := len(format) + 2 // Each directive stands for two digits, but %Y for four.
	return fmt.Sprintf("CASE WHEN LENGTH(%s) = %d THEN CASE WHEN %s BETWEEN %d AND %d THEN 1 END END",
		digits.SQL, length, d.Clock(column, format, p.zone).Day, firstCompactDay, lastEpochDay)
}

// orCompact weighs dates like 20260907 against the best named format, which is an epoch or reads little.
func (p *prober) orCompact(ctx context.Context, column sqlgen.Column, best reading) (reading, error) {
	isEpoch := slices.Contains(sqlgen.EpochFormats(), best.format)
	if !isEpoch && best.read > best.values/2 {
		return best, nil
	}
	readings, err := p.try(ctx, column, sqlgen.CompactFormats(), true)
	if err != nil {
		return best, err
	}
	compact := mostRead(readings)
	switch {
	case isEpoch && compact.read > best.read/2 && compact.read <= best.read:
		return best, fault.Inputf("the numbers in column %q could be dates with no separators, or count from 1970; "+
			"give --time-format '%s' for dates, or --time-format %s", column.Name, compact.format, best.format)
	case compact.read > best.read && (isEpoch || compact.read > compact.values/2):
		return compact, nil
	}
	return best, nil
}
