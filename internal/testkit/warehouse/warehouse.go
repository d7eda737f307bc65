// Package warehouse generates tables whose copies are known exactly, to judge what a scan infers about them.
// It shares no knowledge with the inference, so that a blind spot in one is not repeated in the other.
//
// Events end at 2026-10-01 00:00 UTC, and the last load lands within a day of that.
package warehouse

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Table is one generated table and the truth about it. Its rows are computed as they are written.
type Table struct {
	Name   string
	Kind   string // fault/subject/loader, such as "replay/events/kafka" or "healthy/snapshots/none"
	Rows   int64  // copies included
	Copies int64  // 0 in a healthy table
	Masked bool   // the column names mean nothing

	// Key may hold paths into JSON, or "*" when only whole rows identify.
	// It is empty when nothing does: equal rows are then separate events.
	Key      []string
	Delivery []string
	Time     string // may be a path; empty when the rows have no event time

	columns []*column
	unique  []constraint
	feed    feed
}

// Generate returns the same tables for the same arguments. Half are faulty and a quarter are masked.
// rows is the rough size of a large table.
func Generate(seed uint64, tables, rows int) []Table {
	random := rand.New(rand.NewPCG(seed, 0))
	faulty := deal(random, faultyRecipes, (tables+1)/2)
	healthy := deal(random, healthyRecipes, tables/2)
	recipes := shuffled(random, slices.Concat(faulty, healthy))
	maskOrder := random.Perm(tables)
	namesakes := map[string]int{}
	warehouse := make([]Table, tables)
	for i, recipe := range recipes {
		table := recipe.build(newDraft(random, rows), maskOrder[i] < (tables+2)/4)
		namesakes[table.Name]++
		if namesakes[table.Name] > 1 {
			table.Name = fmt.Sprintf("%s_%d", table.Name, namesakes[table.Name])
		}
		warehouse[i] = table
	}
	return warehouse
}

// deal uses every recipe before it repeats one, so that a small warehouse still holds most kinds.
func deal(random *rand.Rand, recipes []recipe, count int) []recipe {
	var dealt []recipe
	for len(dealt) < count {
		dealt = append(dealt, shuffled(random, recipes)...)
	}
	return dealt[:count]
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
