package sqlgen

import (
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/internal/parse"
)

// This file has Probe and its readings: expressions that are NULL for the values that they do not accept.

const (
	// FirstEpochDay is in 1973. An epoch format that gives an earlier day has the wrong unit.
	FirstEpochDay = 1158
	// LastEpochDay is in 2200. One that gives a later day has the wrong unit too, or was given 20260907103000.
	LastEpochDay = 84006
	// firstCompactDay is in 1900. No earlier year is taken for a date, as today's epochs start with 17.
	firstCompactDay = -25567
	// ThreePairs stands among the formats for dates like 26/09/07, which may also start with the year.
	ThreePairs = "three pairs"
)

// Probe tries readings of a column: expressions that are NULL where they cannot read it.
func (t Table) Probe(column Column, readings []string) string {
	return Render(t.Dialect, "probe", struct {
		From, All, Text, Empty string
		Readings               []string
	}{t.From, t.All(), t.Dialect.Text(column), t.isEmpty(column), readings})
}

// Empties counts the rows in which a column is NULL or empty.
func (t Table) Empties(column Column) string {
	return Render(t.Dialect, "empties", struct{ From, All, Empty string }{t.From, t.All(), t.isEmpty(column)})
}

func accepting(condition string, args ...any) string {
	return When(fmt.Sprintf(condition, args...), "1")
}

// InFormat accepts the values that a format reads. With likelyOnly, a number must also give a likely time.
func (t Table) InFormat(column Column, format, zone string, likelyOnly bool) string {
	switch format {
	case parse.FormatNumber:
		return t.Dialect.Number(column)
	case ThreePairs:
		return accepting("CONCAT(REPLACE(TRIM(%s), '-', '/'), ' ') LIKE '__/__/__ %%'", t.Dialect.Text(column))
	}
	clock := t.Dialect.Clock(column, format, zone)
	switch {
	case likelyOnly && slices.Contains(parse.EpochFormats(), format):
		return accepting("%s BETWEEN %d AND %d", clock.Day, FirstEpochDay, LastEpochDay)
	case likelyOnly && slices.Contains(parse.CompactFormats(), format):
		digits, _ := column.Respelled(t.Dialect, format)
		length := len(format) + 2 // Each directive stands for two digits, but %Y for four.
		likely := accepting("%s BETWEEN %d AND %d", clock.Day, firstCompactDay, LastEpochDay)
		return fmt.Sprintf("CASE WHEN LENGTH(%s) = %d THEN %s END", digits.SQL, length, likely)
	}
	return clock.Moment
}

// IsLike accepts the numbers whose text, in lower case and with no thousands separators, matches a pattern of LIKE.
func (t Table) IsLike(column Column, pattern string) string {
	return accepting("LOWER(%s) LIKE '%s'", t.Dialect.Text(column.Ungrouped(t.Dialect)), pattern)
}

// IsCount accepts whole numbers from 0.
func (t Table) IsCount(column Column) string {
	return accepting("%s BETWEEN 0 AND 1e15 AND %[1]s = FLOOR(%[1]s)", t.Dialect.Number(column))
}

// MayBeGrouped accepts a value like 1.234, which reads plainly and may yet mean 1234.
func (t Table) MayBeGrouped(column Column) string {
	return accepting("TRIM(%s) LIKE '%%.___'", t.Dialect.Text(column))
}

// SoonAfter accepts the rows in which one clock's day falls within a year or so after the other's.
func SoonAfter(later, earlier Clock) string {
	return accepting("%s - %s BETWEEN -1 AND 400", later.Day, earlier.Day)
}
