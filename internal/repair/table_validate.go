package repair

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (r Repairer) validateTable(ctx context.Context, file PlanFile) (dedupe.Outcome, error) {
	db, err := r.openTable(ctx, file.Origin)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	defer db.Close()
	log, err := awaitLog(ctx, db, file.Plan)
	if err != nil {
		return dedupe.Outcome{}, err
	}
	last := log.lastChange()
	outcome := file.outcome(dedupe.ActionValidate, log.state(), "")
	outcome.Message = fmt.Sprintf("The repair holds. It was applied %s, and no copy is left in %s.", when(last.Receipt), file.Range)
	var reader engine.Reader = db
	if billed, ok := db.(billedTable); ok && len(file.Removal.Landings) > 0 {
		reader = &thriftyTable{billedTable: billed, today: audit.DateOf(time.Now().UTC())}
	}
	source, err := recount(ctx, reader, file.Plan, &outcome)
	if err != nil {
		return outcome, err
	}
	// A plan's record has no notes, and those in its file are from when it was made.
	for _, note := range slices.Concat(db.Notes(), collect.UnreadNotes(source, file.Range)) {
		if !slices.Contains(outcome.Notes, note) {
			outcome.Notes = append(outcome.Notes, note)
		}
	}
	begun, err := halfDone(ctx, db)
	if err != nil {
		return outcome, err
	}
	left := fmt.Sprintf("Its range has %s.", words.Copies(outcome.Copies))
	view := tableView{file, db, log}
	switch rollback := view.rolledBack(); {
	case begun.PlanID == file.ID:
		reportHalfDone(begun, &outcome)
	case isReplaced(file.Plan, db):
		outcome.State = dedupe.StateNotApplied
		outcome.Message = fmt.Sprintf("The plan has not been applied here, as %s. %s", replaced(db), left)
	case rollback != "" && last.Action == dedupe.ActionApply:
		outcome.State = dedupe.StateNotApplied
		outcome.Message = fmt.Sprintf("The repair does not hold, as %s. %s", rollback, left)
	case rollback != "":
		outcome.Message = fmt.Sprintf("The undo does not hold, as %s. %s", rollback, left)
	case outcome.State == dedupe.StateNotApplied:
		outcome.Message = "The plan has not been applied. " + left
	case outcome.State == dedupe.StateUndone:
		outcome.Message = fmt.Sprintf("The plan was undone %s. %s", when(last.Receipt), left)
	case !log.ownsQuarantine():
		outcome.Notes = append(outcome.Notes, "The quarantine was purged, so the repair cannot be undone.")
	default:
		outcome.Quarantine = last.Quarantine
		err = view.checkQuarantine(ctx, rebuild(file.Plan, source), &outcome)
	}
	return outcome, err
}

// checkQuarantine adds whether the quarantine holds only what the rule removes, and whether the repair could still be undone.
func (t tableView) checkQuarantine(ctx context.Context, repair sqlgen.Repair, outcome *dedupe.Outcome) error {
	name := t.log.lastChange().quarantine
	quarantine, _, err := t.findQuarantine(ctx, name)
	if err != nil {
		return err
	}
	unplanned, err := t.unplannedDifferences(ctx, repair, quarantine)
	if err != nil {
		return err
	}
	if len(unplanned) > 0 {
		outcome.State = dedupe.StateUnsound
		outcome.Proofs = append(outcome.Proofs, sqlgen.Judged(sqlgen.CheckOnlyCopiesRemoved, false))
		outcome.Message = fmt.Sprintf("The repair does not hold. Rows in the quarantine differ from those that stayed in %s, "+
			"which the plan did not know of, so they were not copies. Insert the rows of %s into the table again, and make a new plan.",
			words.List(unplanned, 5), outcome.Quarantine)
		return nil
	}
	// The rows can be compared with the table's only while both have the planned columns.
	change := columnChange(t.Columns, t.db.Table())
	var state quarantineState
	var intact bool
	if change != "" || columnChange(t.Columns, quarantine) != "" {
		intact, err = t.isIntact(ctx, quarantine)
	} else if state, err = t.readQuarantineState(ctx, repair); err == nil {
		intact, err = t.isAsExpected(ctx, quarantine, state.Contents)
	}
	if err != nil {
		return err
	}
	outcome.Proofs = append(outcome.Proofs, sqlgen.Judged(sqlgen.CheckQuarantineIntact, intact))
	switch {
	case !intact:
		outcome.Notes = append(outcome.Notes, "The quarantine has been dropped or changed, so undo will refuse.")
	case change != "":
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The table's columns have changed (%s), so undo will refuse.", change))
	default:
		state.judgeOriginals(repair.Losers, outcome)
	}
	return nil
}

// quarantineState is the row of Repair.QuarantineState.
type quarantineState struct {
	Contents           quarantineContents
	Orphans, Unmatched int64
}

func (t tableView) readQuarantineState(ctx context.Context, repair sqlgen.Repair) (quarantineState, error) {
	state, err := engine.SelectOne[quarantineState](ctx, t.db, repair.QuarantineState(t.log.lastChange().quarantine))
	if err != nil || state.Orphans == 0 || !repair.SeeksKeysNearby() {
		return state, err
	}
	repair.SeekKeysEverywhere = true
	return t.readQuarantineState(ctx, repair)
}

// judgeOriginals adds whether the rows that stayed are still there, and as they were.
func (s quarantineState) judgeOriginals(losers int64, outcome *dedupe.Outcome) {
	outcome.Proofs = append(outcome.Proofs, sqlgen.Judged(sqlgen.CheckOriginalsPresent, s.Orphans == 0))
	if s.Orphans > 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The originals of %s have been deleted since the repair, so undo will refuse.",
			words.Count(s.Orphans, "quarantined row", "quarantined rows")))
		return
	}
	changed := s.Unmatched - losers
	outcome.Proofs = append(outcome.Proofs, sqlgen.Judged(sqlgen.CheckOriginalsUnchanged, changed <= 0))
	if changed > 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("%s been changed or deleted since the repair, so undo will refuse. "+
			"The quarantine still has the old values; if they were redacted, dedupe purge erases them.",
			words.Count(changed, "row that stayed has", "rows that stayed have")))
	}
}

// unplannedDifferences names the columns that the table gained before a script with no guard was run by hand,
// if the removed rows differ in them from the rows that stayed.
func (t tableView) unplannedDifferences(ctx context.Context, repair sqlgen.Repair, quarantine sqlgen.Table) ([]string, error) {
	kept := columnsOf(quarantine)
	shared := slices.DeleteFunc(columnsOf(t.db.Table()), func(column dedupe.Column) bool { return !slices.Contains(kept, column) })
	var unplanned []string
	for _, column := range shared {
		if !slices.Contains(t.Columns, column) {
			unplanned = append(unplanned, column.Name)
		}
	}
	if len(unplanned) == 0 || len(shared) != len(t.Columns)+len(unplanned) {
		return nil, nil
	}
	name := t.log.lastChange().quarantine
	asPlanned, err := engine.SelectOne[int64](ctx, t.db, comparing(repair, t.Columns).Unmatched(name))
	if err != nil {
		return nil, err
	}
	inFull, err := engine.SelectOne[int64](ctx, t.db, comparing(repair, shared).Unmatched(name))
	if err != nil || inFull == asPlanned {
		return nil, err
	}
	return unplanned, nil
}

// comparing returns the repair as if the table had only some of its columns.
func comparing(repair sqlgen.Repair, columns []dedupe.Column) sqlgen.Repair {
	table := repair.Source.Table
	table.Columns = slices.DeleteFunc(slices.Clone(table.Columns), func(column sqlgen.Column) bool {
		return !slices.Contains(columns, dedupe.Column{Name: column.Name, Type: column.Type})
	})
	repair.Source = sqlgen.NewSource(table, repair.Source.Rule)
	return repair
}
