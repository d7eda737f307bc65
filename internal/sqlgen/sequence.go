package sqlgen

import (
	"slices"
	"strings"
	"time"
)

// largestNumber keeps the distance between any two numbers of a counter within 64 bits.
const largestNumber int64 = 4e18

// Sequence is a column that counts, within the values of some others.
type Sequence struct {
	Source *Source
	Column Column
	By     []Column
	// Days are those whose holes are wanted.
	Days Days
	// A hole next to a row that is newer than Grace, at Now, is recent.
	Now   time.Time
	Grace time.Duration
}

// sequenceQuery is what the templates of sequence.sql are given.
type sequenceQuery struct {
	*Source
	sequence Sequence
	read     Days
	Siblings []Term
	Limit    int
}

// query reads every row, since times are not in the order of the numbers, and a row of any day may fill a hole.
func (s Sequence) query(limit int) sequenceQuery {
	return sequenceQuery{Source: s.Source, sequence: s, read: AllDays(), Limit: limit}
}

// Survey counts the rows of some days and the counters with holes among them, and gives the bounds of some other columns.
func (s Sequence) Survey(read Days, siblings []Column) string {
	q := s.query(0)
	q.read = read
	q.Siblings = numbered("sibling", SpellEach(siblings, q.textOrNull))
	return Render(q.Dialect, "sequence_survey", q)
}

// Summary counts the holes by day, and gives the largest.
func (s Sequence) Summary(largest int) string {
	return Render(s.Source.Dialect, "sequence_summary", s.query(largest))
}

// Holes gives every hole, in order.
func (s Sequence) Holes() string { return Render(s.Source.Dialect, "sequence_list", s.query(0)) }

// Ends gives the first and last number of each counter, in order.
func (s Sequence) Ends(limit int) string {
	return Render(s.Source.Dialect, "sequence_ends", s.query(limit))
}

func (q sequenceQuery) textOrNull(column Column) string {
	if column.Kind == KindNumber {
		return q.Dialect.Text(column)
	}
	return "NULLIF(" + q.Dialect.Text(column) + ", '')"
}

// Counter is the values of By with LabelSeparator between them, or NULL if any is empty.
func (q sequenceQuery) Counter() string {
	by := q.sequence.By
	switch len(by) {
	case 0:
		return q.identity(nil)
	case 1:
		return q.textOrNull(by[0])
	}
	// Most engines' CONCAT takes NULL for no text.
	hasValue := func(column Column) string { return "NOT (" + q.isEmpty(column) + ")" }
	values := strings.Join(SpellEach(by, q.Dialect.Text), ", "+q.Dialect.Literal(LabelSeparator)+", ")
	return When(ofEach(by, hasValue), "CONCAT("+values+")")
}

// CounterID is equal where Counter is, and spares a row store, which sorts text slowly, where it can.
func (q sequenceQuery) CounterID() string {
	if by := q.sequence.By; q.RowStore && len(by) == 1 && isPlainInteger(by[0]) {
		return by[0].SQL
	}
	return q.Counter()
}

// IsInteger reports a column that needs no conversion, which is most of the cost of reading any other.
func (q sequenceQuery) IsInteger() bool { return isPlainInteger(q.sequence.Column) }

func isPlainInteger(column Column) bool {
	return slices.Contains([]string{"smallint", "integer", "bigint", "int64"}, column.baseType())
}

func (q sequenceQuery) Number() string {
	if q.IsInteger() {
		return q.sequence.Column.SQL
	}
	return q.Dialect.Number(q.sequence.Column)
}

// Time is NULL, where Moment would be 0, in a table with no time column.
func (q sequenceQuery) Time() string {
	if q.clock == nil {
		return wholeNumber(q.Dialect, "NULL")
	}
	return q.Moment()
}

func (q sequenceQuery) NumberText() string        { return q.Dialect.Text(q.sequence.Column) }
func (q sequenceQuery) Filter() string            { return q.OnDays(q.read) }
func (q sequenceQuery) InRange(day string) string { return q.sequence.Days.holds(day, day) }
func (q sequenceQuery) Largest() int64            { return largestNumber }
func (q sequenceQuery) RecentFrom() int64 {
	return q.sequence.Now.Add(-q.sequence.Grace).UnixMicro() + 1
}
func (q sequenceQuery) RecentTo() int64 { return q.sequence.Now.AddDate(0, 0, 1).UnixMicro() }

// FirstDay is a plain number, as an audit.Date would print as a date.
func (q sequenceQuery) FirstDay() int64 { return int64(q.sequence.Days[0].From) }

// Starts lists the first day of each run of days in range.
func (q sequenceQuery) Starts() (starts []int64) {
	for _, span := range q.sequence.Days {
		starts = append(starts, int64(span.From))
	}
	return starts
}
