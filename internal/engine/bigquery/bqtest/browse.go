package bqtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

func (s *Server) listDatasets(r *http.Request) (*bq.DatasetList, error) {
	names := map[string]bool{}
	for _, table := range s.Tables() {
		if table.TableReference.ProjectId == r.PathValue("project") {
			names[table.TableReference.DatasetId] = true
		}
	}
	list := &bq.DatasetList{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		list.Datasets = append(list.Datasets, &bq.DatasetListDatasets{DatasetReference: &bq.DatasetReference{DatasetId: name}})
	}
	return list, nil
}

// listRows is tabledata.list, with times in microseconds. It is not billed.
func (s *Server) listRows(r *http.Request) (*bq.TableDataList, error) {
	table := s.Table(tableIn(r))
	if table == nil {
		return nil, notFound("Table " + tableIn(r))
	}
	start, _ := strconv.Atoi(cmp.Or(r.FormValue("pageToken"), r.FormValue("startIndex")))
	size, _ := strconv.Atoi(r.FormValue("maxResults"))
	size = min(size, cmp.Or(s.PageSize, size))
	query := fmt.Sprintf("SELECT CAST(json_object('rows', list(r)) AS VARCHAR) FROM (SELECT %s AS r FROM %s AS t LIMIT %d OFFSET %d)",
		recordJSON("t", table.Schema.Fields), duckdb.Quote(tableIn(r)), size, start)
	var text string
	if err := s.db.QueryRowContext(r.Context(), query).Scan(&text); err != nil {
		return nil, err
	}
	page := &bq.TableDataList{}
	err := json.Unmarshal([]byte(text), page)
	if len(page.Rows) == size {
		page.PageToken = strconv.Itoa(start + size)
	}
	return page, err
}

func recordJSON(holder string, fields []*bq.TableFieldSchema) string {
	cells := make([]string, len(fields))
	for i, field := range fields {
		value := holder + "." + duckdb.Quote(field.Name)
		switch {
		case field.Mode == "REPEATED":
			value = fmt.Sprintf("list_transform(%s, lambda item: json_object('v', CAST(item AS VARCHAR)))", value)
		case len(field.Fields) > 0:
			value = fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s END", value, recordJSON(value, field.Fields))
		case field.Type == "TIMESTAMP":
			value = fmt.Sprintf("CAST(epoch_us(%s) AS VARCHAR)", value)
		default:
			value = fmt.Sprintf("CAST(%s AS VARCHAR)", value)
		}
		cells[i] = "json_object('v', " + value + ")"
	}
	return "json_object('f', [" + strings.Join(cells, ", ") + "])"
}
