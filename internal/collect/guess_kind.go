package collect

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// mostGuessed bounds the columns whose numbers are looked at.
const mostGuessed = 8

// signOrRevisionColumns lists the columns that might be either. Where reading is billed, only the likely ones are worth a query.
func (a *auditor) signOrRevisionColumns() []string {
	in, billed := &a.Input, isBilled(a.reader)
	var differing, signs []string
	for _, column := range a.source.Columns {
		name := column.Name
		role, keys := a.role(name), in.DifferingColumns[name]
		// A part of a declared key that is not named as a revision numbers lines, which do not replace each other.
		numbersLines := !loader.IsRevisionName(name) && a.isDeclared(name)
		switch {
		case !mayHoldNumbers(column) || (billed && column.Kind == sqlgen.KindText):
		case slices.Contains(in.Rule.Key, name) || slices.Contains(in.Rule.DeliveryColumns, name):
		case role.MayDiffer() || role == loader.Position || numbersLines || a.placesRecord(name):
		case convention.IsDiffName(name):
			signs = append(signs, name)
		case keys > 0 && (!billed || 2*keys >= in.Totals.ConflictingKeys):
			differing = append(differing, name)
		}
	}
	// Loaders put these columns last.
	return slices.Concat(signs, differing[max(0, len(differing)-mostGuessed):])
}

// guessKind says whether a plain table's conflicts look like a change stream's or like revisions. It is only ever a suggestion.
func (a *auditor) guessKind(ctx context.Context) error {
	conflicts, guess := a.Input.Totals.ConflictingKeys, &a.Input.LooksLike
	if conflicts == 0 || !a.source.IsPlain() {
		return nil
	}
	for _, name := range a.source.Names() {
		startsVersion := loader.IsUpdateName(name) || a.role(name) == loader.ValidFrom
		if startsVersion && a.nearlyAlwaysDiffers(name) {
			guess.RevisionColumn = name
		}
	}
	names := a.signOrRevisionColumns()
	if len(names) == 0 {
		return nil
	}
	progress.Step(ctx, "See whether keys repeat by design")
	row, err := engine.SelectOne[struct {
		_ string
		// Keys counts, for each column, the keys whose numbers run in each way.
		Keys []struct{ Differ, BothSigns, Whole, CountUp, NotSigns int64 }
	}](ctx, a.reader, a.source.NumberRuns(a.days, a.repeats, names))
	foundByName := false
	for i, keys := range row.Keys {
		name := names[i]
		switch {
		// A batch of inserts that was written again has no retraction to give it away.
		case keys.NotSigns == 0 && keys.BothSigns == keys.Differ && (keys.BothSigns > 0 || convention.IsDiffName(name)):
			*guess = audit.Resemblance{DiffColumn: name}
			return err
		case loader.IsRevisionName(name) && isNearlyAll(keys.Whole, conflicts):
			guess.RevisionColumn = name
			foundByName = true
		// A lone key that holds 1 and 2 says nothing.
		case isNearlyAll(keys.CountUp, conflicts) && keys.CountUp >= 3 && !foundByName:
			guess.RevisionColumn = name
		}
	}
	return err
}
