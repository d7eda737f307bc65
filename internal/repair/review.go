package repair

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Pair is some columns of a row that a plan removes, and of the row that stays in its place. The key's come first.
type Pair []PairedValue

// PairedValue is one column of a Pair. NULL is nil.
type PairedValue struct {
	Column      string
	IsKey       bool
	Stays, Goes *string
}

// mostShown keeps the query small on a wide table. The columns that may differ come before the rest.
const mostShown = 40

// reviewOf says what to compare. Where no column is set aside, each removed row is identical to one that stays.
func reviewOf(plan *dedupe.Plan, table sqlgen.Table, pairs int) sqlgen.Review {
	review := sqlgen.Review{Delivery: plan.Rule.DeliveryColumns}
	if pairs == 0 || !setsAside(plan) {
		return review
	}
	var conflicting []string
	if plan.Conflicts != dedupe.KeepAll {
		conflicting = slices.Sorted(maps.Keys(plan.Audit.DifferingColumns))
	}
	shown := distinct(slices.Concat(plan.Rule.Key, conflicting, plan.Rule.DeliveryColumns, table.Names()))
	review.Pairs = pairs
	review.Shown = shown[:min(len(shown), mostShown)]
	return review
}

func setsAside(plan *dedupe.Plan) bool {
	return len(plan.Rule.DeliveryColumns) > 0 || plan.Conflicts != dedupe.KeepAll
}

// distinct keeps the first of each name, and none that is empty.
func distinct(names []string) []string {
	var kept []string
	for _, name := range names {
		if name != "" && !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

func newPair(columns, key []string, stays, goes []*string) Pair {
	pair := make(Pair, len(columns))
	for i, name := range columns {
		pair[i] = PairedValue{Column: name, IsKey: slices.Contains(key, name), Stays: stays[i], Goes: goes[i]}
	}
	return pair
}

// addReview warns of the values that only removed rows have, and shows the pairs.
func (r *removal) addReview(plan *dedupe.Plan, show func(Pair)) {
	for _, pair := range r.pairs {
		show(pair)
	}
	for i, name := range plan.Rule.DeliveryColumns {
		if r.blanks[i] > 0 {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf(
				"%s a value in %s where the row that stays is NULL or empty. If that value matters, it is not a delivery column.",
				words.Count(r.blanks[i], "row to remove has", "rows to remove have"), name))
		}
	}
}

// reviewFiles reads the files once more, as text is staged without the cells of its delivery columns.
func (r Repairer) reviewFiles(ctx context.Context, plan *dedupe.Plan, request Request) error {
	if plan.Removal.Rows == 0 || !setsAside(plan) || (len(plan.Rule.DeliveryColumns) == 0 && request.Pairs == 0) {
		return nil
	}
	// The cells of a measure are staged as they are.
	staged := plan.Rule
	staged.MeasureColumns = plan.Rule.DeliveryColumns
	files, err := r.openFiles(ctx, plan.Origin, staged)
	if err != nil {
		return err
	}
	defer files.Close()
	repair, err := bind(ctx, files, plan, dedupe.ActionValidate)
	if err != nil {
		return err
	}
	progress.Step(ctx, "Compare the rows to remove with those that stay")
	found, err := selectRemoval(ctx, files, repair.Source, plan, reviewOf(plan, repair.Source.Table, request.Pairs))
	if err != nil {
		return err
	}
	found.addReview(plan, request.ShowPair)
	return nil
}
