package repair

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

func storeWindow(removal *dedupe.Removal, repeats sqlgen.Window) {
	removal.RepeatDays, removal.RepeatsUndated = repeats.Days.Ranges(), len(repeats.Days) > 0 && repeats.Days[0].From == sqlgen.Undated
	for _, span := range repeats.Partitions {
		removal.RepeatPartitions = append(removal.RepeatPartitions, [2]int{int(span.From), int(span.To)})
	}
}

// rebuild turns a plan's rule back into something that scripts can be built from.
func rebuild(plan *dedupe.Plan, source *sqlgen.Source) sqlgen.Repair {
	days := sqlgen.DaysOf(plan.Removal.RepeatDays...)
	if plan.Removal.RepeatsUndated {
		days = sqlgen.NewDays(append(days, sqlgen.Span{From: sqlgen.Undated, To: sqlgen.Undated})...)
	}
	repeats := sqlgen.Window{Days: days}
	for _, run := range plan.Removal.RepeatPartitions {
		repeats.Partitions = append(repeats.Partitions, sqlgen.Span{From: audit.Date(run[0]), To: audit.Date(run[1])})
	}
	dayRows := map[audit.Date]int64{sqlgen.Undated: plan.Audit.Totals.Rows}
	for _, day := range plan.Audit.Days {
		dayRows[day.Date], dayRows[sqlgen.Undated] = day.Rows, dayRows[sqlgen.Undated]-day.Rows
	}
	return sqlgen.Repair{
		Source: source, Conflicts: plan.Conflicts, Range: sqlgen.DaysOf(plan.Range), Repeats: repeats,
		Rows: plan.Removal.Rows, Checksum: plan.Removal.Checksum, Losers: plan.Removal.Rows - plan.Removal.Copies, DayRows: dayRows,
	}
}

// bind applies a plan's rule to the source as it is now. A rule that no longer fits makes the plan stale.
func bind(ctx context.Context, reader engine.Reader, plan *dedupe.Plan, action dedupe.Action) (sqlgen.Repair, error) {
	source, err := collect.Bind(ctx, reader, plan.Rule, collect.Needs{Settled: true, Lenient: action != dedupe.ActionApply})
	if fault.KindOf(err) == fault.Input {
		err = fault.Refusedf("the plan no longer fits its source; run dedupe plan again (%w)", err)
	}
	return rebuild(plan, source), err
}
