package sqltext

import (
	"strings"
	"testing"
)

func FuzzLayOut(f *testing.F) {
	for _, seed := range []string{"", "SELECT (a, [b", "a) CASE WHEN (b) END; -- c", "f(-- a\n) 'b ", "CASE", "SELECT " + filler} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, sql string, isGoogle bool) {
		// The second is too long for a line, so that it is broken.
		for _, each := range []string{sql, strings.Repeat("x", width) + " " + sql} {
			wantSameTokens(t, Syntax{Google: isGoogle}, each)
		}
	})
}
