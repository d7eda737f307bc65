package repair

import (
	"context"
	"errors"
	"os"

	"github.com/unreplay/unreplay/dedupe"
)

// keeper is a plan's quarantine, with every operation by which a repair in place changes anything. It is a lakeDisk or a lakeStore.
//
// Each file to rewrite has one slot. That holds the new file until it is published, and from then on the original.
type keeper interface {
	// lock makes runs with a file in common take turns, where that can be done.
	lock(ctx context.Context, lake *dedupe.InPlace) (unlock func(), err error)
	journalPath() string
	// readJournal returns a journal with no phase if there is none.
	readJournal(ctx context.Context, planID string) (journal, error)
	writeJournal(ctx context.Context, entry journal) error
	// create comes before the first journal, and probe after it. That refuses a place which cannot keep the promises.
	create() error
	probe(ctx context.Context, lake *dedupe.InPlace) error
	// checkAlone refuses while another plan that lock does not hold off is replacing any of the files. The journal must say applying.
	checkAlone(ctx context.Context, lake *dedupe.InPlace) error
	// draft fills an empty slot, and returns where the new file lies with the journal's entry for it.
	draft(ctx context.Context, number int, original dedupe.File, write func(*os.File) error) (path string, entry rewrite, err error)
	// readSlot is given the file as it stands, but for its slot.
	readSlot(ctx context.Context, file standing) (version, error)
	// publish and restore trade a file for what its slot holds, unless it is no longer the version that was read.
	publish(ctx context.Context, file standing) error
	restore(ctx context.Context, file standing) error
	// isAtRest reports whether a version is still at its path, with no writer that could add to it unseen.
	isAtRest(found version) bool
	// clearSlot puts right what was kept beside a slot, and deletes the slot too if it is spare.
	clearSlot(ctx context.Context, file standing, isSpare bool) error
	// dismantle removes the journal and the quarantine, but nothing that is not its own.
	dismantle(ctx context.Context) error
	isLeft(ctx context.Context) bool
}

func keeperOf(from reach, lake *dedupe.InPlace) keeper {
	if from.store == nil {
		return lakeDisk{lake.QuarantineDir}
	}
	return &lakeStore{reach: from, folder: lake.QuarantineDir, run: randomID()}
}

// errCutOff marks a failure after which a run must touch nothing more, not even to roll back: another run has taken over,
// or a write may yet take effect. What it leaves is what a kill would.
var errCutOff = errors.New("run dedupe validate to see how the repair stands, and dedupe apply or dedupe undo to finish")
