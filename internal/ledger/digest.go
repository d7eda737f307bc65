package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Ledgers hold these digests, so any change to how their parts are spelled makes every stored rule look new.

// RuleDigest stands for some of the settings of an audit.
func RuleDigest(parts ...any) string { return digest(fmt.Appendf(nil, "%#v", parts)) }

// ComparisonDigest stands for the settings of a check for missing rows.
func ComparisonDigest(parts ...any) string { return digest(fmt.Appendf(nil, "%q", parts)) }

func digest(spelled []byte) string {
	sum := sha256.Sum256(spelled)
	return hex.EncodeToString(sum[:8])
}
