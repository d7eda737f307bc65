package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
)

// The days that a row can be on: the years 1 to 9999. Undated rows get a day of their own
// just before them, so that no filter or grouping has a NULL to lose them by.
const (
	FirstDay audit.Date = -719162
	LastDay  audit.Date = 2932896
	Undated             = FirstDay - 1
)

// Span is a run of days, both ends included.
type Span struct{ From, To audit.Date }

// Days is a set of days, as ascending spans that neither overlap nor touch.
type Days []Span

// NewDays joins spans into a set.
func NewDays(spans ...Span) Days {
	spans = slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	var days Days
	for _, span := range spans {
		switch last := len(days) - 1; {
		case span.To < span.From:
		case last >= 0 && span.From <= days[last].To+1:
			days[last].To = max(days[last].To, span.To)
		default:
			days = append(days, span)
		}
	}
	return days
}

// AllDays is every row, dated or not.
func AllDays() Days { return Days{{Undated, LastDay}} }

// UndatedDays is the undated rows, which are all the rows of a table with no time column.
func UndatedDays() Days { return Days{{Undated, Undated}} }

// DaysOf returns the days of the ranges. Only a whole range includes the undated rows.
func DaysOf(ranges ...audit.Range) Days {
	var spans []Span
	for _, r := range ranges {
		if r.IsWhole() {
			return AllDays()
		}
		span := Span{FirstDay, LastDay}
		if r.From != nil {
			span.From = max(FirstDay, *r.From)
		}
		if r.To != nil {
			span.To = min(LastDay, *r.To)
		}
		spans = append(spans, span)
	}
	return NewDays(spans...)
}

// DaysAt returns the set of some dates.
func DaysAt(dates ...audit.Date) Days {
	spans := make([]Span, len(dates))
	for i, date := range dates {
		spans[i] = Span{date, date}
	}
	return NewDays(spans...)
}

// With returns the days that are in either set.
func (d Days) With(other Days) Days { return NewDays(slices.Concat(d, other)...) }

// Intersect returns the days that are in both sets.
func (d Days) Intersect(other Days) Days {
	var spans []Span
	for _, a := range d {
		for _, b := range other {
			spans = append(spans, Span{max(a.From, b.From), min(a.To, b.To)})
		}
	}
	return NewDays(spans...)
}

// Without returns the days that are not in other.
func (d Days) Without(other Days) Days {
	rest, from := Days{}, Undated
	for _, span := range other {
		rest, from = append(rest, Span{from, span.From - 1}), span.To+1
	}
	return d.Intersect(append(rest, Span{from, LastDay}))
}

// Contains reports whether a day is in the set.
func (d Days) Contains(day audit.Date) bool {
	return slices.ContainsFunc(d, func(span Span) bool { return span.From <= day && day <= span.To })
}

// Dated returns the set without the undated rows.
func (d Days) Dated() Days { return d.Without(UndatedDays()) }

// Ranges returns the dated days as closed ranges. It is never nil.
func (d Days) Ranges() []audit.Range {
	ranges := []audit.Range{}
	for _, span := range d.Dated() {
		ranges = append(ranges, audit.Range{From: &span.From, To: &span.To})
	}
	return ranges
}

// Coarsen closes the smallest gaps until at most limit spans are left, to keep a filter short.
func (d Days) Coarsen(limit int) Days {
	if len(d) <= limit {
		return d
	}
	gaps := make([]Span, len(d)-1)
	for i := range gaps {
		gaps[i] = Span{d[i].To + 1, d[i+1].From - 1}
	}
	slices.SortStableFunc(gaps, func(a, b Span) int { return cmp.Compare(a.To-a.From, b.To-b.From) })
	return NewDays(slices.Concat(d, gaps[:len(d)-limit])...)
}

func (d Days) isAll() bool { return slices.Equal(d, AllDays()) }

// holds is a condition that first and last both lie in one of the spans.
func (d Days) holds(first, last string) string {
	if len(d) == 0 {
		return "FALSE"
	}
	terms := make([]string, len(d))
	for i, span := range d {
		terms[i] = fmt.Sprintf("%s BETWEEN %d AND %d", first, span.From, span.To)
		if first != last {
			terms[i] = fmt.Sprintf("%s >= %d AND %s <= %d", first, span.From, last, span.To)
		}
	}
	return either(terms)
}

// holdsRepeat is a condition that all the rows of a repeated key, from first to last, are in the set.
func (d Days) holdsRepeat(first, last string) string {
	return fmt.Sprintf("((row_count = 2 AND %s AND %s) OR %s)", d.holds(first, first), d.holds(last, last), d.holds(first, last))
}

// either joins one or more conditions with OR.
func either(conditions []string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}
