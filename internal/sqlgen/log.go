package sqlgen

// LogTable records each apply, undo and purge, in the repaired table's schema and in the same transaction.
const LogTable = "unreplay_log"

// LogVersion is the format of the log's rows and of the quarantine tables that they name.
const LogVersion = 1

// RecordPrefix and a plan's id make the plan_id of the log's rows that hold the plan's record.
const RecordPrefix = "record:"

// Entry is the log entry that a script writes.
type Entry struct {
	PlanID string
	// Step counts the plan's entries from 1. The script fails unless it is the next.
	Step              int
	Actor             string
	Table, Quarantine Name
	// QuarantineExists is set if an earlier step of the plan made the quarantine, and it is still there.
	QuarantineExists bool
	// Record, for an apply, is what the later actions need of the plan.
	Record string
	// Resuming is set if an undo was cut off, and this one finishes it.
	Resuming bool
}

// ReadLog lists the rows of a log that have one of some ids, or all its rows if none is given.
func ReadLog(log Table, planIDs ...string) string {
	clock := log.Dialect.Clock(log.Column("done_at"), "", "UTC")
	return Render(log.Dialect, "read_log", struct{ Log, PlanIDs, Micros string }{
		log.From, SpellList(planIDs, log.Dialect.Literal), clock.Micros(clock.Moment),
	})
}

// CreateLog is the statement that makes an empty log.
func CreateLog(dialect Dialect, log Name) string {
	data := Repair{Source: &Source{Table: Table{Dialect: dialect}}}.tableData("", Entry{Table: log})
	return newScript(dialect, "create_log", data).Steps[0].SQL
}

// Quarantines gives the schema and name of each quarantine that a log says is still there.
func Quarantines(dialect Dialect, log Name) string {
	return Render(dialect, "quarantines", dialect.Reference(log))
}
