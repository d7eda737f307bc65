package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

var errLockHeld = errors.New("another session holds a lock")

func explainConnect(ctx context.Context, address string, hadPassword bool, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case !answered:
		// The driver gives a line for each try, with and without TLS.
		// The text is kept and the error is not, as its timeout is not the run's.
		lines := strings.Split(err.Error(), "\n")
		return fmt.Errorf("cannot connect to %s; check that the server is running and can be reached (%s)",
			address, strings.TrimSpace(lines[len(lines)-1]))
	case failure.Code == "28P01" && !hadPassword:
		return fmt.Errorf("%s needs a password; put it in PGPASSWORD or ~/.pgpass, as a plan or a suggested command never holds one",
			address)
	case failure.Code == "3D000", failure.Code == "42704":
		return fault.Inputf("cannot connect to %s: %s", address, failure.Message)
	}
	return fmt.Errorf("cannot connect to %s: %s", address, failure.Message)
}

// explain says what to do about the server's errors. It gives only their message, as the detail may quote a row.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, answered := errors.AsType[*pgconn.PgError](err)
	if !answered {
		return fmt.Errorf("the connection to PostgreSQL was lost (%s)", err.Error())
	}
	switch code, message := failure.Code, failure.Message; {
	case strings.Contains(message, "conflict with recovery"):
		return fmt.Errorf("the replica had to move on while it was being read; "+
			"turn hot_standby_feedback on, narrow the range, or read the primary (%s)", message)
	case code == "55P03":
		return fmt.Errorf("%w, and unreplay gave way; try again when it has finished (%s)", errLockHeld, message)
	case code == "40001", code == "40P01":
		return fmt.Errorf("another session changed some of the rows meanwhile, and unreplay gave way; try again (%s)", message)
	case code == "42501" && failure.Routine == "check_enable_rls":
		return fmt.Errorf("row-level security would hide rows, which could then not be checked; connect as a role with BYPASSRLS (%s)",
			message)
	case code == "42501" && strings.Contains(message, sqlgen.LogTable):
		return fmt.Errorf("%s, the log that every repair in this schema shares; its owner can run: "+
			"GRANT SELECT, INSERT ON SCHEMA.%s TO ROLE", message, sqlgen.LogTable)
	case code == "42501":
		return fmt.Errorf("%s; an audit needs SELECT, and a repair also DELETE, UPDATE and INSERT on the table, "+
			"CREATE on its schema, TEMPORARY, and the quarantine", message)
	case code == "25006":
		return fault.Refusedf("the transaction is read-only; an audit always is, "+
			"and a repair needs the primary and a role that may write (%s)", message)
	case strings.HasPrefix(code, "23") && failure.SchemaName != "pg_catalog":
		return fault.Refusedf("%w (%s)", engine.ErrConstraint, message)
	case failure.Routine == "CheckCmdReplicaIdentity":
		return fault.Refusedf("%s, as the row filter or column list of a publication does not fit its replica identity; "+
			"change one of those first", message)
	case code == "2BP01", code == "42P07", code == "42710":
		return fault.Refusedf("%s; change that first, or name another --quarantine-table", message)
	case code == "53100", code == "53400":
		return fmt.Errorf("the server's disk is full, or its temp_file_limit was reached; "+
			"free some space or narrow the range, and try again (%s)", message)
	case code == "57014":
		return fmt.Errorf("the server stopped the work; if that was its statement_timeout, "+
			"lift it with PGOPTIONS='-c statement_timeout=0' (%s)", message)
	case strings.HasPrefix(code, "57P"), strings.HasPrefix(code, "08"):
		return fmt.Errorf("the connection to PostgreSQL was lost (%s)", message)
	default:
		return fmt.Errorf("PostgreSQL reports: %s (SQLSTATE %s)", message, code)
	}
}
