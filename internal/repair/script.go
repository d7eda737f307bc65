package repair

import (
	"context"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Script builds the script of an apply or an undo, without running any query.
func (r Repairer) Script(ctx context.Context, db engine.Database, action dedupe.Action, plan *dedupe.Plan) (sqlgen.Script, error) {
	if err := db.CheckRepair(ctx); err != nil {
		return sqlgen.Script{}, err
	}
	source, err := collect.Bind(ctx, db, plan.Rule, collect.Needs{Unread: true})
	if err != nil {
		return sqlgen.Script{}, err
	}
	quarantine, err := db.Sibling(ctx, plan.Quarantine)
	entry := sqlgen.Entry{PlanID: plan.ID, Step: len(plan.Receipts) + 1, Actor: r.Actor, Table: db.Name(), Quarantine: quarantine}
	if action == dedupe.ActionUndo {
		return rebuild(plan, source).Undo(entry), err
	}
	return rebuild(plan, source).Apply(entry), err
}
