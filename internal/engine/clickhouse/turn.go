package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/unreplay/unreplay/internal/ui/progress"
)

// ClickHouse has no locks, but it refuses a query whose id is in use. So a run holds its turn by keeping a query running,
// which the server ends if the run dies.

// patience is how long a run waits for another, or for what a dead one left running.
const patience = time.Minute

var (
	errBusy     = errors.New("another run is at work on the table; try again when it has finished")
	errTurnLost = errors.New("the query that keeps other runs off the table has ended, as its connection was lost " +
		"or it met a limit of the user's, such as max_execution_time")
)

// whileBusy repeats an attempt for as long as it reports that it must wait.
func whileBusy(ctx context.Context, attempt func() (busy bool, err error)) error {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if busy, err := attempt(); !busy {
			return err
		}
		if time.Now().After(deadline) {
			return errBusy
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (w *writer) turnID() string { return "unreplay-turn-" + w.entry.UUID }

// stepID is that of every statement that changes anything, so that none can start beside one that a dead run left.
func (w *writer) stepID() string { return "unreplay-step-" + w.entry.UUID }

func (w *writer) takeTurn(ctx context.Context) error {
	conn, err := w.dial()
	if err != nil {
		return err
	}
	holding, release := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	w.turnEnded = ended
	w.endTurn = func() {
		release()
		_ = conn.Close() // It only held the turn.
	}
	defer context.AfterFunc(ctx, release)()
	err = whileBusy(ctx, func() (bool, error) {
		rows, err := conn.Query(w.statement(holding, w.turnID(), ch.Settings{"readonly": "2"}), render("hold_turn", ""))
		if err == nil && !rows.Next() {
			err = errors.Join(rows.Err(), rows.Close(), errTurnLost)
		}
		if err = w.explain(err); err != nil {
			progress.Step(ctx, "Wait for another run")
			return codeOf(err) == codeAlreadyRunning, err
		}
		go func() {
			defer close(ended)
			for rows.Next() {
				continue
			}
		}()
		return false, nil
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("cannot take a turn on %s: %w", w.entry.Name, err)
	}
	return nil
}

func (w *writer) hasTurn() bool {
	select {
	case <-w.turnEnded:
		return false
	default:
		return true
	}
}

// exec runs a statement that may change something.
func (w *writer) exec(ctx context.Context, sql string) error {
	var settings ch.Settings
	if w.address.isHTTP() {
		settings = ch.Settings{"session_id": w.stepID(), "wait_end_of_query": "1"}
	}
	return whileBusy(ctx, func() (bool, error) {
		if !w.hasTurn() {
			return false, errTurnLost
		}
		err := w.failed(ctx, w.stepID(), w.steps.Exec(w.statement(ctx, w.stepID(), settings), sql))
		return codeOf(err) == codeAlreadyRunning || codeOf(err) == codeSessionLocked, err
	})
}
