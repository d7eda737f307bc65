package repair

import (
	"errors"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const ownEngineCaveat = "It leaves one row of each key and payload, in one commit, and has no proofs or quarantine"

// delegation is what a table's own engine would be asked to do.
type delegation struct {
	rule         audit.Rule
	needs        collect.Needs
	days         audit.Range
	isPlainTable bool
}

func delegationOf(request Request) delegation {
	return delegation{request.Audit.Input.Rule, request.Audit.Needs, request.Audit.Input.Range, request.Plain}
}

// plannedDelegation takes the table as plain, since the plan would have been refused if it looked like a change stream.
func plannedDelegation(plan *dedupe.Plan) delegation {
	return delegation{rule: plan.Rule, days: plan.Range, isPlainTable: true}
}

// explain adds to a refusal the SQL with which the table's own engine can make the repair, if it can.
func (d delegation) explain(db engine.Database, refusal error) error {
	delegator, delegates := db.(engine.Delegator)
	if _, isBeyondUs := errors.AsType[engine.BeyondUs](refusal); !delegates || !isBeyondUs {
		return refusal
	}
	var sql string
	source, err := collect.BindWithoutQueries(db, d.rule, d.needs)
	if err == nil {
		sql, err = delegator.OwnEngineSQL(source, d.days, d.isPlainTable)
	}
	if err != nil {
		return fault.Refusedf("%w. No SQL can be given for Spark, as %w", refusal, err)
	}
	return fault.Refusedf("%w. Spark can do it with this statement. %s. Run it in the table's catalog, "+
		"if you are sure that %s identifies an event: %s", refusal, ownEngineCaveat, words.List(source.Rule.Key, 5), sql)
}

// delegatedSQL is a plan's SQL, for a table whose users cannot run the script: that script to read, or their own engine's to run.
func delegatedSQL(db engine.Delegator, plan *dedupe.Plan, source *sqlgen.Source, script sqlgen.Script, runnable bool) (string, error) {
	if !runnable {
		return script.ForReview(scriptHeading(plan),
			"Apply runs this in embedded DuckDB, on a view of the table's files. For the steps that copy and delete rows it writes new "+
				"files and manifests, and reads those back. Only if every check passes does it commit them, with the log, to the catalog."), nil
	}
	if plan.Removal.Rows > plan.Removal.Copies {
		return "", fault.Refusedf("the SQL for Spark removes only copies; leave out --conflicts, or leave out --format sql and apply the plan")
	}
	sql, err := db.OwnEngineSQL(source, plan.Range, true)
	if err != nil {
		return "", fault.Refusedf("no SQL can be given for Spark, as %w; leave out --format sql and apply the plan", err)
	}
	return sqlgen.Printed(source.Dialect, []string{scriptHeading(plan), "This is for Spark, in the table's catalog. " + ownEngineCaveat + "."},
		sql+";\n"), nil
}
