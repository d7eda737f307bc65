package bigquery

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

type table struct {
	connection
	name     TableName
	origin   audit.Origin
	resource *bq.Table
	table    sqlgen.Table
	// partitions is nil until they have been listed.
	partitions []engine.Partition
	policies   rowPolicies
}

// OpenTable implements engine.DatabaseDriver.
func (e *Engine) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	return e.OpenTableToWrite(ctx, origin)
}

// OpenTableToWrite implements engine.DatabaseDriver. Opening reads metadata only, which is free.
func (e *Engine) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	name, err := ParseName(origin.Source)
	if err != nil {
		return nil, err
	}
	t := &table{name: name, origin: audit.Origin{Source: Scheme + name.String(), BillingProject: origin.BillingProject}}
	t.connection, err = e.connect(ctx, cmp.Or(origin.BillingProject, name.Project))
	if err != nil {
		return nil, err
	}
	t.resource, err = t.get(ctx, name)
	if google.HasStatus(err, http.StatusNotFound) {
		return nil, t.notFound(ctx)
	} else if err != nil {
		return nil, explain(err)
	}
	t.table = describe(name, t.resource)
	if len(t.table.Columns) == 0 {
		return nil, fault.Inputf("%s has no columns", name)
	}
	t.table.Guard = t.guard()
	t.policies = t.findRowPolicies(ctx)
	return t, ctx.Err()
}

func (c connection) get(ctx context.Context, name TableName) (*bq.Table, error) {
	return call(ctx, func(ctx context.Context) (*bq.Table, error) {
		return c.metadata.Tables.Get(name.Project, name.Dataset, name.Table).Context(ctx).Do()
	})
}

func (t *table) notFound(ctx context.Context) error {
	entries, err := t.listTables(ctx, t.name.Project, t.name.Dataset)
	if err != nil {
		return fault.Inputf("there is no table %s; check the project, the dataset and the letter case", t.name)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.TableReference.TableId)
	}
	return fault.Inputf("%s.%s has no table %q. %s", t.name.Project, t.name.Dataset, t.name.Table, words.Suggest(t.name.Table, names))
}

func (t *table) Table() sqlgen.Table  { return t.table }
func (t *table) Name() sqlgen.Name    { return sqlgen.Name{Schema: t.name.Dataset, Table: t.name.Table} }
func (t *table) Pinned() audit.Origin { return t.origin }

var plainName = regexp.MustCompile(`^[\pL\pN_ -]+$`)

// Sibling allows only the table's own dataset, as another could be readable by more people.
func (t *table) Sibling(_ context.Context, text string) (sqlgen.Name, error) {
	name := strings.TrimPrefix(strings.TrimPrefix(text, t.name.Project+"."+t.name.Dataset+"."), t.name.Dataset+".")
	if !plainName.MatchString(name) {
		return sqlgen.Name{}, fault.Inputf("%q must be a plain table name; it goes in the dataset %s, "+
			"so that it is no more readable than the table", text, t.name.Dataset)
	}
	return sqlgen.Name{Schema: t.name.Dataset, Table: name}, nil
}

func (t *table) Lookup(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error) {
	full := TableName{t.name.Project, name.Schema, name.Table}
	resource, err := t.get(ctx, full)
	switch {
	case google.HasStatus(err, http.StatusNotFound):
		return sqlgen.Table{}, false, nil
	case err != nil:
		return sqlgen.Table{}, false, explain(err)
	}
	return describe(full, resource), true, nil
}
