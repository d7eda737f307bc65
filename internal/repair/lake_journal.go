package repair

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const journalVersion = 1

// journal is what a quarantine says of itself. It records what a run is about to do. How far that got is read from the files.
type journal struct {
	Version int    `json:"journal_version"`
	PlanID  string `json:"plan_id"`
	Phase   phase  `json:"phase"`
	// In a store, Run is the last run that wrote the journal, and Attempt the first, which names the folder of the slots.
	Run     string `json:"run,omitempty"`
	Attempt string `json:"attempt,omitempty"`
	// Rewrites has an entry for each file that is rewritten, once all are proved.
	Rewrites []rewrite `json:"rewrites"`
	// Receipts outrank the plan's, which a killed run may not have saved.
	Receipts []dedupe.Receipt `json:"receipts"`
}

// rewrite is the new content of the file at Path. Held names its slot, for a person who needs the original.
type rewrite struct {
	dedupe.File
	Held string `json:"held"`
}

// phase is where a repair in place stands. It is empty while there is no quarantine.
type phase string

const (
	// drafting has not touched the lake, and its slots hold nothing of value.
	drafting phase = "drafting"
	applying phase = "applying"
	applied  phase = "applied"
	undoing  phase = "undoing"
	// restored and purging have only to clear the quarantine away.
	restored phase = "restored"
	purging  phase = "purging"
)

// holdsOriginals reports whether the quarantine may hold originals that undo can put back.
func (p phase) holdsOriginals() bool { return p == applying || p == applied || p == undoing }

func (j journal) isWellFormed() bool {
	isKnown := slices.Contains([]phase{drafting, applying, applied, undoing, restored, purging}, j.Phase)
	last := (&dedupe.Plan{Receipts: j.Receipts}).LastChange()
	return j.Version == journalVersion && isKnown && (j.Phase != applied || last != nil)
}

func (j journal) encode() ([]byte, error) { return json.MarshalIndent(j, "", "  ") }

func decodeJournal(data []byte, path, planID string) (found journal, err error) {
	const keepFolder = "keep its folder, which may hold the original files"
	err = json.Unmarshal(data, &found)
	if found.Version > journalVersion {
		return found, fault.Refusedf("%s has journal_version %d, which needs a newer unreplay; %s", path, found.Version, keepFolder)
	}
	if err != nil || found.PlanID != planID || !found.isWellFormed() {
		return found, fault.Refusedf("%s is damaged; %s", path, keepFolder)
	}
	return found, nil
}

// enter records a phase, with the receipts of any actions that it completes.
func (l *lakeRun) enter(ctx context.Context, next phase, receipts ...dedupe.Receipt) error {
	progress.Step(ctx, "Write the journal")
	entry := journal{Version: journalVersion, PlanID: l.ID, Phase: next, Rewrites: l.journal.Rewrites}
	entry.Receipts = append(slices.Clone(l.Receipts), receipts...)
	if err := l.keeper.writeJournal(ctx, entry); err != nil {
		return err
	}
	l.journal, l.Receipts = entry, entry.Receipts
	return nil
}

// copyReceipts brings the plan's file up to date with the journal.
func (l *lakeRun) copyReceipts(ctx context.Context) error {
	if len(l.Receipts) == l.savedReceipts || len(l.Receipts) == 0 {
		return nil
	}
	progress.Step(ctx, "Add the receipt to the plan")
	if err := l.saveReceipts(l.Receipts[len(l.Receipts)-1].Action); err != nil {
		return err
	}
	l.savedReceipts = len(l.Receipts)
	return nil
}
