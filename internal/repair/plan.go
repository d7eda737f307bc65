// Package repair makes plans and carries them out: apply, validate, undo and purge.
package repair

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

// Repairer makes and runs plans.
type Repairer struct {
	Opener engine.Opener
	// Actor is who receipts say did it.
	Actor string
}

// Request is a plan to make.
type Request struct {
	Audit     collect.Request
	Conflicts dedupe.Conflicts
	// Quarantine is optional, and for a table. CleanedFile is required for files.
	Quarantine, CleanedFile string
	// Plain says that the table is no change stream, however much it looks like one.
	Plain bool
	// Runnable asks for SQL that a person can run without this program. For a table it always is.
	Runnable bool
	// Pairs is the most rows to remove that ShowPair is given, if the plan sets columns aside. Their values are never in the plan.
	Pairs    int
	ShowPair func(Pair)
}

// Plan audits the source and works out what to remove. It opens the source read-only.
func (r Repairer) Plan(ctx context.Context, request Request) (*dedupe.Plan, error) {
	in := request.Audit.Input
	if convention.IsWholeRow(in.Rule.Key) {
		return nil, fault.Refusedf("rows with no id cannot be repaired, as identical rows may be separate events; name an id with --key")
	}
	if (in.Rule.DiffColumn != "" || in.Rule.RevisionColumn != "") && request.Conflicts != dedupe.KeepAll {
		return nil, fault.Inputf("--conflicts %s would leave one row a key, which would destroy a change stream or its revisions; leave it out, and read the table through the view that unreplay audit prints", request.Conflicts)
	}
	id := make([]byte, 6)
	_, _ = rand.Read(id) // It never fails.
	plan := &dedupe.Plan{
		PlanVersion: dedupe.PlanVersion, ID: hex.EncodeToString(id), CreatedAt: request.Audit.Options.Now.UTC().Truncate(time.Second),
		Origin: in.Origin, Conflicts: request.Conflicts, Range: in.Range, Receipts: []dedupe.Receipt{},
	}
	if request.CleanedFile != "" {
		if err := r.planFiles(ctx, plan, request); err != nil {
			return plan, err
		}
		return plan, r.reviewFiles(ctx, plan, request)
	}
	return plan, r.planTable(ctx, plan, request)
}

// choose fills in the plan's rule, audit and removal.
func choose(ctx context.Context, reader engine.Reader, plan *dedupe.Plan, request Request) (*sqlgen.Source, error) {
	audited, err := collect.Audit(ctx, reader, request.Audit)
	if errors.Is(err, collect.ErrUnordered) {
		return nil, fault.As(fault.Refused, err)
	} else if err != nil {
		return nil, err
	}
	plan.Rule, plan.Audit, plan.Range = audited.Source.Rule, audited.Table, audited.Table.RequestedRange
	plan.Rule.MeasureColumns, plan.Rule.ByColumn = nil, "" // They have no say in what is removed.
	source, days := audited.Source, sqlgen.DaysOf(plan.Range)
	plan.Removal = dedupe.Removal{Checksum: "0", Days: []dedupe.DayRemoval{}}
	storeWindow(&plan.Removal, audited.Repeats)

	if column := plan.Audit.LooksLike.DiffColumn; column != "" && !request.Plain && (plan.Audit.Totals.Copies > 0 || plan.Conflicts != dedupe.KeepAll) {
		return nil, fault.Refusedf("this looks like a change stream, as %s holds only 1 and -1, and there a row that returns is no copy; if it is one, add %s and an --arrival-column, and if not, add --plain-table",
			column, words.Command("--diff-column", column))
	}
	if plan.Conflicts != dedupe.KeepAll && !plan.Range.IsWhole() {
		progress.Step(ctx, "Look for keys with rows outside the range")
		row, err := engine.One(ctx, reader, source.Straddling(days))
		if err != nil {
			return nil, err
		}
		if row.Int(0) > 0 {
			return nil, fault.Refusedf("cannot %s: %s rows both inside and outside %s, and the one to keep may be outside; widen the range or leave it out",
				plan.Conflicts, words.Count(row.Int(0), "key has", "keys have"), plan.Range)
		}
	}
	if len(audited.Repeats.Days) == 0 {
		return source, nil
	}
	progress.Step(ctx, "Checksum the rows to remove")
	scope := source.Scope(days).Within(audited.Repeats)
	var review sqlgen.Review
	if request.CleanedFile == "" {
		review = reviewOf(plan, source.Table, request.Pairs)
	}
	rows, err := reader.Query(ctx, source.ReviewedRemoval(scope, plan.Conflicts, review))
	if err != nil {
		return nil, err
	}
	if err := checkPartitions(source.Partitioning, rows); err != nil {
		return nil, err
	}
	if err := checkOrder(plan, rows); err != nil {
		return nil, err
	}
	if err := checkReferences(ctx, reader, source, scope, plan.Conflicts); err != nil {
		return nil, err
	}
	addReview(plan, review, rows, request.ShowPair)
	return source, addRemoval(plan, rows)
}

// checkOrder refuses to keep one row a key where the row to keep is not known.
func checkOrder(plan *dedupe.Plan, rows []engine.Row) error {
	counts := map[string]int64{}
	for _, row := range rows {
		counts[row[0]] = row.Int(1)
	}
	keys := func(kind string) string { return words.Count(counts[kind], "key", "keys") }
	switch {
	case counts["unread"] > 0:
		return fault.Refusedf("cannot %s: the payloads of %s are ordered by a %s that cannot be read; mend it, or give --time-format",
			plan.Conflicts, keys("unread"), plan.Rule.TimeColumn)
	case counts["ties"] > 0:
		return fault.Refusedf("cannot %s: nothing orders the payloads of %s, as their times are equal; "+
			"name a column that does with --arrival-column", plan.Conflicts, keys("ties"))
	case counts["unordered"] > 0:
		return fault.Refusedf("cannot %s: nothing orders the payloads of %s, as a NULL in %s would decide which one stays; "+
			"fill it in, name a column that has no NULL with --arrival-column, or leave out --conflicts to remove only copies",
			plan.Conflicts, keys("unordered"), strings.Join(orderingColumns(plan), " or "))
	}
	return nil
}

// orderingColumns names the columns that make one row earlier than another, the weightiest first.
func orderingColumns(plan *dedupe.Plan) []string {
	names := []string{plan.Rule.ArrivalColumn, plan.Rule.TimeColumn}
	if plan.Quarantine != "" {
		names = append(names, plan.Rule.DeliveryColumns...)
	}
	return distinct(names)
}

// checkReferences refuses to remove a row that a foreign key refers to.
func checkReferences(ctx context.Context, reader engine.Reader, source *sqlgen.Source, scope sqlgen.Scope,
	conflicts dedupe.Conflicts,
) error {
	if len(source.References) == 0 {
		return nil
	}
	progress.Step(ctx, "Look for references to the rows to remove")
	rows, err := reader.Query(ctx, source.Referenced(scope, conflicts))
	if err != nil || len(rows) == 0 {
		return err
	}
	return fault.Refusedf("cannot repair %s: a foreign key of %s refers to %s of the rows to remove; "+
		"point those references at the rows that stay, and plan again",
		source.Label, source.References[rows[0].Int(0)].Label, words.Number(rows[0].Int(1)))
}

// checkPartitions refuses rows that have not settled in a partition, and more partitions than one job may change.
func checkPartitions(partitioning *sqlgen.Partitioning, rows []engine.Row) error {
	at := slices.IndexFunc(rows, func(row engine.Row) bool { return row[0] == "partitions" })
	switch {
	case at < 0:
		return nil
	case partitioning.ByLoadTime && rows[at].Int(2) > 0:
		return fault.Refusedf("the streaming buffer still holds %s to remove; %s", words.Rows(rows[at].Int(2)), engine.BufferAdvice)
	case rows[at].Int(1) <= int64(partitioning.Limit):
		return nil
	}
	problem := fmt.Sprintf("the repair would change %s partitions, and one job may change %s", words.Number(rows[at].Int(1)), words.Number(int64(partitioning.Limit)))
	days := slices.DeleteFunc(slices.Clone(rows), func(row engine.Row) bool { return row[0] != "day" || row.Date(1) == sqlgen.Undated })
	slices.SortFunc(days, func(a, b engine.Row) int { return cmp.Compare(a.Date(1), b.Date(1)) })
	fit, partitions := 0, int64(0)
	for ; fit < len(days) && partitions+days[fit].Int(5) <= int64(partitioning.Limit); fit++ {
		partitions += days[fit].Int(5)
	}
	if fit == 0 || fit == len(days) {
		return fault.Refusedf("%s, which no split by days can mend", problem)
	}
	last := days[fit-1].Date(1)
	return fault.Refusedf("%s; split the range: make one plan with --to %s, and the next with --from %s", problem, last, last+1)
}

func addRemoval(plan *dedupe.Plan, rows []engine.Row) error {
	removal, checksum := &plan.Removal, new(big.Int)
	for _, row := range rows {
		if row[0] != "day" {
			continue
		}
		part, ok := new(big.Int).SetString(row[4], 10)
		if !ok {
			return fmt.Errorf("the engine gave %q as a checksum", row[4])
		}
		checksum.Add(checksum, part)
		removal.Rows, removal.Copies = removal.Rows+row.Int(2), removal.Copies+row.Int(3)
		if row.Date(1) == sqlgen.Undated {
			removal.UndatedRows = row.Int(2)
		} else {
			removal.Days = append(removal.Days, dedupe.DayRemoval{Date: row.Date(1), Rows: row.Int(2)})
		}
	}
	removal.Checksum = checksum.String()
	slices.SortFunc(removal.Days, func(a, b dedupe.DayRemoval) int { return cmp.Compare(a.Date, b.Date) })
	return nil
}

func scriptHeading(plan *dedupe.Plan) string {
	return fmt.Sprintf("unreplay plan %s: remove %s from %s.", plan.ID, words.Rows(plan.Removal.Rows), plan.Audit.Name)
}

const scriptWarning = "It is one transaction. If any check fails, nothing changes."
