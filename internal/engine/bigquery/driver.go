package bigquery

import (
	"context"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

// About implements engine.Driver. A whole table can be costly to read, so there is a default range.
func (*Engine) About() engine.About {
	return engine.About{Name: "BigQuery", Form: Scheme + "project.dataset.table", DefaultDays: 90}
}

// Recognizes implements engine.Driver.
func (*Engine) Recognizes(source string) bool { return strings.HasPrefix(source, Scheme) }

// Takes implements engine.Driver.
func (*Engine) Takes(_, setting string) bool {
	return setting == "billing-project" || setting == "quarantine-expiry"
}

// Locate implements engine.Driver.
func (*Engine) Locate(origin audit.Origin) (engine.Location, error) {
	name, err := ParseName(origin.Source)
	if err != nil || strings.Contains(origin.Source, "=") {
		return engine.Location{}, engine.ErrUnknownSource
	}
	if origin.Table != "" {
		err = fault.Inputf("%s already names its table; leave out --table", origin.Source)
	}
	return engine.Location{Name: name.Table, Project: name.Project}, err
}

// Open implements engine.Driver.
func (e *Engine) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	return e.OpenTable(ctx, origin)
}

// SetCap implements engine.Billing. With nothing left it is one byte, as 0 would mean the default.
func (e *Engine) SetCap(bytes int64) { e.MaxBytesBilled = max(1, bytes) }
