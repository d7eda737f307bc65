package clickhouse

import (
	"context"
	"errors"
	"fmt"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// writer is a table whose turn this run has.
type writer struct {
	*table
	// steps holds the script's temporary tables. It runs no query, after which the client may swap its connection for another.
	steps     ch.Conn
	turnEnded <-chan struct{}
	endTurn   func()
}

// OpenTableToWrite implements engine.DatabaseDriver. It waits for any other run that is changing the table.
func (e *Engine) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	t, err := e.open(ctx, origin, true)
	if err != nil {
		return nil, err
	}
	steps, err := t.dial()
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	w := &writer{table: t, steps: steps, endTurn: func() {}}
	if t.isReadOnly {
		err = serverError{codeReadOnly, "the user's profile is read-only; use one that may change " + t.entry.String()}
	} else {
		err = w.takeTurn(ctx)
	}
	if err != nil {
		_ = w.Close() // The first error says more.
		return nil, err
	}
	return w, nil
}

func (w *writer) Close() error {
	w.endTurn()
	return errors.Join(w.steps.Close(), w.session.Close())
}

// Run has no transaction to roll back. If an apply fails it puts back whatever has gone, and an undo is left to be run again.
func (w *writer) Run(ctx context.Context, script sqlgen.Script) error {
	failure := engine.RunSteps(ctx, script, func(step sqlgen.Step) error {
		if step.ListsStatements {
			return w.execEach(ctx, step.SQL)
		}
		return w.exec(ctx, step.SQL)
	})
	if failure == nil || script.Entry.PlanID == "" {
		return failure
	}
	// Ctrl-C must not keep the rows from being put back.
	ctx = context.WithoutCancel(ctx)
	left, err := w.Settle(ctx)
	var isLogged bool
	if err == nil {
		isLogged, err = w.isLogged(ctx, script.Entry.PlanID, script.Entry.Step)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w; and then, in tidying up: %w", engine.ErrHalfDone, failure, err)
	case isLogged && script.Action != dedupe.ActionPurge:
		return nil // Only a reply was lost.
	case isLogged, left.Action == dedupe.ActionUndo:
		return fmt.Errorf("%w: %w", engine.ErrHalfDone, failure)
	}
	return failure
}

// execEach runs the statements that a query gives.
func (w *writer) execEach(ctx context.Context, query string) error {
	statements, err := engine.Select[string](ctx, w, query)
	for _, statement := range statements {
		if err := w.exec(ctx, statement); err != nil {
			return err
		}
	}
	return err
}
