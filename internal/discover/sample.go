package discover

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const (
	sampleRows = 3000
	// JSON is opened up to this many levels and members.
	deepestMember, mostMembers = 3, 60
)

// record is one sampled row, by column. NULL is the empty string, and a JSON object stands as its members.
type record map[string]string

// sample is some rows, and the names of their columns in the table's order.
type sample struct {
	names   []string
	records []record
}

// readFirstRows reads them for nothing where a query would be billed.
func readFirstRows(ctx context.Context, reader engine.Reader) (sample, error) {
	progress.Step(ctx, "Look at the first rows")
	source := sqlgen.NewSource(reader.Table(), audit.Rule{Key: []string{convention.WholeRowKey}})
	if previewer, ok := reader.(engine.Previewer); ok {
		names, rows, err := previewer.Preview(ctx, sampleRows)
		return newSample(names, rows, false), err
	}
	if sparse, ok := reader.(engine.Sparse); ok {
		if err := sparse.Fill(ctx, source, sqlgen.AllDays()); err != nil {
			return sample{}, err
		}
	}
	rows, err := reader.Query(ctx, source.FirstRows(sampleRows))
	return newSample(sqlgen.Table{Columns: source.SampledColumns()}.Names(), rows, source.ExactNames), err
}

// readConflicts returns the rows of some conflicting keys, key by key.
func readConflicts(ctx context.Context, reader engine.Reader, audited collect.Audited) ([][]record, error) {
	progress.Step(ctx, "Look at the rows that share a key")
	source := audited.Source
	days := sqlgen.DaysOf(audited.Table.RequestedRange)
	rows, err := reader.Query(ctx, source.ConflictingRows(days, audited.Repeats, sampleRows))
	if err != nil {
		return nil, err
	}
	var values []engine.Row
	for _, row := range rows {
		values = append(values, row[1:])
	}
	var groups [][]record
	for i, r := range newSample(sqlgen.Table{Columns: source.SampledColumns()}.Names(), values, source.ExactNames).records {
		if i == 0 || rows[i][0] != rows[i-1][0] {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return slices.DeleteFunc(groups, func(group []record) bool { return len(group) < 2 }), nil
}

// newSample is told if the values are spelled as JSON, as those of a JSON file are.
func newSample(names []string, rows []engine.Row, areJSON bool) sample {
	var s sample
	members := map[string][]string{}
	for _, row := range rows {
		r := record{}
		for i, value := range row {
			if areJSON {
				value = jsonText([]byte(value))
			}
			for _, name := range r.add(names[i], value, deepestMember) {
				if !slices.Contains(members[names[i]], name) && len(members[names[i]]) < mostMembers {
					members[names[i]] = append(members[names[i]], name)
				}
			}
		}
		s.records = append(s.records, r)
	}
	for _, name := range names {
		if len(members[name]) == 0 {
			members[name] = []string{name}
		}
		s.names = distinct(s.names, members[name])
	}
	return s
}

// add stores a value, or the members of the object that it holds, and returns the names that it has filled.
func (r record) add(name, value string, depth int) (filled []string) {
	if value == "" {
		return nil
	}
	var object map[string]json.RawMessage
	isObject := depth > 0 && value[0] == '{' && json.Unmarshal([]byte(value), &object) == nil
	members := slices.Sorted(maps.Keys(object))
	// A path cannot name a member that has a dot or a star in its name.
	if !isObject || slices.ContainsFunc(members, func(member string) bool { return member == "" || strings.ContainsAny(member, ".*") }) {
		r[name] = value
		return []string{name}
	}
	for _, member := range members {
		inner := depth - 1
		if object[member][0] == '"' {
			inner = 0 // JSON that is quoted inside JSON cannot be reached.
		}
		filled = append(filled, r.add(name+"."+member, jsonText(object[member]), inner)...)
	}
	return filled
}

// jsonText is a string's text, nothing for null, and any other value as it is written.
func jsonText(value []byte) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(bytes.TrimSpace(value))
}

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

func distinct(lists ...[]string) (all []string) {
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

// except returns the names that are in none of the other lists.
func except(names []string, others ...[]string) []string {
	unwanted := slices.Concat(others...)
	return where(names, func(name string) bool { return !slices.Contains(unwanted, name) })
}

func where(names []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !wanted(name) })
}
