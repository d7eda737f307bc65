package bigquery

import (
	"context"
	"fmt"
	"strconv"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine"
)

// Preview implements engine.Previewer through tabledata.list, which is free where a query with a LIMIT is billed in full.
func (t *table) Preview(ctx context.Context, limit int) (names []string, rows []engine.Row, err error) {
	fields := fieldsOf(t.resource)
	request := t.metadata.Tabledata.List(t.name.Project, t.name.Dataset, t.name.Table).FormatOptionsUseInt64Timestamp(true)
	for len(rows) < limit {
		page, err := call(ctx, func(ctx context.Context) (*bq.TableDataList, error) {
			return request.MaxResults(int64(limit - len(rows))).Context(ctx).Do()
		})
		if err != nil {
			return nil, nil, explain(err)
		}
		for _, stored := range page.Rows {
			var row engine.Row
			for i, field := range fields {
				row = appendValues(row, field, stored.F[i].V)
			}
			rows = append(rows, row)
		}
		if page.PageToken == "" {
			break
		}
		request.PageToken(page.PageToken)
	}
	return leafNames("", fields), rows, nil
}

func isStruct(field *bq.TableFieldSchema) bool { return len(fieldsIn(field)) > 0 }

// leafNames gives a struct's fields in its place, each by its path.
func leafNames(prefix string, fields []*bq.TableFieldSchema) (names []string) {
	for _, field := range fields {
		if isStruct(field) {
			names = append(names, leafNames(prefix+field.Name+".", field.Fields)...)
		} else {
			names = append(names, prefix+field.Name)
		}
	}
	return names
}

// appendValues reads a cell as the API writes it: nil, text, a list of cells, or a struct as {"f": [{"v": value}]}.
func appendValues(row engine.Row, field *bq.TableFieldSchema, value any) engine.Row {
	if isStruct(field) {
		object, _ := value.(map[string]any)
		cells, _ := object["f"].([]any)
		for i, member := range field.Fields {
			var cell map[string]any
			if i < len(cells) {
				cell, _ = cells[i].(map[string]any)
			}
			row = appendValues(row, member, cell["v"])
		}
		return row
	}
	if value == nil {
		return append(row, "")
	}
	text := fmt.Sprint(value)
	if micros, err := strconv.ParseInt(text, 10, 64); err == nil && field.Type == "TIMESTAMP" {
		text = time.UnixMicro(micros).UTC().Format(time.RFC3339Nano)
	}
	return append(row, text)
}
