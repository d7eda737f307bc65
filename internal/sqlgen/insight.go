package sqlgen

import (
	"cmp"
	"fmt"
	"time"
)

// corrected is every row of some days, and the ranking that says which of them should not count.
type corrected struct {
	selection
	// Repeats is nil if no key repeats.
	Repeats *selection
}

func (s *Source) corrected(days Days, repeats Window, carry ...Term) corrected {
	c := corrected{selection: selection{Source: s, scope: only(days), Carry: carry}}
	if len(repeats.Days) > 0 {
		c.Repeats = &selection{Source: s, scope: s.Scope(days).Within(repeats), Carry: carry}
	}
	return c
}

// Sums totals each measure by day, as it is stored and in the rows that should not count.
func (s *Source) Sums(days Days, repeats Window) string {
	carry := []Term{{"direction", cmp.Or(s.Sign(), "1")}}
	var sums []string
	for i, name := range s.Rule.MeasureColumns {
		value := fmt.Sprintf("measure_%d", i)
		carry = append(carry, Term{value, s.Dialect.Number(s.Column(name))})
		// As text, which every driver hands over exactly.
		for _, sum := range []string{"SUM(%s)", "SUM(CASE WHEN direction = 1 THEN %s ELSE -%[1]s END)"} {
			sums = append(sums, s.Dialect.Text(Column{SQL: fmt.Sprintf(sum, value), Kind: KindNumber}))
		}
	}
	c := s.corrected(days, repeats, carry...)
	// A row of the range may be replaced by one outside it.
	if s.Rule.RevisionColumn != "" && !days.isAll() {
		c.Repeats = new(s.amongAll(days))
		c.Repeats.Carry = carry
	}
	c.Args = struct{ Sums []string }{sums}
	return Render(s.Dialect, "sums", c)
}

// Breakdown counts rows and copies for at most limit values of the rule's by column. A copy weighs as much as copyWeight rows.
func (s *Source) Breakdown(days Days, repeats Window, copyWeight int64, limit int) string {
	c := s.corrected(days, repeats, Term{"by_value", s.Dialect.Text(s.Column(s.Rule.ByColumn))})
	c.Args = struct{ CopyWeight, Limit int64 }{copyWeight, int64(limit)}
	return Render(s.Dialect, "breakdown", c)
}

// HasLateness reports whether rows have both a time of their own and a time of arrival.
func (s *Source) HasLateness() bool {
	return s.clock != nil && s.arrivalClock() != nil && s.Rule.ArrivalColumn != s.Rule.TimeColumn
}

// Lateness measures how late the first arrivals are, and finds the days that changed more than grace after a row's time.
func (s *Source) Lateness(days Days, repeats Window, grace, allowed time.Duration) string {
	arrival := s.arrivalClock()
	seconds := wholeNumber(s.Dialect, fmt.Sprintf("FLOOR((%s - %s) / 1e6)", arrival.Micros(arrival.Moment), s.Micros(s.Moment())))
	c := s.corrected(days, repeats, Term{"seconds", seconds}, Term{"arrival_day", arrival.Day})
	c.Args = struct{ Grace, Allowed int64 }{int64(grace.Seconds()), int64(allowed.Seconds())}
	return Render(s.Dialect, "lateness", c)
}
