package sqlgen

import "strings"

// IsOurs reports the name of a log or a quarantine.
func (n Name) IsOurs() bool { return strings.HasPrefix(n.Table, "unreplay_") }
