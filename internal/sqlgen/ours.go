package sqlgen

import "strings"

// QuarantinePrefix starts the name of a quarantine that the user did not name.
const QuarantinePrefix = "unreplay_q_"

// IsOurs reports the name of a log, or the usual name of a quarantine.
func (n Name) IsOurs() bool {
	return n.Table == LogTable || strings.HasPrefix(n.Table, QuarantinePrefix)
}

// Quarantines gives the schema and name of each quarantine that a log says is still there.
func Quarantines(dialect Dialect, log Name) string {
	return Render(dialect, "quarantines", dialect.Reference(log))
}
