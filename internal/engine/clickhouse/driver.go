package clickhouse

import (
	"context"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// About implements engine.Driver.
func (*Engine) About() engine.About {
	return engine.About{
		Name: "ClickHouse", Form: form, PasswordAdvice: "The password comes from " + passwordVariable + ", or write ${VAR} in the URL.",
	}
}

// Recognizes implements engine.Driver.
func (*Engine) Recognizes(source string) bool { return strings.HasPrefix(source, scheme) }

// Takes implements engine.Driver.
func (*Engine) Takes(_, setting string) bool { return setting == "table" }

// Locate implements engine.Driver. Admit has already checked the URL.
func (*Engine) Locate(origin audit.Origin) (engine.Location, error) {
	return engine.Location{Name: origin.Table}, nil
}

// Open implements engine.Driver.
func (e *Engine) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	return e.OpenTable(ctx, origin)
}

// NamesTable implements engine.DatabaseDriver.
func (*Engine) NamesTable(origin audit.Origin) bool { return origin.Table != "" }

// OriginOf implements engine.DatabaseDriver.
func (*Engine) OriginOf(other audit.Origin, table sqlgen.Name) audit.Origin {
	return audit.Origin{Source: other.Source, Table: spell(table)}
}

// Tables implements engine.Driver. It lists the URL's database, or all of them if that names none.
func (e *Engine) Tables(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	s, err := e.connect(ctx, origin.Source, false)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	entries, err := s.listEntries(ctx, s.address.database())
	var tables []engine.Listed
	for _, found := range entries {
		listed := engine.Listed{Name: found.Name, Origin: e.OriginOf(origin, found.Name)}
		switch {
		case found.isView(), found.Engine == "Dictionary", strings.HasPrefix(found.Table, ".inner"):
			continue
		case found.isQueue() || found.Engine == "Null":
			continue
		case !found.storesRows():
			listed.Failure = fault.Inputf("its engine, %s, reads rows that are kept elsewhere; audit it by name if you mean to", found.Engine)
		}
		tables = append(tables, listed)
	}
	return engine.WithoutOurs(tables, func(log sqlgen.Name) ([]sqlgen.Name, error) {
		return engine.Select[sqlgen.Name](ctx, s, sqlgen.Quarantines(dialect{}, log))
	}), err
}

// Logs implements engine.DatabaseDriver.
func (e *Engine) Logs(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	s, err := e.connect(ctx, origin.Source, false)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	entries, err := s.listEntries(ctx, s.address.database())
	var logs []engine.Listed
	for _, found := range entries {
		if found.Table == sqlgen.LogTable {
			logs = append(logs, engine.Listed{Name: found.Name, Origin: e.OriginOf(origin, found.Name)})
		}
	}
	return logs, err
}
