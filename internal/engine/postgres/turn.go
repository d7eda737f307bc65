package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// Runs take turns by an advisory lock, which a script holds until it has committed and validate shares. It must end with
// its transaction, as behind a pooler the session outlives the run. A snapshot is taken before a lock is waited for,
// so a run waits in one transaction, and in the next takes the lock only if it is still free.

// Each lock function is named for the runs that it waits for.
const (
	writers           = "pg_advisory_xact_lock_shared"
	writersAndReaders = "pg_advisory_xact_lock"
)

func (t *table) lockCall(function string) string {
	return fmt.Sprintf("SELECT pg_catalog.%s('%d'::pg_catalog.int8)", function, sqlgen.TurnLock(t.dialect, t.name))
}

// waitFor returns once some other runs have ended, even one whose client was killed as it committed. It keeps no lock.
func (t *table) waitFor(ctx context.Context, others string) error {
	t.rollBack(ctx)
	progress.Step(ctx, "Wait for any other repair of the table")
	_, err := t.exec(ctx, t.lockCall(others))
	return err
}

// Await implements engine.Database. A transaction here ends with its session, so there is never a job.
func (t *table) Await(ctx context.Context, _ *dedupe.Job) error {
	if t.writes {
		return nil
	}
	for {
		if err := t.waitFor(ctx, writers); err != nil {
			return err
		}
		taken, err := engine.SelectOne[bool](ctx, t, t.lockCall("pg_try_advisory_xact_lock_shared"))
		if err != nil {
			return err
		}
		if taken {
			return t.describe(ctx)
		}
	}
}

// Run implements engine.Runner.
func (t *table) Run(ctx context.Context, script sqlgen.Script) error {
	for {
		if err := t.waitFor(ctx, writersAndReaders); err != nil {
			return err
		}
		err := t.transact(ctx, script)
		if !t.lostTurn(ctx, err) {
			return err
		}
	}
}

// lostTurn reports whether a script failed only because another run went first.
func (t *table) lostTurn(ctx context.Context, failure error) bool {
	check, failedCheck := errors.AsType[sqlgen.Check](failure)
	if failedCheck {
		return check.Name == sqlgen.CheckTurnTaken
	}
	if !errors.Is(failure, errLockHeld) {
		return false
	}
	free, err := t.exec(ctx, t.lockCall("pg_try_advisory_xact_lock"))
	return err == nil && free[0][0] == "f"
}
