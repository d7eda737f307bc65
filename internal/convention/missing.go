package convention

// MissingOnly is the audit.Checks of audit missing: the days are listed and none is judged, as the caller adds what is missing.
const MissingOnly = 3

// CountsMissing reports a finding whose count is the sum of its days' missing keys or numbers.
func CountsMissing(code string) bool { return code == "missing_rows" || code == "sequence_gaps" }

// IsOfMissing reports a finding that only the check for missing rows gives.
func IsOfMissing(code string) bool {
	switch code {
	case "extra_rows", "missing_failed", "unnumbered_rows", "unconsumed_rows", "expired_gaps":
		return true
	}
	return CountsMissing(code)
}
