package sqlgen

import "strings"

// This file is for engines that bill each statement for the columns and partitions that it reads.

// SharedWidth is how many values a row of Classify or of Removal has.
const SharedWidth = 6

// Share joins a Classify and a Removal into one statement. A row has the number of its query, from 0,
// and then SharedWidth values for each, of which the other query's are NULL.
func Share(dialect Dialect, classify, removal string) string {
	return Render(dialect, "share", struct{ First, Second, Nulls string }{classify, removal, strings.Repeat(", NULL", SharedWidth)})
}

// Landings lists the partitions that hold rows of the days, or undated ones. It reads only the time column.
func (s *Source) Landings(days Days) string {
	read := s.Scope(days).Read.Days
	window := Window{Days: NewDays(append(UndatedDays(), read...)...), Partitions: s.LoadedSince(read)}
	return Render(s.Dialect, "landings", selection{Source: s, scope: Scope{days, window}})
}

// InPartitions returns the source as one that has no rows in any other partition.
func (s *Source) InPartitions(partitions Days) *Source {
	narrowed, partitioning := *s, *s.Partitioning
	partitioning.Always = partitioning.Filter(partitions)
	narrowed.Partitioning = &partitioning
	return &narrowed
}
