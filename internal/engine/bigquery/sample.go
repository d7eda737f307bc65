package bigquery

import (
	"context"
	"fmt"
	"slices"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

const (
	// A sample is taken at samplePlaces, from the table's first rows to its last, as a format may have changed over the years.
	samplePlaces, rowsAtEachPlace = 5, 100
	// longestSampled is more bytes than any time has, and keeps the sample's SQL short.
	longestSampled = 200
)

// Sample implements engine.Sampler through tabledata.list. Whatever stops that leaves the caller to ask with a query.
func (t *table) Sample(ctx context.Context, column sqlgen.Column) (sqlgen.Table, bool) {
	at := slices.IndexFunc(fieldsOf(t.resource), func(field *bq.TableFieldSchema) bool { return field.Name == column.Name })
	// The values become part of a job's text, which people who may not read them can see.
	isGuarded := t.policies.apply || t.guarded() != ""
	if at < 0 || isGuarded || t.resource.NumRows <= samplePlaces*rowsAtEachPlace {
		return sqlgen.Table{}, false
	}
	var values []string
	for place := range uint64(samplePlaces) {
		start := (t.resource.NumRows - rowsAtEachPlace) * place / (samplePlaces - 1)
		request := t.metadata.Tabledata.List(t.name.Project, t.name.Dataset, t.name.Table).StartIndex(start).MaxResults(rowsAtEachPlace)
		page, err := call(ctx, func(ctx context.Context) (*bq.TableDataList, error) { return request.Context(ctx).Do() })
		if err != nil {
			return sqlgen.Table{}, false
		}
		for _, row := range page.Rows {
			if text, ok := row.F[at].V.(string); ok {
				values = append(values, text)
			}
		}
	}
	if len(values) == 0 || slices.ContainsFunc(values, func(text string) bool { return len(text) > longestSampled }) {
		return sqlgen.Table{}, false
	}
	sample := t.table
	sample.Partitioning = nil
	sample.From = fmt.Sprintf("(SELECT CAST(sampled AS %s) AS %s FROM UNNEST([%s]) AS sampled)",
		column.Type, quote(column.Name), sqlgen.SpellList(values, literal))
	return sample, true
}
