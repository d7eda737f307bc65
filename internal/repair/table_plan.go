package repair

import (
	"cmp"
	"context"
	"fmt"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (r Repairer) planTable(ctx context.Context, plan *dedupe.Plan, request Request) error {
	db, err := r.openTable(ctx, plan.Origin)
	if err != nil {
		return err
	}
	defer db.Close()
	plan.Origin = db.Pinned()
	plan.Quarantine = cmp.Or(request.Quarantine, sqlgen.QuarantinePrefix+plan.ID)
	plan.QuarantineDays = request.QuarantineDays
	if err := db.CheckRepair(ctx); err != nil {
		return delegationOf(request).explain(db, err)
	}
	if _, err := readLog(ctx, db, plan.ID); err != nil {
		return err
	}
	entry, err := newQuarantine(ctx, db, plan, nil, "the plan's SQL, run by hand")
	if err != nil {
		return err
	}
	source, err := chooseRows(ctx, db, plan, request)
	if err != nil {
		return err
	}
	plan.Columns = columnsOf(db.Table())
	plan.TableID = db.Table().ID
	plan.Cost.RowsWritten = plan.Removal.Rows
	entry.Record, err = recordOf(plan, db)
	if err != nil {
		return err
	}
	script := rebuild(plan, source).Apply(entry)
	plan.SQL = script.ForReview(scriptHeading(plan), scriptPromise(db.Table()))
	if delegator, ok := db.(engine.Delegator); ok {
		if plan.SQL, err = delegatedSQL(delegator, plan, source, script, request.Runnable); err != nil {
			return err
		}
	}
	plan.Warnings = append(plan.Warnings, db.Warnings(ctx)...)
	if plan.QuarantineDays > 0 {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("The quarantine expires %s after the apply. There is no undo after that.",
			words.Count(int64(plan.QuarantineDays), "day", "days")))
	}
	if meter, ok := db.(engine.Metered); ok {
		plan.Cost.BytesBilled, err = meter.EstimateScript(ctx, script)
	}
	return err
}

// Script builds the script of an apply or an undo, without running any query.
func (r Repairer) Script(ctx context.Context, db engine.Database, action dedupe.Action, plan *dedupe.Plan) (sqlgen.Script, error) {
	if err := db.CheckRepair(ctx); err != nil {
		return sqlgen.Script{}, err
	}
	source, err := collect.BindWithoutQueries(db, plan.Rule, collect.Needs{})
	if err != nil {
		return sqlgen.Script{}, err
	}
	quarantine, err := db.Sibling(ctx, plan.Quarantine)
	if err != nil {
		return sqlgen.Script{}, err
	}
	entry := sqlgen.Entry{PlanID: plan.ID, Step: len(plan.Receipts) + 1, Actor: r.Actor, Table: db.Name(), Quarantine: quarantine}
	if action == dedupe.ActionUndo {
		return rebuild(plan, source).Undo(entry), nil
	}
	entry.Record, err = recordOf(plan, db)
	return rebuild(plan, source).Apply(entry), err
}
