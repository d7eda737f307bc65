package discover

import (
	"maps"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
)

// This file counts over sampled rows.

// values returns one text for the values of some columns.
func (r record) values(names []string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString(r[name])
		text.WriteByte(0)
	}
	return text.String()
}

// countRepeats counts as an audit would, and gives the rows of each conflicting key.
func (s sample) countRepeats(key, delivery []string) (n audit.Totals, conflicting [][]record) {
	n.Rows = int64(len(s.records))
	groups := groupBy(s.records, key)
	keyless := record{}.values(key)
	n.KeylessRows = int64(len(groups[keyless]))
	delete(groups, keyless)
	n.DistinctKeys = int64(len(groups))
	payload := except(s.names, delivery)
	for _, values := range slices.Sorted(maps.Keys(groups)) {
		group := groups[values]
		if len(group) == 1 {
			continue
		}
		payloads := countDistinct(group, payload...)
		n.DuplicatedKeys++
		n.SurplusRows += int64(len(group) - 1)
		n.Copies += int64(len(group) - payloads)
		if payloads > 1 {
			n.ConflictingKeys++
			conflicting = append(conflicting, group)
		}
	}
	return n, conflicting
}

// countDistinct counts the different values that some columns have together.
func countDistinct(records []record, names ...string) int { return len(groupSizes(records, names)) }

func groupBy(records []record, names []string) map[string][]record {
	groups := map[string][]record{}
	for _, r := range records {
		values := r.values(names)
		groups[values] = append(groups[values], r)
	}
	return groups
}

func groupSizes(records []record, names []string) map[string]int {
	sizes := make(map[string]int, len(records))
	for _, r := range records {
		sizes[r.values(names)]++
	}
	return sizes
}

// countEqualPairs counts the pairs of rows that agree in some columns.
func countEqualPairs(records []record, names ...string) float64 {
	var pairs float64
	for _, size := range groupSizes(records, names) {
		pairs += float64(size * (size - 1) / 2)
	}
	return pairs
}
