package bigquery

import (
	"cmp"
	"context"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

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
func (*Engine) Takes(_, setting string) bool { return setting == "billing-project" }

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

// Tables implements engine.Driver.
func (e *Engine) Tables(ctx context.Context, origin audit.Origin) ([]audit.Origin, error) {
	name, err := ParseName(origin.Source)
	if err != nil {
		return nil, err
	}
	c, err := e.connect(ctx, cmp.Or(origin.BillingProject, name.Project))
	if err != nil {
		return nil, err
	}
	defer c.Close()
	names, err := c.listTables(ctx, name)
	var tables []audit.Origin
	for _, name.Table = range names {
		origin.Source = Scheme + name.String()
		tables = append(tables, origin)
	}
	return tables, explain(err)
}

// listTables names the tables in the dataset of another.
func (c connection) listTables(ctx context.Context, beside TableName) ([]string, error) {
	return call(ctx, func(ctx context.Context) (names []string, err error) {
		err = c.metadata.Tables.List(beside.Project, beside.Dataset).MaxResults(1000).Pages(ctx, func(page *bq.TableList) error {
			for _, entry := range page.Tables {
				names = append(names, entry.TableReference.TableId)
			}
			return nil
		})
		return names, err
	})
}

// Open implements engine.Driver.
func (e *Engine) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	return e.OpenTable(ctx, origin)
}

// SetCap implements engine.Billing. With nothing left it is one byte, as 0 would mean the default.
func (e *Engine) SetCap(bytes int64) { e.MaxBytesBilled = max(1, bytes) }
