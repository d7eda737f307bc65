package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// recorded is all that a log holds of a plan that has been applied.
type recorded struct {
	entries []logRow
	// apply is the latest, and record what it left of the plan. The first release left none.
	apply  logRow
	record string
	table  sqlgen.Name
	origin audit.Origin
}

// groupByPlan sorts a log's rows into repairs, in the order of their first steps.
func groupByPlan(rows []logRow) []recorded {
	byID := map[string][]logRow{}
	var ids []string
	for _, row := range rows {
		if byID[row.PlanID] == nil {
			ids = append(ids, row.PlanID)
		}
		byID[row.PlanID] = append(byID[row.PlanID], row)
	}
	var repairs []recorded
	for _, id := range ids {
		found := recorded{entries: byID[id]}
		for _, entry := range found.entries {
			if entry.Action == dedupe.ActionApply {
				found.apply = entry
			}
		}
		for _, row := range byID[sqlgen.RecordPrefix+id] {
			if row.Step == found.apply.Step {
				found.record = row.By
			}
		}
		if found.apply.Action != "" {
			repairs = append(repairs, found)
		}
	}
	return repairs
}

var errNoRecord = errors.New("it was applied by an earlier release, which left no record of the plan; give its plan file instead")

// plan rebuilds the plan from its record. Whoever can write to the log could have written that, so it must agree with the rest.
func (r recorded) plan(ctx context.Context, db engine.Database) (*dedupe.Plan, error) {
	if err := checkVersion(r.entries); err != nil {
		return nil, err
	}
	if r.record == "" {
		return nil, fault.As(fault.Refused, errNoRecord)
	}
	unusable := func(reason error) error {
		return fault.Refusedf("its record in %s cannot be used, as %w; give its plan file instead", logBeside(db), reason)
	}
	plan, err := planfile.DecodeRecord(r.record, r.apply.PlanID, r.table.String())
	if err != nil {
		return nil, unusable(err)
	}
	log := newPlanLog(r.entries)
	if log.ownsQuarantine() {
		quarantine, err := db.Sibling(ctx, plan.Quarantine)
		if err != nil && fault.KindOf(err) == fault.Unfinished {
			return nil, err
		}
		if quarantine != log.lastChange().quarantine || quarantine == r.table {
			return nil, unusable(errors.New("it names another quarantine"))
		}
	}
	plan.Origin = r.origin
	log.addReceipts(plan)
	return plan, nil
}

// logSearch reads the logs of a database, or only what they say of one table.
type logSearch struct {
	driver engine.DatabaseDriver
	origin audit.Origin
	// ids narrows the rows that are read.
	ids []string
	// visit is given each repair, and a table in the same schema that is still open.
	visit func(engine.Database, recorded) error
	// opened, if set, is given that table before any of its schema's repairs.
	opened func(engine.Database) error
}

// run returns why each log that could not be read was not. One of those does not hide the others.
func (s logSearch) run(ctx context.Context) (unread []string, err error) {
	progress.Step(ctx, "Read the log of repairs")
	if s.driver.NamesTable(s.origin) {
		return nil, s.readBeside(ctx, s.origin)
	}
	logs, err := s.driver.Logs(ctx, s.origin)
	if err != nil {
		return nil, err
	}
	for _, log := range logs {
		failure := log.Failure
		if failure == nil {
			failure = s.readBeside(ctx, log.Origin)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if failure != nil {
			unread = append(unread, fmt.Sprintf("the repairs in %s could not be read: %v", log.Schema, failure))
		}
	}
	return unread, nil
}

// readBeside reads the log in a table's schema.
func (s logSearch) readBeside(ctx context.Context, table audit.Origin) error {
	db, err := s.driver.OpenTable(ctx, table)
	if err != nil {
		return err
	}
	defer db.Close()
	if s.opened != nil {
		if err := s.opened(db); err != nil {
			return err
		}
	}
	rows, err := readLogRows(ctx, db, s.ids...)
	if err != nil {
		return err
	}
	for _, found := range groupByPlan(rows) {
		found.table = sqlgen.Name{Schema: db.Name().Schema, Table: found.apply.Table}
		found.origin = s.driver.OriginOf(s.origin, found.table)
		if s.driver.NamesTable(s.origin) && found.table != db.Name() {
			continue
		}
		if err := s.visit(db, found); err != nil {
			return err
		}
	}
	return nil
}

// ErrNotRecorded marks an id that no log has.
var ErrNotRecorded = errors.New("no repair with that id is recorded")

// Find reads a plan from the record that its apply left in a database. It can be validated, undone and purged.
func (r Repairer) Find(ctx context.Context, origin audit.Origin, id string) (PlanFile, error) {
	driver, err := driverOf[engine.DatabaseDriver](r.Drivers, origin)
	if err != nil {
		return PlanFile{}, err
	}
	var tables []string
	var plan *dedupe.Plan
	var refusal error
	search := logSearch{driver: driver, origin: origin, ids: []string{id, sqlgen.RecordPrefix + id}}
	search.visit = func(db engine.Database, found recorded) error {
		tables = append(tables, found.table.String())
		plan, refusal = found.plan(ctx, db)
		return nil
	}
	unread, err := search.run(ctx)
	switch {
	case err != nil:
		return PlanFile{}, err
	case len(tables) == 0 && len(unread) > 0:
		return PlanFile{}, fmt.Errorf("the repair %s was not found, but %s", id, strings.Join(unread, "; and "))
	case len(tables) == 0:
		return PlanFile{}, fault.As(fault.Input, ErrNotRecorded)
	case len(tables) > 1:
		slices.Sort(tables)
		return PlanFile{}, fault.Inputf("the repair %s is recorded for %s; name the table too", id, strings.Join(tables, " and for "))
	case refusal != nil:
		return PlanFile{}, fmt.Errorf("cannot act on the repair %s by its id: %w", id, refusal)
	}
	return PlanFile{Plan: plan}, nil
}
