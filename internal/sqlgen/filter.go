package sqlgen

import (
	"cmp"
	"slices"
	"strings"
)

// EarlyDays is how long before its own time a row may have landed and still be found by a range, in a
// table that is divided by load time. Without some such bound, no range could skip a partition there.
const EarlyDays = 7

// Partition is the row's partition number, or 0 where the days already say which partitions to read.
func (s *Source) Partition() string {
	if !s.HasPartitions() {
		return "0"
	}
	return s.Partitioning.Number
}

// HasPartitions reports whether the table is divided by something other than the rule's time.
func (s *Source) HasPartitions() bool {
	return s.Partitioning != nil && (s.Partitioning.Column != s.Rule.TimeColumn || s.clock.Around == nil)
}

// All is true of every row.
func (t Table) All() string {
	if t.Partitioning == nil {
		return "TRUE"
	}
	return cmp.Or(t.Partitioning.Always, "TRUE")
}

// OnDays is true of the rows of some days.
func (s *Source) OnDays(days Days) string { return s.filter(Window{Days: days}) }

// filter is true of the rows in the window. Of its days, only the day expression decides; the bounds merely help the engine.
func (s *Source) filter(w Window) string {
	var terms []string
	// Partitions that are known take the place of the guess by days, which would leave out a row that landed early.
	partitions := w.Partitions
	if len(partitions) == 0 {
		partitions = s.partitionsOf(w.Days)
	}
	if len(partitions) > 0 && s.HasPartitions() {
		terms = append(terms, s.Partitioning.Filter(partitions))
	}
	if !w.Days.isAll() {
		terms = append(terms, s.Bounds(w.Days), w.Days.holds(s.Day(), s.Day()))
	}
	terms = slices.DeleteFunc(append(terms, s.All()), func(term string) bool { return term == "TRUE" })
	return cmp.Or(strings.Join(terms, " AND "), "TRUE")
}

// partitionsOf returns the partitions in which rows of the days are sought, or nil if that is all of them.
func (s *Source) partitionsOf(days Days) Days {
	if len(s.Located.Days) > 0 && len(days.Without(s.Located.Days)) == 0 {
		return s.Located.Partitions
	}
	return s.LoadedSince(days)
}

// LoadedSince is partitionsOf, as far as a table's load times alone can tell.
func (s *Source) LoadedSince(days Days) Days {
	if !s.HasPartitions() || !s.Partitioning.ByLoadTime || len(days) == 0 || days[0].From <= FirstDay+EarlyDays {
		return nil
	}
	return Days{{Undated, Undated}, {days[0].From - EarlyDays, LastDay}}
}

// Bounds is a condition that lets the engine skip data. It is true of the rows of the days, and may be of others.
func (s *Source) Bounds(days Days) string {
	bounds := s.timeBounds(days)
	if s.Commits == nil || bounds == "TRUE" {
		return bounds
	}
	return "(" + bounds + " AND " + s.Commits.FilesOn(s.Rule.TimeColumn, days) + ")"
}

func (s *Source) timeBounds(days Days) string {
	if s.clock == nil || s.clock.Around == nil || len(days) == 0 || days.isAll() {
		return "TRUE"
	}
	var bounds []string
	if days[0].From == Undated {
		bounds = append(bounds, s.clock.AroundUndated)
		if s.clock.AroundUndated == "" {
			return "TRUE"
		}
	}
	for _, span := range days.Dated() {
		bounds = append(bounds, s.clock.Around(span.From, span.To))
	}
	return either(bounds)
}

// Places counts the rows of each day in each of some partitions.
func (s *Source) Places(partitions Days) string {
	filter := "TRUE"
	if s.Partitioning != nil {
		filter = s.Partitioning.Filter(partitions)
	}
	return selection{Source: s}.render("days_in_partitions", struct{ Filter string }{filter})
}

// RowsByPartition counts the rows of some partitions, and perhaps all of the table's at the same moment.
func (t Table) RowsByPartition(partitions Days, withTotal bool) string {
	return Render(t.Dialect, "rows_by_partition", struct {
		From, Number, Filter string
		WithTotal            bool
	}{t.From, t.Partitioning.Number, t.Partitioning.Filter(partitions), withTotal})
}
