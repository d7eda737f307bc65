package sqlgen

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
)

// Check is something that a script asserts before it may commit.
type Check struct {
	Name string
	// Claim says what holds if the check passes.
	Claim string
	// Refusal is set on a precondition, and says what to do if it fails. Without one the check is a proof.
	Refusal string
}

// The checks that are also referred to outside a script.
const (
	// CheckRepeatsWithinDays fails if a key repeats outside the days that the script was built
	// to read. A script built from a fresh survey may then pass.
	CheckRepeatsWithinDays  = "repeats_within_days"
	CheckNoCopyLeft         = "no_copy_left"
	CheckQuarantineIntact   = "quarantine_intact"
	CheckOriginalsPresent   = "originals_present"
	CheckOriginalsUnchanged = "originals_unchanged"
	CheckOnlyCopiesRemoved  = "only_copies_removed"
	CheckRowsRestored       = "rows_restored"
	// CheckTurnTaken fails if another run has the table. The script may be sent again once that has ended.
	CheckTurnTaken = "turn_taken"

	checkTableUnchanged = "table_unchanged"
)

const (
	planAgain = "; run dedupe plan again"
	stalePlan = "the rows to remove are no longer the planned ones, as the data has changed since the plan was made" + planAgain
)

// checks holds every name that a template may pass to check.
var checks = []Check{
	{"state_unchanged", "nothing else has applied, undone or purged this plan meanwhile",
		"another run has applied, undone or purged this plan; dedupe validate shows where it stands"},
	{"table_locked", "this is a REPEATABLE READ transaction that has locked the table",
		"the transaction was not begun, or the table could not be locked; run the whole script again"},
	{CheckTurnTaken, "no other run is at work on the table", "another run is at work on the table; try again when it has finished"},
	{checkTableUnchanged, "the table is still the one that was inspected, and has nothing that a repair must refuse",
		"the table's definition has just changed" + planAgain},
	{"no_mutation", "no earlier change to the table is still running",
		"a mutation of the table has not finished; see system.mutations, and try again when it has"},
	{"rows_named", "no two equal rows have one block number and offset",
		"some equal rows have one block number and offset, as after a part is attached twice, and a DELETE would take them all; " +
			"copy the rows into a new table with INSERT and SELECT, which numbers them anew, and repair that"},
	{"quarantine_empty", "the quarantine that the undo left is still empty",
		"the quarantine has gained rows since the undo; name another with --quarantine-table"},
	{"quarantine_free", "no table has the name of the quarantine",
		"the name of the quarantine is taken; choose another with --quarantine-table"},
	{"conflicts_ordered", "no NULL decides which payload of a key stays",
		"a NULL would decide which payload of a key stays, and it is neither early nor late" + planAgain},
	{"rows_unreferenced", "no foreign key refers to a row to remove",
		"a foreign key now refers to some of the rows to remove" + planAgain},
	{"keys_within_range", "no key has rows both inside and outside the range",
		"a key now has rows both inside and outside the planned range" + planAgain},
	{CheckRepeatsWithinDays, "keys repeat only on the days that are ranked",
		"keys have begun to repeat on other days" + planAgain},
	{"planned_count", "there are as many rows to remove as were planned", stalePlan},
	{"planned_rows", "the rows to remove are the planned ones, by count and checksum", stalePlan},
	{"deleted_as_staged", "the rows deleted are the rows that were ranked",
		"rows were written or settled while the repair ran; run it again"},
	{Name: "removed_as_planned", Claim: "the rows removed are the rows planned"},
	{Name: CheckNoCopyLeft, Claim: "no copy is left"},
	{Name: "keys_unchanged", Claim: "the set of keys is unchanged"},
	{Name: "payloads_unchanged", Claim: "the set of payloads is unchanged"},
	{Name: "current_state_unchanged", Claim: "the current state is the one that the change stream meant"},
	{Name: "rows_conserved", Claim: "the survivors and the removed rows together are the original rows"},
	{Name: "repair_recorded", Claim: "the repair is in the log"},
	{Name: CheckOnlyCopiesRemoved, Claim: "the removed rows were copies in every column"},

	{Name: CheckQuarantineIntact, Claim: "the quarantine holds exactly the removed rows"},
	{CheckOriginalsPresent, "every quarantined row's key is still in the table",
		"some quarantined rows have keys that are no longer in the table, " +
			"and undo would bring back what was deleted on purpose; dedupe purge drops the quarantine"},
	{CheckOriginalsUnchanged, "every quarantined copy still has an equal row in the table",
		"rows that stayed have been changed or deleted since the repair, and undo would bring back their old values; " +
			"if those were redacted, dedupe purge erases them from the quarantine too, " +
			"and if not, copy the rows that you want from it by hand"},
	{Name: CheckRowsRestored, Claim: "the table holds the rows it had and the quarantined rows, and no others"},
}

// Error makes a failed check an error.
func (c Check) Error() string {
	if c.Refusal != "" {
		return c.Refusal
	}
	return "could not prove that " + c.Claim
}

// message is what the engine's error says when the check fails.
// It has no semicolon, as some SQL clients cut a script at every one.
func (c Check) message() string {
	return "unreplay check " + c.Name + " failed: " + strings.ReplaceAll(c.Error(), ";", ":")
}

func checkNamed(name string) Check {
	return checks[slices.IndexFunc(checks, func(c Check) bool { return c.Name == name })]
}

// Judged returns a check as a proof with the given result.
func Judged(name string, passed bool) dedupe.Proof {
	return dedupe.Proof{Name: name, Claim: checkNamed(name).Claim, Passed: passed}
}

// Proofs lists what an action has proved if it has committed. The engine suite holds it to the scripts.
func Proofs(action dedupe.Action, plan *dedupe.Plan) []dedupe.Proof {
	names := map[dedupe.Action][]string{
		dedupe.ActionApply: {"removed_as_planned", CheckNoCopyLeft, "keys_unchanged",
			"payloads_unchanged", "current_state_unchanged", "rows_conserved"},
		dedupe.ActionUndo: {CheckQuarantineIntact, CheckRowsRestored},
	}[action]
	proofs := []dedupe.Proof{}
	for _, name := range names {
		if (name != "payloads_unchanged" || plan.Conflicts == dedupe.KeepAll) &&
			(name != "current_state_unchanged" || plan.Rule.DiffColumn != "") {
			proofs = append(proofs, Judged(name, true))
		}
	}
	return proofs
}
