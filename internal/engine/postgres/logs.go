package postgres

import (
	"context"
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// NamesTable implements engine.DatabaseDriver.
func (*Engine) NamesTable(origin audit.Origin) bool { return origin.Table != "" }

// OriginOf implements engine.DatabaseDriver.
func (*Engine) OriginOf(other audit.Origin, table sqlgen.Name) audit.Origin {
	return audit.Origin{Source: other.Source, Table: spell(table)}
}

// Logs implements engine.DatabaseDriver.
func (e *Engine) Logs(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	s, err := e.connect(ctx, origin.Source)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	relations, err := s.listRelations(ctx)
	var logs []engine.Listed
	for _, r := range relations {
		if r.Name.Table == sqlgen.LogTable {
			logs = append(logs, engine.Listed{Name: r.Name, Origin: e.OriginOf(origin, r.Name)})
		}
	}
	return logs, err
}

// SizeOf ends the snapshot, so that the locks on many tables do not add up and a failure does not spoil the next query.
func (t *table) SizeOf(ctx context.Context, name sqlgen.Name) (engine.Size, bool, error) {
	defer t.rollBack(ctx)
	found, exists, err := t.Lookup(ctx, name)
	if err != nil || !exists {
		return engine.Size{}, false, err
	}
	query := fmt.Sprintf("SELECT COUNT(*), pg_total_relation_size(%s) FROM %s", t.dialect.Literal(found.From), found.From)
	size, err := engine.SelectOne[struct{ Rows, Bytes int64 }](ctx, t, query)
	return engine.Size{Rows: size.Rows, Bytes: size.Bytes}, true, err
}
