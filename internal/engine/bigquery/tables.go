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
)

// scope matches a project, which a domain may scope, and then perhaps a dataset and a table.
var scope = regexp.MustCompile(`^((?:[\w-]+\.[\w.-]+:)?[\w-]+)(?:[.:](\w+)(?:\.([^.:/$@=]+))?)?$`)

func parseScope(source string) (TableName, bool) {
	match := scope.FindStringSubmatch(strings.Trim(strings.TrimPrefix(source, Scheme), "`"))
	if match == nil {
		return TableName{}, false
	}
	return TableName{match[1], match[2], match[3]}, true
}

// Tables implements engine.Driver. Listing is free.
func (e *Engine) Tables(ctx context.Context, origin audit.Origin) ([]engine.Listed, error) {
	return e.list(ctx, origin, func(name sqlgen.Name, entry *bq.TableListTables) bool {
		return entry.Type == "TABLE" && !name.IsOurs() && entry.Labels[ownerLabel] == ""
	})
}

func (e *Engine) list(ctx context.Context, origin audit.Origin, keep func(sqlgen.Name, *bq.TableListTables) bool) ([]engine.Listed, error) {
	wanted, understood := parseScope(origin.Source)
	if !understood {
		return nil, engine.ErrUnknownSource
	}
	c, err := e.connect(ctx, cmp.Or(origin.BillingProject, wanted.Project))
	if err != nil {
		return nil, err
	}
	defer c.Close()
	datasets := []string{wanted.Dataset}
	if wanted.Dataset == "" {
		datasets, err = c.listDatasets(ctx, wanted.Project)
	}
	if err != nil {
		return nil, explainListing(err, "project", wanted.Project)
	}
	var tables []engine.Listed
	for _, dataset := range datasets {
		entries, err := c.listTables(ctx, wanted.Project, dataset)
		if err != nil && wanted.Dataset != "" {
			return nil, explainListing(err, "dataset", wanted.Project+"."+dataset)
		}
		if err != nil {
			// One forbidden dataset must not stop the scan of a project.
			origin.Source = Scheme + wanted.Project + "." + dataset
			tables = append(tables, engine.Listed{Name: sqlgen.Name{Schema: dataset, Table: "*"}, Origin: origin, Failure: explain(err)})
		}
		for _, entry := range entries {
			name := sqlgen.Name{Schema: dataset, Table: entry.TableReference.TableId}
			if keep(name, entry) && cmp.Or(wanted.Table, name.Table) == name.Table {
				origin.Source = Scheme + TableName{wanted.Project, dataset, name.Table}.String()
				tables = append(tables, engine.Listed{Name: name, Origin: origin})
			}
		}
	}
	return tables, nil
}

func explainListing(err error, kind, name string) error {
	if google.HasStatus(err, http.StatusNotFound) {
		return fault.Inputf("there is no %s %s; check its spelling and its letter case", kind, name)
	}
	return explain(err)
}

func (c connection) listDatasets(ctx context.Context, project string) ([]string, error) {
	return call(ctx, func(ctx context.Context) (names []string, err error) {
		err = c.metadata.Datasets.List(project).MaxResults(1000).Pages(ctx, func(page *bq.DatasetList) error {
			for _, entry := range page.Datasets {
				names = append(names, entry.DatasetReference.DatasetId)
			}
			return nil
		})
		return names, err
	})
}

func (c connection) listTables(ctx context.Context, project, dataset string) ([]*bq.TableListTables, error) {
	return call(ctx, func(ctx context.Context) (entries []*bq.TableListTables, err error) {
		err = c.metadata.Tables.List(project, dataset).MaxResults(1000).Pages(ctx, func(page *bq.TableList) error {
			entries = append(entries, page.Tables...)
			return nil
		})
		return entries, err
	})
}
