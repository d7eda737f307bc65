// Package bigquery is the BigQuery engine. All the work runs in BigQuery, and only counts come back.
package bigquery

import (
	"context"
	"sync/atomic"

	"cloud.google.com/go/bigquery"
	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/google"
)

// Engine opens BigQuery tables for one run, and keeps that run's bill.
type Engine struct {
	google.Access
	// MaxBytesBilled caps the whole run. 0 means defaultMaxBytesBilled.
	MaxBytesBilled int64

	billed, hiddenBills atomic.Int64
}

// connection is the two clients: the usual one for jobs, and the plain one for the
// table metadata and row access policies that the usual one does not expose.
type connection struct {
	*Engine
	jobs     *bigquery.Client
	metadata *bq.Service
}

func (e *Engine) connect(ctx context.Context, project string) (connection, error) {
	options, err := e.Options(google.BigQueryPath)
	if err != nil {
		return connection{}, err
	}
	c := connection{Engine: e}
	c.jobs, err = bigquery.NewClient(ctx, project, options...)
	if err == nil {
		c.metadata, err = bq.NewService(ctx, options...)
	}
	return c, err
}

func call[Result any](ctx context.Context, do func(context.Context) (Result, error)) (Result, error) {
	return google.Call(ctx, "BigQuery", do)
}

func (c connection) Close() error { return c.jobs.Close() }
