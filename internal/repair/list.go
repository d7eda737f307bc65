package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Listing is the repairs that a database has recorded.
type Listing struct {
	SchemaVersion int    `json:"schema_version"`
	Source        string `json:"source"`
	Table         string `json:"table,omitempty"`
	// Repairs has the one that was applied last first.
	Repairs []Listed `json:"repairs"`
	// HalfDone is the actions that are under way or were cut off, on an engine with no transactions.
	HalfDone []Unfinished `json:"half_done,omitempty"`
	// Unread says why each log that could not be read was not.
	Unread      []string `json:"unread,omitempty"`
	BytesBilled *int64   `json:"bytes_billed,omitempty"`
}

// Listed is one repair, as its log has it. The table's rows are not read, so its state is only applied or undone.
type Listed struct {
	PlanID      string       `json:"plan_id"`
	Table       string       `json:"table"`
	State       dedupe.State `json:"state"`
	AppliedAt   time.Time    `json:"applied_at"`
	AppliedBy   string       `json:"applied_by"`
	RowsRemoved int64        `json:"rows_removed"`
	Quarantine  Quarantine   `json:"quarantine"`
	// History is every apply, undo and purge, oldest first.
	History []Event `json:"history"`
	// NeedsPlanFile is set if the database has no record of the plan that can be used.
	NeedsPlanFile bool     `json:"needs_plan_file"`
	Notes         []string `json:"notes,omitempty"`
	Next          []Next   `json:"next"`
	// Origin opens the table.
	Origin audit.Origin `json:"-"`
}

// Event is an apply, an undo or a purge that took effect.
type Event struct {
	Action dedupe.Action `json:"action"`
	At     time.Time     `json:"at"`
	By     string        `json:"by"`
}

// When spells the time and the actor, to follow a verb.
func (e Event) When() string {
	return "at " + e.At.UTC().Format("2006-01-02 15:04:05 UTC") + " by " + e.By
}

// Next is an action that is open to a repair. List leaves its command to the caller.
type Next struct {
	Action  dedupe.Action `json:"action"`
	Command string        `json:"command"`
	Args    []string      `json:"-"`
}

// Quarantine is a repair's quarantine as it is now.
type Quarantine struct {
	Table string          `json:"table"`
	State QuarantineState `json:"state"`
	// Rows is set if it is kept, and Bytes too where the engine says.
	Rows  *int64 `json:"rows,omitempty"`
	Bytes int64  `json:"bytes,omitempty"`
}

// QuarantineState says what has become of a quarantine.
type QuarantineState string

// The states of a quarantine.
const (
	QuarantineKept   QuarantineState = "kept"
	QuarantinePurged QuarantineState = "purged"
	// QuarantineMissing means that it was dropped, but not by purge.
	QuarantineMissing    QuarantineState = "missing"
	QuarantineUnreadable QuarantineState = "unreadable"
)

// List reads the repairs of a database, or of the table that the origin names. It opens them read-only.
func (r Repairer) List(ctx context.Context, origin audit.Origin) (Listing, error) {
	listing := Listing{SchemaVersion: audit.SchemaVersion, Source: origin.Source, Table: origin.Table, Repairs: []Listed{}}
	driver, err := driverOf[engine.DatabaseDriver](r.Drivers, origin)
	if err != nil {
		return listing, err
	}
	tables := map[sqlgen.Name]sqlgen.Table{}
	search := logSearch{driver: driver, origin: origin, visit: func(db engine.Database, found recorded) (err error) {
		table, known := tables[found.table]
		if !known {
			table, _, err = db.Lookup(ctx, found.table)
			if err != nil {
				return err
			}
			tables[found.table] = table
		}
		listed, err := found.describe(ctx, db, table)
		if err == nil {
			listing.offerOnlyToFinish(&listed)
			listing.Repairs = append(listing.Repairs, listed)
		}
		return err
	}}
	search.opened = func(db engine.Database) error { return listing.addHalfDone(ctx, db, driver.NamesTable(origin)) }
	listing.Unread, err = search.run(ctx)
	slices.SortStableFunc(listing.Repairs, func(a, b Listed) int { return b.AppliedAt.Compare(a.AppliedAt) })
	return listing, err
}

// describe is given the repaired table as it is now, which has no columns if it is gone.
func (r recorded) describe(ctx context.Context, db engine.Database, table sqlgen.Table) (Listed, error) {
	log := newPlanLog(r.entries)
	listed := Listed{
		PlanID: r.apply.PlanID, Table: r.table.String(), Origin: r.origin, State: log.state(), AppliedAt: r.apply.At, AppliedBy: r.apply.By,
		RowsRemoved: r.apply.RowsBefore - r.apply.RowsAfter, Next: []Next{},
		Quarantine: Quarantine{Table: log.lastChange().Quarantine, State: QuarantinePurged},
	}
	for _, entry := range log {
		listed.History = append(listed.History, Event{entry.Action, entry.At, entry.By})
	}
	if log.ownsQuarantine() {
		listed.measureQuarantine(ctx, db, log.lastChange().quarantine)
	}
	plan, err := r.plan(ctx, db)
	if err != nil && fault.KindOf(err) != fault.Refused {
		return listed, err
	}
	listed.NeedsPlanFile = err != nil
	switch {
	case len(table.Columns) == 0:
		listed.note("The table has been dropped or renamed, and validate, undo and purge need it under this name.")
		listed.noteByHand()
	case errors.Is(err, errNoRecord):
		listed.note("It was applied by an earlier release, so validate, undo and purge need the plan file with this id.")
		listed.noteByHand()
	case err != nil:
		listed.note("Validate, undo and purge cannot go by its id: %v.", err)
	default:
		listed.offerActions(plan, table, isRolledBack(db, plan.ID))
	}
	return listed, ctx.Err()
}

func (l *Listed) note(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// noteByHand says what can be done with a quarantine that no command reaches.
func (l *Listed) noteByHand() {
	switch {
	case l.Quarantine.State != QuarantineKept:
	case *l.Quarantine.Rows == 0:
		l.note("The quarantine is empty, and can be dropped by hand.")
	default:
		l.note("Otherwise, the quarantine is an ordinary table, whose rows can be read or inserted again by hand, with no proofs.")
	}
}

func (l *Listed) measureQuarantine(ctx context.Context, db engine.Database, name sqlgen.Name) {
	switch size, exists, err := db.SizeOf(ctx, name); {
	case err != nil:
		l.Quarantine.State = QuarantineUnreadable
		l.note("Validate, undo and purge need to read the quarantine: %v.", err)
	case !exists || isAnothers(size.Owner, l.PlanID):
		l.Quarantine.State = QuarantineMissing
	default:
		l.Quarantine.State = QuarantineKept
		l.Quarantine.Rows = &size.Rows
		l.Quarantine.Bytes = size.Bytes
	}
}

// offerActions leaves out those that have nothing to do, and those that can be seen to end in a refusal.
func (l *Listed) offerActions(plan *dedupe.Plan, table sqlgen.Table, isRolledBack bool) {
	offer := func(action dedupe.Action) { l.Next = append(l.Next, Next{Action: action}) }
	if isRolledBack {
		l.note("The table has since been rolled back to before the plan's last apply or undo.")
	}
	if l.Quarantine.State == QuarantineUnreadable {
		return
	}
	isApplied := l.State == dedupe.StateApplied
	var rowsDue int64
	if isApplied {
		rowsDue = plan.Removal.Rows
		offer(dedupe.ActionValidate)
	}
	switch change := columnChange(plan.Columns, table); {
	case l.Quarantine.State == QuarantinePurged:
		return
	case l.Quarantine.State == QuarantineMissing: // Purge puts that on record.
	case *l.Quarantine.Rows != rowsDue:
		l.note("The quarantine should hold %s, so it has been changed, and undo and purge will refuse.", words.Rows(rowsDue))
		return
	case !isApplied, isRolledBack:
	case plan.TableID != table.ID:
		l.note("The table has been replaced since the repair, so undo will refuse.")
	case change != "":
		l.note("The table's columns have changed (%s), so undo will refuse.", change)
	default:
		offer(dedupe.ActionUndo)
	}
	offer(dedupe.ActionPurge)
}
