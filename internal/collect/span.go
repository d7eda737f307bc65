package collect

import (
	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/words"
)

// maxDays bounds the days that an audit lists where no range does. One row a year could otherwise make three million.
const maxDays = 100_000

// checkSpan counts the days as the audit would list them: with the empty ones, except in gaps of over a year.
func checkSpan(days []audit.DayCount, column string) error {
	listed := 0
	for i := 1; i < len(days); i++ {
		if gap := int(days[i].Date - days[i-1].Date); gap <= convention.LongestGap {
			listed += gap
		} else {
			listed++
		}
	}
	if listed < maxDays {
		return nil
	}
	return fault.Inputf("the times in %q cover more than %s days, from %s to %s, which is the limit; check --time-column and --time-format, or give --from and --to",
		column, words.Number(maxDays), days[0].Date, days[len(days)-1].Date)
}
