package bigquery

import (
	"context"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// NamesTable implements engine.DatabaseDriver.
func (*Engine) NamesTable(origin audit.Origin) bool {
	wanted, _ := parseScope(origin.Source)
	return wanted.Table != ""
}

// OriginOf implements engine.DatabaseDriver.
func (*Engine) OriginOf(other audit.Origin, table sqlgen.Name) audit.Origin {
	wanted, _ := parseScope(other.Source)
	other.Source = Scheme + TableName{wanted.Project, table.Schema, table.Table}.String()
	return other
}

// Logs implements engine.DatabaseDriver. Listing is free.
func (e *Engine) Logs(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	return e.list(ctx, origin, func(name sqlgen.Name, _ *bq.TableListTables) bool { return name.Table == sqlgen.LogTable })
}

// SizeOf reads the table's metadata, which leaves out only rows that are being streamed.
func (t *table) SizeOf(ctx context.Context, name sqlgen.Name) (engine.Size, error) {
	resource, err := t.get(ctx, TableName{t.name.Project, name.Schema, name.Table})
	if err != nil {
		return engine.Size{}, explain(err)
	}
	return engine.Size{Rows: int64(resource.NumRows), Bytes: resource.NumBytes}, nil
}
