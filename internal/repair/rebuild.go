package repair

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// emptyRemoval removes no row yet, and records where keys repeat.
func emptyRemoval(repeats sqlgen.Window) dedupe.Removal {
	planned := dedupe.Removal{Checksum: "0", Days: []dedupe.DayRemoval{}, RepeatDays: repeats.Days.Ranges()}
	planned.RepeatsUndated = repeats.Days.Contains(sqlgen.Undated)
	planned.RepeatPartitions = runsOf(repeats.Partitions)
	return planned
}

// runsOf spells partitions as a plan stores them, and partitionsOf reads them back.
func runsOf(partitions sqlgen.Days) (runs [][2]int) {
	for _, span := range partitions {
		runs = append(runs, [2]int{int(span.From), int(span.To)})
	}
	return runs
}

func partitionsOf(runs [][2]int) (partitions sqlgen.Days) {
	for _, run := range runs {
		partitions = append(partitions, sqlgen.Span{From: audit.Date(run[0]), To: audit.Date(run[1])})
	}
	return partitions
}

// repeatsOf reads back what emptyRemoval records.
func repeatsOf(plan *dedupe.Plan) sqlgen.Window {
	repeats := sqlgen.Window{Days: sqlgen.DaysOf(plan.Removal.RepeatDays...)}
	if plan.Removal.RepeatsUndated {
		repeats.Days = sqlgen.NewDays(append(repeats.Days, sqlgen.UndatedDays()...)...)
	}
	repeats.Partitions = partitionsOf(plan.Removal.RepeatPartitions)
	return repeats
}

// scopeOf is the rows that a plan compares in full.
func scopeOf(plan *dedupe.Plan, source *sqlgen.Source) sqlgen.Scope {
	return source.Scope(sqlgen.DaysOf(plan.Range)).Within(repeatsOf(plan))
}

// rebuild turns a plan back into something that scripts can be built from.
func rebuild(plan *dedupe.Plan, source *sqlgen.Source) sqlgen.Repair {
	dayRows := map[audit.Date]int64{sqlgen.Undated: plan.Audit.Totals.Rows}
	for _, day := range plan.Audit.Days {
		dayRows[day.Date] = day.Rows
		dayRows[sqlgen.Undated] -= day.Rows
	}
	return sqlgen.Repair{
		Source: source, Conflicts: plan.Conflicts, Range: sqlgen.DaysOf(plan.Range), Repeats: repeatsOf(plan),
		Rows: plan.Removal.Rows, Checksum: plan.Removal.Checksum, Losers: plan.Removal.Rows - plan.Removal.Copies, DayRows: dayRows,
		Landings: partitionsOf(plan.Removal.Landings), QuarantineDays: plan.QuarantineDays,
	}
}

// bind applies a plan's rule to the source as it is now. A rule that no longer fits makes the plan stale.
func bind(ctx context.Context, reader engine.Reader, plan *dedupe.Plan, action dedupe.Action) (sqlgen.Repair, error) {
	source, err := collect.BindPlan(ctx, reader, plan.Rule, action)
	if fault.KindOf(err) == fault.Input {
		err = fault.Refusedf("the plan no longer fits its source; run dedupe plan again (%w)", err)
	}
	return rebuild(plan, source), err
}

// recordOf is what an apply leaves of its plan in the log.
func recordOf(plan *dedupe.Plan, db engine.Database) (string, error) {
	return planfile.EncodeRecord(plan, db.Name().String())
}
