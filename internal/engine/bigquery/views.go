package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Each dataset and each view takes a call, so a run reads only so many.
const (
	mostDatasets = 200
	mostViews    = 1000
	callsAtOnce  = 8
)

// Views implements engine.ViewCatalog. It reads metadata, which is free where INFORMATION_SCHEMA is not. The origin's dataset is first.
func (e *Engine) Views(ctx context.Context, origin audit.Origin) (views engine.Views, err error) {
	wanted, _ := parseScope(origin.Source)
	c, err := e.connect(ctx, cmp.Or(origin.BillingProject, wanted.Project))
	if err != nil {
		return views, err
	}
	defer c.Close()
	views.Database = wanted.Project
	views.Blind = "views that read through a function, or lie in a project or dataset that you cannot list"
	others, err := c.listDatasets(ctx, wanted.Project)
	if err != nil {
		views.Unread = []string{fmt.Sprintf("The datasets of %s could not be listed, so views were sought only in %s.",
			wanted.Project, wanted.Dataset)}
	}
	others = slices.DeleteFunc(others, func(dataset string) bool { return dataset == wanted.Dataset })
	listings, unlisted := getEach(slices.Concat([]string{wanted.Dataset}, others), mostDatasets,
		func(dataset string) ([]*bq.TableListTables, error) { return c.listTables(ctx, wanted.Project, dataset) })
	var tables, viewNames []sqlgen.Name
	for _, entry := range slices.Concat(listings...) {
		tables = append(tables, nameIn(entry.TableReference))
		if isView(entry.Type) {
			viewNames = append(viewNames, nameIn(entry.TableReference))
		}
	}
	resources, unread := getEach(viewNames, mostViews, func(name sqlgen.Name) (*bq.Table, error) {
		return c.get(ctx, TableName{wanted.Project, name.Schema, name.Table})
	})
	for _, resource := range resources {
		views.All = append(views.All, newView(wanted.Project, resource, tables))
	}
	views.Unread = slices.Concat(views.Unread, sayUnread("datasets", unlisted, mostDatasets), sayUnread("views", unread, mostViews))
	return views, nil
}

// isView reports the type of a view, materialized or not.
func isView(tableType string) bool { return strings.HasSuffix(tableType, "VIEW") }

func nameIn(reference *bq.TableReference) sqlgen.Name {
	return sqlgen.Name{Schema: reference.DatasetId, Table: reference.TableId}
}

// getEach gets at most limit things, several at a time. It returns them in order, and names those that it did not get.
func getEach[Name, Thing any](names []Name, limit int, get func(Name) (Thing, error)) (got []Thing, missed []string) {
	things := make([]Thing, min(limit, len(names)))
	failures := make([]error, len(things))
	var workers errgroup.Group
	workers.SetLimit(callsAtOnce)
	for i := range things {
		workers.Go(func() error {
			things[i], failures[i] = get(names[i])
			return nil
		})
	}
	_ = workers.Wait() // Each failure is kept.
	for i, name := range names {
		if i < limit && failures[i] == nil {
			got = append(got, things[i])
		} else {
			missed = append(missed, fmt.Sprint(name))
		}
	}
	return got, missed
}

func sayUnread(kind string, names []string, limit int) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("These %s were not read: %s. Reading takes roles/bigquery.metadataViewer, and stops at %s %[1]s.",
		kind, words.List(names, 5), words.Number(limit))}
}

func newView(project string, resource *bq.Table, tables []sqlgen.Name) engine.View {
	view := engine.View{Name: nameIn(resource.TableReference)}
	switch {
	case resource.MaterializedView != nil:
		view.Materialized, view.Bound = true, true
		view.Refresh = "CALL BQ.REFRESH_MATERIALIZED_VIEW(" + literal(project+"."+view.String()) + ");"
		view.Reads = tablesIn(resource.MaterializedView.Query, project, tables)
	case resource.View != nil:
		view.Reads = tablesIn(resource.View.Query, project, tables)
	}
	return view
}

const namePart = "(?:`[^`]+`|[\\pL\\pN_]+(?:-[\\pL\\pN_]+)*\\*?)"

var (
	// pathOrText matches comments and strings too, so that no name is found in them. Its group is a name, with any dots.
	pathOrText = regexp.MustCompile(`(?s)(?:--|#)[^\n]*|/\*.*?\*/|'''.*?'''|""".*?"""|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|` +
		`(` + namePart + `(?:\s*[.:]\s*` + namePart + `)*)`)
	// fullPath is read from the right, as a domain may scope the project. Legacy SQL has a colon after it.
	fullPath = regexp.MustCompile(`^(?:(.+?)\s*[.:]\s*)?(\w+)\s*\.\s*([^.:]+)$`)
)

// tablesIn finds the names in a view's SQL that could be tables of the project. A view must give each its dataset.
// A wildcard stands for those of the tables that it matches.
func tablesIn(sql, project string, tables []sqlgen.Name) (found []sqlgen.Name) {
	for _, match := range pathOrText.FindAllStringSubmatch(sql, -1) {
		parts := fullPath.FindStringSubmatch(strings.ReplaceAll(match[1], "`", ""))
		if parts == nil || cmp.Or(parts[1], project) != project {
			continue
		}
		prefix, isWildcard := strings.CutSuffix(parts[3], "*")
		if !isWildcard {
			found = append(found, sqlgen.Name{Schema: parts[2], Table: parts[3]})
			continue
		}
		for _, table := range tables {
			if table.Schema == parts[2] && strings.HasPrefix(table.Table, prefix) {
				found = append(found, table)
			}
		}
	}
	return found
}
