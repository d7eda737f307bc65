package engine

import (
	"context"
	"errors"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Stepwise is a Database with no transactions, on which a script that is cut off stays half done.
type Stepwise interface {
	// HalfDone describes the apply or undo that is under way or was cut off. Its Action is empty if there is none.
	HalfDone(ctx context.Context) (HalfDone, error)
	// HalfDoneBeside gives the same for each table of the schema that has one.
	HalfDoneBeside(ctx context.Context) (map[sqlgen.Name]HalfDone, error)
}

// Settler is a Stepwise Writer.
type Settler interface {
	// Settle returns what was half done. It takes an apply back, and leaves an undo for its script to finish.
	Settle(ctx context.Context) (HalfDone, error)
}

// HalfDone is an action that has begun and is not in the log.
type HalfDone struct {
	PlanID string
	Action dedupe.Action
}

// ErrHalfDone marks a failure of a Stepwise Runner that may have left its script half done.
var ErrHalfDone = errors.New("it was cut off, and may be half done")
