package sqlgen_test

import (
	"slices"
	"testing"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

func TestDays(t *testing.T) {
	type days = sqlgen.Days
	set := sqlgen.NewDays(days{{20, 21}, {1, 2}, {3, 4}, {2, 2}, {7, 7}, {9, 8}}...)
	for name, test := range map[string]struct{ got, want days }{
		"joined":    {set, days{{1, 4}, {7, 7}, {20, 21}}},
		"intersect": {set.Intersect(days{{4, 20}}), days{{4, 4}, {7, 7}, {20, 20}}},
		"without":   {set.Without(days{{2, 3}, {7, 20}}), days{{1, 1}, {4, 4}, {21, 21}}},
		"coarsen":   {set.Coarsen(2), days{{1, 7}, {20, 21}}},
	} {
		if !slices.Equal(test.got, test.want) {
			t.Errorf("%s: got %v, want %v", name, test.got, test.want)
		}
	}
}
