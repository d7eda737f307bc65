package sqlgen

import (
	"fmt"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
)

// selection is what a query template is given: some of a source's rows, and what to do with them.
type selection struct {
	*Source
	scope     Scope
	conflicts dedupe.Conflicts
	// Carry is extra values that the ranking takes along.
	Carry   []Term
	Samples int
	// Sets asks a measure for the sets of keys and payloads too.
	Sets bool
	// OnlyRepeatedKeys is set if the source holds only the keyed rows that are read and whose keys may repeat.
	OnlyRepeatedKeys bool
	// EveryKey asks the ranking for the keys with one row too.
	EveryKey bool
	// RowIDs and LaterRows are as in Classification.
	RowIDs    string
	LaterRows int64
	// Args is a struct of what only one template needs. A type that embedded selection instead would have
	// every method of Source compiled again.
	Args any
}

// render fills in a template that needs some arguments of its own.
func (q selection) render(name string, args any) string {
	q.Args = args
	return Render(q.Dialect, name, q)
}

// query renders a template that needs only some rows, and the values to carry along.
func (s *Source) query(name string, scope Scope, carry ...Term) string {
	return Render(s.Dialect, name, selection{Source: s, scope: scope, Carry: carry})
}

// ReadFilter is true of the rows that are compared. Where a repeated key has a row in no partition,
// its window starts before the first, and so is cut to the partitions in which repeats were sought.
func (q selection) ReadFilter() string {
	filter, partitions := q.filter(q.scope.Read), q.scope.Read.Partitions
	if !q.HasPartitions() || !partitions.Contains(FirstDay) {
		return filter
	}
	if sought := q.partitionsOf(q.Scope(q.scope.Range).Read.Days); len(sought) > 0 {
		return q.Partitioning.Filter(sought) + " AND " + filter
	}
	return filter
}

func (q selection) RangeFilter() string { return q.OnDays(q.scope.Range) }

// ReadSpans has one span, from the first day that is read to the last, unless none is.
func (q selection) ReadSpans() Days { return q.scope.Read.Days.Coarsen(1) }

// HasLookback reports whether rows outside the range are read.
func (q selection) HasLookback() bool { return len(q.scope.Read.Days.Without(q.scope.Range)) > 0 }

// InRange is 1 or 0, of a row that is read.
func (q selection) InRange() string {
	if !q.HasLookback() {
		return "1"
	}
	return fmt.Sprintf("CASE WHEN %s THEN 1 ELSE 0 END", q.scope.Range.holds(q.Day(), q.Day()))
}

// CopiesShareTime reports a plain table in which every row counts once, and the time is compared with the payload.
func (q selection) CopiesShareTime() bool {
	return q.IsPlain() && q.Rule.CountColumn == "" && !q.HasLookback() && !q.IsTimedByLoader()
}

// isOrderedByPlace reports that a payload's first row in its file is the one to keep, or that its rows in a table are identical.
func (q selection) isOrderedByPlace() bool {
	return q.CopiesShareTime() && !q.OneRowPerKey() && q.Rule.ArrivalColumn == "" && (q.Position != "" || len(q.delivery) == 0)
}

// MostlyRepeats reports that so many of some rows belong to repeated keys that picking those out first would save too little.
func MostlyRepeats(repeated, rows int64) bool { return rows > 0 && 4*repeated >= 3*rows }

func (q selection) OneRowPerKey() bool {
	return q.conflicts == dedupe.KeepFirst || q.conflicts == dedupe.KeepLast
}

// Earliest orders the rows of one payload.
func (q selection) Earliest() string { return orderBy(q.Order(), " NULLS LAST") }

// Preferred orders the payloads of one key, the one to keep first.
func (q selection) Preferred() string {
	if q.conflicts == dedupe.KeepLast {
		return orderBy(q.Source.Order(), " DESC NULLS FIRST")
	}
	return orderBy(q.Source.Order(), " NULLS LAST")
}

func orderBy(order []Term, direction string) string {
	if len(order) == 0 {
		return "key_id" // Ties every row.
	}
	return SpellList(order, func(term Term) string { return term.Name + direction })
}

// DaysWhere lists the days of the rows that meet a condition.
func (s *Source) DaysWhere(condition string) string {
	return selection{Source: s}.render("days_where", struct{ Condition string }{condition})
}

// Classification says how much of the work of Classify to do.
type Classification struct {
	// Samples is how many of the most repeated keys to list.
	Samples int
	// CopiesOnly leaves the counts of keys at 0.
	CopiesOnly bool
	// EveryKey does not first pick out the keys that may repeat. The result is the same.
	EveryKey bool
	// RowIDs, if set, is the engine's own list of at least the rows whose keys repeat, from a survey of the same snapshot.
	RowIDs string
	// LaterRows, unless 0, is exactly how many of the rows that are read follow the first row of their key's hash.
	LaterRows int64
}

// Classify counts copies and conflicts.
func (s *Source) Classify(scope Scope, how Classification) string {
	carry := []Term{{"moment", s.Moment()}, {"weight", s.Weight()}}
	if how.Samples > 0 {
		carry = append(carry, Term{"label", s.label()})
	}
	clocks := []Term{{"copies", s.Micros("moment")}}
	if s.HasLateness() {
		arrival := s.arrivalClock()
		carry = append(carry, Term{"arrived", arrival.Moment})
		clocks = append(clocks, Term{"arrivals", arrival.Micros("arrived")})
	}
	rows := selection{Source: s, scope: scope, Carry: carry, Samples: how.Samples, RowIDs: how.RowIDs, LaterRows: how.LaterRows}
	rows.EveryKey = how.EveryKey || s.Sign() != ""
	sql := Render(s.Dialect, "classify", struct {
		selection
		Clocks     []Term
		HotKeyRows int
		CopiesOnly bool
	}{rows, clocks, convention.HotKeyRows, how.CopiesOnly})
	if s.OnClassify != nil {
		s.OnClassify(s, scope, sql)
	}
	return sql
}

// Differences gives a count, and then the conflicting keys that differ in each of Parts.
func (s *Source) Differences(days Days, repeats Window) string {
	if s.IsPlain() {
		return s.query("differences", only(days).Within(repeats))
	}
	parts := numbered("part", SpellEach(s.Parts(), func(part Term) string { return part.SQL }))
	return s.query("differences_by_design", s.Scope(days).Within(repeats), parts...)
}

// Count counts the records on the days.
func (s *Source) Count(days Days) string { return s.query("count", only(days)) }

// CountUnmerged counts the rows of the days that are stored, and that merges will remove.
func (s *Source) CountUnmerged(days Days) string {
	return "SELECT (" + s.At(s.Unmerged).Count(days) + ") - (" + s.Count(days) + ")"
}

// CountOutside counts the records that are not on the days.
func (s *Source) CountOutside(days Days) string { return s.query("count_outside", only(days)) }

// RepeatDays lists the days on which the repeated keys of some days have rows.
func (s *Source) RepeatDays(days Days) string { return s.query("repeat_days", s.Scope(days)) }

// Straddling counts the keys with rows both on the days and off them.
func (s *Source) Straddling(days Days) string {
	return Render(s.Dialect, "straddling", s.amongAll(days))
}

// amongAll reads every row, with those of the days in range.
func (s *Source) amongAll(days Days) selection {
	return selection{Source: s, scope: Scope{days, Window{Days: AllDays()}}}
}

// Checksum counts and checksums every row.
func (t Table) Checksum() string {
	return Render(t.Dialect, "checksum", selection{Source: &Source{Table: t}})
}
