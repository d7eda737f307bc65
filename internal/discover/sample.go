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
