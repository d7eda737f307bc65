package sqlgen

import (
	"slices"
	"strings"
)

// QuarantinePrefix starts the name of a quarantine that the user did not name.
const QuarantinePrefix = "unreplay_q_"

// IsOurs reports the name of a log, or the usual name of a quarantine.
func (n Name) IsOurs() bool {
	return n.Table == LogTable || strings.HasPrefix(n.Table, QuarantinePrefix)
}

// RemovalTable lists, in its column row_id, the rows that the Choose script picked.
const RemovalTable = "unreplay_removal"

// In a row store, these hold the rows of the keys that may repeat, with where each lies.
const rowsBefore, rowsAfter = "unreplay_rows_before", "unreplay_rows_after"

// reservedTables are the names that the scripts use for tables of their own.
var reservedTables = []string{
	LogTable, RemovalTable, rowsBefore, rowsAfter, "unreplay_before", "unreplay_after", "unreplay_removed", "unreplay_ranked",
	"unreplay_suspects", "unreplay_others", "unreplay_passed", "unreplay_recorded", "unreplay_source", "unreplay_cleaned",
}

// IsReserved reports a name that no quarantine may have, as a script could take it for a table of its own and drop it.
func IsReserved(table string) bool { return slices.Contains(reservedTables, strings.ToLower(table)) }
