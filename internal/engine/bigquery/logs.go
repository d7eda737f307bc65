package bigquery

import (
	"context"
	"net/http"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/google"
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
func (t *table) SizeOf(ctx context.Context, name sqlgen.Name) (engine.Size, bool, error) {
	resource, err := t.get(ctx, TableName{t.name.Project, name.Schema, name.Table})
	switch {
	case google.HasStatus(err, http.StatusNotFound):
		return engine.Size{}, false, nil
	case err != nil:
		return engine.Size{}, false, explain(err)
	}
	return engine.Size{Rows: int64(resource.NumRows), Bytes: resource.NumBytes, Owner: resource.Labels[ownerLabel]}, true, nil
}
