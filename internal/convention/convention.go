// Package convention holds the names and numbers that the flags, the SQL and the findings must agree on.
package convention

import "slices"

// The rule's values when the user gives none.
const (
	DefaultKey          = "event_id"
	DefaultTimeColumn   = "event_timestamp"
	DefaultLookbackDays = 31
)

// WholeRowKey makes the whole payload the key, if it is the only key column.
const WholeRowKey = "*"

// IsWholeRow reports whether key stands for the whole payload.
func IsWholeRow(key []string) bool { return slices.Equal(key, []string{WholeRowKey}) }
