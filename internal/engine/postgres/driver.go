package postgres

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// About implements engine.Driver.
func (*Engine) About() engine.About {
	return engine.About{
		Name:           "PostgreSQL",
		Form:           "postgres://USER@HOST:PORT/DATABASE, with the password in PGPASSWORD or ~/.pgpass",
		PasswordAdvice: "The password comes from PGPASSWORD or ~/.pgpass, or write ${VAR} in the URL.",
		AtOnce:         2,
	}
}

// Recognizes implements engine.Driver.
func (*Engine) Recognizes(source string) bool { return isAddress(source) }

// Takes implements engine.Driver.
func (*Engine) Takes(_, setting string) bool { return setting == "table" }

// Locate implements engine.Driver. Admit has already checked the URL.
func (*Engine) Locate(origin audit.Origin) (engine.Location, error) {
	return engine.Location{Name: origin.Table}, nil
}

// Tables implements engine.Driver. A partition counts under its parent.
func (e *Engine) Tables(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	s, err := e.givingWay().connect(ctx, origin.Source)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	relations, err := s.listRelations(ctx)
	var tables []engine.Listed
	for _, r := range relations {
		if (r.Kind != "r" && r.Kind != "p") || r.IsPartition {
			continue
		}
		origin.Table = spell(r.Name)
		listed := engine.Listed{Name: r.Name, Origin: origin}
		if r.HasWiderHeirs {
			listed.Failure = fault.Inputf("it shows the rows of the tables that inherit from it without their own columns, " +
				"so those are scanned one by one; audit it with --key if a key spans them")
		}
		tables = append(tables, listed)
	}
	return engine.WithoutOurs(tables, func(log sqlgen.Name) ([]sqlgen.Name, error) {
		defer s.rollBack(ctx) // A log that is forbidden or locked must not fail the next.
		return engine.Select[sqlgen.Name](ctx, s, sqlgen.Quarantines(dialect{}, log))
	}), err
}

// ForScan implements engine.Scanner.
func (e *Engine) ForScan(context.Context, audit.Origin) (engine.Driver, func(), error) {
	return e.givingWay(), func() {}, nil
}

// givingWay returns an engine that waits only briefly for a lock, so that one locked table does not hold up a scan.
func (e *Engine) givingWay() *Engine {
	return &Engine{secret: e.secret, lockTimeout: "\nSET LOCAL lock_timeout = '3s';"}
}

// Open implements engine.Driver.
func (e *Engine) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	return e.OpenTable(ctx, origin)
}
