// Package repair makes plans and carries them out: apply, validate, undo and purge.
//
// There are three ways to repair, and a file's name begins with the one that it serves: table moves rows to a quarantine table,
// files writes a cleaned file, and lake rewrites files where they lie, on a disk or in an object store.
package repair

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Repairer makes and runs plans.
type Repairer struct {
	Drivers engine.Drivers
	// Actor is who receipts say did it.
	Actor string
}

// Request is a plan to make.
type Request struct {
	Audit     collect.Request
	Conflicts dedupe.Conflicts
	// Quarantine is optional, and for a table. Files need either CleanedFile or InPlace.
	Quarantine, CleanedFile string
	// InPlace rewrites files where they lie. QuarantineDir, which is optional, is where their originals go.
	InPlace       bool
	QuarantineDir string
	// QuarantineDays, unless 0, makes the quarantine expire.
	QuarantineDays int
	// Plain says that the table is no change stream, however much it looks like one.
	Plain bool
	// Runnable asks for SQL that a person can run without this program. For a table it always is.
	Runnable bool
	// Pairs is the most rows to remove that ShowPair is given, if the plan sets columns aside. Their values are never in the plan.
	Pairs    int
	ShowPair func(Pair)
}

// Plan audits the source and works out what to remove. It opens the source read-only.
func (r Repairer) Plan(ctx context.Context, request Request) (*dedupe.Plan, error) {
	in := request.Audit.Input
	if convention.IsWholeRow(in.Rule.Key) {
		return nil, fault.Refusedf("rows with no id cannot be repaired, as identical rows may be separate events; name an id with --key")
	}
	if (in.Rule.DiffColumn != "" || in.Rule.RevisionColumn != "") && request.Conflicts != dedupe.KeepAll {
		return nil, fault.Inputf("--conflicts %s would leave one row a key, which would destroy a change stream or its revisions; "+
			"leave it out, and read the table through the view that unreplay audit prints", request.Conflicts)
	}
	plan := &dedupe.Plan{
		PlanVersion: dedupe.PlanVersion, ID: randomID(), CreatedAt: request.Audit.Options.Now.UTC().Truncate(time.Second),
		Origin: in.Origin, Conflicts: request.Conflicts, Range: in.Range, Receipts: []dedupe.Receipt{},
	}
	if !request.onFiles() {
		return plan, r.planTable(ctx, plan, request)
	}
	planFiles := r.planFiles
	if request.InPlace {
		planFiles = r.planLake
	}
	if err := planFiles(ctx, plan, request); err != nil {
		return plan, err
	}
	return plan, r.reviewFiles(ctx, plan, request)
}

func randomID() string {
	id := make([]byte, 6)
	_, _ = rand.Read(id) // It never fails.
	return hex.EncodeToString(id)
}

func (r Request) onFiles() bool { return r.CleanedFile != "" || r.InPlace }

func scriptHeading(plan *dedupe.Plan) string {
	return fmt.Sprintf("unreplay plan %s: remove %s from %s.", plan.ID, words.Rows(plan.Removal.Rows), plan.Audit.Name)
}
