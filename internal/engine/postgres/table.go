package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// table is an open table or view.
type table struct {
	*session
	dialect dialect
	name    sqlgen.Name
	table   sqlgen.Table
	notes   []string
	writes  bool
}

// OpenTable implements engine.DatabaseDriver.
func (e *Engine) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	return e.open(ctx, origin, false)
}

// OpenTableToWrite implements engine.DatabaseDriver. It waits for any other run that is changing the table.
func (e *Engine) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	return e.open(ctx, origin, true)
}

func (e *Engine) open(ctx context.Context, origin audit.Origin, writes bool) (engine.Writer, error) {
	s, err := e.connect(ctx, origin.Source)
	if err != nil {
		return nil, err
	}
	t := &table{session: s, writes: writes}
	err = t.find(ctx, origin)
	if err == nil && writes {
		err = t.waitFor(ctx, writers)
	}
	if err == nil {
		err = t.describe(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return t, nil
}

func (t *table) describe(ctx context.Context) (err error) {
	t.table, _, err = t.Lookup(ctx, t.name)
	if err != nil {
		return err
	}
	if len(t.table.Columns) == 0 {
		return fault.Inputf("%s has no columns, or has just been dropped", t.table.Label)
	}
	t.table.Dialect, err = t.dialectWithXML(ctx)
	if err != nil {
		return err
	}
	signature := t.catalog("signature", t.name)
	referenceSignature := t.catalog("reference_signature", t.name)
	state, err := engine.SelectOne[struct {
		Signature              string
		IsReplica, HasChildren bool
		ReferenceSignature     string
	}](ctx, t, fmt.Sprintf(
		`SELECT (%s), pg_is_in_recovery(), EXISTS (SELECT 1 FROM pg_inherits JOIN pg_class AS c ON c.oid = inhrelid
		WHERE inhparent = %s::regclass AND NOT c.relispartition), (%s)`,
		signature, dialect{}.Literal(t.table.From), referenceSignature))
	if err != nil {
		return err
	}
	t.table.References, err = t.references(ctx)
	if err != nil {
		return err
	}
	t.table.ID, _, _ = strings.Cut(state.Signature, " ")
	t.table.Guard = fmt.Sprintf("(%s) = %s\nAND (%s) = %s\nAND NOT EXISTS (\n%s)",
		signature, dialect{}.Literal(state.Signature),
		referenceSignature, dialect{}.Literal(state.ReferenceSignature), t.catalog("obstacles", t.name))
	t.notes = nil
	if state.IsReplica {
		t.notes = append(t.notes, "The server is a read replica, which may be behind its primary.")
	}
	if state.HasChildren {
		t.notes = append(t.notes, "Other tables inherit from this one. Their rows are compared by its columns alone, "+
			"so those that differ only in columns of their own count as copies.")
	}
	return nil
}

func (t *table) Pinned() audit.Origin { return audit.Origin{Source: t.pinned, Table: spell(t.name)} }
func (t *table) Table() sqlgen.Table  { return t.table }
func (t *table) Name() sqlgen.Name    { return t.name }
func (t *table) Notes() []string      { return t.notes }
