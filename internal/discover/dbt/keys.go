package dbt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// basis is what a claim rests on, the strongest first.
type basis int

const (
	bySnapshot basis = iota
	byPrimaryKey
	byUniqueness
	// byUniqueKey is weaker than a test, as a model may replace many rows for each value of its unique_key.
	byUniqueKey
	byFilteredTest
	// byNotNull makes no key, but favours one that is claimed otherwise.
	byNotNull
)

// claim is a possible key. It has no columns if its SQL was not understood.
type claim struct {
	Key
	basis basis
}

// identity is the same for claims that differ only in the order or the letter case of their columns.
func (c claim) identity() string {
	columns := strings.Split(strings.ToLower(strings.Join(c.Columns, "\x00")), "\x00")
	slices.Sort(columns)
	return fmt.Sprintf("%q %q", columns, c.Where)
}

// likeliestFirst orders keys by their strongest basis, and then by how many claims agree on them.
func likeliestFirst(claims []claim) (keys []Key) {
	support := map[string]int{}
	for _, c := range claims {
		support[c.identity()]++
	}
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.basis, b.basis), cmp.Compare(support[b.identity()], support[a.identity()]))
	})
	seen := map[string]bool{}
	for _, c := range claims {
		if len(c.Columns) > 0 && c.basis != byNotNull && !seen[c.identity()] {
			seen[c.identity()] = true
			keys = append(keys, c.Key)
		}
	}
	return keys
}

func claimsOf(table node, tests []node) []claim {
	claims := []claim{uniqueKeyClaim(table)}
	for _, c := range table.Constraints {
		claims = append(claims, constraintClaim(c.Type, columnsOf(c.Columns)))
	}
	for _, name := range slices.Sorted(maps.Keys(table.Columns)) {
		for _, c := range table.Columns[name].Constraints {
			claims = append(claims, constraintClaim(c.Type, []string{unquote(name)}))
		}
	}
	for _, t := range tests {
		claims = append(claims, testClaim(t))
	}
	return claims
}

func uniqueKeyClaim(table node) claim {
	columns := columnsOf(texts(table.Config.UniqueKey))
	if len(columns) == 0 {
		return claim{}
	}
	if table.Kind != "snapshot" {
		evidence := fmt.Sprintf("dbt has %s as the unique_key.", list(columns))
		return claim{Key{Columns: columns, Evidence: evidence}, byUniqueKey}
	}
	validFrom := unquote(cmp.Or(table.Config.SnapshotColumns.ValidFrom, "dbt_valid_from"))
	columns = append(columns, validFrom)
	evidence := fmt.Sprintf("dbt keeps this snapshot with one row for each %s.", list(columns))
	return claim{Key{Columns: columns, Evidence: evidence}, bySnapshot}
}

func constraintClaim(kind string, columns []string) claim {
	switch kind {
	case "primary_key":
		evidence := fmt.Sprintf("dbt declares %s as the primary key.", list(columns))
		return claim{Key{Columns: columns, Evidence: evidence}, byPrimaryKey}
	case "unique":
		evidence := fmt.Sprintf("dbt declares that %s.", areUnique(columns))
		return claim{Key{Columns: columns, Evidence: evidence}, byUniqueness}
	}
	return claim{}
}

func testClaim(t node) claim {
	arguments := t.Test.Arguments
	var tested []string
	switch t.Test.Name {
	case "not_null":
		return claim{Key{Columns: columnsOf(texts(arguments.Column))}, byNotNull}
	case "unique", "expect_column_values_to_be_unique":
		tested = texts(arguments.Column)
	case "unique_combination_of_columns":
		tested = texts(arguments.Combination)
	case "expect_compound_columns_to_be_unique":
		tested = texts(arguments.ColumnList)
	}
	columns := tested
	if arguments.QuoteColumns != true {
		columns = columnsOf(tested)
	}

	where := both(text(t.Config.Where), text(arguments.RowCondition))
	// Only dbt can turn Jinja into SQL, and without its filter the key would be wrong.
	if len(columns) == 0 || strings.Contains(where, "{{") || strings.Contains(where, "{%") {
		return claim{}
	}
	if where == "" {
		evidence := fmt.Sprintf("dbt tests that %s.", areUnique(columns))
		return claim{Key{Columns: columns, Evidence: evidence}, byUniqueness}
	}
	evidence := fmt.Sprintf("dbt tests that %s where %s.", areUnique(columns), strings.Join(strings.Fields(where), " "))
	return claim{Key{Columns: columns, Where: where, Evidence: evidence}, byFilteredTest}
}

// both joins two SQL conditions, of which either may be empty.
func both(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return "(" + first + ") and (" + second + ")"
}

func areUnique(columns []string) string {
	if len(columns) == 1 {
		return columns[0] + " is unique"
	}
	return list(columns) + " are unique together"
}

func list(columns []string) string { return words.List(columns, len(columns)) }
