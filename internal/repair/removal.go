package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// removal is what the rows of Source.Removal say.
type removal struct {
	days []removalDay
	// partitions would be changed, and bufferedRows are in none yet.
	partitions, bufferedRows int64
	// unorderedKeys counts the keys whose row to keep is not known, by the reason: "ties", "unread" or "unordered".
	unorderedKeys map[string]int64
	// blanks counts, by a delivery column's number, the rows that have a value in it where the row that stays has none.
	blanks map[int]int64
	pairs  []Pair
}

type removalDay struct {
	Date         audit.Date
	Rows, Copies int64
	Checksum     string
	Partitions   int64
}

// chooseRows audits the source, and fills in the plan's rule, audit and removal.
func chooseRows(ctx context.Context, reader engine.Reader, plan *dedupe.Plan, request Request) (*sqlgen.Source, error) {
	var thrifty thriftyTable
	var skipsBaseline bool
	if billed, ok := reader.(billedTable); ok {
		thrifty = thriftyTable{billedTable: billed, today: audit.DateOf(plan.CreatedAt)}
		thrifty.removal = func(source *sqlgen.Source, scope sqlgen.Scope) string {
			review := reviewOf(&dedupe.Plan{Rule: source.Rule, Conflicts: plan.Conflicts}, source.Table, request.Pairs)
			return source.Removal(scope, plan.Conflicts, review)
		}
		reader = &thrifty
		request.Audit, skipsBaseline = withoutBaseline(request.Audit)
	}
	audited, err := collect.Audit(ctx, reader, request.Audit)
	if errors.Is(err, collect.ErrUnordered) {
		err = fault.As(fault.Refused, err)
	}
	if err != nil {
		return nil, err
	}
	source := audited.Source
	plan.Audit = audited.Table
	plan.Range = audited.Table.RequestedRange
	plan.Rule = source.Rule
	plan.Rule.MeasureColumns, plan.Rule.ByColumn = nil, "" // They have no say in what is removed.
	plan.Removal = emptyRemoval(audited.Repeats)
	plan.Removal.Landings = runsOf(thrifty.landings)
	if skipsBaseline {
		explainNoBaseline(&plan.Audit)
	}

	diff := plan.Audit.LooksLike.DiffColumn
	if diff != "" && !request.Plain && (plan.Audit.Totals.Copies > 0 || plan.Conflicts != dedupe.KeepAll) {
		return nil, fault.Refusedf("this looks like a change stream, as %s holds only 1 and -1, and there a row that returns is no copy; "+
			"if it is one, add %s and an --arrival-column, and if not, add --plain-table", diff, words.Command("--diff-column", diff))
	}
	if err := checkKeysWithinRange(ctx, reader, source, plan); err != nil || len(audited.Repeats.Days) == 0 {
		return source, err
	}
	progress.Step(ctx, "Checksum the rows to remove")
	var review sqlgen.Review
	if !request.onFiles() {
		review = reviewOf(plan, source.Table, request.Pairs)
	}
	found, err := selectRemoval(ctx, reader, source, plan, review)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(found.checkPartitions(source.Partitioning), found.checkOrder(plan)); err != nil {
		return nil, err
	}
	if err := checkReferences(ctx, reader, source, plan); err != nil {
		return nil, err
	}
	found.addReview(plan, request.ShowPair)
	return source, found.addTo(&plan.Removal)
}

func selectRemoval(ctx context.Context, reader engine.Reader, source *sqlgen.Source, plan *dedupe.Plan,
	review sqlgen.Review,
) (removal, error) {
	found := removal{unorderedKeys: map[string]int64{}, blanks: map[int]int64{}}
	rows, err := engine.Select[struct {
		Kind   string
		Values engine.Row
	}](ctx, reader, source.Removal(scopeOf(plan, source), plan.Conflicts, review))
	for _, row := range rows {
		if stays, goes, isPair := sqlgen.SplitPair(row.Kind); isPair {
			found.pairs = append(found.pairs, newPair(review.Shown, plan.Rule.Key, stays, goes))
		} else if err := found.add(row.Kind, row.Values); err != nil {
			return found, err
		}
	}
	slices.SortFunc(found.days, func(a, b removalDay) int { return cmp.Compare(a.Date, b.Date) })
	return found, err
}

func (r *removal) add(kind string, values engine.Row) error {
	switch kind {
	case "day":
		day, err := engine.Decode[removalDay](values)
		r.days = append(r.days, day)
		return err
	case "partitions":
		row, err := engine.Decode[struct{ Partitions, BufferedRows, _, _, _ int64 }](values)
		r.partitions, r.bufferedRows = row.Partitions, row.BufferedRows
		return err
	case "blank":
		row, err := engine.Decode[struct{ Column, Rows, _, _, _ int64 }](values)
		r.blanks[int(row.Column)] = row.Rows
		return err
	}
	row, err := engine.Decode[struct{ Keys, _, _, _, _ int64 }](values)
	r.unorderedKeys[kind] = row.Keys
	return err
}

func (r *removal) addTo(planned *dedupe.Removal) error {
	checksum := new(big.Int)
	for _, day := range r.days {
		part, ok := new(big.Int).SetString(day.Checksum, 10)
		if !ok {
			return fmt.Errorf("the engine gave %q as a checksum", day.Checksum)
		}
		checksum.Add(checksum, part)
		planned.Rows += day.Rows
		planned.Copies += day.Copies
		if day.Date == sqlgen.Undated {
			planned.UndatedRows = day.Rows
		} else {
			planned.Days = append(planned.Days, dedupe.DayRemoval{Date: day.Date, Rows: day.Rows})
		}
	}
	planned.Checksum = checksum.String()
	return nil
}

// checkKeysWithinRange refuses to keep one row a key where the row to keep may lie outside the range.
func checkKeysWithinRange(ctx context.Context, reader engine.Reader, source *sqlgen.Source, plan *dedupe.Plan) error {
	if plan.Conflicts == dedupe.KeepAll || plan.Range.IsWhole() {
		return nil
	}
	progress.Step(ctx, "Look for keys with rows outside the range")
	keys, err := engine.SelectOne[int64](ctx, reader, source.Straddling(sqlgen.DaysOf(plan.Range)))
	if err != nil || keys == 0 {
		return err
	}
	return fault.Refusedf("cannot %s: %s rows both inside and outside %s, and the one to keep may be outside; "+
		"widen the range or leave it out", plan.Conflicts, words.Count(keys, "key has", "keys have"), plan.Range)
}

// checkOrder refuses to keep one row a key where the row to keep is not known.
func (r *removal) checkOrder(plan *dedupe.Plan) error {
	keys := func(reason string) string { return words.Count(r.unorderedKeys[reason], "key", "keys") }
	switch {
	case r.unorderedKeys["unread"] > 0:
		return fault.Refusedf("cannot %s: the payloads of %s are ordered by a %s that cannot be read; mend it, or give --time-format",
			plan.Conflicts, keys("unread"), plan.Rule.TimeColumn)
	case r.unorderedKeys["ties"] > 0:
		return fault.Refusedf("cannot %s: nothing orders the payloads of %s, as their times are equal; "+
			"name a column that does with --arrival-column", plan.Conflicts, keys("ties"))
	case r.unorderedKeys["unordered"] > 0:
		ordering := []string{plan.Rule.ArrivalColumn, plan.Rule.TimeColumn}
		if plan.Quarantine != "" {
			ordering = append(ordering, plan.Rule.DeliveryColumns...)
		}
		return fault.Refusedf("cannot %s: nothing orders the payloads of %s, as a NULL in %s would decide which one stays; "+
			"fill it in, name a column that has no NULL with --arrival-column, or leave out --conflicts to remove only copies",
			plan.Conflicts, keys("unordered"), strings.Join(distinct(ordering), " or "))
	}
	return nil
}

// checkReferences refuses to remove a row that a foreign key refers to.
func checkReferences(ctx context.Context, reader engine.Reader, source *sqlgen.Source, plan *dedupe.Plan) error {
	if len(source.References) == 0 {
		return nil
	}
	progress.Step(ctx, "Look for references to the rows to remove")
	found, err := engine.Select[struct{ Reference, Rows int64 }](ctx, reader, source.Referenced(scopeOf(plan, source), plan.Conflicts))
	if err != nil || len(found) == 0 {
		return err
	}
	return fault.Refusedf("cannot repair %s: a foreign key of %s refers to %s of the rows to remove; "+
		"point those references at the rows that stay, and plan again",
		source.Label, source.References[found[0].Reference].Label, words.Number(found[0].Rows))
}

// checkPartitions refuses rows that are not in a partition yet, and more partitions than one job may change.
func (r *removal) checkPartitions(partitioning *sqlgen.Partitioning) error {
	if partitioning == nil {
		return nil
	}
	if partitioning.ByLoadTime && r.bufferedRows > 0 {
		return fault.Refusedf("the streaming buffer still holds %s to remove; %s", words.Rows(r.bufferedRows), engine.BufferAdvice)
	}
	limit := int64(partitioning.Limit)
	if r.partitions <= limit {
		return nil
	}
	problem := fmt.Sprintf("the repair would change %s partitions, and one job may change %s", words.Number(r.partitions), words.Number(limit))
	days := slices.DeleteFunc(slices.Clone(r.days), func(day removalDay) bool { return day.Date == sqlgen.Undated })
	fit, partitions := 0, int64(0)
	for ; fit < len(days) && partitions+days[fit].Partitions <= limit; fit++ {
		partitions += days[fit].Partitions
	}
	if fit == 0 || fit == len(days) {
		return fault.Refusedf("%s, which no split by days can mend", problem)
	}
	last := days[fit-1].Date
	return fault.Refusedf("%s; split the range: make one plan with --to %s, and the next with --from %s", problem, last, last+1)
}
