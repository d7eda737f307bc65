package bigquery

import (
	"context"
	"errors"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/iterator"

	"github.com/unreplay/unreplay/internal/engine"
)

// page is some of a result's rows. Its token leads to the next, and is empty on the last.
type page struct {
	rows  []engine.Row
	token string
}

// Stream implements engine.Streamer. The job is billed once, and each page of its result is a call that can be tried again.
func (t *table) Stream(ctx context.Context, sql string, each func(engine.Row) error) error {
	job, err := engine.Retry(ctx, func() (*bigquery.Job, error) { return t.runQuery(ctx, sql) })
	if err != nil {
		return err
	}
	for token := ""; ; {
		read, err := call(ctx, func(ctx context.Context) (page, error) { return readPage(ctx, job, token) })
		if err != nil {
			return explain(err)
		}
		if err := engine.EachRow(read.rows, each); err != nil || read.token == "" {
			return err
		}
		token = read.token
	}
}

func readPage(ctx context.Context, job *bigquery.Job, token string) (page, error) {
	results, err := job.Read(ctx)
	if err != nil {
		return page{}, err
	}
	position := results.PageInfo()
	position.Token = token
	var rows []engine.Row
	for {
		var values []bigquery.Value
		err := results.Next(&values)
		if errors.Is(err, iterator.Done) {
			return page{rows: rows}, nil
		} else if err != nil {
			return page{}, err
		}
		rows = append(rows, asRow(values))
		if position.Remaining() == 0 {
			return page{rows, position.Token}, nil
		}
	}
}
