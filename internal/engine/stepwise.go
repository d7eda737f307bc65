package engine

import (
	"context"
	"errors"
	"time"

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

// Limited is a Reader that knows, before any row is read, what cannot be done for its table.
type Limited interface {
	Limits() Limits
}

// Limits are sentences, each empty unless it applies.
type Limits struct {
	// NoRepair says why a repair would be refused and what to do instead, and BeforeRepair what a person must do first.
	NoRepair, BeforeRepair string
	// Unchecked says which copies no audit could find.
	Unchecked string
}

// PartTracker is a Reader that knows when its rows were last written, though only for many at once.
type PartTracker interface {
	// WrittenSince is true of each row written since then, and may be of any other. It returns false if that is not known of this table.
	WrittenSince(since time.Time) (condition string, known bool)
}

// WrittenSince returns false unless the reader is a PartTracker that knows.
func WrittenSince(reader Reader, since time.Time) (string, bool) {
	if tracker, ok := reader.(PartTracker); ok {
		return tracker.WrittenSince(since)
	}
	return "", false
}
